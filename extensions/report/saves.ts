// Names what the loop has moved, removed or committed, and how to get it back.
import type { Save } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { clip, count, oneLine, someOf } from "../core/text/text.ts";

/** A name with a newline or an escape in it is quoted, so that it stays one name. */
export const names = (paths: readonly string[], shown = 8) =>
  someOf(
    paths.map((path) => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path)),
    shown,
  );

export function heldBy({ paths: saved, env = {}, taken = [] }: Save, shown: number): string {
  const paths = [...saved, ...Object.keys(env)];
  return [...(paths.length > 0 ? [names(paths, shown)] : []), ...taken].join("; ") || "the branch and the index";
}

/** The loop's own doing, and no mere step forward: a winner replaces only the starting files. */
export function tookAway({ kind, byHand, forward, paths, taken = [] }: Save): boolean {
  if (kind === "ignored") return true;
  return kind === "put-back" && !byHand && (taken.length > 0 || (!forward && paths.length > 0));
}

export function saveSentence(save: Save, prefix: string): string {
  return `Saved before ${save.why}: ${heldBy(save, 20)}. To get it back: ${prefix} restore ${save.id}`;
}

const SAVES_SHOWN = 10;

/** A save that holds more than files gets a line of its own. */
export function savesInSummary({ saves, canUndo, iterations, winner = 0, talk }: LoopRecord, prefix: string): string[] {
  // The winner is back in place, and a worker's work may have landed since.
  const isStillAside = ({ id, snapshot, task, env }: Save) =>
    task === undefined ? env || snapshot !== iterations[winner - 1]?.after : talk.setAside.get(task) === id;
  const all = canUndo ? saves.filter((save) => tookAway(save) && isStillAside(save)) : [];
  // Agents commit all the time. Anything more is likelier to be the user's.
  const weight = ({ taken = [] }: Save) => taken.filter((part) => !/^1 commit /.test(part)).length;
  const ownLine = all
    .filter(({ taken, task, env }) => taken?.length || env || task !== undefined)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, SAVES_SHOWN);
  const rest = all.filter((save) => !ownLine.includes(save));
  const lines = all
    .filter((save) => ownLine.includes(save) || rest.length === 1)
    .map((save) => saveSentence(save, prefix));
  if (rest.length < 2) return lines;
  const held = heldBy({ ...rest[0]!, paths: [...new Set(rest.flatMap(({ paths }) => paths))], taken: [] }, 8);
  const more = rest.some(({ taken }) => taken?.length) ? ", and more commits" : "";
  return [
    ...lines,
    `Set aside in ${count(rest.length, "saved state")}: ${held}${more}. ${prefix} log lists them, for ${prefix} restore ID.`,
  ];
}

/** A hook's verdict is at the end of what it prints. */
export function refusedCommit({ reason, log }: { reason: string; log?: string }, inWorktree = false): string {
  const end = clip(oneLine(reason.trimEnd().split("\n").slice(-4).join("\n")), 250, "end");
  const said = `${end}${log ? ` (all of it is in ${log})` : ""}`;
  if (!inWorktree) return `Could not commit: ${said}`;
  return `Your commit hook refused work: ${said}. It is neither merged nor pushed until the hook passes: mend it in the worktree, or take its task out with undo --task.`;
}

/** Nothing, once the refusal is of no consequence. */
export function standingRefusal({ refusedCommit: refusal, branch, job }: LoopRecord): string[] {
  return refusal && !branch.end ? [oneLine(refusedCommit(refusal, Boolean(job.worktree)))] : [];
}
