// Clears a loop's workers away, at its ending or after a crash. Each step can be done again.
import { rmSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { someOf } from "../../core/text/text.ts";
import { likelyPlace } from "../../git/place.ts";
import { WorkerJournal } from "../../state/worker-journal.ts";
import { listFolder, readText } from "../../system/files.ts";
import { rescueFolder, rescueIgnored } from "../../copy/rescue.ts";
import { addSave, allFrom } from "../rewind.ts";
import { Tree } from "../tree.ts";
import { workspaceFor } from "../workspace.ts";
import { isWhole, readyNote, workerRoot, workersFolderName, workersNote } from "./worktree.ts";

export async function workerTree(journal: WorkerJournal, project: string): Promise<Tree> {
  return new Tree(project, await workspaceFor(project, likelyPlace(project), journal.record.job), journal);
}

/** Keeps what a worker has made of `before`, for the next iteration on its task. */
export async function saveUnlanded(tree: Tree, before: SnapshotId, after: SnapshotId, why: string): Promise<void> {
  const paths = pathsOf(await tree.changes(before, after));
  const task = tree.journal.record.task?.key;
  await addSave(tree, { kind: "put-back", snapshot: after, after: before, paths, task, why, byHand: false });
}

export async function removeWorkers(home: Tree): Promise<void> {
  const { journal, workspace } = home;
  const { id } = journal.record;
  const note = workersNote(workspace.place.privateDir, id);
  const folder = readText(note);
  // The name guards against a damaged note.
  if (!folder || basename(folder) !== workersFolderName(id)) return;
  const workers = listFolder(folder).map(Number).filter(Boolean);
  const roots = workers.map((worker) => workerRoot(folder, workspace.place.root, worker));
  for (const [at, root] of roots.entries()) {
    if (!isWhole(root)) continue;
    await saveWhatIsLeft(home, workers[at]!, root);
    rmSync(readyNote(root));
  }
  await Promise.all(roots.map((root) => rm(root, { recursive: true, force: true, maxRetries: 3 })));
  for (const root of roots) await home.repo!.user.attempt(["worktree", "remove", "--force", "--force", root]);
  for (const leftover of [folder, note]) rmSync(leftover, { recursive: true, force: true });
}

async function saveWhatIsLeft(home: Tree, worker: number, root: string): Promise<void> {
  const project = join(root, home.workspace.place.prefix);
  const tree = await workerTree(new WorkerJournal(home.journal, worker, project), project);
  const { id: present } = await tree.workspace.capture();
  await saveCutOff(tree, present);
  const folder = `${rescueFolder(home.journal.record.id)}/worker-${worker}`;
  const saved = new Set(await tree.workspace.list(present));
  const made = await rescueIgnored(root, statSync(readyNote(root)).ctimeMs, join(home.project, folder), saved);
  if (made.length > 0)
    home.journal.warn(
      `Files that git does not hold do not land, so worker ${worker}'s are in ${folder}/: ${someOf(made, 20)}.`,
    );
}

/** After its run, the worktree may hold other versions of the files, such as the original tests. */
async function saveCutOff(tree: Tree, present: SnapshotId): Promise<void> {
  const { open, task, worker } = tree.journal.record;
  if (!open) return;
  const left = open.runEnd?.snapshot ?? present;
  const changes = await tree.changes(open.before, left);
  const paths = task ? tree.workIn(changes) : pathsOf(changes);
  if (paths.length === 0) return;
  const after = await tree.workspace.compose(open.before, allFrom(left, paths));
  await saveUnlanded(tree, open.before, after, `removing the worktree of worker ${worker}`);
}
