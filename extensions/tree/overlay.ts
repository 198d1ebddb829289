// Other versions of some files, laid over the agent's work for one run of the checks.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Overlay } from "../core/journal/review.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { head } from "../git/refs.ts";
import { isReachable } from "../git/snapshot/also-save.ts";
import { writeBack } from "../git/snapshot/put-back.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { someOf } from "../text/text.ts";
import { withNewDates } from "./dates.ts";
import { type Targets, type Tree, notPutBack, splitTargets } from "./tree.ts";

/** Longer than any swap takes. */
const SWAP_MS = 60_000;

/**
 * `run` is told which files could not be swapped. The journal knows of the overlay for as long as any file is.
 * `isDetached`: a merge shows its files on a detached HEAD, which is no change of branch.
 */
export async function withOverlay<T>(
  tree: Tree,
  targets: Targets,
  run: (notLaid: string[]) => Promise<T>,
  { isDetached = false } = {},
): Promise<T> {
  const { workspace, journal, repo } = tree;
  const snapshot = await tree.snapshot("overlay");
  const overlay: Overlay = {
    snapshot,
    paths: [...targets.keys()],
    home: isDetached ? undefined : journal.lane.checkout?.home,
    commit: repo && (await head(repo)),
  };
  journal.emit({ type: "overlay", ...overlay });
  try {
    const { saved, written } = splitTargets(targets);
    const files = await workspace.compose(snapshot, saved);
    const notLaid = await withNewDates(workspace.place.root, overlay.paths, async () => [
      ...(await tree.write(files, [...saved.keys()], snapshot)).leftAlone,
      ...(await tree.writeBytes(written)).leftAlone,
    ]);
    const laid = await tree.snapshot("overlay");
    journal.emit({ type: "overlay", ...overlay, laid, dates: overlay.paths.map((path) => dateOf(tree, path)) });
    return await run(notLaid);
  } finally {
    await liftOverlay(tree, overlay);
  }
}

/** Puts the agent's version back. What was edited meanwhile is saved first. */
async function liftOverlay(tree: Tree, overlay: Overlay): Promise<void> {
  const { journal } = tree;
  const { snapshot, paths, laid = snapshot } = journal.lane.overlay ?? overlay;
  if (await hasChangedBranch(tree, overlay)) {
    await keepVersions(tree, snapshot, paths, "the checkout changed branch under the original tests");
  } else {
    const present = await tree.snapshot();
    const edited = await differing(tree, laid, present, await differing(tree, snapshot, present, paths));
    await keepEdits(tree, present, edited);
    await uncover(tree, snapshot, paths, present);
  }
  journal.emit({ type: "overlay-end" });
}

/**
 * After a crash, days may have passed. So the agent's version goes only over files that are still as the swap left them,
 * and is saved for the others. Returns what went back.
 */
export async function liftAfterCrash(tree: Tree, overlay: Overlay & { at: string }): Promise<string[]> {
  const { snapshot, laid, dates } = overlay;
  const present = await tree.snapshot();
  const swapped = await differing(tree, snapshot, present, overlay.paths);
  const edited = new Set(laid ? await differing(tree, laid, present, swapped) : []);
  const dateAfterSwap = new Map(dates?.map((date, at) => [overlay.paths[at], date]));
  const isAsLeft = (path: string) => {
    const date = dateOf(tree, path);
    if (!laid) return (date ?? 0) < Date.parse(overlay.at) + SWAP_MS;
    return !edited.has(path) && (!dates || date === dateAfterSwap.get(path));
  };
  const back = new Set((await hasMovedOn(tree, overlay, present)) ? [] : swapped.filter(isAsLeft));
  const left = swapped.filter((path) => !back.has(path));
  // Of a swap that was cut off, only the dates are known.
  if (!laid) await keepEdits(tree, present, [...back]);
  await keepVersions(tree, snapshot, left, "a crash under the original tests, and your changes since");
  if (back.size > 0) await uncover(tree, snapshot, [...back], present);
  tree.journal.emit({ type: "overlay-end" });
  return [...back];
}

const hasChangedBranch = async (tree: Tree, { home }: Overlay) =>
  home !== undefined && (await tree.position())?.home !== home;

/** The user has committed or changed branch, or has thrown away the rest of what the agent did in that iteration. */
async function hasMovedOn(tree: Tree, overlay: Overlay, present: SnapshotId): Promise<boolean> {
  const { commit, snapshot, paths } = overlay;
  if (await hasChangedBranch(tree, overlay)) return true;
  if (tree.repo && commit !== undefined && commit !== (await head(tree.repo))) return true;
  const before = tree.journal.lane.open?.before;
  if (!before) return false;
  const rest = tree.workIn(await tree.changes(before, snapshot)).filter((path) => !paths.includes(path));
  return rest.length > 0 && (await differing(tree, before, present, rest)).length === 0;
}

async function differing(tree: Tree, from: SnapshotId, to: SnapshotId, among: readonly string[]): Promise<string[]> {
  const changed = new Set(await tree.pathsBetween(from, to));
  return among.filter((path) => changed.has(path));
}

function dateOf({ workspace: { place } }: Tree, path: string): number | null {
  return (isReachable(place.root, path) && lstatIfThere(onDisk(place.root, path))?.mtimeMs) || null;
}

async function uncover(tree: Tree, snapshot: SnapshotId, paths: string[], present: SnapshotId): Promise<void> {
  const { leftAlone } = await withNewDates(tree.workspace.place.root, paths, () =>
    tree.write(snapshot, paths, present),
  );
  if (leftAlone.length > 0) tree.journal.warn(notPutBack(leftAlone));
}

const keepEdits = (tree: Tree, present: SnapshotId, paths: string[]) =>
  keepVersions(tree, present, paths, "putting the agent's version back over the original tests");

async function keepVersions(tree: Tree, snapshot: SnapshotId, paths: string[], why: string): Promise<void> {
  if (paths.length === 0) return;
  await tree.save({ snapshot, paths, why });
  if (tree.repo) return;
  // Outside git there is no `restore`.
  const root = join(tree.journal.home, tree.journal.logFolder, "edited");
  mkdirSync(root, { recursive: true, mode: 0o700 });
  for (const path of paths) {
    const bytes = await tree.workspace.read(snapshot, path);
    const { place, privateModes } = tree.workspace;
    // eslint-disable-next-line no-restricted-syntax -- A copy among the logs is no file of the tree.
    if (bytes) await writeBack({ ...place, root }, new Map([[path, { bytes }]]), privateModes);
  }
  tree.journal.warn(
    `Edited while the original tests lay over the work: ${someOf(paths)}. The other version is in ${tree.journal.logFolder}/edited.`,
  );
}
