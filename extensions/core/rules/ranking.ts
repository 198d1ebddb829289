import type { Iteration, Standing } from "../journal/iteration.ts";
import { checkCommands } from "../journal/job.ts";
import type { LoopRecord } from "../journal/record.ts";
import type { Settings } from "../journal/settings.ts";

export function allPass(standing: Standing): boolean {
  return standing.checks.every((check) => check.passed) && standing.objections.length === 0;
}

/** `--until` is the finish line, so it may be red on the way there; every other check must hold. */
export function checksHold(standing: Standing, settings: Settings): boolean {
  const isFinishLine = (command: string) => command === settings.until && !settings.checks.includes(command);
  return allPass({ ...standing, checks: standing.checks.filter((check) => !isFinishLine(check.command)) });
}

/** The ratchet: only a sound trial with a better score replaces the files in place. */
export function beats(trial: Standing, inPlace: Standing, settings: Settings): boolean {
  if (trial.score === undefined || !checksHold(trial, settings)) return false;
  if (inPlace.score === undefined || !checksHold(inPlace, settings)) return true;
  return settings.minimize ? trial.score < inPlace.score : trial.score > inPlace.score;
}

export const worseScore = (a: number, b: number, { minimize }: Settings) =>
  minimize ? Math.max(a, b) : Math.min(a, b);

/** Nobody has ruled on what is disputed. */
export const isUnsettled = ({ disputes, review }: Standing) => disputes !== undefined && review?.verdict !== "PASS";

export function canRank(settings: Settings): boolean {
  return Boolean(settings.score || settings.review) || checkCommands(settings).length > 0;
}

/** The attempts that pass, best first: undisputed, the best score, one that did something, the smaller diff, the earlier. */
export function rankedAttempts(attempts: readonly Iteration[], settings: Settings): Iteration[] {
  // Where there is no check, a score is the only sign that an attempt works at all.
  const needsScore = Boolean(settings.score) && checkCommands(settings).length === 0;
  const passes = (attempt: Iteration) =>
    attempt.cutShort !== "interrupted" && allPass(attempt) && !(needsScore && attempt.score === undefined);
  const points = ({ score }: Iteration) => (score === undefined ? -Infinity : settings.minimize ? -score : score);
  const size = ({ changes }: Iteration) =>
    changes.reduce((lines, file) => lines + Math.max(1, file.added + file.removed), 0);
  const doubt = (attempt: Iteration) => Number(attempt.disputes !== undefined) + Number(isUnsettled(attempt));
  return attempts.filter(passes).sort((a, b) => {
    if (doubt(a) !== doubt(b)) return doubt(a) - doubt(b);
    if (points(a) !== points(b)) return points(b) - points(a);
    return Number(b.worked) - Number(a.worked) || size(a) - size(b);
  });
}

/** The reviewer's pick, or else the first in rank. */
export function bestAttempt({ iterations, job, judging }: LoopRecord): Iteration | undefined {
  return iterations[(judging.picked?.number ?? 0) - 1] ?? rankedAttempts(iterations, job.settings)[0];
}
