import type { LoopRecord } from "../../core/journal/record.ts";
import { waitingAdditions } from "../../core/journal/talk.ts";
import { oneLine } from "../../text/text.ts";

const LENGTH = 300;

/** What the user has said that no agent has worked on. */
export function unheardLines({ talk }: Pick<LoopRecord, "talk">): string[] {
  const notes = talk.notes.filter(({ isUnheard }) => isUnheard);
  return [
    ...notes.map(({ text, task }) => {
      const about = task ? ` on ${oneLine(String(task.id ?? `"${task.title}"`), 60)}` : "";
      return `No agent has worked on your note${about}: ${oneLine(text, LENGTH)}`;
    }),
    ...waitingAdditions(talk).map((text) => `No agent has worked on your new task: ${oneLine(text, LENGTH)}`),
  ];
}
