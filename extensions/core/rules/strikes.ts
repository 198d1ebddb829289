import { someOf } from "../../text/text.ts";
import type { Settled, Strike, TaskName, Work } from "../journal/iteration.ts";
import type { LoopRecord } from "../journal/record.ts";
import { judgedRun } from "./by-name.ts";

const PUT_BACKS_TO_BLOCK = 3;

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
  const signatures = failing.map((check) => check && judgedRun(check).signature);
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

/** Why a person is needed, once one file has been put back too often: for a task, in that task alone. */
export function repeatedTampering(
  { job, iterations, timesPutBack }: LoopRecord,
  work: Work,
  task?: TaskName,
): { reason: string; resumeWith: string } | undefined {
  const earlier = iterations.filter((it) => it !== work && (!task || it.task?.key === task.key));
  const uncounted = iterations.some((it) => it === work) ? 0 : 1;
  const times = (path: string) =>
    Math.min(
      (timesPutBack.get(path) ?? 0) + uncounted,
      earlier.filter(({ putBack }) => putBack.some((file) => file.path === path)).length + 1,
    );
  const path = work.putBack.find((file) => times(file.path) >= PUT_BACKS_TO_BLOCK)?.path;
  if (path === undefined) return undefined;
  const reason = `${path} was put back ${PUT_BACKS_TO_BLOCK} times. If the job has to change it, allow that with --unprotect.`;
  return { reason, resumeWith: `--unprotect "${patternFor(path, job.prefix)}"` };
}

/** The hint may be pasted into a shell, so whatever a shell or a glob would read as syntax becomes a wildcard. */
export function patternFor(path: string, prefix = ""): string {
  const inProject = path.startsWith(prefix) ? path.slice(prefix.length) : prefix.replace(/[^/]+/g, "..") + path;
  return inProject.replace(/[^\p{L}\p{M}\p{N}_./ -]/gu, (character) => "?".repeat(character.length));
}
