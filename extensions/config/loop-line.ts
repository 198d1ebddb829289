import { Refusal } from "../core/input/refusal.ts";
import type { Prompt } from "../core/journal/job.ts";
import type { Settings } from "../core/journal/settings.ts";
import { oneLine } from "../text/text.ts";
import {
  AS_PROMPT,
  type FlagLine,
  type FlagUse,
  flagAt,
  isDashes,
  refuseUnknown,
  setFlag,
  useAt,
  usesFrom,
  flagValue,
} from "./flags.ts";
import type { LaunchFlags, Option } from "./options.ts";
import { VALUES } from "./values.ts";
import { type Word, splitWords, startsWithQuote } from "./words.ts";

export interface LoopLine {
  flags: Partial<Settings> & LaunchFlags;
  prompt?: Prompt;
}

/** Programs that hardly ever make a command by themselves. */
const NEEDS_ARGUMENTS =
  /^(npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uv|poetry|cargo|go|make|dotnet|mvn|gradle|git|grep|test|bash|sh)$/;
/** A short option, a relative path or a shell operator: no sentence starts so. */
const LIKE_AN_ARGUMENT = /^(-[a-z]|\.$|[\w.-]+\/|&&$|\|\|?$)/i;
const LIKE_A_PROMPT = /^[\p{Lu}@/]/u;

/** Reads what was typed after `/loop`. Throws a Refusal that names the cause. */
export function parseLoopLine(line: string, own?: readonly Option[]): LoopLine {
  return parse({ words: splitWords(line), typed: line, own });
}

/** Reads the arguments of `ralph loop`, which a shell has already split. */
export function parseLoopArguments(args: readonly string[], own?: readonly Option[]): LoopLine {
  return parse({ words: args.map((text) => ({ text, start: 0, end: 0, quoted: /\s/.test(text) })), own });
}

function parse(line: FlagLine): LoopLine {
  const flags: Record<string, unknown> = {};
  const { uses, next: start } = usesFrom(line, 0);
  for (const use of uses) {
    refuseOpenQuote(line, use);
    refuseSplitValue(line, use);
    setFlag(flags, use);
  }
  const first = line.words[start];
  if (isDashes(first)) return { flags, prompt: promptOf(line.words.slice(start + 1), line.typed, true) };
  refuseUnknown(line, start);

  const last = flagsAfterWholePrompt(line, start) ?? flagsAfterProse(line, start);
  for (const use of last?.uses ?? []) {
    refuseOpenQuote(line, use);
    setFlag(flags, use, last?.hint);
  }
  return { flags, prompt: promptOf(line.words.slice(start, last?.index), line.typed, Boolean(first?.quoted)) };
}

/** The flags that end the line, from the word at `index`. */
interface LastFlags {
  index: number;
  uses: FlagUse[];
  hint?: string;
}

/** After a prompt that is one quoted word or a file, a flag can be nothing else. */
function flagsAfterWholePrompt(line: FlagLine, start: number): LastFlags | undefined {
  const prompt = line.words[start];
  const index = start + 1;
  if (!(prompt?.quoted || prompt?.text.startsWith("@")) || !flagAt(line, index)) return undefined;
  const { uses, next } = usesFrom(line, index);
  for (const use of uses) {
    refuseOpenQuote(line, use);
    refuseSplitValue(line, use);
  }
  refuseUnknown(line, next);
  const extra = line.words[next];
  if (extra)
    throw twoWays(`${uses.at(-1)?.name} ... ${extra.text}`, "Put flags before the prompt or last in the line.");
  return { index, uses };
}

/** In a prompt without quotes, flags count only as the last words, and only outside backticks. */
function flagsAfterProse(line: FlagLine, start: number): LastFlags | undefined {
  const { words } = line;
  let inCode = false;
  let resumeAt = 0;
  for (let index = start + 1; index < words.length; index++) {
    const before = words[index - 1]!;
    if (before.text.split("`").length % 2 === 0) inCode = !inCode;
    if (inCode || index < resumeAt) continue;
    const { uses, next } = usesFrom(line, index);
    resumeAt = next;
    if (uses.length === 0 || isDashes(before)) continue;
    if (next < words.length) refuseAlmostLast(line, uses, next);
    else {
      refuseForeignFlags(line, uses, words.slice(start, index));
      return { index, uses, hint: ` ${AS_PROMPT}` };
    }
  }
  return undefined;
}

/** Flags that would be the last words but for a slip must not end up in the prompt unseen. */
function refuseAlmostLast(line: FlagLine, uses: FlagUse[], next: number): void {
  const wordsLeft = line.words.length - next;
  for (const use of uses) {
    // Formatters have a --check of their own, which takes paths and options.
    const isProbablyOurs = use.name !== "--check" || uses.length > 1;
    if (isProbablyOurs) refuseOpenQuote(line, use);
    if (isProbablyOurs || NEEDS_ARGUMENTS.test(use.value ?? "")) refuseSplitValue(line, use);
  }
  if (wordsLeft <= 2 && uses.every((use) => flagValue(use) !== undefined)) refuseUnknown(line, next);
}

/** Last words that may as well belong to a program that the prompt names. */
function refuseForeignFlags(line: FlagLine, uses: FlagUse[], prompt: Word[]): void {
  if (prompt.some(isDashes)) throw twoWays(`-- ... ${uses[0]?.name}`, "Put the loop's flags before the prompt.");
  const check = uses.find((use) => use.name === "--check" && use.bare && !use.joined);
  // A shell drops the quotes of a prompt that is one word.
  if (!check || (line.typed === undefined && prompt.length === 1)) return;
  refuseOpenQuote(line, check);
  throw twoWays(`--check ${check.value}`, `For the loop's check, write --check=${oneLine(check.value ?? "", 60)}.`);
}

function refuseOpenQuote({ typed }: FlagLine, { name, value = "", bare }: FlagUse): void {
  if (typed === undefined && /^[“‘]/.test(value))
    throw new Refusal(
      `The value of ${name} starts with a curly quote, which a shell does not take for one. Use " or '.`,
    );
  if (typed === undefined || !bare || !startsWithQuote(value)) return;
  throw new Refusal(
    `The quote after ${name} is not closed where its value ends. Use ' around a value that holds ", or write \\".`,
  );
}

/** The word after a flag looks like more of its value. */
function refuseSplitValue(line: FlagLine, use: FlagUse): void {
  const { name, value, option } = use;
  const after = line.words[use.next];
  if (!after || useAt(line, use.next) || isDashes(after)) return;
  if (option.valueOptional && value === undefined && /^[^@\s]+\.(json|md)$/i.test(after.text))
    throw twoWays(`${name} ${after.text}`, `To name the list, write ${name}=${oneLine(after.text, 60)}.`);
  if (option.value !== VALUES.command || !use.bare || after.quoted || LIKE_A_PROMPT.test(after.text)) return;
  if (!NEEDS_ARGUMENTS.test(value ?? "") && !LIKE_AN_ARGUMENT.test(after.text)) return;
  const command = oneLine(`${value} ${after.text}`, 60);
  throw twoWays(`${name} ${command}`, `Put quotes around the command: ${name} "${command}".`);
}

function twoWays(words: string, remedy: string): Refusal {
  return new Refusal(`"${oneLine(words, 80)}" can be read two ways. ${remedy} ${AS_PROMPT}`);
}

function promptOf(words: Word[], typed: string | undefined, literal: boolean): Prompt | undefined {
  const [first] = words;
  if (!first) return undefined;
  const source = typed?.slice(first.start, words.at(-1)!.end);
  if (words.length === 1 && namesFile(first, source)) return { file: first.text.slice(1) };
  let text = source ?? words.map((word) => word.text).join(" ");
  if (source !== undefined && words.length === 1 && first.quoted && startsWithQuote(source)) text = source.slice(1, -1);
  return text.trim() ? { text, literal } : undefined;
}

function namesFile({ text }: Word, source: string | undefined): boolean {
  // A shell has dropped the quotes of @"a file.md", so there only the ending tells a file from a sentence.
  if (source === undefined) return /^@(\S+|.+\.(md|txt))$/i.test(text);
  return source.startsWith("@") && text !== "@";
}
