export type Language = "javascript" | "python" | "go" | "rust";

/** Three views of one file, all of the same length, so that an offset means the same in each. */
export interface SourceText {
  raw: string;
  /** Comments are blank. */
  text: string;
  /** Comments are blank, and each string is one `"` and blanks. */
  code: string;
  /** The offset just past the bracket that closes the one at `open`. */
  endOf(open: number): number;
}

const SLASH_COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const HASH_COMMENT = "#.*";
const quoted = (quote: string, stop = "\\n") =>
  String.raw`${quote}[^${quote}\\${stop}]*(?:\\[^][^${quote}\\${stop}]*)*${quote}`;
const ONE_LINE_STRING = `${quoted('"')}|${quoted("'")}`;
const REGEX_LITERAL = String.raw`/(?<=(?:[(,=:!&|?;{[]|=>|\breturn)\s{0,40}/)(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,500}/`;

const tokens = (comment: string, string: string) => new RegExp(`(${comment})|${string}`, "g");
const TOKENS = {
  javascript: tokens(SLASH_COMMENT, `${ONE_LINE_STRING}|${quoted("`", "")}|${REGEX_LITERAL}`),
  python: tokens(HASH_COMMENT, `"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${ONE_LINE_STRING}`),
  go: tokens(SLASH_COMMENT, `${ONE_LINE_STRING}|\`[^\`]*\``),
  rust: tokens(SLASH_COMMENT, String.raw`\bb?r(#*)"[^]*?(?:"\2|$)|${quoted('"', "")}|'(?:\\.|[^'\\])'`),
};

/** Tells code from comments and strings. Less than a parser, but it also copes with a file that does not compile. */
export function readSource(raw: string, language: Language): SourceText {
  const blank = (token: string) => " ".repeat(token.length);
  const text = raw.replace(TOKENS[language], (token, comment?: string) => (comment ? blank(token) : token));
  const code = raw.replace(TOKENS[language], (token, comment?: string) =>
    comment ? blank(token) : '"'.padEnd(token.length),
  );
  const ends = new Map<number, number>();
  const opened: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) opened.push(index);
    else if (opened.length > 0) ends.set(opened.pop()!, index + 1);
  }
  return { raw, text, code, endOf: (open) => ends.get(open) ?? code.length };
}

/** Matches a sticky pattern at one offset. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
