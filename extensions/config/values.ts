import { type TSchema, Type } from "typebox";
import { GUARD_LEVELS, MAX_ITERATIONS } from "../core/journal/settings.ts";
import { LONGEST_MS, parseDuration, parseTokens } from "../core/text/units.ts";

/** A kind of value, as a flag and the config both take it. */
export interface ValueKind {
  placeholder: string;
  /** Completes the sentence "--flag needs ...". */
  expects: string;
  /** The TOML types that may stand for it. */
  schema: TSchema;
  /** Undefined for a bad value. */
  parse(text: string): unknown;
}

const numberOrText = Type.Union([Type.Number(), Type.String()]);
const within = (value: number | undefined, least: number, most = Number.MAX_SAFE_INTEGER) =>
  value !== undefined && value >= least && value <= most ? value : undefined;

function text(placeholder: string, expects: string): ValueKind {
  return {
    placeholder,
    expects,
    schema: Type.String(),
    parse: (value) => (value.trim() && !value.includes("\0") ? value : undefined),
  };
}

/** In TOML, "src\tests" holds a tab, and would match nothing without a word. */
function fileName(placeholder: string, expects: string): ValueKind {
  return {
    ...text(placeholder, expects),
    parse: (value) => (value.trim() && !/\p{Cc}/u.test(value) ? value : undefined),
  };
}

function duration(least: number): ValueKind {
  return {
    placeholder: "TIME",
    expects: "a time with a unit, such as 90s, 20m or 1h30m (24d at most)",
    schema: numberOrText,
    parse: (value) => within(parseDuration(value), least, LONGEST_MS),
  };
}

export const VALUES = {
  count: {
    placeholder: "N",
    expects: `a whole number from 1 to ${MAX_ITERATIONS}`,
    schema: numberOrText,
    parse: (value) => (/^\d+$/.test(value) ? within(Number(value), 1, MAX_ITERATIONS) : undefined),
  },
  dollars: {
    placeholder: "USD",
    expects: "an amount of dollars above 0, such as 5 or 0.50",
    schema: numberOrText,
    parse: (value) =>
      /^\$?\d*\.?\d+$/.test(value) ? within(Number(value.replace("$", "")), Number.MIN_VALUE) : undefined,
  },
  tokens: {
    placeholder: "N",
    expects: "a number of tokens above 0, such as 500k or 2m",
    schema: numberOrText,
    parse: (value) => within(parseTokens(value), 1),
  },
  duration: duration(1),
  durationOrZero: duration(0),
  command: text("CMD", "a command"),
  glob: fileName("GLOB", "a file pattern"),
  path: fileName("PATH", "a path"),
  rule: text("RULE", "a rule's name or the start of a command"),
  name: text("NAME", "a name"),
  promise: {
    ...text("TEXT", "a word or phrase on one line, other than BLOCKED and without < or >"),
    parse: (value) => (/^[^<>\n]+$/.test(value.trim()) && !/^blocked\b/i.test(value.trim()) ? value.trim() : undefined),
  },
  guard: {
    placeholder: "LEVEL",
    expects: "standard, strict or off",
    schema: Type.String(),
    parse: (value) => GUARD_LEVELS.find((level) => level === value.toLowerCase()),
  },
} satisfies Record<string, ValueKind>;
