// People answer a question by typing the answer, not a command.
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { questionLine } from "../../report/account/tasks.ts";
import { post, withWaitingLetters } from "../../state/inbox.ts";
import { unfinishedLoop } from "../../state/journal.ts";
import { oneLine } from "../../text/text.ts";

const CHAT = "No, send it as ordinary chat";

/** Offers `text` as the answer to a blocked loop. If the user agrees, it is stored, and the `/ralph` line that goes on is returned. */
export async function offerAsAnswer({ cwd, ui }: ExtensionContext, text: string): Promise<string | undefined> {
  // It may have been answered or resumed from elsewhere.
  const record = unfinishedLoop(cwd);
  if (record?.ending?.outcome !== "blocked") return undefined;
  const { questions } = withWaitingLetters(cwd, record.talk);
  if (questions.length === 0) return undefined;

  const resume = `resume ${record.ending.resumeWith ?? ""}`.trim();
  const lines = questions.map(({ task, text: asked }) => oneLine(task ? questionLine(task, asked) : asked, 300));
  const [title, options] =
    questions.length === 1
      ? [`Is this your answer to the loop?\n${lines[0]}`, [`Yes, answer and ${resume}`]]
      : [`Which question does this answer? Then: /ralph ${resume}`, lines.map((line, at) => `${at + 1}. ${line}`)];
  const choice = await ui.select(title, [...options, CHAT]);
  const question = questions[options.indexOf(choice ?? CHAT)];
  if (!question) return undefined;
  post(cwd, { type: "note", text, task: question.task, question: question.text, loop: record.id });
  return resume;
}
