import { StringDecoder } from "node:string_decoder";
import { plain } from "../../text/text.ts";
import { collectFailedTests } from "./failed-tests.ts";
import { EVIDENCE, type FailureSign, MAY_HOLD_EVIDENCE, PASSING } from "./output-patterns.ts";

/** The output around one telling line. */
export interface Passage {
  /** Where the line starts in the stream's text. */
  offset: number;
  before: string;
  /** The line and what follows it. */
  text: string;
  /** How often the same line came, numbers aside. */
  repeats: number;
}

const WHOLE_LENGTH = 256 * 1024;
const TAIL_LENGTH = 8 * 1024;
const BEFORE_LENGTH = 1500;
const PASSAGE_LENGTH = 6000;
const LINE_REACH = 300;
const MOST_PASSAGES = 40;
/** Past this many matches, a kind of weak evidence is plainly the program's chatter. */
const MOST_WEAK_MATCHES = 500_000;
const HAS_NUMBER = /(?<![\w.])\.?\d/;

const perEvidence = <T>(make: () => T): Record<FailureSign, T> => ({
  name: make(),
  cause: make(),
  error: make(),
  word: make(),
});

/** Reads one stream of any size, and keeps a bounded part of it: the end, and passages that look like failures. */
export class OutputScanner {
  /** Of the plain text so far. */
  length = 0;
  /** All of the text, unless it is long. */
  whole: string | undefined = "";
  tail = "";
  lastTextWithNumber = "";
  readonly failedTests = new Set<string>();
  readonly passages = perEvidence(() => new Map<string, Passage>());
  readonly matches = perEvidence(() => 0);
  private readonly decoder = new StringDecoder("utf8");
  private partLine = "";
  private growing: Passage[] = [];

  /** `onLines` gets the plain text, in whole lines. */
  constructor(private readonly onLines: (text: string) => void) {}

  add(chunk: Buffer): void {
    const text = this.partLine + this.decoder.write(chunk);
    let cut = text.lastIndexOf("\n") + 1;
    if (text.length - cut > TAIL_LENGTH) {
      // An endless line is read in pieces, cut between words where it has any.
      const from = text.length - LINE_REACH;
      cut = from + text.slice(from).indexOf(" ") + 1;
    }
    this.partLine = text.slice(cut);
    if (cut > 0) this.scan(text.slice(0, cut));
  }

  end(): void {
    this.scan(this.partLine + this.decoder.end());
    this.partLine = "";
  }

  private scan(raw: string): void {
    const text = plain(raw);
    for (const passage of this.growing) passage.text += text.slice(0, PASSAGE_LENGTH - passage.text.length);
    if (MAY_HOLD_EVIDENCE.test(text)) {
      collectFailedTests(text, this.failedTests);
      this.collect("name", text);
      this.collect("cause", text);
      for (const kind of ["error", "word"] as const) {
        if (this.matches.name + this.matches.cause === 0 && this.matches[kind] < MOST_WEAK_MATCHES)
          this.collect(kind, text);
      }
    }
    this.growing = this.growing.filter((passage) => passage.text.length < PASSAGE_LENGTH);
    if (HAS_NUMBER.test(text)) this.lastTextWithNumber = text;
    if (text !== "") this.onLines(text);
    this.length += text.length;
    this.whole = this.length <= WHOLE_LENGTH ? this.whole + text : undefined;
    this.tail = (text.length < TAIL_LENGTH ? this.tail + text : text).slice(-TAIL_LENGTH);
  }

  private collect(kind: FailureSign, text: string): void {
    const pattern = EVIDENCE[kind];
    const passages = this.passages[kind];
    const isWeak = kind === "error" || kind === "word";
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(text));) {
      if (!isWeak && passages.size >= MOST_PASSAGES) {
        // A flood of failures is only counted.
        do this.matches[kind]++;
        while (pattern.test(text));
        return;
      }
      const lineEnd = text.indexOf("\n", match.index);
      const end = Math.min(lineEnd < 0 ? text.length : lineEnd, match.index + LINE_REACH);
      pattern.lastIndex = Math.max(end, pattern.lastIndex);
      const reach = Math.max(0, match.index - LINE_REACH);
      const start = reach + text.slice(reach, match.index).lastIndexOf("\n") + 1;
      const line = text.slice(start, end);
      if (isWeak) this.matches[kind]++;
      if (PASSING.test(line)) continue;
      if (!isWeak) this.matches[kind]++;

      const key = isWeak ? line.replace(/\d+/g, "") : String(this.matches[kind]);
      const known = passages.get(key);
      if (known) known.repeats++;
      else if (passages.size < MOST_PASSAGES) {
        const before = (this.tail + text.slice(Math.max(0, start - BEFORE_LENGTH), start)).slice(-BEFORE_LENGTH);
        const passage = {
          offset: this.length + start,
          before,
          text: text.slice(start, start + PASSAGE_LENGTH),
          repeats: 1,
        };
        passages.set(key, passage);
        this.growing.push(passage);
      }
    }
  }
}
