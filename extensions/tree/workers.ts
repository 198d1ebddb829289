// Saves what is in the copies that serve a loop, before they get other files and before they go.
import { takeBackLent } from "../copy/redirect/tracked.ts";
import { lastLook, removeCopy } from "../copy/remove.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { likelyPlace } from "../git/place.ts";
import { WorkerJournal } from "../state/worker-journal.ts";
import { type Copy, copiesFor, isLinked, projectIn, saveWorktree } from "../state/worktrees.ts";
import { tidyAfterCrash } from "./agents-commits.ts";
import { Tree } from "./tree.ts";
import { returnUsersStash } from "./users-stash.ts";
import { workspaceFor } from "./workspace.ts";

export async function workerTree(journal: WorkerJournal, copy: Copy): Promise<Tree> {
  const project = projectIn(copy);
  takeBackLent(copy.root);
  return new Tree(project, await workspaceFor(project, likelyPlace(project), journal.record.job), journal);
}

/** Keeps what a worker has made of `before`, for the next iteration on its task. */
export async function saveUnlanded(tree: Tree, before: SnapshotId, after: SnapshotId, why: string): Promise<void> {
  const paths = await tree.pathsBetween(before, after);
  const task = tree.journal.lane.task?.key;
  await tree.save({ snapshot: after, after: before, paths, task, why });
}

/** Notes that the loop has left the worker's files as in `snapshot`. */
export async function settle(tree: Tree, copy: Copy, snapshot: SnapshotId): Promise<void> {
  if (copy.settled === snapshot) return;
  await tree.keep("files", snapshot);
  saveWorktree(tree.journal.home, Object.assign(copy, { settled: snapshot }));
}

/** Saves and names what has changed in a worker's copy while the loop ran nothing there. */
export async function saveStrayEdits(tree: Tree, copy: Copy, present: SnapshotId, since = copy.settled) {
  if (!since || copy.readyAt === undefined) return;
  // A crash may have left the original tests in place.
  const laidOver = tree.journal.lane.overlay?.paths ?? [];
  const paths = (await tree.pathsBetween(since, present)).filter((path) => !laidOver.includes(path));
  if (paths.length === 0) return;
  const snapshot = await tree.mix(since, present, paths);
  const why = `replacing edits that were made in worker ${copy.worker}'s copy`;
  await tree.save({ snapshot, after: since, paths, why });
}

/** At a loop's ending, or after a crash. */
export async function removeCopies(main: Tree): Promise<void> {
  for (const copy of copiesFor(main.project, main.journal.record.id)) await dropCopy(main, copy);
}

export async function dropCopy(main: Tree, copy: Copy): Promise<void> {
  const { journal, project } = main;
  const hasWork = copy.worker && copy.readyAt !== undefined && isLinked(copy);
  const files = hasWork ? await saveWhatIsLeft(main, copy) : [];
  for (const sentence of await lastLook(project, copy, { files })) journal.warn(sentence);
  await removeCopy(project, copy);
}

/** Returns the files that a snapshot now holds. */
async function saveWhatIsLeft(main: Tree, copy: Copy): Promise<string[]> {
  const tree = await workerTree(new WorkerJournal(main.journal, copy.worker!, projectIn(copy)), copy);
  const { open, latest } = tree.journal.lane;
  await returnUsersStash(tree, main);
  await tidyAfterCrash(tree);
  const present = await tree.snapshot("files");
  await saveCutOff(tree, present);
  // All that a run which never ended has left counts as its work.
  if (!open || open.runEnd) {
    const isBehind = !copy.settled || copy.settled === open?.before;
    await saveStrayEdits(tree, copy, present, isBehind ? (open?.runEnd?.snapshot ?? latest?.after) : copy.settled);
  }
  return tree.workspace.list(present);
}

/** After its run, the copy may hold other versions of the files, such as the original tests. */
async function saveCutOff(tree: Tree, present: SnapshotId): Promise<void> {
  const { open, task, number: worker } = tree.journal.lane;
  if (!open) return;
  const left = open.runEnd?.snapshot ?? present;
  const changes = await tree.changes(open.before, left);
  const paths = task ? tree.workIn(changes) : pathsOf(changes);
  if (paths.length === 0) return;
  const after = await tree.mix(open.before, left, paths);
  await saveUnlanded(tree, open.before, after, `removing the worktree of worker ${worker}`);
}
