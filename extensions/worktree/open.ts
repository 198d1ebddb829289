// Takes hold of a worktree whose loop is not running, with all its work on its branch.
import { Refusal } from "../core/input/refusal.ts";
import { likelyPlace, locate } from "../git/place.ts";
import { operationIn } from "../git/position/operation.ts";
import { head, resolveRef } from "../git/refs.ts";
import { recoverFromCrash } from "../history/recover.ts";
import { saveSentence } from "../report/account/events.ts";
import { readLoop } from "../state/journal.ts";
import { type Worktree, besideEntry, projectIn } from "../state/worktrees.ts";
import { acquireLock } from "../system/lock.ts";
import { returnToOwnBranch, tidyAfterCrash } from "../tree/agents-commits.ts";
import { isOnOwnBranch, saveBranch } from "../tree/branch.ts";
import { runningIn, takeLock } from "../tree/lock.ts";
import { withTree } from "../tree/tree.ts";
import { returnUsersStash } from "../tree/users-stash.ts";
import { workspaceFor } from "../tree/workspace.ts";
import { bringBackHidden, hasHidden } from "./deliver/left-behind.ts";
import { type Opened, comeBack, moveBranch } from "./show.ts";

export interface Held extends Opened {
  /** The branch's last commit. */
  tip: string;
}

/** Keeps any other start, merge or removal from this worktree. Undefined when one is under way. */
export function claim(checkout: string, id: string): (() => void) | undefined {
  const lock = acquireLock(besideEntry(checkout, id, "lock"), null);
  return "release" in lock ? () => lock.release() : undefined;
}

interface Holding {
  /** The worktree may be on another branch, or in the middle of a merge. */
  anyState?: boolean;
  /** Takes what is saved or mended on the way. */
  say(text: string): void;
}

export async function holding<T>(
  checkout: string,
  worktree: Worktree,
  use: (held: Held) => Promise<T>,
  { anyState = false, say }: Holding,
): Promise<T> {
  const { id, branch, root } = worktree;
  if (runningIn(projectIn(worktree)))
    throw new Refusal(`The loop on ${branch} is still running. ralph stop --loop ${branch} ends it.`);
  const release = claim(checkout, id);
  if (!release) throw new Refusal(`Another command is at work on ${branch}. Try again when it has ended.`);
  try {
    return await opening(checkout, worktree, say, async (opened) => {
      const { tree, repo } = opened;
      const { record } = tree.journal;
      const operation = operationIn(repo.place);
      if (!anyState && operation)
        throw new Refusal(`A ${operation} is under way in ${root}. Finish or abort it first.`);
      await returnToOwnBranch(tree).catch((error) => {
        if (!anyState) throw error;
      });
      await tidyAfterCrash(tree);
      await returnUsersStash(tree);
      await saveBranch(tree, record.branch.saved?.snapshot ?? record.snapshot);
      const tipOf = async () => (await resolveRef(repo, `refs/heads/${branch}`)) ?? (await head(repo))!;
      if (await isUntouched(opened, await tipOf())) await moveBack(opened);
      return use({ ...opened, tip: await tipOf() });
    });
  } finally {
    release();
  }
}

/** Call it with the worktree claimed. It first finishes what a crash has cut off. */
async function opening<T>(
  checkout: string,
  worktree: Worktree,
  say: Holding["say"],
  use: (opened: Opened) => Promise<T>,
) {
  const project = projectIn(worktree);
  const place = await locate(project);
  const release = takeLock(place, { project });
  try {
    for (const sentence of await recoverFromCrash(project, place)) say(sentence);
    const record = readLoop(project, worktree.id)!;
    return await withTree(project, await workspaceFor(project, place, record.job), record, async (tree) => {
      tree.journal.followers.add((entry) => {
        if (entry.type === "warning") say(entry.text);
        if (entry.type === "saved") say(`${saveSentence(entry.save, "ralph")} --loop ${worktree.id}`);
      });
      const opened = { checkout, worktree, tree, repo: tree.repo! };
      for (const sentence of await bringBackHidden(opened)) say(sentence);
      await comeBack(opened);
      return use(opened);
    });
  } finally {
    release();
  }
}

/** A crash in `merge` or `pr` has left other files in it, or some of its own hidden. */
export const isLeftMidway = (worktree: Worktree) =>
  Boolean(worktree.resetTo) || hasHidden(likelyPlace(projectIn(worktree)));

/** Before a resume, with the worktree claimed. */
export async function finishReset(checkout: string, worktree: Worktree, say: Holding["say"]): Promise<void> {
  if (isLeftMidway(worktree)) await opening(checkout, worktree, say, async () => {});
}

/** Whether a merge has failed, and nobody has worked on it. */
async function isUntouched({ worktree: { moved }, tree }: Opened, tip: string): Promise<boolean> {
  // An agent may settle a conflict without a change, as by keeping a file that the user has deleted.
  if (!tree.journal.record.branch.failure || moved?.tip !== tip || !(await isOnOwnBranch(tree))) return false;
  const changed = moved.snapshot ? await tree.changedSince(moved.snapshot) : [];
  return !changed.some((path) => tree.journal.record.branch.withheld?.includes(path));
}

/** Such a merge binds no one: the next may be into another branch. */
async function moveBack(opened: Opened): Promise<void> {
  const { tip, snapshot, base, baseBranch, first, start, conflicted, moved } = opened.worktree.moved!.before;
  await moveBranch(opened, tip, snapshot, { base, baseBranch, first, start, conflicted, moved });
  opened.tree.journal.emit({ type: "merge-failed", conflicts: [], failing: [] });
}
