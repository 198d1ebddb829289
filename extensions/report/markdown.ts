// A loop as the text of a pull request.
import type { LoopRecord } from "../core/journal/record.ts";
import { judgementOf, tasksInPlace } from "../core/rules/results.ts";
import { clip, fenced, joinParts, oneLine, plain } from "../core/text/text.ts";
import { assuranceLines, proofWords } from "./assurance.ts";
import { type Group, type Row, morningGroups, tasksDoneBeside } from "./morning.ts";
import { headline } from "./summary.ts";

/** GitHub takes 65,536 characters. */
const MAX_BYTES = 60_000;
const HEADINGS: Record<Group["label"], string> = {
  "Needs you": "Open questions and failures",
  "Look at": "Look at",
  "Taken back": "Taken back",
  "No code": "No code",
  Verified: "Verified",
};

/** No markup, link, mention or reference to an issue comes of it. U+2060 joins words and cannot be seen. */
const escaped = (text: string) =>
  oneLine(text, 1000)
    .replace(/[\\`*_[\]<>|~&$]|^[-+]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/[@#]|:(?=\/\/)/g, "$&\u2060");

const named = ({ id, title }: NonNullable<Row["about"]>) => `**${escaped(`${id ?? ""} ${title}`)}**`;
const list = (heading: string, items: string[]) =>
  items.length > 0 && `## ${heading}\n\n${items.map((item) => `- ${item}`).join("\n")}`;

/** `remarks` are what the checks showed on the commits of a pull request, which no journal holds. */
export function markdownReport(record: LoopRecord, remarks: readonly string[] = []): string {
  const { job, ending } = record;
  const { tasksFile, prompt } = job;
  const tasks = tasksInPlace(record).map((it) => `${named(it.task!)}: ${escaped(proofWords(judgementOf(record, it)))}`);
  const groups = morningGroups(record).filter(
    ({ label }) => !tasksFile || (label !== "Verified" && label !== "No code"),
  );
  const asked = "file" in prompt ? `The job is in ${escaped(prompt.file)}.` : fenced(clip(plain(prompt.text), 4000));
  const reason = record.reopened?.length ? "" : (ending?.reason ?? "The loop has not ended.");
  const text = joinParts([
    escaped([headline(record), tasksDoneBeside(record, reason)].filter(Boolean).join(" · ")),
    escaped(reason),
    list("On these commits", remarks.map(escaped)),
    `## The job\n\n${asked}`,
    ...groups.map(({ label, rows }) =>
      list(
        HEADINGS[label],
        rows.map(({ about, says }) => `${about && tasksFile ? `${named(about)}: ` : ""}${escaped(says)}`),
      ),
    ),
    list("Tasks done", tasks),
    list("Worth knowing", assuranceLines(record).map(escaped)),
  ]);
  return `${clip(text, MAX_BYTES)}\n`;
}
