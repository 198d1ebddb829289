import { type MarkdownLine, isBlankLine } from "../../text/markdown.ts";

/** Sections that bind the agent: they get room before any other. */
const BINDING = /^(north star|constraints)/;
/** Sections whose top matters most. All others grow downwards, so their end is the newest. */
const TOP_FIRST = /^$|^(north star|constraints|current task|next steps)/;
const STANDARD = /^$|^(north star|constraints|current (task|state)|next steps|decisions|open questions|learnings$)/;
/** With more headings than this, subheadings are entries of a log and not an outline. */
const OUTLINE_HEADINGS = 30;
/** The lines that open a section often sum it up: what works, what fails, what was learned. */
const OPENING_LINES = 3;
const BINDING_FIRST_LINES = 20;
const ROOM_FOR_THE_REST = 40;
const NEWEST_SECTIONS = 10;

interface Section {
  heading?: MarkdownLine;
  /** Its title, or for a subsection its parent's. Empty above the first section. */
  topic: string;
  /** Without blank lines. */
  body: MarkdownLine[];
}

/**
 * Chooses about `target` lines of a state document, and up to `most` when it has very many sections.
 * Only when the headings would crowd out the text are sections lost, the oldest first.
 */
export function linesWorthKeeping(lines: readonly MarkdownLine[], target: number, most: number): Set<MarkdownLine> {
  const needs = companions(lines);
  const sections = sectionsOf(lines)
    .map((section) => ({ ...section, body: byWorth(section) }))
    .reverse();
  const room = Math.min(most, Math.max(target, sections.length * 3));
  const kept = new Set<MarkdownLine>();
  const keep = (line: MarkdownLine | undefined, limit = room) => {
    if (!line || kept.has(line)) return;
    const wanted = new Set([line]);
    for (const each of wanted) for (const other of needs.get(each) ?? []) if (!kept.has(other)) wanted.add(other);
    if (kept.size + wanted.size <= limit) wanted.forEach((each) => kept.add(each));
  };
  const share = (among: readonly Section[], linesEach: number, limit = room) => {
    for (let rank = 0; rank < linesEach; rank++) for (const { body } of among) keep(body[rank], limit);
  };

  const binding = sections.filter(({ topic }) => BINDING.test(topic));
  const standard = sections.filter(({ topic }) => STANDARD.test(topic));
  for (const { heading } of [...binding, ...standard]) keep(heading);
  share(binding, BINDING_FIRST_LINES);
  share(standard, 1);
  // A heading costs two lines, with the blank one beside it.
  const allFit = sections.length * 2 <= room - ROOM_FOR_THE_REST;
  if (allFit) for (const { heading } of sections) keep(heading);
  share(binding, room, room - ROOM_FOR_THE_REST);
  share(allFit ? sections : [...standard, ...sections.slice(0, NEWEST_SECTIONS)], room);
  for (const section of sections) share([section], section.body.length);
  return kept;
}

function sectionsOf(lines: readonly MarkdownLine[]): Section[] {
  const deepest = lines.filter((line) => line.heading).length > OUTLINE_HEADINGS ? 2 : 6;
  const sections: Section[] = [{ topic: "", body: [] }];
  for (const line of lines.filter((other) => !isBlankLine(other))) {
    const current = sections.at(-1)!;
    const { heading } = line;
    if (!heading || heading.level > deepest) current.body.push(line);
    else sections.push({ heading: line, topic: (heading.level > 2 && current.topic) || heading.title, body: [] });
  }
  return sections;
}

function byWorth({ topic, body }: Section): MarkdownLine[] {
  if (TOP_FIRST.test(topic)) return body;
  const outermost = topic.startsWith("current state")
    ? body.filter((line) => indentOf(line) === 0 && !line.heading)
    : [];
  return [...new Set([...body.slice(-1), ...outermost.slice(0, OPENING_LINES), ...body.toReversed()])];
}

/** What each line needs to keep its meaning: the item or heading above it, its code fences, and the blank line beside it. */
function companions(lines: readonly MarkdownLine[]): Map<MarkdownLine, MarkdownLine[]> {
  const needs = new Map<MarkdownLine, MarkdownLine[]>();
  const depthOf = (line: MarkdownLine) => (line.heading ? line.heading.level - 7 : indentOf(line));
  const parents: MarkdownLine[] = [];
  lines.forEach((line, at) => {
    if (isBlankLine(line)) return;
    const spacing = [lines[at - 1], line.heading && lines[at + 1]].filter(
      (other): other is MarkdownLine => !!other && isBlankLine(other),
    );
    if (line.block && line !== line.block[0]) return void needs.set(line, [...line.block, ...spacing]);
    while (parents.length > 0 && depthOf(parents.at(-1)!) >= depthOf(line)) parents.pop();
    needs.set(line, [...parents.slice(-1), ...(line.block ?? []), ...spacing]);
    parents.push(line);
  });
  return needs;
}

function indentOf(line: MarkdownLine): number {
  return line.text.length - line.text.trimStart().length;
}
