/**
 * How each test runner says what it ran. To teach the loop a runner, add a row.
 *
 * A count is compared between a red and a green run of one suite, and a fall is held against the agent. So a red run
 * may count too few, as when it stops at the first failure, but never too many.
 */

import { PYTEST_TALLY } from "../runners/python.ts";
import { sum } from "../runners/reader.ts";

/** What one line says. */
export interface CountReading {
  /** How many tests it adds. "some": tests ran, and it does not say how many. */
  ran?: number | "some";
  /** How many of those that the runner counts did not run. */
  less?: number;
  /** It ends a report of failures. What the runner says next may be a rerun of the same tests. */
  red?: boolean;
  /** It tells of a failure, and the report goes on. "for good": no later line makes up for it. */
  fails?: boolean | "for good";
  /** The next count of tests belongs to the same report, and so does not say that all is well. */
  leads?: boolean;
  /** Lines with the same name count once. */
  name?: string;
}

/** The start of a line, after its indent, and how to read that line. */
type Sign = [RegExp, (line: string) => CountReading];

export interface Runner {
  /** Its signs mean nothing before this line. */
  after?: RegExp;
  signs: Sign[];
  /** A coarser account of the same tests. */
  replaces?: Runner;
}

const first = (line: string) => Number(/\d+/.exec(line)?.[0]);

const none = (): CountReading => ({ ran: 0 });
const some = (): CountReading => ({ ran: "some" });
const notATest = (): CountReading => ({ less: 1 });
const number = (line: string): CountReading => ({ ran: first(line) });
const failing = (): CountReading => ({ fails: true });
const failingAbove = (): CountReading => ({ fails: true, leads: true });
const failed = (line: string): CountReading => ({ ran: first(line), fails: first(line) > 0 });
const failures = (line: string): CountReading => ({ ran: first(line), red: first(line) > 0 });
/** As in "1 failed, 2 passed, 3 skipped". Errors are left out: they come from loading, or after a test that counts. */
const totals = (line: string): CountReading => ({
  ran: sum(line, /\d+(?= (?:x?passed|x?failed|expected fail))/g),
  red: /\b[1-9]\d* (?:failed|error)/.test(line),
});
/** The first number, less those that did not run. */
const allBut = (leftOut: RegExp, red: RegExp) => (line: string) => ({
  ran: first(line) - sum(line, leftOut),
  red: red.test(line),
});
const named = (word: number) => (line: string) => ({
  ran: 1,
  name: line.split(/\s+/)[word],
  fails: /^(?:--- )?FAIL/.test(line),
});

/** Without -v, Go names only the tests that fail, so each package that ran tests counts as one. */
const GO_PACKAGES: Runner = {
  signs: [
    [/(?:\?|ok)[ \t].{1,300}\[no test(?: files|s to run)\]/, none],
    [/(?:ok|FAIL)[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))(?!\S)/, named(1)],
    [/FAIL$|FAIL\t\S+ \[\w+ failed\]/, failing],
  ],
};

/** One of the readers in runners/ names their failed tests. */
export const WITH_READER: Record<string, Runner> = {
  "node:test": {
    signs: [
      [/[#ℹ] tests 0$/, none],
      [/[#ℹ] pass +\d+$/, number],
      [/[#ℹ] fail +\d+$/, failures],
      [/[#ℹ] cancelled [1-9]/, failing],
      // A file that fails to load, or crashes after its tests, is reported as one more failed test.
      [/(?:not ok \d+ -|✖) (?:\/.{1,300}|\S{1,300})\.[cm]?[jt]s(?: \([\d.]+ms\))?$/, notATest],
    ],
  },
  Vitest: {
    signs: [
      [/No test files found|Tests +no tests/, none],
      [/Tests +\d+ (?:passed|failed|expected fail|skipped|todo)/, totals],
      // A file that does not load is in no count of tests.
      [/Test Files +\d+ failed/, failingAbove],
      [/Errors +\d+ errors?$/, failing],
    ],
  },
  Jest: {
    signs: [
      [/No tests found/, none],
      [/Tests: +(?:\d+ \w+, )*\d+ total/, totals],
      [/Test Suites: \d+ failed/, failingAbove],
    ],
  },
  Mocha: {
    signs: [
      [/\d+ passing\b/, number],
      [/\d+ failing$/, failures],
    ],
  },
  AVA: {
    signs: [
      [/\d+ tests? passed$/, number],
      [/\d+ tests? failed$/, failed],
      [/\d+ (?:hooks? failed|uncaught exceptions?|unhandled rejections?)$/, failing],
      [/\d+ tests? (?:skipped|todo)$/, none],
    ],
  },
  Bun: {
    signs: [
      [/\d+ pass$/, number],
      [/\d+ fail$/, failed],
      [/# Unhandled error between tests$/, notATest],
    ],
  },
  Deno: {
    signs: [
      [/(?:ok|FAILED) \| \d+ passed/, totals],
      [/Uncaught error from .{1,300} FAILED$/, notATest],
    ],
  },
  pytest: {
    signs: [
      [/(?:=+ )?no tests ran in \d/, none],
      [PYTEST_TALLY, totals],
      // The totals count a failed subtest as a test, and one that passed as nothing.
      [/SUBFAIL(?:ED)?\b/, notATest],
    ],
  },
  unittest: {
    signs: [
      [/Ran \d+ tests? in \d/, number],
      [/(?:OK|FAILED) \([a-z ]+=\d/, (line) => ({ less: sum(line, /(?<=skipped=)\d+/g), red: line.startsWith("F") })],
      [/ERROR: \S+ \(unittest\.loader\._FailedTest/, notATest],
      // A skipped class or subtest is among the skips, though not among those that "Ran".
      [/(?:s+\.|\.+s)[.s]*$|\w+ \([\w.]+\) \.\.\. ok$/, some],
    ],
  },
  Go: GO_PACKAGES,
  "Go with -v": {
    after: /=== RUN /,
    signs: [
      [/--- (?:PASS|FAIL): [^/\s]+ \(/, named(2)],
      [/--- SKIP: /, none],
    ],
    replaces: GO_PACKAGES,
  },
  Cargo: {
    signs: [
      [/test result: \w+\. \d+ passed/, totals],
      [/error: \d+ targets? failed:/, () => ({ fails: "for good" })],
    ],
  },
};

export const ONLY_COUNTED: Record<string, Runner> = {
  Playwright: {
    after: /Running \d+ tests? using \d+ worker/,
    signs: [
      [/\d+ failed$/, (line) => ({ ...failed(line), leads: true })],
      [/\d+ flaky$/, (line) => ({ ...number(line), leads: true })],
      [/\d+ passed \(/, number],
      [/\d+ skipped$/, none],
    ],
  },
  // It repeats Cargo's own report of each test that fails.
  nextest: {
    signs: [
      [/Summary \[ *[\d.]+s\] [\d/]+ tests? run: /, (line) => ({ ...totals(line), ran: sum(line, /\d+(?= passed)/g) })],
    ],
  },
  CTest: {
    signs: [
      [/No tests were found!!!/, none],
      [/\d+\/\d+ Test +#\d+: .{1,300}\*\*\*Skipped/, notATest],
      [
        /\d+% tests passed(?:, \d+ tests failed)? out of \d/,
        (line) => ({ ran: sum(line, /(?<=out of )\d+/g), red: !line.startsWith("100%") }),
      ],
    ],
  },
  // Only a module's total, and no [ERROR] line, since with -q a green run prints nothing.
  Maven: {
    signs: [
      [/(?:\[\w+\] )?No tests to run\b/, none],
      [
        /(?:\[(?:INFO|WARNING)\] )?Tests run: \d+,(?!.*Time elapsed)/,
        allBut(/(?<=Skipped: )\d+/g, /(?:Failures|Errors): [1-9]/),
      ],
    ],
  },
  Gradle: {
    signs: [
      [/> Task \S*:test NO-SOURCE/, none],
      [/> Task \S*[tT]est(?: UP-TO-DATE| FROM-CACHE| FAILED)?$/, some],
    ],
  },
  ".NET": {
    signs: [
      [/No test (?:is available|matches the given)|Total tests: 0\b/, none],
      [/Total tests: [1-9]/, some],
      [
        /(?:Passed|Failed|Skipped)! +- Failed: /,
        (line) => ({ ran: sum(line, /(?<=(?:Passed|Failed): +)\d+/g), red: line.startsWith("F") }),
      ],
    ],
  },
  RSpec: { signs: [[/\d+ examples?, \d+ failure/, allBut(/\d+(?= pending)/g, /\b[1-9]\d* failure/)]] },
  PHPUnit: {
    signs: [
      [/No tests executed!/, none],
      [/OK \(\d+ tests?|Tests: \d+, Assertions/, allBut(/(?<=(?:Skipped|Incomplete): )\d+/g, /Failures|Errors/)],
    ],
  },
  // Enough to keep an empty runner beside it from failing the check.
  "any other": {
    signs: [[/(?:Tests:? +|=+ )?(?:\d+ \w+(?:,| \|) )*[1-9]\d* (?:tests? )?passed|--- PASS/, some]],
  },
};
