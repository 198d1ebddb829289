import type { TaskName } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { oneLine } from "../core/text/text.ts";

type Named = Pick<TaskName, "id" | "title">;

export function questionLine({ id, title }: Named, question: string): string {
  return oneLine(`Question on ${id === null ? "" : `${id} `}"${oneLine(title, 60)}": ${question}`);
}

/** A word for `--task` that can be pasted into a shell. */
export function taskArgument({ id, title }: Named): string {
  const name = oneLine(String(id ?? title));
  if (/^\w[\w.-]*$/.test(name)) return name;
  const [longest = ""] = name.split(/[^\p{L}\p{M}\p{N} _.,:/-]/u).sort((a, b) => b.length - a.length);
  return `"${longest.trim().replace(/^-+/, "").slice(0, 60).trim()}"`;
}

/** The question that ended the loop is its reason already. */
export function parkedQuestions({ talk }: LoopRecord): string[] {
  return talk.questions.flatMap(({ task, text, parked }) => (task && parked ? [questionLine(task, text)] : []));
}

/** What follows `ralph` to answer the first open question. */
export function answerCommand({ talk: { questions } }: LoopRecord): string | undefined {
  const [first] = questions;
  if (!first) return undefined;
  return first.task && first.parked ? `note --task ${taskArgument(first.task)} ANSWER` : "note ANSWER";
}
