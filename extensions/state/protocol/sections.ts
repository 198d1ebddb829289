import { join } from "node:path";
import { writeWhole } from "../../system/files.ts";
import { type TextEdit, decodeText } from "../../system/text-file.ts";
import { lineEndOf } from "../../text/lines.ts";
import { type MarkdownLine, findSection, isBlankLine, scanLines } from "../../text/markdown.ts";
import { oneLine, plain } from "../../text/text.ts";
import { FILES, readStateFile } from "./layout.ts";
import { isUnfilled } from "./placeholders.ts";

const CURRENT_TASK = "Current Task";
export const IDEA_SECTIONS = { problem: "Problem", user: "User", outcome: "Outcome" } as const;
export type IdeaSection = keyof typeof IDEA_SECTIONS;

/** Picks the lines of a section that hold its value. */
type ValueOf = (body: MarkdownLine[]) => MarkdownLine[];

const hasText = (line: MarkdownLine) => !isBlankLine(line);
const wholeBody: ValueOf = (body) => body.slice(Math.max(0, body.findIndex(hasText)), body.findLastIndex(hasText) + 1);

/** Steps and notes under the current task are not part of it. */
const firstParagraph: ValueOf = (body) => {
  const lines = wholeBody(body);
  const first = lines.findIndex((line) => hasText(line) && !line.block);
  const rest = lines.slice(Math.max(0, first));
  const end = rest.findIndex((line) => isBlankLine(line) || line.block || /^\s*([-*+]|\d+[.)])\s/.test(line.text));
  return end < 0 ? rest : rest.slice(0, end);
};

/** What stands under "Current Task" in tasks.md, with its steps and notes; "" when nothing does. */
export function currentTask(project: string): string {
  const bytes = readStateFile(project, FILES.tasks);
  return textOf((bytes && findSection(scanLines(decodeText(bytes).text), CURRENT_TASK)?.body) ?? []);
}

/** Returns the task that it replaced, or "". */
export function setCurrentTask(project: string, task: string): string {
  const line = asProse(oneLine(task)).replace(/^([-*+]|\d+[.)]) /, (marker) => marker.replace(/\D/, "\\$&"));
  return setSection(project, FILES.tasks, CURRENT_TASK, line, firstParagraph);
}

/** Returns the text that it replaced, or "". */
export function setIdea(project: string, section: IdeaSection, text: string): string {
  return setSection(project, FILES.idea, IDEA_SECTIONS[section], asProse(text), wholeBody);
}

function setSection(project: string, file: string, title: string, value: string, valueOf: ValueOf): string {
  const { text, edit } = decodeText(readStateFile(project, file) ?? Buffer.alloc(0));
  const section = findSection(scanLines(text), title);
  const old = section ? valueOf(section.body) : [];
  let change: TextEdit;
  if (old[0]) {
    change = { start: old[0].start, end: endOf(old.at(-1)!), text: value };
  } else if (section) {
    change = { start: endOf(section.heading), end: endOf(section.heading), text: `\n${value}` };
  } else {
    const gap = text === "" ? "" : /[\r\n]$/.test(text) ? "\n" : "\n\n";
    change = { start: text.length, end: text.length, text: `${gap}## ${title}\n${value}\n` };
  }
  writeWhole(join(project, file), edit([{ ...change, text: change.text.replaceAll("\n", lineEndOf(text)) }]));
  return textOf(old);
}

function textOf(lines: readonly MarkdownLine[]): string {
  return lines
    .map((line) => line.text)
    .filter((text) => !isUnfilled(text))
    .join("\n")
    .trim();
}

function endOf(line: MarkdownLine): number {
  return line.start + line.text.length;
}

/** Text that cannot start a heading, a code block, a comment or a task in the file that it is put in. */
export function asProse(text = ""): string {
  return plain(text)
    .trim()
    .replace(/^([ \t]*)(#{1,6}(?=\s|$)|```|~~~|<!--|[-=]+[ \t]*$)/gm, "$1\\$2")
    .replace(/^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)(\[.\])/gm, "$1\\$2");
}
