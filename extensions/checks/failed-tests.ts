import type { CheckResult } from "../core/journal/check.ts";
import { oneLine } from "../core/text/text.ts";

/** The line on which a runner names a test that failed. Each has one group: the name. */
const NAMING_LINES = [
  /(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?/, // pytest
  /(?:FAIL|ERROR): (\w+ \([\w.]+\)).*/, // unittest
  /FAIL +(?:\|\S+\| )?(\S+ > .+|\S+(?= \[ .* \]$)).*/, // Vitest
  /● (?!Console$)(.+)/, // Jest
  /not ok \d+ - (?!.*# (?:TODO|SKIP))(.+)/, // TAP
  /✖ (.+) \([\d.]+ms\)/, // node:test
  /--- FAIL: (\S+) .*/, // Go
  /test (.+) \.\.\. FAILED/, // Cargo
  /\d+ - (.+) \((?:Failed|Timeout|SEGFAULT)\)/, // CTest
  /rspec (\S+ # .+)/, // RSpec
];
const NAMING_LINE = new RegExp(`^[ \\t]{0,40}(?:${NAMING_LINES.map(({ source }) => source).join("|")})$`, "gm");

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

/** As many names as a brief has room for. */
export function failedTestsOf(names: ReadonlySet<string>): CheckResult["failedTests"] {
  let room = KEPT_BYTES;
  const kept = [...names].filter((name) => (room -= Buffer.byteLength(`- ${name}\n`)) >= 0);
  return names.size > 0 ? { names: kept, total: names.size } : undefined;
}
