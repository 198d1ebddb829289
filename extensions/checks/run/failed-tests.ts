import { type CheckResult, type FailedTest, testId } from "../../core/journal/check.ts";
import { oneLine } from "../../text/text.ts";
import { lineStarts } from "./output-patterns.ts";

/** How runners that have no reader in runners/ name a test that failed. Each has one group: the name. */
const NAMING_LINES = [
  /not ok \d+ (?!- |.*# (?:TODO|SKIP))(.+)/, // TAP, as tape and Bats write it
  /\d+ - (.+) \((?:Failed|Timeout|SEGFAULT)\)/, // CTest
  /rspec (\S+ # .+)/, // RSpec
];
const NAMING_LINE = new RegExp(`${lineStarts(NAMING_LINES)}$`, "gm");

const MOST_COUNTED = 10_000;
const NAME_LENGTH = 160;
const KEPT_BYTES = 1200;

/** Takes whole lines of output. */
export function collectFailedTests(text: string, names: Set<string>): void {
  for (const [, ...groups] of text.matchAll(NAMING_LINE)) {
    if (names.size >= MOST_COUNTED) return;
    names.add(oneLine(groups.find(Boolean) ?? "", NAME_LENGTH));
  }
}

/** As pytest takes it on its command line, or else as it is shown elsewhere. */
const forAgent = (test: FailedTest) =>
  test.file?.endsWith(".py") && !test.package ? testId(test).replaceAll(" > ", "::") : testId(test);

/** As many names as a brief has room for. */
export function failedTestsOf(tests: FailedTest[], others: string[]): CheckResult["failedTests"] {
  const names = new Set([...tests.map((test) => oneLine(forAgent(test))), ...others]);
  let room = KEPT_BYTES;
  const kept = [...names]
    .map((name) => oneLine(name, NAME_LENGTH))
    .filter((name) => (room -= Buffer.byteLength(`- ${name}\n`)) >= 0);
  return names.size > 0 ? { names: kept, total: names.size } : undefined;
}
