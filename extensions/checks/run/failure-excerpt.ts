import { clip, oneLine } from "../../text/text.ts";
import { type FailureSign, MESSAGE, PASSING, TOTALS, isTelling } from "./output-patterns.ts";
import type { OutputScanner, Passage } from "./output-scanner.ts";

export interface Description {
  excerpt: string;
  headline: string;
}

interface Line {
  stream: OutputScanner;
  offset: number;
  text: string;
}

/** A telling line with its context, less noise. */
interface Finding {
  line: Line;
  before: Line[];
  after: Line[];
}

const LINES_BEFORE = 5;
const LINES_AFTER = 30;
const TAIL_LINES = 25;
const LINE_BYTES = 400;
const GAP = "…";

const tells = ({ text }: Line) => isTelling(text);

function split(stream: OutputScanner, text: string, start: number): Line[] {
  let offset = start;
  return text
    .split("\n")
    .map((line) => ({ stream, offset: (offset += line.length + 1) - line.length - 1, text: line }));
}

export function tailLines(stream: OutputScanner): Line[] {
  return split(stream, stream.tail, stream.length - stream.tail.length).slice(-TAIL_LINES);
}

function toFinding({ stream, offset, before, text }: Passage & { stream: OutputScanner }): Finding {
  const [line, ...after] = split(stream, text, offset).slice(0, LINES_AFTER + 1);
  const earlier = split(stream, before, offset - before.length).slice(-LINES_BEFORE - 1);
  const nextPass = after.findIndex((later) => PASSING.test(later.text));
  return {
    line: line!,
    before: earlier.slice(earlier.findLastIndex((each) => PASSING.test(each.text)) + 1).filter(tells),
    after: after.slice(0, nextPass < 0 ? undefined : nextPass).filter(tells),
  };
}

/** A line that comes again and again is chatter, so rare ones go first. */
function passagesOf(streams: OutputScanner[], kind: FailureSign) {
  return streams
    .flatMap((stream) => [...stream.passages[kind].values()].map((passage) => ({ stream, ...passage })))
    .sort((a, b) => a.repeats - b.repeats);
}

function bestFindings(streams: OutputScanner[]): { names: Finding[]; causes: Finding[] } {
  const findings = (kind: FailureSign) => passagesOf(streams, kind).map(toFinding);
  const [names, causes] = [findings("name"), findings("cause")];
  if (names.length + causes.length > 0) return { names, causes };
  const isRare = (kind: FailureSign) => passagesOf(streams, kind).some(({ repeats }) => repeats < 10);
  return { names, causes: findings(isRare("error") || !isRare("word") ? "error" : "word") };
}

/** The lines that tell one failure from another in a long output. */
export function failureLines(stream: OutputScanner): string[] {
  const { names, causes } = bestFindings([stream]);
  return [...names, ...causes].flatMap(({ line, after }) => [line, ...after]).map(({ text }) => text);
}

export function describeFailure(streams: OutputScanner[], maxBytes: number): Description {
  const { names, causes } = bestFindings(streams);
  const tail = streams.flatMap(tailLines).filter(tells);
  const lastLine = tail.at(-1) ?? streams.flatMap(tailLines).findLast(({ text }) => text.trim());
  const headline = headlineOf(names, causes[0]) ?? lastLine?.text ?? "";
  const whole = streams.map((stream) => stream.whole?.trimEnd());
  const all = whole.filter(Boolean).join("\n");
  if (!whole.includes(undefined) && Buffer.byteLength(all) <= maxBytes) return { excerpt: all, headline };

  const chosen: Line[] = [];
  let room = maxBytes;
  const take = (lines: Line[], share: number) => {
    const floor = Math.max(0, room - share * maxBytes);
    for (const line of lines) {
      if (chosen.some(({ stream, offset }) => stream === line.stream && offset === line.offset)) continue;
      const cost = Buffer.byteLength(`${shorten(line)}\n${GAP}\n`);
      if (room - cost < floor) return;
      room -= cost;
      chosen.push(line);
    }
  };
  const withContext = ({ line, before, after }: Finding) => [
    line,
    ...after.slice(0, 8),
    ...before.toReversed(),
    ...after.slice(8),
  ];
  // One failure in full is worth more than many names, but the totals and the next few names are cheap.
  take(tail.filter(({ text }) => TOTALS.test(text)).reverse(), 0.15);
  for (const first of [causes[0], names[0]]) take(first ? withContext(first) : [], 0.35);
  take(
    names.map(({ line }) => line),
    0.15,
  );
  // Weak evidence may be beside the point, and a crash comes last.
  if (names.length === 0) take(tail.toReversed(), 0.25);
  for (const finding of [...causes, ...names]) take(withContext(finding), 0.25);
  take(tail.toReversed(), 1);
  if (chosen.length === 0) take(streams.flatMap(tailLines).reverse(), 1);

  chosen.sort((a, b) => streams.indexOf(a.stream) - streams.indexOf(b.stream) || a.offset - b.offset);
  const isFarFrom = (line: Line, last?: Line) =>
    last && (last.stream !== line.stream || line.offset - last.offset - last.text.length > 200);
  const excerpt = chosen
    .map((line, index) => (isFarFrom(line, chosen[index - 1]) ? `${GAP}\n` : "") + shorten(line))
    .join("\n");
  return { excerpt, headline };
}

/** Of an endless last line, the end is what matters. */
function shorten({ stream, offset, text }: Line): string {
  const isCutOff = offset > 0 && offset === stream.length - stream.tail.length;
  return clip(text.trimEnd(), LINE_BYTES, isCutOff ? "end" : "start");
}

const isMessage = ({ text }: Line) => MESSAGE.test(text);

/** "name: message", as far as the output gives them. */
function headlineOf(names: Finding[], cause: Finding | undefined): string | undefined {
  // `go test -v` prints the message above the name.
  const explained =
    names.find(({ after }) => after.some(isMessage)) ?? names.find(({ before }) => before.some(isMessage));
  const near = explained ? [...explained.after, ...explained.before] : [];
  const lines = explained ? near.slice(near.findIndex(isMessage)) : cause ? [cause.line, ...cause.after] : [];
  const [first = "", ...rest] = lines.map(({ text }) => text.trim());
  // "error: |-" and "Expected values to be equal:" only announce the message.
  const parts = [first];
  while (/(?::|\|-)$/.test(parts.at(-1)!) && rest.length > 0) parts.push(rest.shift()!);
  const values = first.startsWith("expect(")
    ? rest.slice(0, 2).filter((text) => /^(?:Expected|Received)/.test(text))
    : [];
  const message = oneLine(values.join(", ") || parts.join(" ")).replace(/^(?:error: \|-|E|→) /, "");
  // ESLint names the file on the line above.
  const heading = (explained ?? names[0])?.line ?? (/^\d+:\d+ /.test(message) ? cause?.before.at(-1) : undefined);
  const title = heading && oneLine(heading.text).replace(/^_+ | _+$| \(?[\d.]+ ?m?s\)?$/g, "");
  if (!title || !message) return title || message || undefined;
  return title.includes(message) ? title : `${oneLine(title, 90)}: ${message}`;
}
