/* eslint-disable no-control-regex -- this file is what removes control characters */
const ESCAPE_SEQUENCE = /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot steer a terminal: no escape sequences, and no control characters but newline and tab. */
export function plain(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(/\r\n?/g, "\n").replace(CONTROL, "");
}

/** Plain text on one line, cut to `maxLength` characters. */
export function oneLine(text: string, maxLength = Infinity): string {
  const line = plain(text).replace(/\s+/g, " ").trim();
  return line.length <= maxLength ? line : `${line.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

const CONTROL_PICTURES = 0x2400;
/** All but the plain space that prints as nothing or as a gap, and the signs that stand for such characters. */
const UNSEEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\u2400-\u241f]/gu;

/** A sign for a character that cannot be seen: ␛ or ⟨U+202E⟩. */
export function signFor(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x20) return String.fromCharCode(CONTROL_PICTURES + code);
  return `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

/** A command as a person must see it to trust it: on one line, with nothing dropped and nothing hidden. */
export function wholeCommand(command: string): string {
  return command.replace(UNSEEN, signFor);
}

const ELLIPSIS_BYTES = 3;

/** At most `maxBytes` of UTF-8, from the start or the end of the text, with an ellipsis where it was cut, if one fits. */
export function clip(text: string, maxBytes: number, keep: "start" | "end" = "start"): string {
  const bytes = new TextEncoder().encode(text);
  if (bytes.length <= maxBytes) return text;
  const mark = maxBytes < ELLIPSIS_BYTES ? "" : "…";
  const room = Math.max(0, mark ? maxBytes - ELLIPSIS_BYTES : maxBytes);
  const part = new TextDecoder().decode(
    keep === "start" ? bytes.subarray(0, room) : bytes.subarray(bytes.length - room),
  );
  return keep === "start" ? part.replace(/\ufffd+$/, "") + mark : mark + part.replace(/^\ufffd+/, "");
}

/** A Markdown code block that the text cannot close early. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** Paragraphs, less those that are empty or left out. */
export const joinParts = (parts: (string | undefined | false)[]) => parts.filter(Boolean).join("\n\n");

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** "a, b, c and 4 more". */
export function someOf(names: readonly string[], shown = 8): string {
  const first = names.slice(0, shown).join(", ");
  return names.length > shown ? `${first} and ${names.length - shown} more` : first;
}

/** The first items, and one more that tells of the rest. */
export function firstOf(items: readonly string[], shown: number, rest: (more: number) => string): string[] {
  return items.length > shown ? [...items.slice(0, shown), rest(items.length - shown)] : [...items];
}

/** Of files. A name with a newline or an escape in it is quoted, so that it stays one name. */
export function names(paths: readonly string[], shown = 8): string {
  const quoted = paths.map((path) => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path));
  return someOf(quoted, shown);
}

/** The known word that is fewest edits away. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const distances = known.map((other) => editDistance(word.slice(0, 100).toLowerCase(), other.toLowerCase()));
  return known[distances.indexOf(Math.min(...distances))];
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 0; i < from.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < to.length; j++)
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + Number(from[i] !== to[j])));
    row = next;
  }
  return row[to.length]!;
}
