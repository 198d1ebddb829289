// Marks by which a file's content is known under another name. They are hashes, so storing them stores no secret.
import { createHash } from "node:crypto";

/** What is known of one file of the user's. */
export interface Marks {
  path: string;
  lines: string[];
  secrets: string[];
}

const MIN_LINE = 8;
/** Shorter lines turn up in two files by chance. */
const TELLING_LENGTH = 60;
const TELLING_IF_ALONE = 12;

const SECRET_NAME =
  /(?:[Ss]ecret|SECRET|[Tt]oken|TOKEN|[Pp]assw(?:or)?d|PASSW(?:OR)?D|PASS|KEY|(?:api|access|private)[_-]?[Kk]ey)\w{0,12}/;
const ASSIGNED = new RegExp(`${SECRET_NAME.source}["']?\\s*[=:]\\s*(?:["']([^"'\\s]+)["']|([^"'\\s;,()]+)$)`, "g");
const IN_ADDRESS = /:\/\/[^\s:/@]*:([^\s@/]+)@/g;
const WORD = /[\w+~!#%^*-]{8,}/g;

export const markOf = (text: string) => createHash("sha1").update(text, "latin1").digest("base64").slice(0, 11);

/** Those that say something, trimmed. */
export function tellingLines(lines: readonly string[]): string[] {
  const trimmed = lines.map((line) => line.trim());
  return [...new Set(trimmed.filter((line) => line.length >= MIN_LINE && /\w/.test(line) && !line.startsWith("#!")))];
}

export const wordsIn = (line: string): string[] => line.match(WORD) ?? [];

/** Unlike "postgres" or "customerName". */
const looksMadeUp = (word: string) =>
  (/\d/.test(word) && /[a-z]/i.test(word)) || (word.length >= 12 && word.includes("-")) || word.length >= 24;

export function marksOfFile(path: string, allLines: readonly string[]): Marks {
  const lines = tellingLines(allLines);
  const values = lines.flatMap((line) =>
    [...line.matchAll(ASSIGNED), ...line.matchAll(IN_ADDRESS)].map(([, quoted, bare]) => quoted ?? bare!),
  );
  // A key may be all that its file holds.
  if (lines.length === 1 && !/\s/.test(lines[0]!)) values.push(lines[0]!);
  const secrets = new Set(values.flatMap(wordsIn).filter(looksMadeUp));
  return { path, lines: lines.map(markOf), secrets: [...secrets].map(markOf) };
}

/** The lines and secrets of a source that one file has gained, as text. */
export interface Overlap {
  source: Marks;
  lines: string[];
  secrets: string[];
  /** How many lines the file has gained in all. */
  gained: number;
}

/** Whether the file holds a secret of the source, or most of it, once what `isKnown` anyway is left out. */
export function isBorrowed({ source, lines, secrets, gained }: Overlap, isKnown: (text: string) => boolean): boolean {
  if (secrets.some((secret) => !isKnown(secret))) return true;
  const shared = lines.filter((line) => !isKnown(line));
  const known = lines.length - shared.length;
  if (shared.length * 2 <= source.lines.length - known) return false;
  const isAlone = shared.length * 2 >= gained - known;
  return shared.join("").length >= (isAlone ? TELLING_IF_ALONE : TELLING_LENGTH);
}
