// How the checks stood before any work, which is worth knowing before one walks away.
import type { LoopRecord } from "../../core/journal/record.ts";
import { oneLine, someOf, wholeCommand } from "../../text/text.ts";

const TESTS_NAMED = 3;

/** "npm test fails already: finds drive C", for each `--check` that did and still does. An `--until` is meant to fail at first. */
export function failingAlready({ firstStanding, standing, job }: LoopRecord): string[] {
  const isStillRed = (command: string) => !standing.checks.some((now) => now.command === command && now.passed);
  return (firstStanding?.checks ?? [])
    .filter(({ command, passed }) => !passed && job.settings.checks.includes(command) && isStillRed(command))
    .map(({ command, tests, failedTests, headline }) => {
      const names = tests?.failed.length ? tests.failed.map(({ name }) => name) : (failedTests?.names ?? []);
      return `${wholeCommand(command)} fails already: ${oneLine(someOf(names, TESTS_NAMED) || headline, 300)}`;
    });
}
