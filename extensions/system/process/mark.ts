import { randomBytes } from "node:crypto";
import { shellQuote } from "./programs.ts";

const PREFIX = "RALPH_MARK_";

/** The name of a variable. Each mark has its own, so a process can carry several: a loop's, a run's, an outer loop's. */
export function newMark(): string {
  return `${PREFIX}${randomBytes(8).toString("hex")}`;
}

export const isMark = (variable: string) => variable.startsWith(PREFIX);

/** The variables that give a process these marks. */
export function marking(...marks: string[]): Record<string, string> {
  return Object.fromEntries(marks.map((mark) => [mark, "1"]));
}

/** A shell line that ends the marked processes, for a watchdog. */
export function lineToEnd(mark: string): string {
  const script = "import(process.argv[1]).then(({ endMarked }) => endMarked(process.argv[2]))";
  const words = [process.execPath, "-e", script, new URL("marked.js", import.meta.url).href, mark];
  // Where Pi is one compiled file, BUN_BE_BUN makes it run the script.
  return `NODE_OPTIONS= BUN_BE_BUN=1 ${words.map(shellQuote).join(" ")}`;
}
