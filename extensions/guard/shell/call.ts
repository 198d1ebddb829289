// Words are plain strings. Private-use characters stand for the parts that are known only when the line runs,
// so those parts survive concatenation and a second parse by `sh -c`.
export const UNKNOWN = "\uE000";
export const DOWNLOADED = "\uE001";
export const NOT_KNOWN = /[\uE000\uE001]/;

/** One program that a line would start, or one redirect that writes. Variables and braces are expanded; globs are not. */
export interface Call {
  /** The first word. Empty for a redirect. */
  name: string;
  /** `name` without its folder, version or Windows ending, in lower case. */
  program: string;
  args: string[];
  cwd: string;
  /** The file that a redirect writes. */
  redirect?: string;
  /** What a pipe, here-document or redirect feeds it. */
  stdin?: string;
  piped?: boolean;
  /** Inside `$()` or backticks. */
  substituted?: boolean;
  /** Started by a package runner such as npx. */
  packaged?: boolean;
  /** It starts another command, which is a call of its own. */
  isWrapper?: boolean;
  /** Where git is told to find its repository and its work tree, if not from `cwd`. */
  repository?: string;
  workTree?: string;
}

export function programOf(name: string): string {
  const file = name.slice(Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\")) + 1);
  return file.toLowerCase().replace(/\.(exe|cmd|bat)$|(?<=.)@[\w.^~-]+$/, "");
}

export function readable(text: string): string {
  return text.replace(/[\uE000-\uE00F]/g, "…");
}

export function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** A table in which one row may serve several names, with commas between them. */
export function tableOf<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  return new Map(Object.entries(rows).flatMap(([names, row]) => names.split(", ").map((name) => [name, row] as const)));
}
