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
const ASSIGNED = new RegExp(
  String.raw`${SECRET_NAME.source}["']?\s*[=:]\s*(?:"([^"]+)"|'([^']+)'|([^"'\s;,()]+)(?:\s+#.*)?$)`,
  "g",
);
/** As in .env, where a value is no code. */
const SETTING = /^(?:export )?[A-Z][A-Z\d_]*=/;
/** A path, an address or another variable. */
const NO_SECRET = /^(?:[.~]*\/|\$|\w+:\/\/)/;
const QUOTED = /(?<=")[^"]{8,}(?=")|(?<=')[^']{8,}(?=')|(?<==)[^\s"']{8,}$/g;
const IN_ADDRESS = /:\/\/[^\s:/@]*:([^\s@/]+)@/g;
const PLAIN_SETTING =
  /^(?:export )?[A-Z][A-Z\d_]*=["']?(?:[\w.-]{0,12}|\w+:\/\/(?:localhost|127\.0\.0\.1)[\w:/]*)["']?$/;
const WORD = /[\w+~!#%^*-]{8,}/g;

export const privateMarkOf = (text: string) => createHash("sha1").update(text, "latin1").digest("base64").slice(0, 11);

/** Those that say something, trimmed. */
export function tellingLines(lines: readonly string[]): string[] {
  const trimmed = lines.map((line) => line.trim());
  return [...new Set(trimmed.filter((line) => line.length >= MIN_LINE && /\w/.test(line) && !line.startsWith("#!")))];
}

/** All that might be a secret: words, and whole values, which may hold spaces or signs. */
export const wordsIn = (line: string): string[] => [...(line.match(WORD) ?? []), ...(line.match(QUOTED) ?? [])];

/** Unlike "postgres" or "customerName". */
const looksMadeUp = (word: string) =>
  (/\d/.test(word) && /[a-z]/i.test(word)) || (word.length >= 12 && word.includes("-")) || word.length >= 24;

const madeUpIn = (text: string) => (text.match(WORD) ?? []).filter(looksMadeUp);

function secretsIn(line: string): string[] {
  const found = [...line.matchAll(ASSIGNED), ...line.matchAll(IN_ADDRESS)];
  const values = found.map(([, double, single, bare]) => double ?? single ?? bare!);
  const isWhole = (value: string) =>
    SETTING.test(line) && (value.length >= 12 || looksMadeUp(value)) && !NO_SECRET.test(value);
  return [...values.flatMap(madeUpIn), ...values.filter(isWhole)];
}

const isPlainSetting = (line: string) =>
  PLAIN_SETTING.test(line) && !SECRET_NAME.test(line) && madeUpIn(line.slice(line.indexOf("="))).length === 0;

export function marksOfFile(path: string, allLines: readonly string[]): Marks {
  const lines = tellingLines(allLines);
  const secrets = new Set(lines.flatMap(secretsIn));
  // A key may be all that its file holds.
  if (lines.length === 1 && !/\s/.test(lines[0]!)) for (const word of madeUpIn(lines[0]!)) secrets.add(word);
  // An example of a settings file has the same harmless lines as the real one.
  const own = lines.filter((line) => !isPlainSetting(line));
  return { path, lines: own.map(privateMarkOf), secrets: [...secrets].map(privateMarkOf) };
}

/** `value`, with each secret of these sources replaced in all of its strings. An agent may quote one. */
export function withoutSecrets<T>(value: T, sources: readonly Marks[]): T {
  const secrets = new Set(sources.flatMap((source) => source.secrets));
  const hidden = (text: string) => (secrets.has(privateMarkOf(text)) ? "[secret]" : text);
  function cleaned(part: unknown): unknown {
    if (typeof part === "string") return part.replace(QUOTED, hidden).replace(WORD, hidden);
    if (Array.isArray(part)) return part.map(cleaned);
    if (!part || Object.getPrototypeOf(part) !== Object.prototype) return part;
    return Object.fromEntries(Object.entries(part).map(([key, inner]) => [key, cleaned(inner)]));
  }
  return secrets.size > 0 ? (cleaned(value) as T) : value;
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
