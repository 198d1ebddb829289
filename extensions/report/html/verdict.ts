import type { Iteration } from "../../core/journal/events.ts";
import { runsTrials } from "../../core/journal/job.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { passed } from "../../core/rules/summaries.ts";
import type { Tone } from "./markup.ts";

export interface Verdict {
  word: string;
  tone: Tone;
}

/** An iteration in a word. Of a trial that failed no check, what counts is whether its files stayed. */
export function verdict({ job, winner }: LoopRecord, iteration: Iteration): Verdict {
  const result = passed(iteration);
  if (result === false) return { word: "fail", tone: "bad" };
  if (iteration.discarded && iteration.number !== winner) return { word: "set aside", tone: "plain" };
  if (iteration.review?.verdict === "PASS" && (iteration.disputes || !result))
    return { word: "reviewed", tone: "plain" };
  if (iteration.disputes) return { word: "disputed", tone: "warn" };
  if (runsTrials(job.settings)) return { word: "kept", tone: "good" };
  return result ? { word: "pass", tone: "good" } : { word: "unchecked", tone: "plain" };
}

/** The id of the inside of an iteration's card: a browser unfolds the card to show it. */
export function anchorOf(number: number): string {
  return `details-${number}`;
}
