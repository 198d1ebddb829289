// An account as the text of a pull request.
import { clip, fenced, joinParts, oneLine, plain } from "../text/text.ts";
import type { Account } from "./account.ts";
import { type Named, taskLabel } from "./account/tasks.ts";
import { proofWords } from "./account/verdicts.ts";

/** GitHub takes 65,536 characters. */
const MAX_BYTES = 60_000;

/** No markup, link, mention or reference to an issue comes of it. U+2060 joins words and cannot be seen. */
const escaped = (text: string) =>
  oneLine(text, 1000)
    .replace(/[\\`*_[\]<>|~&$]|^[-+]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/[@#]|:(?=\/\/)/g, "$&\u2060");

const list = (heading: string, items: string[]) =>
  items.length > 0 && `## ${heading}\n\n${items.map((item) => `- ${item}`).join("\n")}`;

/** `onCommits` is what the checks showed on the commits of a pull request, which no journal holds. */
export function markdownReport(account: Account, onCommits: readonly string[] = []): string {
  const { record, headline, progress, reason, tasks, groups, remarks } = account;
  const { tasksFile, prompt } = record.job;
  const item = (about: Named | undefined, says: string) =>
    `${about && tasksFile ? `**${escaped(taskLabel(about))}**: ` : ""}${escaped(says)}`;
  const done = tasks.flatMap((task) => (tasksFile && task.judgement ? item(task, proofWords(task.judgement)) : []));
  const asked = "file" in prompt ? `The job is in ${escaped(prompt.file)}.` : fenced(clip(plain(prompt.text), 4000));
  const text = joinParts([
    escaped([headline, progress].filter(Boolean).join(" · ")),
    escaped(record.ending ? reason : "The loop has not ended."),
    list("On these commits", onCommits.map(escaped)),
    `## The job\n\n${asked}`,
    ...groups
      .filter(({ kind }) => !tasksFile || (kind !== "verified" && kind !== "no-code"))
      .map(({ kind, text: label, rows }) =>
        list(
          kind === "needs" ? "Open questions and failures" : label,
          rows.map(({ about, says }) => item(about, says)),
        ),
      ),
    list("Tasks done", done),
    list("Worth knowing", remarks.trust.map(escaped)),
  ]);
  return `${clip(text, MAX_BYTES)}\n`;
}
