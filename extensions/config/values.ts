import { GUARD_LEVELS, MAX_ITERATIONS, MAX_WORKERS } from "../core/journal/settings.ts";
import { LONGEST_MS, parseDuration, parseTokens } from "../text/units.ts";

/** A kind of value, as a flag and the config both take it. */
export interface ValueKind {
  placeholder: string;
  /** In the config a number may stand for the text. */
  numeric?: boolean;
  /** Completes the sentence "--flag needs ...". */
  expects: string;
  /** Undefined for a bad value. */
  parse(text: string): unknown;
}

const within = (value: number | undefined, least: number, most = Number.MAX_SAFE_INTEGER) =>
  value !== undefined && value >= least && value <= most ? value : undefined;

function text(placeholder: string, expects: string, forbidden = /\0/): ValueKind {
  return { placeholder, expects, parse: (value) => (value.trim() && !forbidden.test(value) ? value : undefined) };
}

function amount(placeholder: string, expects: string, parse: ValueKind["parse"]): ValueKind {
  return { placeholder, expects, numeric: true, parse };
}

function countUpTo(most: number): ValueKind {
  return amount("N", `a whole number from 1 to ${most}`, (value) =>
    /^\d+$/.test(value) ? within(Number(value), 1, most) : undefined,
  );
}

function duration(least: number): ValueKind {
  const expects = "a time with a unit, such as 90s, 20m or 1h30m (24d at most)";
  return amount("TIME", expects, (value) => within(parseDuration(value), least, LONGEST_MS));
}

/** In TOML, "src\tests" holds a tab, and would match nothing without a word. */
const NOT_IN_A_FILE_NAME = /\p{Cc}/u;

export const VALUES = {
  count: countUpTo(MAX_ITERATIONS),
  workers: countUpTo(MAX_WORKERS),
  dollars: amount("USD", "an amount of dollars above 0, such as 5 or 0.50", (value) =>
    /^\$?\d*\.?\d+$/.test(value) ? within(Number(value.replace("$", "")), Number.MIN_VALUE) : undefined,
  ),
  tokens: amount("N", "a number of tokens above 0, such as 500k or 2m", (value) => within(parseTokens(value), 1)),
  duration: duration(1),
  durationOrZero: duration(0),
  command: text("CMD", "a command"),
  glob: text("GLOB", "a file pattern", NOT_IN_A_FILE_NAME),
  path: text("PATH", "a path", NOT_IN_A_FILE_NAME),
  opening: text("PATH", "a path or a variable's name", NOT_IN_A_FILE_NAME),
  rule: text("RULE", "a rule's name or the start of a command"),
  name: text("NAME", "a name"),
  promise: {
    ...text("TEXT", "a word or phrase on one line, other than BLOCKED and without < or >"),
    parse: (value) => (/^[^<>\n]+$/.test(value.trim()) && !/^blocked\b/i.test(value.trim()) ? value.trim() : undefined),
  },
  guard: {
    placeholder: "LEVEL",
    expects: "standard, strict or off",
    parse: (value) => GUARD_LEVELS.find((level) => level === value.toLowerCase()),
  },
} satisfies Record<string, ValueKind>;
