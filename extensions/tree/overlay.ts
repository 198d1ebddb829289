// Other versions of some files, laid over the agent's work for one run of the checks.
import { lutimesSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Overlay } from "../core/journal/review.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import { isReachable } from "../git/also-save.ts";
import { lstatIfThere, onDisk } from "../git/paths.ts";
import { writeBack } from "../git/put-back.ts";
import { attempt } from "../system/errors.ts";
import { type Targets, addSave, notPutBack, splitTargets, writeTargets } from "./rewind.ts";
import type { Tree } from "./tree.ts";

/** `run` is told which files could not be swapped. The journal knows of the overlay for as long as any file is. */
export async function withOverlay<T>(tree: Tree, targets: Targets, run: (notLaid: string[]) => Promise<T>): Promise<T> {
  const { workspace, journal } = tree;
  const snapshot = (await workspace.capture()).id;
  const overlay: Overlay = {
    snapshot,
    paths: [...targets.keys()],
    home: journal.record.checkout?.home,
  };
  await tree.keep("overlay", snapshot);
  journal.emit({ type: "overlay", ...overlay });
  try {
    const { saved, written } = splitTargets(targets);
    const notLaid = await swapping(tree, overlay.paths, async () => {
      const { leftAlone } = await workspace.putBack(
        await workspace.compose(snapshot, saved),
        [...saved.keys()],
        snapshot,
      );
      return [...leftAlone, ...(await writeTargets(tree, written)).leftAlone];
    });
    const laid = (await workspace.capture()).id;
    await tree.keep("overlay", laid);
    journal.emit({ type: "overlay", ...overlay, laid });
    return await run(notLaid);
  } finally {
    await liftOverlay(tree);
  }
}

/** Puts the agent's version back, if an overlay lies over it. What was edited meanwhile is saved first. */
export async function liftOverlay(tree: Tree): Promise<void> {
  const { workspace, journal } = tree;
  const { overlay } = journal.record.judging;
  if (!overlay) return;
  const { snapshot, paths } = overlay;
  if ((await tree.position())?.home !== overlay.home) {
    const why = "the checkout changed branch under the original tests";
    await addSave(tree, { kind: "put-back", snapshot, paths, why, byHand: false });
  } else {
    const present = (await workspace.capture()).id;
    await saveEdits(tree, overlay, present);
    const { leftAlone } = await swapping(tree, paths, () => workspace.putBack(snapshot, paths, present));
    if (leftAlone.length > 0) journal.warn(notPutBack(leftAlone));
  }
  journal.emit({ type: "overlay-end" });
}

async function saveEdits(tree: Tree, { snapshot, laid, paths }: Overlay, present: string): Promise<void> {
  const differing = async (from: string) => new Set(pathsOf(await tree.changes(from, present)));
  const [fromAgents, fromLaid] = [await differing(snapshot), await differing(laid ?? snapshot)];
  const edited = paths.filter((path) => fromAgents.has(path) && fromLaid.has(path));
  if (edited.length === 0) return;
  const why = "putting the agent's version back over the original tests";
  await addSave(tree, { kind: "put-back", snapshot: present, paths: edited, why, byHand: false });
  if (tree.repo) return;
  // Outside git there is no `restore`.
  const root = join(tree.journal.home, tree.journal.logFolder, "edited");
  mkdirSync(root, { recursive: true, mode: 0o700 });
  for (const path of edited) {
    const bytes = await tree.workspace.read(present, path);
    const { place, privateModes } = tree.workspace;
    if (bytes) await writeBack({ ...place, root }, new Map([[path, { bytes }]]), privateModes);
  }
  tree.journal.warn(
    `Edited while the original tests lay over the work: ${someOf(edited)}. Copies are in ${tree.journal.logFolder}/edited.`,
  );
}

/** Python's bytecode cache and Make go by a file's date in whole seconds, and would serve the other version. */
async function swapping<T>(tree: Tree, paths: readonly string[], swap: () => Promise<T>): Promise<T> {
  const { root } = tree.workspace.place;
  const files = () => paths.filter((path) => isReachable(root, path)).map((path) => onDisk(root, path));
  const latest = files().reduce((time, file) => Math.max(time, lstatIfThere(file)?.mtimeMs ?? 0), Date.now());
  const result = await tree.outside(swap);
  const second = Math.floor(Math.max(latest, Date.now()) / 1000) + 1;
  for (const file of files()) attempt(() => lutimesSync(file, second, second));
  return result;
}
