// Flags as they would be typed: the way back from `parseLoopLine`.
import { isDeepStrictEqual } from "node:util";
import { shellQuote } from "../system/process/programs.ts";
import { UNIT_MS } from "../text/units.ts";
import type { LoopLine } from "./loop-line.ts";
import { type Option, flagOptions } from "./options.ts";
import { VALUES } from "./values.ts";

/** In the largest unit that loses nothing. */
function exactDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).findLast(([, length]) => ms % length === 0)!;
  return `${ms / size}${unit}`;
}

function quoted(text: string, inTerminal: boolean): string {
  if (shellQuote(text) === text) return text;
  if (!/["$`\\!]/.test(text)) return `"${text}"`;
  return inTerminal || !text.includes("'") ? shellQuote(text) : `"${text.replaceAll('"', '\\"')}"`;
}

function wordsFor(
  { flags: [name], value: kind, sets = true, valueOptional }: Option,
  value: unknown,
  inTerminal: boolean,
): string[] {
  if (!kind || typeof value === "boolean") return isDeepStrictEqual(value, sets) ? [name!] : [];
  const isDuration = kind === VALUES.duration || kind === VALUES.durationOrZero;
  const text = isDuration ? exactDuration(Number(value)) : String(value);
  return [`${name}${valueOptional || text.startsWith("-") ? "=" : " "}${quoted(text, inTerminal)}`];
}

export function flagWords(flags: LoopLine["flags"], inTerminal: boolean): string {
  return flagOptions(inTerminal)
    .flatMap((option) => [flags[option.key] ?? []].flat().flatMap((value) => wordsFor(option, value, inTerminal)))
    .join(" ");
}
