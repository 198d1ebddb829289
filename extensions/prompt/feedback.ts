// Single lines for the part of the brief that is headed "From the loop".
import { testId } from "../core/journal/check.ts";
import type { Work } from "../core/journal/iteration.ts";
import type { Dispute } from "../core/journal/review.ts";
import type { NewFailures } from "../core/rules/by-name.ts";
import { clip, fenced, oneLine, someOf, wholeCommand } from "../text/text.ts";

export const CLAIM_REFUSED = "The claim of completion was refused.";
export const QA_MUST_PASS = "QA must pass before the job is done.";

export const taskRefused = (task: string, reason: string) => `The task ${task} is not done: ${reason}`;

export const claimAgain = (task: string) =>
  `The task ${task} was claimed with no change and nothing to verify it. Check it yourself; if it is done, claim it again.`;

export const adviceOnPutBack = (file: string, reason: string) =>
  `${file} was put back (${reason}). Solve the problem without that change.`;

export const adviceOnMarker = (marker: string) =>
  `Your ${marker} did not count: it was quoted, in code or part of a sentence. When you mean it, give it a plain line of its own.`;

export const adviceOnSkip = (file: string, line: string) =>
  `An existing test in ${file} is now skipped, and must run again: ${oneLine(line, 120)}`;

export function adviceOnCutShort(cutShort: Work["cutShort"]): string[] {
  if (cutShort === "overflow")
    return ["The last iteration overflowed its context. Read less at a time, and keep command output short."];
  if (cutShort === "capped")
    return ["The last iteration was stopped at a cap on its turns or cost. Go on from its work, in a smaller step."];
  if (cutShort === "crashed") return ["The last iteration's agent crashed, so its work may be half done."];
  if (cutShort !== "timeout") return [];
  return [
    "The last iteration ran out of time. Take a smaller step, and never wait on a command that does not end, such as a server.",
  ];
}

export const reviewersRefusal = (reason: string) => `A reviewer refused the work: ${oneLine(reason, 1500)}`;

export const mendOrExplain = (disputes: readonly Dispute[]) =>
  `${oneLine(disputes.map(({ text }) => text).join(" "), 1200)} Mend the product so that this is not needed, or say why the job needs it. Then claim it again.`;

export const TASK_WITHDRAWN = "the user has skipped, removed or reworded it meanwhile.";
export const NOTE_UNHEARD = "the user has added a note on it meanwhile. Take that in, and claim it again.";
export const PATCH_UNUSED = "none of its earlier changes is in place, and nothing has been redone.";

export const conflictsWith = (paths: readonly string[]) =>
  `it conflicts with what has changed meanwhile in ${oneLine(someOf(paths), 300)}.`;

export const cannotLand = (paths: readonly string[]) =>
  `its changes to ${oneLine(someOf(paths), 300)} cannot land, being read-only, unsaved or inside another repository.`;

export const adviceOnStranded = (paths: readonly string[]) =>
  `Changes in ${oneLine(someOf(paths), 300)} cannot be merged, since that is another git repository. If you made it, delete its .git folder. If not, take your changes there back, and say that you are blocked if the job needs them.`;

export const workIsBack = (paths: readonly string[]) =>
  `This task was begun earlier, and its changes so far are back in place: ${oneLine(someOf(paths, 12), 400)}`;

export const workIsInPatch = (conflicts: readonly string[], file: string, patch: string) =>
  `This task was begun earlier, but those changes conflict with later work in ${oneLine(someOf(conflicts), 300)}, so none is in place. ` +
  `Redo what still applies. The whole patch is in ${file}.\n${fenced(clip(patch, 4000))}`;

export const mendConflicts = (files: readonly string[]) =>
  `The user's newer commits were merged into this work. Resolve the conflicts, keeping what both sides meant, and leave no conflict markers: ${oneLine(someOf(files), 300)}`;

export const mendMerge =
  "The user's newer commits were merged into this work, and the checks fail on the result. Mend that, and keep what their commits meant.";

export function breaksTests(command: string, found: NewFailures, headline: string): string {
  const names = (listed: readonly string[]) => oneLine(someOf(listed, 12), 900);
  const parts = [
    found.failed.length > 0 && `these tests fail, and did not when it began: ${names(found.failed.map(testId))}`,
    found.unloaded.length > 0 && `these no longer load: ${names(found.unloaded)}`,
    found.unreadable && `it fails in a new way, so that its tests cannot be compared: ${headline}`,
  ];
  return `in ${oneLine(wholeCommand(command), 200)}, ${parts.filter(Boolean).join("; ")}.`;
}
