// What the test runners said in one command's output, package by package.
import { either, lineStarts } from "../run/output-patterns.ts";
import { TestTally } from "../run/output-tally.ts";
import { BUN, DENO } from "./bun-deno.ts";
import { CARGO, GO } from "./go-cargo.ts";
import { AVA, JEST, MOCHA, VITEST } from "./javascript.ts";
import { NODE_SPEC, NODE_TAP } from "./node-test.ts";
import { PYTEST, UNITTEST } from "./python.ts";
import { Findings, type Reader } from "./reader.ts";
import { MAY_BE_WRAPPED, type OutputSource, Wrappers } from "./wrappers.ts";

const READERS = [NODE_TAP, NODE_SPEC, JEST, VITEST, MOCHA, AVA, BUN, DENO, PYTEST, UNITTEST, GO, CARGO];
const WAKES = new Map(READERS.map((reader) => [reader, new RegExp(lineStarts([reader.wakesAt]), "m")]));
const WAKES_ANY = new RegExp(lineStarts(READERS.map(({ wakesAt }) => wakesAt)), "m");

/** Linters, compilers and coverage gates that have failed. What a test prints of them is indented, as a rule. */
const OTHER_FAULT = new RegExp(
  `^(?:${either([
    /✖ \d+ problems? \([1-9]|ESLint found too many|\[warn\] Code style issues|Found [1-9]\d* errors?\b/,
    /(?:\S{1,300} (?:- )?)?error TS\d+:|\d+ files? would be reformatted|Diff in \S+:\d|\S{1,300}\.py:\d+:\d+: [A-Z]\d{3} /,
    /Jest: .{0,100}threshold|ERROR: Coverage for |(?:FAIL|ERROR:) (?:Required test coverage|Coverage failure)/,
    /(?:[#ℹ] )?Error: [\d.]+% \w+ coverage does not meet|FATAL ERROR: |Segmentation fault/,
  ])})`,
  "m",
);
/** npm, pnpm, Yarn and Bun show the script that they run. */
const SHOWN_SCRIPT = /^[>$] (.{1,2000})$/gm;
const MOST_SCRIPTS = 200;
const MOST_PARTS = 2000;
/** No name needs more, and some patterns would be slow on it. */
const LINE_LENGTH = 1000;

export type Stream = "stdout" | "stderr";

/** The output of one package, or all of it where there is no wrapper. */
class Part {
  readonly tallies = { stdout: new TestTally(), stderr: new TestTally() };
  readonly findings: Findings[] = [];
  /** Its latest tally counts a failure. */
  endsRed = false;
  private readonly awake = new Map<Reader, ReturnType<Reader["start"]>>();

  constructor(readonly label: string) {}

  /** Says whether the text held a tally. */
  read(text: string, stream: Stream): boolean {
    if (WAKES_ANY.test(text))
      for (const [reader, sign] of WAKES) if (!this.awake.has(reader) && sign.test(text)) this.wake(reader, sign);
    if (this.awake.size > 0) {
      for (const line of text.replace(/\n$/, "").split("\n"))
        for (const reading of this.awake.values()) reading.line(line.slice(0, LINE_LENGTH));
    }
    const isRed = this.tallies[stream].read(text);
    this.endsRed = isRed ?? this.endsRed;
    return isRed !== undefined;
  }

  end(): void {
    for (const reading of this.awake.values()) reading.end?.();
  }

  /** It starts at the line with its `sign`, so that what it reads does not depend on how the output was cut up. */
  private wake(reader: Reader, sign: RegExp): void {
    const found = new Findings();
    const reading = reader.start(found);
    this.findings.push(found);
    const waiting = (line: string) => {
      if (!sign.test(line)) return;
      this.awake.set(reader, reading);
      reading.line(line);
    };
    this.awake.set(reader, { line: waiting });
  }
}

export class TestOutput {
  readonly wrappers = new Wrappers();
  /** The package scripts that were run. */
  readonly scripts = new Set<string>();
  hasOtherFault = false;
  private readonly bySource = new Map<string, Part>();

  get parts(): Part[] {
    return [...this.bySource.values()];
  }

  get tallies(): TestTally[] {
    return this.parts.flatMap(({ tallies }) => [tallies.stdout, tallies.stderr]);
  }

  /** Over all runners. Unset when none reported, or only one that gives no count ran any. */
  get testsRun(): number | undefined {
    const counts = this.tallies.flatMap((tally) => tally.counts);
    const total = counts.reduce((sum, ran) => sum + ran, 0);
    return total === 0 && (counts.length === 0 || this.tallies.some(({ sawSome }) => sawSome)) ? undefined : total;
  }

  /** The closing tally counts a failure. An earlier one may be a first try, or what a passing test printed. */
  get endsRed(): boolean {
    return this.parts.some(({ endsRed }) => endsRed) || this.tallies.some(({ staysRed }) => staysRed);
  }

  /** Takes whole lines of plain text. */
  read(text: string, stream: Stream): void {
    if (!this.wrappers.isActive && !MAY_BE_WRAPPED.test(text)) return this.enter({ label: "" }, text, stream);
    let run: { source: OutputSource; text: string } | undefined;
    for (const line of text.replace(/\n$/, "").split("\n")) {
      const source = this.wrappers.unwrap(line);
      if (run && keyOf(run.source) !== keyOf(source)) {
        this.enter(run.source, run.text, stream);
        run = undefined;
      }
      (run ??= { source, text: "" }).text += `${source.text}\n`;
    }
    if (run) this.enter(run.source, run.text, stream);
  }

  end(): this {
    for (const part of this.parts) part.end();
    return this;
  }

  private enter(source: OutputSource, text: string, stream: Stream): void {
    const key = keyOf(source);
    if (!this.bySource.has(key)) {
      // Log lines can look like prefixes, and there is no end to those.
      if (!WAKES_ANY.test(text) && this.bySource.size >= MOST_PARTS / 2 && key !== "") return;
      if (this.bySource.size >= MOST_PARTS && key !== "") return void (this.hasOtherFault = true);
      this.bySource.set(key, new Part(source.label));
    }
    this.hasOtherFault ||= OTHER_FAULT.test(text);
    for (const [, script] of text.matchAll(SHOWN_SCRIPT))
      if (this.scripts.size < MOST_SCRIPTS) this.scripts.add(script!);
    const hadTally = this.bySource.get(key)!.read(text, stream);
    // A runner that reports after all packages is the one whose tests printed them.
    if (hadTally && key === "") for (const [other, part] of this.bySource) if (other !== "") part.endsRed = false;
  }
}

const keyOf = ({ label, goPackage }: OutputSource) => (goPackage ? `${label} ${goPackage}` : label);
