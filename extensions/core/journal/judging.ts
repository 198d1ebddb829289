// The part of a loop's record that disputes and reviews go by.
import type { CheckResult } from "./check.ts";
import type { JournalEntry } from "./events.ts";
import type { Judgement } from "./judgement.ts";

export interface Judging {
  /** `after` that many iterations. Since the last, the user had `edited` these files, and with `newTests` a test. */
  baselines: { after: number; checks: CheckResult[]; edited: string[]; newTests: boolean; judgement?: Judgement }[];
  /** The user has changed a test, and the baseline is yet to be taken. */
  newTests?: boolean;
  /** The files that the user changed after the agent had, and how many iterations there were by then. */
  adopted: Map<string, number>;
  /** The iterations that have had their second round, however it went. */
  followedUp: Set<number>;
  /** By task: the last time that its own command failed before work on it began. */
  ownFailures: Map<string, CheckResult>;
  /** The reviewer's choice among attempts. */
  picked?: { number: number; reason: string };
}

export const startJudging = (): Judging => ({
  baselines: [],
  adopted: new Map(),
  followedUp: new Set(),
  ownFailures: new Map(),
});

export function applyToJudging(judging: Judging, entry: JournalEntry, iterations: number): void {
  switch (entry.type) {
    case "adopted":
      for (const path of entry.paths) judging.adopted.set(path, iterations);
      judging.newTests ||= entry.tests;
      break;
    case "baseline": {
      const { checks, judgement } = entry.standing;
      const { edited = [] } = entry;
      judging.baselines.push({ after: iterations, checks, judgement, edited, newTests: Boolean(judging.newTests) });
      judging.newTests = false;
      break;
    }
    case "task-start":
      if (entry.ownBefore?.passed === false) judging.ownFailures.set(entry.task.key, entry.ownBefore);
      break;
    case "iteration-start":
      if (entry.followsUp) judging.followedUp.add(entry.followsUp);
      break;
    case "iteration":
      judging.picked = undefined;
      break;
    case "picked":
      judging.picked = entry;
      break;
  }
}
