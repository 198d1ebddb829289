import type { Iteration, Standing, Strike } from "../journal/events.ts";
import type { LoopRecord } from "../journal/record.ts";
import { someOf } from "../text/text.ts";

export const STRIKES_TO_RESET = 3;

/** What one iteration did, as far as progress goes. */
export interface Evidence {
  worked: boolean;
  taskDone: boolean;
  timedOut: boolean;
  /** Files that had to be put back. */
  tampered: string[];
  /** The files are again as they were before this earlier iteration. */
  backToBefore?: number;
  /** Changed files, state files aside. */
  files: string[];
  failure: string | null;
  previous?: { files: string[]; failure: string | null };
  /** A failure phrase that the agent said of itself. */
  phrase?: string;
}

/** Null when nothing fails, and when a failing check is silent, since that is no evidence. */
export function failureSignature(result: Standing & Pick<Iteration, "task">): string | null {
  const failing = [...result.checks, result.task?.verification].filter((check) => check?.passed === false);
  const signatures = failing.map((check) => check?.signature);
  return failing.length > 0 && signatures.every(Boolean) ? signatures.join(" ") : null;
}

/** The strike that an iteration has earned, if any. */
export function strikeFor(evidence: Evidence, hasGoal: boolean): Strike | undefined {
  const { worked, tampered, previous, phrase } = evidence;
  const strike = (reason: string, sameFailure = false) => ({
    reason: phrase ? `${reason}; the agent said "${phrase}"` : reason,
    sameFailure,
  });
  if (evidence.taskDone) return undefined;
  if (tampered.length > 0) return strike(`${someOf(tampered, 3)} had to be put back`);
  if (!hasGoal) return !worked && phrase ? strike("no file changed") : undefined;
  if (evidence.timedOut) return strike("the iteration timed out");
  if (!worked) return strike("no file changed");
  if (evidence.backToBefore) return strike(`the files are back as they were before iteration ${evidence.backToBefore}`);
  const touchedBefore = new Set(previous?.files);
  const repeats = evidence.failure !== null && evidence.failure === previous?.failure;
  return repeats && evidence.files.every((file) => touchedBefore.has(file))
    ? strike("the same failure again", true)
    : undefined;
}

export function isStuck(record: LoopRecord): boolean {
  return (record.strikesSinceReset ?? 0) >= STRIKES_TO_RESET;
}
