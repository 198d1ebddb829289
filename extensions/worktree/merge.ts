// Brings a loop's work onto the user's branch as it is now, once it has passed there.
import { join, posix } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import type { CheckResult } from "../core/journal/check.ts";
import { listOf } from "../core/journal/job.ts";
import { branchName } from "../core/journal/position.ts";
import { someOf } from "../core/text/text.ts";
import { ADD, listTree, setEntries } from "../git/entries.ts";
import {
  commitTree,
  hasConflictMarkers,
  pathsThatDiffer,
  replay,
  treeAfter,
  treeOf,
  treeWith,
} from "../git/history.ts";
import { land } from "../git/land.ts";
import { type Merged, merge } from "../git/merge.ts";
import { joinList, lstatIfThere } from "../git/paths.ts";
import { currentBranch } from "../git/refs.ts";
import { usersStatus } from "../git/status.ts";
import type { Repo } from "../git/repo.ts";
import { saveWorktree } from "../state/worktrees.ts";
import { carryMarks } from "../tasks/carry-marks.ts";
import { isManifest } from "../copy/kinds.ts";
import { type Caller, runChecks, runIn } from "./commands.ts";
import { openCheckout } from "./create.ts";
import { FIRST_COMMIT } from "./first-commit.ts";
import { type Held, finishReset, markSettled } from "./open.ts";

type MergeResult =
  | { kind: "conflict"; paths: string[] }
  | { kind: "red"; failures: CheckResult[] }
  | {
      kind: "landed";
      onto: string;
      commits: number;
      uncommitted: string[];
      deleted: string[];
      manifests: string[];
      tip: string;
    };

/** The user's side of a merge. */
interface Ours {
  repo: Repo;
  base: string;
  branch: string | null;
  /** `base`, with those files as they are now that were uncommitted at the start and still are. */
  tree: string;
  carried: string[];
  dirty: Set<string>;
}

/** Throws a Refusal when uncommitted work is in the way. Short of landing, nothing of the user's changes. */
export async function mergeLoop(held: Held, caller: Caller): Promise<MergeResult> {
  const { worktree, tree, repo, tip } = held;
  const { record } = tree.journal;
  const unresolved = await hasConflictMarkers(repo.user, tip, worktree.conflicted ?? []);
  if (unresolved.length > 0) return { kind: "conflict", paths: unresolved };

  const ours = await usersSide(caller.checkout, held);
  const [first, theirs] = [await treeOf(repo.user, worktree.first), await treeOf(repo.user, tip)];
  const { merged, conflicts } = await mergeTrees(held, first, ours.tree, theirs);
  const touched = [...new Set([...(await pathsThatDiffer(repo.user, ours.tree, merged)), ...conflicts])];
  await refuseOverlap(ours, first, touched);

  const moved = await moveOnto(held, ours, merged, conflicts, caller);
  const { setup } = record.job.settings;
  const setUp =
    setup && merged !== theirs && conflicts.length === 0 ? await runIn(worktree, setup, record.job, caller) : undefined;
  const failures =
    conflicts.length > 0 ? [] : setUp && setUp.exitCode !== 0 ? [setUp] : await runChecks(worktree, record, caller);
  await markSettled(held);
  if (conflicts.length + failures.length > 0) {
    tree.journal.emit({ type: "merge-failed", conflicts, failing: failures.map(({ command }) => command) });
    return conflicts.length > 0 ? { kind: "conflict", paths: conflicts } : { kind: "red", failures };
  }

  const result = await treeWith(repo, merged, ours.base, ours.carried);
  const { conflicted } = worktree;
  const commit = await replay(repo, {
    from: worktree.first,
    to: moved,
    onto: ours.base,
    result,
    leftOut: ours.carried,
    conflicted,
  });
  // The checks took a while.
  const now = await usersSide(caller.checkout, held);
  if (now.base !== ours.base || now.branch !== ours.branch)
    throw new Refusal("Your branch moved while the checks ran, so nothing was merged. Merge again.");
  await refuseOverlap(now, ours.tree, touched);
  const uncommitted = touched.filter((path) => ours.carried.includes(path));
  await land(now.repo, { commit, uncommitted: { paths: uncommitted, before: ours.tree, after: merged } });
  const commits = Number(await repo.user.text(["rev-list", "--count", `${ours.base}..${commit}`, "--"]));
  const onto = ours.branch ? branchName(ours.branch) : "your detached HEAD";
  const deleted = uncommitted.filter((path) => !lstatIfThere(join(now.repo.place.root, path)));
  return {
    kind: "landed",
    onto,
    commits,
    deleted,
    uncommitted: uncommitted.filter((path) => !deleted.includes(path)),
    manifests: touched.filter(isManifest),
    tip: moved,
  };
}

/** Git's merge, but a task list that the loop has only ticked is merged by its tasks. */
async function mergeTrees(
  { repo, tree, worktree }: Held,
  ...sides: [base: string, ours: string, theirs: string]
): Promise<Merged> {
  const result = await merge(repo, ...sides);
  const { job } = tree.journal.record;
  const list = posix.join(worktree.prefix, job.tasksFile ?? "");
  if (!job.tasksFile || !result.conflicts.includes(list)) return result;
  const [base, ours, theirs] = await Promise.all(sides.map((side) => tree.workspace.read(side, list)));
  const versions = base && ours && theirs && ([Buffer.from(base), Buffer.from(ours), Buffer.from(theirs)] as const);
  // A list that cannot be read stays a conflict.
  const input = versions && (await carryMarks(listOf(job), ...versions).catch(() => undefined));
  if (!input) return result;
  const entries = await listTree(repo.user, sides[1], [list]);
  entries.set(list, { ...entries.get(list)!, id: await repo.user.text(["hash-object", "-w", "--stdin"], { input }) });
  const merged = await treeAfter(repo, result.merged, (index) => setEntries(repo.user, [list], entries, index));
  return { merged, conflicts: result.conflicts.filter((path) => path !== list) };
}

async function usersSide(checkout: string, { worktree }: Held): Promise<Ours> {
  const { repo, base } = await openCheckout(checkout);
  const { user, place } = repo;
  const dirty = new Set((await usersStatus(user)).map(({ path }) => path));
  const atStart = await pathsThatDiffer(user, worktree.base, worktree.first);
  const committed = atStart.length > 0 ? await listTree(user, base, atStart) : new Map();
  // An ignored task list is in no status.
  const carried = atStart.filter(
    (path) => dirty.has(path) || (!committed.has(path) && lstatIfThere(join(place.root, path))),
  );
  const add = (index: string) => user.bytes(ADD, { index, input: joinList(carried) });
  const tree = carried.length > 0 ? await treeAfter(repo, base, add) : await treeOf(user, base);
  return { repo, base, branch: await currentBranch(repo), tree, carried, dirty };
}

/** A carried file may change only while it is as in `expected`. Any other that is uncommitted or ignored may not. */
async function refuseOverlap({ repo, tree, carried, dirty }: Ours, expected: string, touched: string[]): Promise<void> {
  const edited = new Set(await pathsThatDiffer(repo.user, expected, tree));
  const known = await listTree(repo.user, tree, touched);
  const isIgnored = (path: string) =>
    !known.has(path) && lstatIfThere(join(repo.place.root, path))?.isDirectory() === false;
  const overlap = touched.filter((path) =>
    carried.includes(path) ? edited.has(path) : dirty.has(path) || isIgnored(path),
  );
  if (overlap.length > 0)
    throw new Refusal(
      `The loop changed files in which you have uncommitted work: ${someOf(overlap, 20)}. Commit that work or take it back, then merge again.`,
    );
}

/** The worktree stands on the user's branch from here on, so that the agent can mend what fails. Returns its new tip. */
async function moveOnto(
  { worktree, tree, repo, tip }: Held,
  ours: Ours,
  result: string,
  conflicts: string[],
  { checkout }: Caller,
) {
  const { user } = repo;
  if (ours.base === worktree.base && ours.tree === (await treeOf(user, worktree.first))) return tip;
  await tree.keeper!.hold(tip);
  const isClean = ours.tree === (await treeOf(user, ours.base));
  const first = isClean ? ours.base : await commitTree(user, ours.tree, ours.base, FIRST_COMMIT);
  const moved = await replay(repo, {
    from: worktree.first,
    to: tip,
    onto: first,
    result,
    conflicted: worktree.conflicted,
  });
  const conflicted = [...new Set([...(worktree.conflicted ?? []), ...conflicts])];
  const baseBranch = ours.branch ? branchName(ours.branch) : undefined;
  const before = {
    base: worktree.base,
    baseBranch: worktree.baseBranch,
    first: worktree.first,
    conflicted: worktree.conflicted,
    moved: worktree.moved,
    tip,
  };
  Object.assign(worktree, {
    base: ours.base,
    baseBranch,
    first,
    conflicted,
    moved: { tip: moved, before },
    resetTo: moved,
  });
  saveWorktree(checkout, worktree);
  await finishReset(checkout, worktree);
  return moved;
}
