// npm run verify: Prettier, ESLint, the rules on imports and exports, tsc and all tests.
// `--tests-only` runs nothing else. Other arguments go to vitest.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ALL_LINES, HOSTS, PACKAGE_ROOT, PI_LINES, type PiLine, canStart, piScript } from "../test/support/hosts.ts";

type Steps = Record<string, [script: string, ...args: string[]]>;

const TESTS_ONLY = "--tests-only";
const given = process.argv.slice(2);

const SOURCE_CHECKS: Steps = {
  Prettier: ["prettier/bin/prettier.cjs", "--check", "**/*.{ts,js}"],
  ESLint: ["eslint/bin/eslint.js", "--max-warnings=0", "."],
  imports: ["dependency-cruiser/bin/dependency-cruise.mjs", "extensions"],
  "unused exports": ["knip/bin/knip.js"],
  tsc: ["typescript/bin/tsc"],
};
const STEPS: Steps = {
  ...(!given.includes(TESTS_ONLY) && SOURCE_CHECKS),
  tests: ["vitest/vitest.mjs", "run", ...given.filter((word) => word !== TESTS_ONLY)],
};

function passes(name: string, script: string, args: string[]): boolean {
  console.error(`\n== ${name}`);
  // Everything goes to stderr: this also runs on prepack, where stdout is for `npm pack --json`.
  const { status } = spawnSync(process.execPath, [join(PACKAGE_ROOT, "node_modules", script), ...args], {
    cwd: PACKAGE_ROOT,
    stdio: ["ignore", 2, 2],
  });
  return status === 0;
}

function coverage(line: PiLine): string {
  const { name, version, minNode } = HOSTS[line];
  if (PI_LINES.includes(line)) return `Tested on Node ${process.versions.node}: ${name} ${version}`;
  const reason = canStart(line)
    ? "PI_LINES leaves it out"
    : `it needs Node ${minNode} or later, and this is ${process.versions.node}`;
  return `NOT tested: ${name} ${version} (${reason})`;
}

// Installs a missing Pi now, so that the download does not count against a test's time limit.
PI_LINES.forEach(piScript);

const failed: string[] = [];
for (const [name, [script, ...args]] of Object.entries(STEPS)) {
  if (!passes(name, script, args)) failed.push(name);
}
console.error(
  ["", ...ALL_LINES.map(coverage), failed.length > 0 ? `Failed: ${failed.join(", ")}` : "All passed."].join("\n"),
);
process.exitCode = failed.length > 0 ? 1 : 0;
