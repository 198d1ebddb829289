import { createHash } from "node:crypto";
import { tmpdir } from "node:os";
import { sep } from "node:path";
import { clip } from "../../text/text.ts";
import { type Stream, TestOutput } from "../runners/test-output.ts";
import { type Description, describeFailure, failureLines, tailLines } from "./failure-excerpt.ts";
import { ASIDE_TIME, COMPARISON, TIME, TOTALS, UNRUNNABLE, VOLATILE, isTelling } from "./output-patterns.ts";
import { OutputScanner } from "./output-scanner.ts";

const NUMBER = /(?<![\w.])[-−]?(?:(?:\d{1,3}(?:,\d{3})+(?!,?\d)|\d+)(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?/gi;
const SIGNED_LINE_LENGTH = 2000;

/** What a command printed, boiled down as it arrives. The streams are read apart, since their interleaving is chance. */
export class OutputDigest {
  readonly tests = new TestOutput();
  private readonly streams = {
    stdout: new OutputScanner((text) => this.tests.read(text, "stdout")),
    stderr: new OutputScanner((text) => this.tests.read(text, "stderr")),
  };
  private readonly both = [this.streams.stdout, this.streams.stderr];

  add(chunk: Buffer, stream: Stream): void {
    this.streams[stream].add(chunk);
  }

  /** Call once the command has ended, before asking anything. */
  finish(): this {
    this.both.forEach((stream) => stream.end());
    this.tests.end();
    return this;
  }

  /** From runners that have no reader. */
  get otherFailedTests(): string[] {
    return this.both.flatMap(({ failedTests }) => [...failedTests]);
  }

  /** The shell's word that a program is missing or cannot be run. */
  get unrunnable(): string | undefined {
    return UNRUNNABLE.exec(this.streams.stderr.tail.split("\n").reverse().join("\n"))?.[0];
  }

  get lastNumber(): number | null {
    const printed = this.both.map((stream) => stream.lastTextWithNumber.match(NUMBER)?.at(-1)).find(Boolean);
    const value = Number(printed?.replaceAll(",", "").replace("−", "-"));
    return Number.isFinite(value) ? value : null;
  }

  ending(maxBytes: number): Description {
    const tails = this.both.map((stream) => stream.tail.trimEnd()).filter(Boolean);
    const lines = tails.toReversed().join("\n").split("\n");
    return {
      excerpt: tails.map((tail) => clip(tail, Math.floor(maxBytes / tails.length) - 1, "end")).join("\n"),
      headline: lines.findLast((line) => TOTALS.test(line) && !/fail 0/.test(line)) ?? lines.at(-1)!,
    };
  }

  failure(maxBytes: number): Description {
    return describeFailure(this.both, maxBytes);
  }

  /** Line order is left out, because runners that work in parallel print in any order. */
  signature(ending: string, project: string): string {
    const lines = this.both.flatMap((stream) => {
      const kept = stream.whole?.split("\n") ?? [...failureLines(stream), ...tailLines(stream).map(({ text }) => text)];
      const telling = kept.filter(isTelling);
      return [...telling.map((line) => steady(line, project)), `${stream.matches.name} ${stream.matches.cause}`];
    });
    return createHash("sha256")
      .update([ending, ...lines.sort()].join("\n"))
      .digest("hex")
      .slice(0, 16);
  }
}

/** The line without what changes from run to run. */
function steady(line: string, project: string): string {
  // The project may itself be in a temp folder, and the names of its files do matter.
  const start = line
    .slice(0, SIGNED_LINE_LENGTH)
    .replaceAll(project + sep, "")
    .replaceAll(tmpdir() + sep, "/tmp/");
  const text = VOLATILE.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), start);
  // A failed test's name may hold "expected" too.
  const valuesAt = (/^\s*[✖✕×✗✘]/.test(text) ? undefined : COMPARISON.exec(text)?.index) ?? text.length;
  const untimed = text.slice(0, valuesAt).replace(TIME, "") + text.slice(valuesAt).replace(ASIDE_TIME, "");
  return (
    untimed
      .replace(/([=_⎯-])\1{2,}/g, "$1")
      .replace(/\s+/g, " ")
      .trim() + line.slice(SIGNED_LINE_LENGTH)
  );
}
