// What a reflog tells of who made a commit or a branch.
import type { Git } from "../run.ts";

export interface ReflogEntry {
  id: string;
  timeMs: number;
  /** Such as "checkout: moving from main to fix". */
  action: string;
}

/** Newest first. Empty where git keeps none. */
export async function reflogOf(git: Git, ref: string): Promise<ReflogEntry[]> {
  const args = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--"];
  const lines = (await git.exec(args)).stdout.toString().matchAll(/^(\w+) \S+\{(\d+)\} ?(.*)$/gm);
  return Array.from(lines, ([, id = "", seconds, action = ""]) => ({ id, timeMs: Number(seconds) * 1000, action }));
}

/** The action that the loop logs where it makes a commit without `git commit`. */
export const LOOPS_COMMIT = "ralph: commit";

const MADE = /^(?:commit|cherry-pick|revert|am)\b|^[^:]*\((?:pick|continue|reword|squash|fixup|edit)\)|: Merge made/;

/** Whether an entry of HEAD's reflog stands for a commit that was made there, and not merely arrived at. */
export const isMade = ({ action }: ReflogEntry) => MADE.test(action) || action === LOOPS_COMMIT;

/** The commits that were made in this work tree. */
export const commitsMadeIn = async (git: Git) =>
  new Set((await reflogOf(git, "HEAD")).filter(isMade).map(({ id }) => id));

/** For an entry of HEAD's reflog that is a switch: the names of the branches or commits. */
export const switchIn = ({ action }: ReflogEntry) =>
  /^checkout: moving from (?<from>\S+) to (?<to>\S+)$/.exec(action)?.groups;

/** A reflog counts in seconds. */
export const isSince = (entry: ReflogEntry, timeMs: number) => entry.timeMs > timeMs - 1000;

/** The commit that a branch was made at, if that was after this time. */
export async function branchedSince(git: Git, ref: string, timeMs: number): Promise<string | undefined> {
  const oldest = (await reflogOf(git, ref)).at(-1);
  return oldest?.action.startsWith("branch: Created") && isSince(oldest, timeMs) ? oldest.id : undefined;
}
