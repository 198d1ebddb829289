// What a heading, a label or a legend says about the boxes that it covers.
import { withoutColours } from "./syntax.ts";

export type SectionKind = "criteria" | "legend" | "deferred" | "in-progress" | "completed";

const CRITERIA = new RegExp(
  "^(?:(?:overall|final|general|global|project|phase|mvp) )?" +
    "(?:(?:success|acceptance|completion|exit|done) criteria|criteria|success metrics|definition of done|done when)" +
    "(?: checklist| for .*)?$",
);
const LEGEND =
  /^(?:(?:task )?status |checkbox )?legend(?: for .*)?$|^(?:use these )?(?:status|checkbox) (?:key|markers|marks|symbols)$/;
/** "Deferred to v2" is, and "Deferred rendering" is not. */
const DEFERRED = new RegExp(
  "^(?:(?:explicitly|intentionally|currently) )?" +
    "(?:(?:deferred|postponed|descoped|out of scope|not in scope|on hold|parked|cancell?ed|dropped|abandoned|" +
    "(?:won ?t|will not) (?:do|fix|have|implement|build)|not (?:doing|planned|now))" +
    "(?: (?:tasks?|items?|work|ideas?|features?|actions?|backlog|follow ups?))?(?: (?:to|for|from|until|in|this|but)\\b.*)?|" +
    "non goals?|icebox|parking lot|someday(?: maybe)?|(?:maybe |for )?later|not for the loop|" +
    "future (?:work|ideas|enhancements|improvements|considerations))$",
);
const IN_PROGRESS = /^(?:currently |work )?in progress(?: tasks)?$|^doing$/;
const COMPLETED = /^(?:recently )?(?:completed?|done|finished)(?: tasks| items| work| this \w+)?$/;

const lettersOf = (text: string) => text.replace(/[^a-z]+/g, " ").trim();

/** Numbers, emoji and remarks in brackets are passed over. One part of a label is enough to defer: "Phase 4 (deferred)". */
export function sectionKind(label: string): SectionKind | undefined {
  const text = withoutColours(label.slice(0, 200)).toLowerCase();
  const words = lettersOf(text.replace(/\(.*\)/, ""));
  if (CRITERIA.test(words)) return "criteria";
  if (LEGEND.test(words)) return "legend";
  const parts = text.split(/[:()[\]—–]| (?:-+|\/) /).map((part) => lettersOf(part.split(/[/&]| and | or /)[0]!));
  if (parts.some((part) => DEFERRED.test(part))) return "deferred";
  return IN_PROGRESS.test(words) ? "in-progress" : COMPLETED.test(words) ? "completed" : undefined;
}

/** A sentence that mentions "out of scope" on the way is no label, so only its opening can defer. */
export function labelKind(line: string): SectionKind | undefined {
  const kind = sectionKind(line);
  const isShort = line.length <= 40 || /^\s*(\*\*|__).*\1:?\s*$/.test(line.slice(0, 200));
  return kind !== "deferred" || isShort || sectionKind(line.split(/[:(—–]/)[0]!) === kind ? kind : undefined;
}

/** The inner kind wins, except that nothing in a deferred section is work to do. */
export function kindWithin(outer: SectionKind | undefined, inner: SectionKind | undefined): SectionKind | undefined {
  return outer === "deferred" && inner !== "criteria" && inner !== "legend" ? outer : (inner ?? outer);
}

const STARTED = "in[ -]?progress|wip|doing|started|ongoing|under ?way|being worked on";
const NOT_STARTED = "to[ -]?do|open|pending|not (?:yet )?(?:started|done|completed?)|incomplete";
const ENDED = "done|completed?|finished|skip(?:ped)?|cancell?ed|deferred|dropped|blocked|failed|won.?t do";
const MEANING = `(?:(${STARTED})|${NOT_STARTED}|${ENDED})\\b`;
const MARK_THEN_MEANING = new RegExp(`\\[(.)\\][\`*_ \\t|:=—–→>(-]{1,12}(?:(?:means|is|for|marks) )?${MEANING}`, "giu");
const MEANING_THEN_MARK = new RegExp(`\\b${MEANING}[*_ ]{0,3}[:=|][\`*_ ]{0,4}\\[(.)\\]`, "giu");
const ONLY_A_MEANING = new RegExp(`^${MEANING}$`, "i");

/** The marks that a legend explains, each with whether it means in progress. A task's own box explains nothing. */
export function readLegend(text: string, taskBoxes: Set<number>): Map<string, boolean> {
  const legend = new Map<string, boolean>();
  for (const [, started, mark] of text.matchAll(MEANING_THEN_MARK)) legend.set(mark!, started !== undefined);
  for (const found of text.matchAll(MARK_THEN_MEANING))
    if (!taskBoxes.has(found.index)) legend.set(found[1]!, found[2] !== undefined);
  return legend;
}

/** "[ ] = to do", "[ ] open, [x] done" or "change [ ] to [x]". */
export function explainsMarks(line: string): boolean {
  if (/(?<!\w)\[.\][*` ]{0,3}=\s|\[ \] ?(?:to|with|into|→|->) ?\[x\]/i.test(line)) return true;
  return new Set([...line.matchAll(MARK_THEN_MEANING)].map((found) => found[1])).size > 1;
}

/** Tasks often follow a legend with no heading between, so it is sure to reach only to the first gap in it. */
export function endOfLegend(text: string, label: number): number {
  const firstRun = /[^\r\n]*\s*(?:[^\r\n]*\S[^\S\r\n]*(?:\r\n?|\n|$))*/y;
  firstRun.lastIndex = label;
  return label + firstRun.exec(text)![0].length;
}

export function isMeaning(words: string): boolean {
  return ONLY_A_MEANING.test(words);
}
