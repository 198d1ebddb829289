import { Refusal } from "../core/input/refusal.ts";
import { withoutColours } from "./markdown-syntax.ts";

const MAX_DEPTH = 50;
const OPENER = /\s*(?:>|(?:[-*+]|\d{1,9}[.)])(?=\s|$))/y;

/** The parser's time grows with the cube of the depth, so this looks first, and only at how each line begins. */
export function refuseDeepNesting(text: string, file: string): void {
  const columns: number[] = [];
  for (const [index, raw] of withoutColours(text)
    .split(/\r\n?|\n/)
    .entries()) {
    // "- - -" draws a line.
    if (/^[\s*-]*$/.test(raw) && raw.trim().length > 4 && !(raw.includes("*") && raw.includes("-"))) continue;
    const line = raw.replaceAll("\t", "    ");
    let quotes = 0;
    OPENER.lastIndex = 0;
    for (let opener; (opener = OPENER.exec(line));) {
      if (opener[0].endsWith(">")) quotes++;
      else {
        const column = opener.index + opener[0].search(/\S/);
        while ((columns.at(-1) ?? -Infinity) > column - 2) columns.pop();
        columns.push(column);
      }
      if (columns.length + quotes > MAX_DEPTH)
        throw new Refusal(`${file}:${index + 1}: nested too deeply to read (the limit is ${MAX_DEPTH} levels).`);
    }
  }
}
