// The part of a loop's record that disputes and reviews go by.
import type { CheckResult } from "./check.ts";
import type { JournalEntry } from "./events.ts";
import type { Overlay, Review } from "./review.ts";

export interface Judging {
  /** Each with the number of iterations before it, and whether the user had changed a test since the last. */
  baselines: { after: number; checks: CheckResult[]; newTests: boolean }[];
  /** The user has changed a test, and the baseline is yet to be taken. */
  newTests?: boolean;
  /** The files that the user changed after the agent had, and how many iterations there were by then. */
  adopted: Map<string, number>;
  overlay?: Overlay & { at: string };
  /** Of the job, or of the task in hand. `notes` are those that the reviewer saw. */
  reviews: (Review & { notes: string[] })[];
  /** Their `FAIL`s since the start or the last resume. */
  refusals: number;
  asked?: boolean;
  /** The reviewer's choice among attempts. */
  picked?: { number: number; reason: string };
}

export const startJudging = (): Judging => ({ baselines: [], adopted: new Map(), reviews: [], refusals: 0 });

export function applyToJudging(judging: Judging, entry: JournalEntry, iterations: number, notes: string[]): void {
  switch (entry.type) {
    case "adopted":
      for (const path of entry.paths) judging.adopted.set(path, iterations);
      judging.newTests ||= entry.tests;
      break;
    case "baseline":
      judging.baselines.push({ after: iterations, checks: entry.standing.checks, newTests: Boolean(judging.newTests) });
      Object.assign(judging, { newTests: false, asked: judging.asked || entry.standing.asked });
      break;
    case "iteration":
      Object.assign(judging, { picked: undefined, asked: judging.asked || entry.iteration.asked });
      if (entry.iteration.task?.verdict === "done") beginAfresh(judging);
      break;
    case "task-start":
      if (entry.was === undefined) beginAfresh(judging);
      break;
    case "overlay":
    case "overlay-end":
      judging.overlay = entry.type === "overlay" ? entry : undefined;
      break;
    case "review":
      if (!entry.again) judging.reviews.push({ ...entry.review, notes: [...notes] });
      judging.refusals += Number(entry.review.verdict === "FAIL");
      break;
    case "picked":
      judging.picked = entry;
      break;
    case "resume":
      judging.refusals = 0;
      break;
  }
}

const beginAfresh = (judging: Judging) => Object.assign(judging, { reviews: [], refusals: 0, asked: false });
