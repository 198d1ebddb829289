// Tells the loop's own work from whatever else its branch holds, after any rebase or merge in the worktree.
import { isMarkedBy, iterationMarkedIn } from "../../core/journal/commit-mark.ts";
import { keptWork } from "../../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import {
  type Commit,
  commitsIn,
  emptyTree,
  mergeBase,
  pathsThatDiffer,
  treeOf,
  treeWith,
  treeWithEntries,
  treeWithFiles,
} from "../../git/commit/history.ts";
import { listTree } from "../../git/entries.ts";
import { covers } from "../../git/paths.ts";
import { likelyPlace } from "../../git/place.ts";
import { commitsMadeIn, reflogOf } from "../../git/position/reflog.ts";
import { listRefs } from "../../git/refs.ts";
import type { Repo } from "../../git/repo.ts";
import { gitIn } from "../../git/run.ts";
import { pathsBetweenEach } from "../../git/snapshot/compose.ts";
import { merge } from "../../git/snapshot/merge.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { UNDO_SUBJECT } from "../../tree/branch.ts";
import { privateFilesOf } from "../../tree/private/files.ts";
import { FIRST_SUBJECT, beginningsOf } from "../first-commit.ts";
import type { Held } from "../open.ts";
import { type OwnCommit, withRoundsJoined } from "./rounds.ts";

export const MERGE_SUBJECT = "Take in your commits";

/** Both trees hold the user's private files, as far as the worktree started with them. */
export interface LoopsWork {
  /** The user's files that the work stands on. */
  before: string;
  after: string;
  /** Oldest first, without those that were undone. */
  steps: OwnCommit[];
  /** The ids of all its commits, undone ones too. */
  own: Set<string>;
}

/** `onto` is the commit that the work is to go on. What that has already is not the loop's to bring. */
export async function loopsWork(held: Held, onto: string): Promise<LoopsWork> {
  const { worktree, repo, tree, tip } = held;
  const { first, start = first } = worktree;
  const commits = await commitsIn(repo.user, [tip], [worktree.base, start, onto]);
  const kindOf = await sorting(held, commits);
  const stand = await usersFilesAt(repo, commits, kindOf, tip);

  const neverAdded = await pathsThatDiffer(repo.user, start, first);
  const [inStand, inTip] = [await listTree(repo.user, stand, neverAdded), await listTree(repo.user, tip, neverAdded)];
  const untracked = neverAdded.filter((path) => !inStand.has(path));
  const { withheld = [] } = tree.journal.record.branch;
  const { names } = await privateFilesOf(repo, tree.journal.record);
  const tracked = await listTree(repo.user, tip, withheld);
  const wasUntracked = new Set<string>();
  for (const at of beginningsOf(worktree))
    for (const path of await pathsThatDiffer(repo.user, at.start, at.first)) wasUntracked.add(path);
  // What git ignored at the start stays in the worktree, and a repository cannot leave it.
  const mayLeave = (path: string) =>
    (tracked.has(path) || wasUntracked.has(path) || !covers(names, path)) &&
    !lstatIfThere(onDisk(repo.place.root, path))?.isDirectory();
  const uncommitted = [...withheld.filter(mayLeave), ...untracked.filter((path) => tree.isBookkeeping(path))];
  const unchanged = untracked.filter((path) => !inTip.has(path));

  const own = commits.filter((commit) => kindOf(commit) === "own" && commit.parents.length === 1);
  return {
    before: await treeWith(repo, stand, first, untracked),
    after: await treeWithFiles(repo, await treeWith(repo, tip, first, unchanged), uncommitted),
    steps: await withoutUndone(held, await withRoundsJoined(held, await stepsOf(held, own, uncommitted))),
    own: new Set(own.map(({ id }) => id)),
  };
}

/** "users": it is, or was, on a branch of theirs. "copy": a rebase has made it from one of theirs. */
type Kind = "own" | "users" | "copy";

async function sorting({ worktree, repo, tip }: Held, commits: readonly Commit[]): Promise<(commit: Commit) => Kind> {
  const { user } = repo;
  const { id, branch, base, baseBranch } = worktree;
  const refs = await listRefs(repo, "refs/heads/", "refs/remotes/");
  const earlier = baseBranch ? await reflogOf(user, `refs/heads/${baseBranch}`) : [];
  const usersTips = [...refs.filter(({ ref }) => !ref.endsWith(`/${branch}`)), ...earlier].map(({ id }) => id);
  const onlyHere = new Set((await commitsIn(user, [tip], [base, ...usersTips])).map(({ id }) => id));
  const madeHere = await commitsMadeIn(user);
  const isLoops = ({ message }: Commit) => isMarkedBy(id, message);

  const identity = ({ author, message }: Commit) => `${author.email} ${author.date} ${message}`;
  const mayBeCopied = commits.some((commit) => !isLoops(commit));
  const originals = mayBeCopied ? await commitsIn(user, [base, ...earlier.map(({ id }) => id)], [tip]) : [];
  const copied = new Set(originals.filter(({ id }) => !madeHere.has(id)).map(identity));
  return (commit) => {
    if (isLoops(commit) || commit.message.startsWith(MERGE_SUBJECT)) return "own";
    if (commit.message.startsWith(FIRST_SUBJECT)) return "copy";
    if (!onlyHere.has(commit.id) && !madeHere.has(commit.id)) return "users";
    return copied.has(identity(commit)) ? "copy" : "own";
  };
}

/** The tree that `tip` would have without the loop's own commits. */
async function usersFilesAt(repo: Repo, commits: readonly Commit[], kindOf: (commit: Commit) => Kind, tip: string) {
  const { user } = repo;
  const stands = new Map<string, string>();
  const standOf = async (id: string) => stands.get(id) ?? treeOf(user, id);
  // Where two things of the user's conflict, the one that came later counts.
  async function joined(base: string, earlier: string, later: string): Promise<string> {
    const { merged, conflicts } = await merge(repo.exact, base, earlier, later);
    return treeWith(repo, merged, later, conflicts);
  }
  async function standFor(commit: Commit): Promise<string> {
    const [parent, ...others] = commit.parents;
    if (kindOf(commit) === "users") return commit.tree;
    if (!parent) return emptyTree(user);
    if (commit.message.startsWith(MERGE_SUBJECT)) return standOf(commit.parents.at(-1)!);
    let stand = await standOf(parent);
    if (kindOf(commit) === "copy") return joined(await treeOf(user, parent), stand, commit.tree);
    for (const other of others) {
      const base = await mergeBase(user, parent, other);
      stand = base ? await joined(await standOf(base), stand, await standOf(other)) : stand;
    }
    return stand;
  }
  for (const commit of commits) stands.set(commit.id, await standFor(commit));
  return standOf(tip);
}

async function stepsOf(held: Held, commits: readonly Commit[], uncommitted: readonly string[]): Promise<OwnCommit[]> {
  const { repo } = held;
  if (commits.length === 0) return [];
  const parents = await repo.user.text(["cat-file", "--batch-check=%(objectname)"], {
    input: commits.map(({ parents }) => `${parents[0]}^{tree}\n`).join(""),
  });
  const pairs = parents.split("\n").map((before, at) => [before, commits[at]!.tree] as const);
  const paths = await pathsBetweenEach(repo, pairs);
  const steps = pairs.map(([before, after], at) => ({ commit: commits[at]!, before, after, paths: paths[at]! }));
  return withUncommitted(held, steps, uncommitted);
}

/** What a task did to a withheld file is in its snapshots. The user may have committed that file since. */
async function withUncommitted({ repo, tree, checkout }: Held, steps: OwnCommit[], uncommitted: readonly string[]) {
  const tracked = uncommitted.length > 0 ? await gitIn(likelyPlace(checkout).root).list(["ls-files", "-z"]) : [];
  const wanted = new Set(tracked.filter((path) => uncommitted.includes(path)));
  if (wanted.size === 0) return steps;
  async function withVersions(base: string, snapshot: SnapshotId, paths: string[]): Promise<string> {
    const entries = await listTree(repo.exact, snapshot, paths);
    for (const path of paths.filter((path) => entries.has(path))) {
      const input = await tree.workspace.read(snapshot, path);
      const id = await repo.user.text(["hash-object", "-w", "--stdin", `--path=${path}`], { input });
      entries.set(path, { ...entries.get(path)!, id });
    }
    return treeWithEntries(repo, base, paths, entries);
  }
  let last = 0;
  for (const step of steps) {
    const number = iterationMarkedIn(step.commit.message) ?? last;
    const runs = keptWork(tree.journal.record, last + 1).filter((run) => run.number <= number);
    const changed = new Set(runs.flatMap(({ changes }) => pathsOf(changes)));
    const paths = [...wanted].filter((path) => changed.has(path));
    last = Math.max(last, number);
    if (paths.length === 0) continue;
    step.before = await withVersions(step.before, runs[0]!.before, paths);
    step.after = await withVersions(step.after, runs.at(-1)!.after, paths);
    step.paths = [...new Set([...step.paths, ...paths])];
  }
  return steps;
}

/** An undo is a commit too. It goes, and so does each step of which it has left nothing. */
async function withoutUndone({ repo, tree }: Held, steps: readonly OwnCommit[]): Promise<OwnCommit[]> {
  const isUndo = ({ commit }: OwnCommit) => commit.message.startsWith(UNDO_SUBJECT);
  async function isUndone(step: OwnCommit, at: number): Promise<boolean> {
    const work = step.paths.filter((path) => !tree.isBookkeeping(path));
    const paths = work.length > 0 ? work : step.paths;
    const touches = (other: OwnCommit) => other.paths.some((path) => paths.includes(path));
    const undo = steps.slice(at + 1).findLast((later) => isUndo(later) && touches(later));
    if (!undo) return false;
    // A file may be as it was before an even earlier step, or have later work in it that stays.
    const without = await merge(repo.exact, step.after, undo.after, step.before);
    const earlier = steps.slice(0, at + 1).filter(touches);
    const trees = [without.merged, ...earlier.map(({ before }) => before)];
    const differing = await pathsBetweenEach(
      repo,
      trees.map((files) => [files, undo.after]),
    );
    differing[0]!.push(...without.conflicts);
    return paths.every((path) => differing.some((listed) => !listed.includes(path)));
  }
  const staying: OwnCommit[] = [];
  for (const [at, step] of steps.entries()) if (!isUndo(step) && !(await isUndone(step, at))) staying.push(step);
  return staying;
}
