import { messageOf } from "../input/refusal.ts";
import type { CheckResult } from "./check.ts";

export const EXIT_CODES = { complete: 0, finished: 0, error: 1, limit: 3, stuck: 4, blocked: 5, stopped: 130 } as const;
export const EXIT_REFUSED = 2;
/** With `--require-verified`, in place of 0. */
export const EXIT_UNVERIFIED = 6;

export type Outcome = keyof typeof EXIT_CODES;

export interface Ending {
  outcome: Outcome;
  reason: string;
  /** For `complete`: a command confirmed it. */
  verified?: boolean;
  /** For `complete`: the reviewer passed it. */
  reviewed?: boolean;
  /** For `complete`: why its checks verify nothing, in sentences. */
  disputed?: string[];
  /** The project's tests at the end of a task loop that nothing checks. */
  closingRun?: CheckResult;
  /** Flags that `resume` needs in order to get any further. */
  resumeWith?: string;
}

export const isSuccess = (ending?: Ending) => ending?.outcome === "complete" || ending?.outcome === "finished";

export function stopped(reason: string): Ending {
  return { outcome: "stopped", reason };
}

export const errorEnding = (error: unknown): Ending => ({ outcome: "error", reason: messageOf(error) });
