// Finds the loop's flags among the words of a line, and judges their values.
import { Refusal } from "../core/input/refusal.ts";
import { nearest, oneLine } from "../text/text.ts";
import { OPTIONS, type Option, flagOptions } from "./options.ts";
import { type Word, startsWithQuote } from "./words.ts";

export interface FlagLine {
  words: Word[];
  /** As typed in Pi. Unset in the terminal, where a shell has split the words and dropped their quotes. */
  typed?: string;
  /** What this command takes besides the loop's flags. */
  own?: readonly Option[];
}

/** A flag as it stands in the line, before its value is judged. */
export interface FlagUse {
  option: Option;
  name: string;
  value?: string;
  /** Written as --flag=VALUE. */
  joined?: boolean;
  /** Nothing shows that the value was in quotes. */
  bare?: boolean;
  /** The index of the word after it. */
  next: number;
}

export const AS_PROMPT = "To keep it in the prompt, put quotes around the prompt or -- before it.";

/** Phones and word processors turn two hyphens into one long dash. */
const LONG_DASH = /^[—–]/;

export function isDashes(word?: Word): boolean {
  return word?.text === "--" && !word.quoted;
}

const optionsOf = ({ typed, own = [] }: FlagLine) => [...flagOptions(typed === undefined), ...own];
const named = (options: readonly Option[], name = "") => options.find(({ flags }) => flags.includes(name));

/** The name of the word at `index`, if it is written like a flag, ours or not. */
export function flagAt(line: FlagLine, index: number): string | undefined {
  const word = line.words[index];
  if (!word || startsWithQuote(line.typed?.charAt(word.start) ?? "")) return undefined;
  const name = /^(--?[a-z][\w-]*)(=|$)/i.exec(word.text.replace(LONG_DASH, "--"))?.[1];
  return LONG_DASH.test(word.text) && !named(OPTIONS, name) ? undefined : name;
}

export function useAt(line: FlagLine, index: number): FlagUse | undefined {
  const [word, after] = line.words.slice(index, index + 2);
  const name = flagAt(line, index);
  const option = name && named(optionsOf(line), name);
  if (!word || !option) return undefined;
  const equals = word.text.indexOf("=");
  if (equals >= 0)
    return { option, name, value: word.text.slice(equals + 1), joined: true, bare: !word.quoted, next: index + 1 };
  const takesWord = option.value && !option.valueOptional;
  if (!takesWord || !after || flagAt(line, index + 1) || isDashes(after)) return { option, name, next: index + 1 };
  return { option, name, value: after.text, bare: !after.quoted, next: index + 2 };
}

/** The unbroken run of flags from `index`, and the index of the word after it. */
export function usesFrom(line: FlagLine, index: number): { uses: FlagUse[]; next: number } {
  const uses: FlagUse[] = [];
  for (let use = useAt(line, index); use; use = useAt(line, use.next)) uses.push(use);
  return { uses, next: uses.at(-1)?.next ?? index };
}

export function refuseUnknown(line: FlagLine, index: number): void {
  const name = flagAt(line, index);
  if (!name) return;
  if (named(OPTIONS, name)) throw new Refusal(`${name} works only with ralph loop in a terminal. ${AS_PROMPT}`);
  const known = optionsOf(line).flatMap(({ flags }) => flags);
  throw new Refusal(`Unknown flag ${oneLine(name, 60)}. Did you mean ${nearest(name, known)}? ${AS_PROMPT}`);
}

/** Undefined for a bad or missing value. */
export function flagValue({ option, value }: FlagUse): unknown {
  if (value !== undefined) return option.value?.parse(value);
  return option.value && !option.valueOptional ? undefined : (option.sets ?? true);
}

/** Adds one flag to `flags`. `hint` ends the message of a Refusal. */
export function setFlag(flags: Record<string, unknown>, use: FlagUse, hint = ""): void {
  const { option, name } = use;
  const value = flagValue(use);
  if (value === undefined) {
    const given = use.value === undefined ? "" : `, not "${oneLine(use.value, 60)}"`;
    const fault = option.value ? `needs ${option.value.expects}${given}` : "takes no value";
    throw new Refusal(`${name} ${fault}.${hint}`);
  }
  const earlier = flags[option.key];
  if (!option.repeatable && earlier !== undefined && JSON.stringify(earlier) !== JSON.stringify(value))
    throw new Refusal(`${name} contradicts an earlier flag. Give it once.${hint}`);
  flags[option.key] = option.repeatable ? [...((earlier as unknown[] | undefined) ?? []), value] : value;
}
