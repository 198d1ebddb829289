// The transcript of one run of an agent: a text file that only its owner can read.
// Only the loop's own headings start at the margin. Every line of anyone's text stands behind a bar.
import { closeSync, createReadStream, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { writing } from "../system/errors.ts";
import { makeFolder } from "../system/folders.ts";
import { plain } from "../text/text.ts";

const BAR = "  │ ";
/** Some viewers also start a line at Unicode's own separators. */
const LINE_END = /[\n\u2028\u2029]/g;
/** A line is broken here even where no window asks for it, so that a reader never holds more of one. */
const LONGEST_LINE = 100_000;

/** `write` throws when the disk refuses. Nothing is made before the first passage. */
export class TranscriptWriter {
  private descriptor?: number;
  /** That of the last passage, if another piece may follow. */
  private openHeading?: string;
  private isInLine = false;

  constructor(private readonly file: string) {}

  write({ heading, text, isPiece }: { heading: string; text: string; isPiece?: boolean }, at: Date): void {
    const goesOn = isPiece && heading === this.openHeading;
    const words = isPiece ? plain(text) : plain(text).trimEnd();
    if (isPiece && !(goesOn ? words : words.trim())) return;
    const head = goesOn ? "" : `${this.isInLine ? "\n" : ""}${at.toTimeString().slice(0, 8)} ${heading}\n`;
    const lead = words && !(goesOn && this.isInLine) ? BAR : "";
    const body = words.replace(/\n$/, "").replace(LINE_END, `\n${BAR}`);
    this.isInLine = Boolean(isPiece) && !words.endsWith("\n");
    this.openHeading = isPiece ? heading : undefined;
    writing(this.file, () => writeFileSync(this.open(), head + lead + body + (words && !this.isInLine ? "\n" : "")));
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private open(): number {
    if (this.descriptor !== undefined) return this.descriptor;
    makeFolder(dirname(this.file));
    return (this.descriptor = openSync(this.file, "ax", 0o600));
  }
}

/**
 * A transcript of any size, as batches of whole lines. They are broken to fit `width`, since a line that the window wraps
 * would go on at the margin, where it could pass for a heading.
 */
export async function* readTranscript(file: string, width = LONGEST_LINE): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of createReadStream(file, "utf8") as AsyncIterable<string>) {
    const lines = (rest + chunk).split("\n").flatMap((line) => fitted(line, width));
    rest = lines.pop()!;
    if (lines.length > 0) yield lines.join("\n");
  }
  if (rest) yield rest;
}

/** The most columns that a terminal may give it. */
const columnsOf = (character: string) => (character === "\t" ? 8 : character < "\u1100" || character === "│" ? 1 : 2);

function fitted(line: string, width: number): string[] {
  if (line.length * 8 <= width) return [line];
  const parts: string[] = [];
  let [start, end, used] = [0, 0, 0];
  const cut = () => parts.push((start > 0 ? BAR : "") + line.slice(start, end));
  for (const character of line) {
    if (used + columnsOf(character) > width && used > BAR.length) {
      cut();
      [start, used] = [end, BAR.length];
    }
    used += columnsOf(character);
    end += character.length;
  }
  cut();
  return parts;
}
