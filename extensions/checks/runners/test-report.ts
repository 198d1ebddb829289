// From what the readers found to what a check's result says of its tests.
import { type FailedTest, type NamedTest, type TestReport, testId } from "../../core/journal/check.ts";
import { oneLine } from "../../text/text.ts";
import type { Steps } from "./check-steps.ts";
import { type Findings, MOST_KEPT } from "./reader.ts";
import type { TestOutput } from "./test-output.ts";

const MOST_LISTED = 200;
const LISTED_BYTES = 16_000;
const NAME_LENGTH = 300;

/** Takes the project's folder out of a name or a path, so that a copy of the project gives the same. */
type Tidy = (text: string) => string;

export function tidyFor(folders: string[]): Tidy {
  const prefixes = folders.flatMap((folder) => [`file://${folder}/`, `${folder}/`, `${folder}\\`]);
  prefixes.sort((a, b) => b.length - a.length);
  return (text) => {
    const relative = prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ""), text);
    return oneLine(relative.replace(/^\.\//, ""), NAME_LENGTH);
  };
}

function named(test: NamedTest, label: string, tidy: Tidy): NamedTest {
  const place = [label, test.package].filter(Boolean).join(" ");
  return { name: tidy(test.name), ...(test.file && { file: tidy(test.file) }), ...(place && { package: tidy(place) }) };
}

/** Runners repeat a name for each error of one test. Only the tally tells that from tests with the same name. */
function failedIn(found: Findings, label: string, tidy: Tidy, mayRerun: boolean) {
  const times = new Map<string, number>();
  const all = found.failures
    .filter(({ isHook }) => !isHook)
    .map((failure): FailedTest => {
      const test = named(failure, label, tidy);
      const nth = (times.get(testId(test)) ?? 0) + 1;
      times.set(testId(test), nth);
      return { ...test, ...(nth > 1 && { nth }), ...(failure.crashed && { crashed: true }) };
    });
  const areNamesakes = all.length === found.expected;
  const tests = areNamesakes && !mayRerun ? all : all.filter(({ nth }) => !nth);
  const isWhole = all.length === found.failures.length && all.length < MOST_KEPT && !found.hasOtherFault;
  return { tests, agrees: isWhole && (areNamesakes || tests.length === found.expected) };
}

/** Of a run that failed, and not yet cut to size. Undefined if no runner that we can read has reported. */
export function failuresIn(output: TestOutput, steps: Steps, tidy: Tidy): TestReport | undefined {
  const runs = output.parts.flatMap(({ label, findings }) =>
    findings
      .filter((found) => found.expected !== undefined || found.failures.length + found.unloaded.length > 0)
      .map((found) => ({ label, found, ...failedIn(found, label, tidy, steps.mayRerun) })),
  );
  if (runs.length === 0) return undefined;
  const failed = runs.flatMap(({ tests }) => tests);
  const unloaded = runs.flatMap(({ label, found }) =>
    found.unloaded.map((file) => [label, tidy(file)].filter(Boolean).join(" > ")),
  );
  const red = runs.filter(({ tests, found }) => tests.length + found.unloaded.length > 0);
  const redLabels = new Set(red.map(({ label }) => label));
  const complete =
    red.length > 0 &&
    runs.every(({ agrees }) => agrees) &&
    [...output.wrappers.failed].every((label) => redLabels.has(label)) &&
    !output.hasOtherFault &&
    !output.tallies.some(({ hasUnnamedFailures }) => hasUnnamedFailures) &&
    !steps.goesOnAfterTests;
  const stoppedEarly =
    red.length > 0 &&
    (steps.stopsAtFailure || output.wrappers.stoppedEarly || red.some(({ found }) => found.stoppedEarly));
  return { failed, unloaded: [...new Set(unloaded)], complete, ...(stoppedEarly && { stoppedEarly }) };
}

/** Of a run that passed. Any failure in its output was retried, or printed by a test. */
export function greenReport({ parts }: TestOutput): TestReport | undefined {
  const hasReported = parts.some(({ findings }) => findings.some(({ expected }) => expected !== undefined));
  return hasReported ? { failed: [], unloaded: [], complete: true } : undefined;
}

/** As much as the journal has room for. */
export function cutToSize(report: TestReport): TestReport {
  let room = LISTED_BYTES;
  const fitting = <T>(list: T[]) =>
    list.slice(0, MOST_LISTED).filter((item) => (room -= Buffer.byteLength(JSON.stringify(item))) >= 0);
  const [unloaded, failed] = [fitting(report.unloaded), fitting(report.failed)];
  const isWhole = failed.length === report.failed.length && unloaded.length === report.unloaded.length;
  return { ...report, failed, unloaded, complete: report.complete && isWhole };
}
