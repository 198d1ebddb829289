import type { Settled, Strike } from "../journal/events.ts";
import { someOf } from "../text/text.ts";

/** What one iteration did, as far as progress goes. */
export interface Signs {
  worked: boolean;
  taskDone: boolean;
  timedOut: boolean;
  crashed?: boolean;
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
export function failureSignature(result: Settled): string | null {
  const failing = [...result.checks, result.task?.verification].filter((check) => check?.passed === false);
  const signatures = failing.map((check) => check?.signature);
  return failing.length > 0 && signatures.every(Boolean) ? signatures.join(" ") : null;
}

/** The strike that an iteration has earned, if any. */
export function strikeFor(signs: Signs, hasGoal: boolean): Strike | undefined {
  const { worked, tampered, previous, phrase } = signs;
  const strike = (reason: string, sameFailure = false) => ({
    reason: phrase ? `${reason}; the agent said "${phrase}"` : reason,
    sameFailure,
  });
  if (signs.taskDone) return undefined;
  if (tampered.length > 0) return strike(`${someOf(tampered, 3)} had to be put back`);
  if (!hasGoal) return !worked && phrase ? strike("no file changed") : undefined;
  if (signs.timedOut) return strike("the iteration timed out");
  if (signs.crashed) return strike("the agent crashed");
  if (!worked) return strike("no file changed");
  if (signs.backToBefore) return strike(`the files are back as they were before iteration ${signs.backToBefore}`);
  const touchedBefore = new Set(previous?.files);
  const repeats = signs.failure !== null && signs.failure === previous?.failure;
  return repeats && signs.files.every((file) => touchedBefore.has(file))
    ? strike("the same failure again", true)
    : undefined;
}
