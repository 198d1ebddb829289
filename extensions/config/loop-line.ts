import type { Prompt } from "../core/job.ts";
import { Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { nearest, oneLine } from "../core/text.ts";
import { type Word, splitWords, startsWithQuote, typedText } from "../core/words.ts";
import { type LaunchFlags, type Option, flagOptions } from "./options.ts";
import { VALUES } from "./values.ts";

export interface LoopLine {
  flags: Partial<Settings> & LaunchFlags;
  prompt?: Prompt;
}

/** A flag as it stands in the line, before its value is judged. */
interface Use {
  option: Option;
  name: string;
  value?: string;
  /** The value is an unquoted word of its own. */
  bare: boolean;
  /** The index of the word after it. */
  next: number;
}

const AS_PROMPT = "To keep it in the prompt, put quotes around the prompt or -- before it.";
/** Programs that hardly ever make a command by themselves. */
const NEEDS_ARGUMENTS =
  /^(npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uv|poetry|cargo|go|make|dotnet|mvn|gradle|git|grep|test|bash|sh)$/;

/** Reads what was typed after `/loop`. Throws a Refusal that names the cause. */
export function parseLoopLine(line: string): LoopLine {
  return parse(splitWords(line), line);
}

/** Reads the arguments of `ralph loop`, which a shell has already split. */
export function parseLoopArguments(args: readonly string[]): LoopLine {
  return parse(args.map((text) => ({ text, start: 0, end: 0, quoted: /\s/.test(text) })));
}

function parse(words: Word[], line?: string): LoopLine {
  const options = flagOptions(line === undefined);
  const flagName = (word?: Word) =>
    word && !(line !== undefined && startsWithQuote(line.charAt(word.start)))
      ? /^(--?[a-z][\w-]*)(=|$)/i.exec(word.text)?.[1]
      : undefined;
  const optionOf = (word?: Word) => options.find((option) => option.flags.includes(flagName(word) ?? ""));
  const isDashes = (word?: Word) => word?.text === "--" && !word.quoted;

  const useAt = (index: number): Use | undefined => {
    const word = words[index];
    const option = optionOf(word);
    if (!word || !option) return undefined;
    const name = flagName(word)!;
    if (word.text !== name)
      return { option, name, value: word.text.slice(name.length + 1), bare: false, next: index + 1 };
    const value = words[index + 1];
    if (!option.value || option.valueOptional || !value || optionOf(value) || isDashes(value))
      return { option, name, bare: false, next: index + 1 };
    return { option, name, value: value.text, bare: line !== undefined && !value.quoted, next: index + 2 };
  };
  const usesFrom = (index: number) => {
    const uses: Use[] = [];
    for (let use = useAt(index); use; use = useAt(use.next)) uses.push(use);
    return { uses, next: uses.at(-1)?.next ?? index };
  };
  const refuseUnknown = (word?: Word) => {
    const name = flagName(word);
    if (name)
      throw new Refusal(
        `Unknown flag ${name}. Did you mean ${nearest(
          name,
          options.flatMap((option) => option.flags),
        )}? ${AS_PROMPT}`,
      );
  };
  const refuseSplitCommand = (use: Use) => {
    const after = words[use.next];
    const goesOn = after && !after.quoted && !optionOf(after) && !isDashes(after) && !/^[\p{Lu}@/]/u.test(after.text);
    if (use.option.value !== VALUES.command || !use.bare || !NEEDS_ARGUMENTS.test(use.value ?? "") || !goesOn) return;
    throw new Refusal(
      `"${use.name} ${use.value} ${after.text}" can be read two ways. Put quotes around the command: ${use.name} "${use.value} ${after.text}". ${AS_PROMPT}`,
    );
  };

  const flags: Record<string, unknown> = {};
  const leading = usesFrom(0);
  for (const use of leading.uses) {
    refuseSplitCommand(use);
    setFlag(flags, use);
  }
  const first = words[leading.next];
  if (isDashes(first)) return { flags, prompt: promptOf(words.slice(leading.next + 1), line, true) };
  refuseUnknown(first);
  if (
    leading.uses.at(-1)?.name === "--tasks" &&
    flags.tasks === true &&
    /^[^@\s]+\.(json|md)$/i.test(first?.text ?? "")
  ) {
    throw new Refusal(
      `"--tasks ${first?.text}" can be read two ways. To name the list, write --tasks=${first?.text}. ${AS_PROMPT}`,
    );
  }

  // Flags may also be the last words. After a prompt that is one quoted word or a file, they can be nothing else.
  const standsAlone = first?.quoted || first?.text.startsWith("@");
  let end = leading.next + 1;
  for (; end < words.length; end++) {
    const { uses, next } = usesFrom(end);
    const certain = standsAlone && end === leading.next + 1;
    if (certain || (uses.length > 0 && words.length - next <= 2 && uses.every(isValid))) refuseUnknown(words[next]);
    if (uses.length === 0 || (line !== undefined && isInsideCode(line.slice(first?.start, words[end]?.start))))
      continue;
    uses.forEach(refuseSplitCommand);
    if (next < words.length) continue;
    // Many formatters have a --check flag of their own.
    const check = certain ? undefined : uses.find((use) => use.name === "--check" && use.bare);
    if (check)
      throw new Refusal(
        `"--check ${check.value}" can be read two ways. For the loop's check, put quotes around ${check.value}. ${AS_PROMPT}`,
      );
    for (const use of uses) setFlag(flags, use, certain ? "" : ` ${AS_PROMPT}`);
    break;
  }
  return { flags, prompt: promptOf(words.slice(leading.next, end), line, Boolean(first?.quoted)) };
}

function isInsideCode(before: string): boolean {
  return before.split("`").length % 2 === 0;
}

function valueOf({ option, value }: Use): unknown {
  if (value !== undefined) return option.value?.parse(value);
  return option.value && !option.valueOptional ? undefined : (option.sets ?? true);
}

function isValid(use: Use): boolean {
  return valueOf(use) !== undefined;
}

function setFlag(flags: Record<string, unknown>, use: Use, hint = ""): void {
  const { option, name } = use;
  if (use.bare && startsWithQuote(use.value ?? "")) {
    throw new Refusal(
      `The quote after ${name} is not closed where its value ends. Use ' around a value that holds ", or write \\".`,
    );
  }
  const value = valueOf(use);
  if (value === undefined) {
    const given = use.value === undefined ? "" : `, not "${oneLine(use.value, 60)}"`;
    throw new Refusal(
      option.value ? `${name} needs ${option.value.expects}${given}.${hint}` : `${name} takes no value.${hint}`,
    );
  }
  const earlier = flags[option.key];
  if (!option.repeatable && earlier !== undefined && JSON.stringify(earlier) !== JSON.stringify(value)) {
    throw new Refusal(`${name} contradicts an earlier flag. Give it once.${hint}`);
  }
  flags[option.key] = option.repeatable ? [...((earlier as unknown[] | undefined) ?? []), value] : value;
}

function promptOf(words: Word[], line: string | undefined, literal: boolean): Prompt | undefined {
  const [first] = words;
  if (!first) return undefined;
  const source = line?.slice(first.start, first.end);
  // A shell has dropped the quotes of @"a file.md", so there only the ending tells a file from a sentence.
  const isFile = source === undefined ? /^@(\S+|.+\.(md|txt))$/i.test(first.text) : /^@./.test(source);
  if (words.length === 1 && isFile) return { file: first.text.slice(1) };
  const asTyped =
    words.length === 1 && source !== undefined
      ? startsWithQuote(source) && first.quoted
        ? source.slice(1, -1)
        : source
      : undefined;
  const text = asTyped ?? (line === undefined ? words.map((word) => word.text).join(" ") : typedText(line, words));
  return text.trim() ? { text, literal } : undefined;
}
