// Takes hold of a worktree whose loop is not running, with all its work on its branch.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { locate } from "../git/place.ts";
import { operationIn } from "../git/position.ts";
import { currentBranch, head } from "../git/refs.ts";
import { gitIn } from "../git/run.ts";
import type { Repo } from "../git/repo.ts";
import { recoverFromCrash } from "../history/recover.ts";
import { readLoop } from "../state/journal.ts";
import { LiveJournal } from "../state/live-journal.ts";
import { type Worktree, besideEntry, projectIn, saveWorktree } from "../state/worktrees.ts";
import { acquireLock } from "../system/lock.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { saveBranch } from "../tree/branch.ts";
import { runningLoop, takeLock } from "../tree/lock.ts";
import { Tree } from "../tree/tree.ts";
import { workspaceFor } from "../tree/workspace.ts";

export interface Held {
  worktree: Worktree;
  tree: Tree;
  repo: Repo;
  /** The branch's last commit. */
  tip: string;
}

/** Keeps any other start, merge or removal from this worktree. Undefined when one is under way. */
export function claim(checkout: string, id: string): (() => void) | undefined {
  const lock = acquireLock(besideEntry(checkout, id, "lock"), null);
  return "release" in lock ? () => lock.release() : undefined;
}

/** With `anyState`, the worktree may be on another branch, or in the middle of a merge. */
export async function holding<T>(
  checkout: string,
  worktree: Worktree,
  use: (held: Held) => Promise<T>,
  { anyState = false } = {},
): Promise<T> {
  const { id, branch, root } = worktree;
  const project = projectIn(worktree);
  const place = await locate(project);
  if (runningLoop(place))
    throw new Refusal(`The loop on ${branch} is still running. ralph stop --loop ${branch} ends it.`);
  const release = claim(checkout, id);
  if (!release) throw new Refusal(`Another command is at work on ${branch}. Try again when it has ended.`);
  const taken = [release];
  try {
    taken.push(takeLock(place, { project }));
    await finishReset(checkout, worktree);
    await recoverFromCrash(project, place);
    const record = readLoop(project, id)!;
    const journal = new LiveJournal(project, record);
    taken.push(() => journal.close());
    const tree = new Tree(project, await workspaceFor(project, place, record.job), journal);
    const repo = tree.repo!;
    const operation = operationIn(tree.repo!.place);
    if (!anyState && operation) throw new Refusal(`A ${operation} is under way in ${root}. Finish or abort it first.`);
    if (!anyState && (await currentBranch(repo)) !== `refs/heads/${branch}`)
      throw new Refusal(`${root} is no longer on ${branch}. Bring the work there, and switch back to it.`);
    await saveBranch(tree, record.branch.saved?.snapshot ?? record.snapshot);
    const held = { worktree, tree, repo, tip: (await head(repo))! };
    if (worktree.moved?.tip === held.tip) await moveBack(checkout, held);
    return await use(held);
  } finally {
    for (const giveBack of taken.toReversed()) giveBack();
  }
}

/** A merge that failed, and that nobody has worked on, binds no one: the next may be into another branch. */
async function moveBack(checkout: string, held: Held): Promise<void> {
  const { tip, base, baseBranch, first, conflicted, moved } = held.worktree.moved!.before;
  saveWorktree(checkout, Object.assign(held.worktree, { base, baseBranch, first, conflicted, moved, resetTo: tip }));
  await finishReset(checkout, held.worktree);
  held.tip = tip;
  held.tree.journal.emit({ type: "merge-failed", conflicts: [], failing: [] });
}

/** Puts branch and files at `resetTo`, if that is set. It can be done again after a crash. */
export async function finishReset(checkout: string, worktree: Worktree): Promise<void> {
  if (!worktree.resetTo) return;
  rmSync(join(findWorkTree(worktree.root)!.gitDir, "index.lock"), { force: true });
  await gitIn(worktree.root).bytes(["reset", "--quiet", "--hard", worktree.resetTo]);
  worktree.resetTo = undefined;
  saveWorktree(checkout, worktree);
}

/** Notes that whatever has been written in the worktree so far, as by a check, is no work of anyone's. */
export async function markSettled({ tree }: Held): Promise<void> {
  const { id: snapshot } = await tree.workspace.capture();
  await tree.keep("branch", snapshot);
  tree.journal.emit({ type: "branch-saved", snapshot });
}
