// Brings a loop's work onto the user's branch as it is now, once it has passed there.
import { copyInto } from "../../copy/files.ts";
import { Refusal } from "../../core/input/refusal.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { runsTrials } from "../../core/journal/job.ts";
import { usesWorkers } from "../../core/journal/lanes.ts";
import { branchName } from "../../core/journal/position.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { commitTree, pathsThatDiffer, treeWith, treeWithFiles } from "../../git/commit/history.ts";
import { land } from "../../git/commit/land.ts";
import { listTree } from "../../git/entries.ts";
import { parentsOf, workBelow } from "../../git/paths.ts";
import type { Place } from "../../git/place.ts";
import { currentBranch, head, hold } from "../../git/refs.ts";
import type { Repo } from "../../git/repo.ts";
import { usersStatus } from "../../git/status.ts";
import { overlookedFiles } from "../../git/tracked.ts";
import { readLoop } from "../../state/journal.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { listsDependencies } from "../../text/file-kinds.ts";
import { someOf } from "../../text/text.ts";
import { runningLoop } from "../../tree/lock.ts";
import type { Withheld } from "../../tree/private/withheld.ts";
import type { Caller } from "../commands.ts";
import { openCheckout } from "../create.ts";
import { commitOnTop, firstCommits } from "../first-commit.ts";
import type { Held } from "../open.ts";
import { moveBranch } from "../show.ts";
import { type Target, Outgoing, listIn, refuseStranded, unresolvedIn } from "./outgoing.ts";
import { MERGE_SUBJECT, loopsWork } from "./work.ts";

export interface Landed {
  kind: "landed";
  onto: string;
  commits: number;
  /** Of the user's uncommitted files. */
  updated: string[];
  deleted: string[];
  /** The commit that holds those as they were. */
  savedIn?: string;
  /** Other work that is written, and in no commit. */
  withheld: Withheld;
  manifests: string[];
  /** What fails or is disputed, and did not hold it up. */
  remarks: string[];
}

type MergeResult = { kind: "conflict"; paths: string[] } | { kind: "red"; failures: CheckResult[] } | Landed;

/** The user's side of a merge. Its `uncommitted` files are those that were so at the start and still are, and the task list. */
interface Ours extends Target {
  branch: string | null;
  dirty: Set<string>;
}

/** Throws a Refusal when something is in the way. Short of landing, nothing of the user's changes. */
export async function mergeLoop(held: Held, caller: Caller): Promise<MergeResult> {
  const { worktree, repo } = held;
  const unresolved = await unresolvedIn(held);
  if (unresolved.length > 0) return { kind: "conflict", paths: unresolved };
  await refuseStranded(held);

  const ours = await usersSide(held);
  const work = await loopsWork(held, ours.commit);
  const outgoing = await Outgoing.plan(held, caller, work, ours);
  const touched = [
    ...new Set([...(await pathsThatDiffer(repo.user, ours.files, outgoing.files)), ...outgoing.conflicts]),
  ];
  const isMergedList = (path: string) => path === listIn(held) && !outgoing.conflicts.includes(path);
  await refuseOverlap(
    ours,
    worktree.first,
    touched.filter((path) => !(isMergedList(path) && ours.uncommitted.includes(path))),
  );

  const conflicts = [...outgoing.conflicts, ...(await outgoing.noteUnmarkedConflicts())];
  return outgoing.inWorktree(async () => {
    const snapshot = await outgoing.showFiles();
    const {
      failures = [],
      usersResults,
      remarks = [],
      needs = [],
    } = conflicts.length > 0 ? {} : await outgoing.judge();
    if (conflicts.length + failures.length === 0) {
      const landed = await landChecked(held, ours, outgoing, await outgoing.commits({ keepsDates: false }), touched);
      await copyInto(repo.place.root, ours.repo.place.root, needs);
      for (const { path } of needs) landed.withheld.set(path, "git ignores it, and the checks need it");
      return { ...landed, remarks };
    }
    if (ours.files !== work.before) await moveOnto(held, ours, outgoing, conflicts, snapshot);
    const failing = failures.map(({ command }) => command);
    held.tree.journal.emit({ type: "merge-failed", conflicts, failing, usersResults });
    return conflicts.length > 0 ? { kind: "conflict", paths: conflicts } : { kind: "red", failures };
  });
}

async function landChecked(
  held: Held,
  ours: Ours,
  outgoing: Outgoing,
  commit: string,
  touched: string[],
): Promise<Omit<Landed, "remarks">> {
  // The checks took a while.
  const now = await usersSide(held);
  const { repo } = now;
  if (now.commit !== ours.commit || now.branch !== ours.branch)
    throw new Refusal("Your branch moved while the checks ran, so nothing was merged. Merge again.");
  await refuseOverlap(now, ours.files, touched);

  const uncommitted = touched.filter((path) => outgoing.leftOut.includes(path));
  const replaced = touched.filter((path) => ours.uncommitted.includes(path));
  const savedIn = replaced.length > 0 ? await commitOnTop(repo, ours.commit, ours.files) : undefined;
  if (savedIn) await hold(repo, held.worktree.id, savedIn);
  await land(repo, { base: ours.commit, commit, before: ours.files, after: outgoing.files, uncommitted });
  const isThere = (path: string) => lstatIfThere(onDisk(repo.place.root, path)) !== undefined;
  return {
    kind: "landed",
    onto: ours.branch ? branchName(ours.branch) : "your detached HEAD",
    commits: Number(await repo.user.text(["rev-list", "--count", `${ours.commit}..${commit}`, "--"])),
    updated: replaced.filter(isThere),
    withheld: new Map([...outgoing.withheld].filter(([path]) => !replaced.includes(path))),
    savedIn,
    deleted: replaced.filter((path) => !isThere(path)),
    manifests: touched.filter(listsDependencies),
  };
}

async function usersSide(held: Held): Promise<Ours> {
  const { checkout, worktree } = held;
  const { repo, base: commit } = await openCheckout(checkout);
  const { user, place } = repo;
  refuseWhileRewinding(place);
  const dirty = new Set([...(await usersStatus(user)).map(({ path }) => path), ...(await overlookedEdits(repo))]);
  const atStart = await pathsThatDiffer(user, worktree.base, worktree.first);
  const committed = atStart.length > 0 ? await listTree(user, commit, atStart) : new Map();
  // An ignored task list is in no status.
  const uncommitted = atStart.filter(
    (path) => dirty.has(path) || (!committed.has(path) && lstatIfThere(onDisk(place.root, path))),
  );
  // The user may add tasks to their list while the loop runs.
  const list = listIn(held);
  if (dirty.has(list) && !uncommitted.includes(list) && lstatIfThere(onDisk(place.root, list))) uncommitted.push(list);
  const files = await treeWithFiles(repo, commit, uncommitted);
  return { repo, commit, files, uncommitted, dirty, branch: await currentBranch(repo) };
}

/** Edits that `--skip-worktree` or `--assume-unchanged` keep out of the status. */
async function overlookedEdits(repo: Repo): Promise<string[]> {
  const marked = await overlookedFiles(repo);
  if (marked.length === 0) return [];
  const commit = (await head(repo))!;
  return pathsThatDiffer(repo.user, commit, await treeWithFiles(repo, commit, marked));
}

/** A loop in the checkout takes all that appears while its agent works for the agent's, and may set it aside. */
function refuseWhileRewinding(place: Place): void {
  const running = runningLoop(place);
  const record = running && readLoop(running.project, running.loopId);
  if (!record) return;
  if (runsTrials(record.job.settings))
    throw new Refusal(
      "Attempts or a ratchet run in your checkout, and would take the merge for their own work. Merge when they have ended.",
    );
  if (record.mode === "tasks" && !record.paused && !usesWorkers(record))
    throw new Refusal(
      "A task loop runs in your checkout, and would take the merge for its task's work. Pause it, and merge again.",
    );
}

/** One of `uncommitted` may change only while it is as in `expected`. Any other that is uncommitted or ignored may not. */
async function refuseOverlap({ repo, files, uncommitted, dirty }: Ours, expected: string, touched: string[]) {
  const edited = new Set(await pathsThatDiffer(repo.user, expected, files));
  const known = await listTree(repo.user, files);
  const { root } = repo.place;
  const isUnknownFile = (path: string) => !known.has(path) && lstatIfThere(onDisk(root, path))?.isDirectory() === false;
  const isFolderWithUnknown = (path: string) => {
    if (!lstatIfThere(onDisk(root, path))?.isDirectory()) return false;
    const { files, skipped } = workBelow(root, `${path}/`);
    return skipped.length > 0 || files.some((file) => !known.has(file));
  };
  // A file may also take the place of a folder, or need one where the user has a file or a link.
  const isInTheWay = (path: string) =>
    [...parentsOf(path), path].some(isUnknownFile) || (!known.has(path) && isFolderWithUnknown(path));
  const overlap = touched.filter((path) =>
    uncommitted.includes(path) ? edited.has(path) : dirty.has(path) || isInTheWay(path),
  );
  if (overlap.length > 0)
    throw new Refusal(
      `The loop changed files in which you have uncommitted work: ${someOf(overlap, 20)}. Commit that work or take it back, then merge again.`,
    );
}

/** The worktree takes in the user's branch, so that the agent can mend what fails. */
async function moveOnto(
  held: Held,
  ours: Ours,
  outgoing: Outgoing,
  conflicts: string[],
  shown?: SnapshotId,
): Promise<void> {
  const { worktree, repo, tip } = held;
  const { base, baseBranch, first, start, conflicted, moved, away } = worktree;
  const own = away?.snapshot ?? held.tree.journal.record.branch.saved!.snapshot;
  const snapshot = shown ?? own;
  const before = { base, baseBranch, first, start, conflicted, moved, tip, snapshot: own };
  const now = await firstCommits(ours.repo, ours.commit, ours.uncommitted);
  // The loop's edits to a private file stay edits, also while the user has stashed or removed it.
  const edited = (await pathsThatDiffer(repo.user, start ?? first, first)).filter((path) =>
    outgoing.withheld.has(path),
  );
  const kept = edited.filter((path) => !ours.uncommitted.includes(path));
  if (kept.length > 0) now.first = await commitOnTop(repo, ours.commit, await treeWith(repo, now.first, first, kept));
  await hold(repo, worktree.id, now.first);
  const offBranch = [...(await pathsThatDiffer(repo.user, now.start, now.first)), ...outgoing.withheld.keys()];
  const files = await treeWith(repo, outgoing.files, now.start, offBranch);
  const merged = await commitTree(repo.user, files, [tip, now.start], MERGE_SUBJECT);
  await moveBranch(held, merged, snapshot, {
    ...now,
    base: ours.commit,
    baseBranch: ours.branch ? branchName(ours.branch) : undefined,
    conflicted: [...new Set([...(conflicted ?? []), ...conflicts])],
    moved: { tip: merged, snapshot, before },
  });
}
