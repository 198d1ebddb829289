// Puts other files into a loop's worktree, for checks and hooks or for good. Nothing is replaced without a last look.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { keepCommits } from "../copy/commits.ts";
import { showSnapshot } from "../copy/show.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { pathsThatDiffer } from "../git/commit/history.ts";
import { listTree, snapshotWith } from "../git/entries.ts";
import { currentBranch, head, hold, resolveRef } from "../git/refs.ts";
import type { Repo } from "../git/repo.ts";
import { checkedId } from "../git/run.ts";
import { SUBMODULE } from "../git/snapshot/put-back.ts";
import { asOnDisk } from "../git/snapshot/sparse.ts";
import { noteUnsaved, unsavedIn } from "../git/snapshot/unsaved.ts";
import { usersStatus } from "../git/status.ts";
import { type Worktree, saveWorktree } from "../state/worktrees.ts";
import { someOf } from "../text/text.ts";
import { Tree } from "../tree/tree.ts";

/** A worktree that no loop runs in, and that this process has the locks of. */
export interface Opened {
  checkout: string;
  worktree: Worktree;
  tree: Tree;
  repo: Repo;
}

interface Scene {
  /** A commit, for HEAD. */
  head: string;
  /** A tree, as git would commit it. */
  files: string;
  /** By default that of `head`. */
  index?: string;
}

/**
 * HEAD is detached meanwhile, so that no crash finds the branch without its work. `from` is the tree that the files
 * stand for now. `comeBack` ends it.
 */
export async function show(opened: Opened, from: string, { head: commit, files, index = commit }: Scene) {
  const { checkout, worktree, tree, repo } = opened;
  const present = await lastLook(opened);
  const snapshot = await withFilesOf(opened, present, from, files);
  const tip = (await head(repo))!;
  await hold(repo, worktree.id, commit);
  const away = { snapshot: worktree.away?.snapshot ?? present, snapshots: [present, snapshot], commits: [tip, commit] };
  saveWorktree(checkout, Object.assign(worktree, { resetTo: worktree.resetTo ?? tip, away }));

  await repo.user.bytes(["update-ref", "--no-deref", "HEAD", commit]);
  const paths = await tree.pathsBetween(present, snapshot);
  const showing = { workspace: tree.workspace, present, target: snapshot, paths };
  for (const sentence of await showSnapshot(checkout, worktree, showing)) tree.journal.warn(sentence);
  await setIndex(repo, index);
  return snapshot;
}

/** The snapshot `present`, with what differs between two trees, and whatever tracked file a check has changed, as in `to`. */
export async function withFilesOf({ tree, repo }: Opened, present: SnapshotId, from: string, to: string) {
  const dirty = (await usersStatus(repo.user)).flatMap(({ code, path }) => (code === "??" ? [] : path));
  const differing = [...new Set([...(await pathsThatDiffer(repo.user, from, to)), ...dirty])];
  const entries = await listTree(repo.user, to, differing);
  const paths = differing.filter((path) => entries.get(path)?.mode !== SUBMODULE);
  const wanted = new Map(paths.flatMap((path) => (entries.has(path) ? [[path, entries.get(path)!] as const] : [])));
  const written = await asOnDisk(repo, wanted, new Map());
  const lacking = [...wanted.keys()].filter((path) => !written.has(path));
  if (lacking.length > 0) throw new Error(`Git cannot write ${someOf(lacking)}, so nothing was changed.`);
  const snapshot = await snapshotWith(repo, present, paths, written);
  noteUnsaved(
    repo.place,
    snapshot,
    [...unsavedIn(repo.place, present)].filter((path) => !written.has(path)),
  );
  await tree.keep("shown", snapshot);
  return snapshot;
}

async function setIndex(repo: Repo, treeish: string): Promise<void> {
  rmSync(join(repo.place.gitDir, "index.lock"), { force: true });
  await repo.user.bytes(["reset", "--quiet", "--no-recurse-submodules", checkedId(treeish), "--", "."]);
}

/** Keeps the files as they are, and what anyone has committed or staged. */
async function lastLook({ worktree, tree }: Opened): Promise<SnapshotId> {
  const present = await tree.snapshot("files");
  if (worktree.away) await keepCommits(worktree, worktree.away.commits);
  return present;
}

/** Moves branch and files for good, and changes the record with them. After a crash, `comeBack` finishes it. */
export async function moveBranch(
  opened: Opened,
  tip: string,
  snapshot: SnapshotId | undefined,
  changes: Partial<Worktree>,
) {
  const { checkout, worktree, repo } = opened;
  const [present, commit] = [await lastLook(opened), (await head(repo))!];
  await hold(repo, worktree.id, tip);
  const away = {
    snapshot: snapshot ?? (await withFilesOf(opened, present, commit, tip)),
    snapshots: worktree.away?.snapshots ?? [present],
    commits: [commit],
  };
  await repo.user.bytes(["update-ref", "--no-deref", "HEAD", commit]);
  saveWorktree(checkout, Object.assign(worktree, changes, { resetTo: tip, away }));
  await comeBack(opened);
}

/** Puts branch and files at `resetTo`, if that is set, and keeps what anyone has changed meanwhile. It can be done again. */
export async function comeBack(opened: Opened): Promise<void> {
  const { checkout, worktree, tree, repo } = opened;
  const { resetTo, away } = worktree;
  if (!resetTo) return;
  const own = `refs/heads/${worktree.branch}`;
  const present = await lastLook(opened);
  // Whoever has gone back to the branch after a crash has gone on from there.
  const isLeft = away !== undefined && (await currentBranch(repo)) === own;
  // An earlier release noted only the commit, and did not detach HEAD.
  const target = away?.snapshot ?? (await withFilesOf(opened, present, (await head(repo))!, resetTo));
  const shown = away?.snapshots ?? [present];
  const moved = new Set((await Promise.all(shown.map((snapshot) => tree.pathsBetween(snapshot, target)))).flat());
  const edits = await Promise.all(shown.map(async (snapshot) => new Set(await tree.pathsBetween(snapshot, present))));
  const isEdited = (path: string) => !away || edits.every((edited) => edited.has(path));
  const paths = (await tree.pathsBetween(target, present)).filter(
    (path) => moved.has(path) && !(isLeft && isEdited(path)),
  );

  const replaced = paths.filter(isEdited);
  const why = "putting the loop's own files back in its worktree";
  if (replaced.length > 0) await tree.save({ snapshot: present, paths: replaced, why });
  await tree.write(target, paths, present);
  if (!isLeft) {
    const tip = await resolveRef(repo, own);
    if (tip) await hold(repo, worktree.id, tip);
    await repo.user.bytes(["update-ref", own, resetTo]);
    await setIndex(repo, resetTo);
    await repo.user.bytes(["symbolic-ref", "HEAD", own]);
  }
  tree.journal.emit({ type: "branch-saved", snapshot: target });
  saveWorktree(checkout, Object.assign(worktree, { resetTo: undefined, away: undefined }));
}
