import type { TaskState } from "../../core/project/task.ts";
import { withoutComments } from "../../text/markdown.ts";
import { oneLine } from "../../text/text.ts";

/** A list that was saved from a terminal has these anywhere in its lines. */
export const COLOUR_CODE = /\x1b\[[\d;:]*[mK]/g; // eslint-disable-line no-control-regex

const PADDING = `(?:[^\\S\\r\\n]|${COLOUR_CODE.source}){0,2}`;
const MARK = /x|skip(?:ped)?|[^\p{L}\p{N}\s[\]]\ufe0f?/u.source;
/** One mark between brackets. A date, a word or a number is none, and a bracket or colon after it makes a link. */
const BOX = new RegExp(`^\\[(${PADDING}(${MARK})?${PADDING})\\](?![([:])`, "iu");
const ID_COMMENT = /<!--\s*id\s*:(.{1,200}?)-->/i;
export const LEADING_ID = /^(\*\*|\[|)(T\d+[a-z]?):?(?:\*\*|\])?(?:[:.]|\s+[-–—])?\s+/;
/** The number that a title begins with: "Task 3: ", "3. " or "2.1 ". */
export const TASK_NUMBER =
  /^(?:\*\*)?(?:(?:task|iteration|step) ?#?[a-z]{0,3}-?\d+(?:\.\d+)*(?:[:.)]| [-–—])|\d+(?:(?:\.\d+)+\.?|[.)]))(?:\*\*)? /i;
const PLACEHOLDER = /^(?:(?:task|step|item) ?\d*:? *)?\[[^\]]*\]$|^(?:none|n\/a|tbd|\.\.\.|…)?$/i;

export const BOX_MARKS: Record<TaskState, string> = {
  open: " ",
  "in-progress": "/",
  done: "x",
  failed: "!",
  other: "-",
};

export interface BoxLine {
  /** All that stands between the brackets. */
  mark: string;
  state: TaskState;
  id: string | null;
  title: string;
  /** Kiro writes `[ ]*`. */
  optional: boolean;
}

/** Reads the first line of a list item, from after its bullet. */
export function readBoxLine(line: string): BoxLine | undefined {
  const box = BOX.exec(line);
  if (!box) return undefined;
  const star = /^\\?\*(?=\s)/.exec(line.slice(box[0].length))?.[0] ?? "";
  const rest = line.slice(box[0].length + star.length);
  const words = oneLine(withoutComments(rest));
  const commentId = ID_COMMENT.exec(rest)?.[1]?.trim();
  const leading = commentId ? null : LEADING_ID.exec(words);
  // When bold runs on past the id, its opening stars belong to the title.
  const stars = leading?.[1] === "**" && leading[0].lastIndexOf("**") === 0 ? "**" : "";
  const title = stars + words.slice(leading?.[0].length ?? 0);
  const id = commentId || (leading?.[2] ?? null);
  return { mark: box[1]!, state: stateOfMark(box[2]), id, title, optional: star !== "" };
}

export function isPlaceholder({ id, title }: BoxLine): boolean {
  return PLACEHOLDER.test(title) && (id === null || title !== "");
}

/** The one ticked box that the Ralph Protocol's template comes with. */
export function isTemplateTick({ title, state }: Pick<BoxLine, "title" | "state">): boolean {
  return state === "done" && /^project initiali[sz]ed$/i.test(title);
}

export function withoutColours(text: string): string {
  return text.replace(COLOUR_CODE, "");
}

function stateOfMark(mark: string | undefined): TaskState {
  if (mark === undefined) return "open";
  if (/^[x✓✔✅]/iu.test(mark)) return "done";
  return mark === "/" ? "in-progress" : mark === "!" ? "failed" : "other";
}
