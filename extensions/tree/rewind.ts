import { join } from "node:path";
import type { Save } from "../core/journal/events.ts";
import { type Positions, isSamePosition } from "../core/journal/position.ts";
import { type EnvVersion, type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import { linkOnTheWay } from "../git/also-save.ts";
import { lostBetween, moveTo, withLeftTip } from "../git/move.ts";
import { type PutBack, writeBack } from "../git/put-back.ts";
import { keepSnapshot } from "../git/refs.ts";
import { writeWhole } from "../system/files.ts";
import type { Tree } from "./tree.ts";

/** For each path, the snapshot that it should match, or the very bytes. */
export type Targets = Map<string, SnapshotId | Uint8Array>;

export interface Rewound {
  /** Unset when all was already as wanted. */
  save?: Save;
  restored: string[];
  leftAlone: string[];
  /** Not put back, because they changed after the given capture. */
  overtaken?: string[];
}

export function allFrom(snapshot: SnapshotId, paths: Iterable<string>): Map<string, SnapshotId> {
  return new Map([...paths].map((path) => [path, snapshot]));
}

export function splitTargets(targets: Targets) {
  const [saved, written] = [new Map<string, SnapshotId>(), new Map<string, Uint8Array>()];
  for (const [path, target] of targets) {
    if (typeof target === "string") saved.set(path, target);
    else written.set(path, target);
  }
  return { saved, written };
}

/** Follows no link: one that stands in a file's place is replaced, and a file behind a linked folder is left alone. */
export function writeTargets({ workspace }: Tree, written: ReadonlyMap<string, Uint8Array>): Promise<PutBack> {
  const files = new Map([...written].map(([path, bytes]) => [path, { bytes }]));
  return writeBack(workspace.place, files, workspace.privateModes);
}

/** Gives a snapshot an id that `log` lists and `restore` takes. */
export async function addSave({ repo, journal }: Tree, state: Omit<Save, "id">): Promise<Save> {
  const save = { id: journal.newSaveId(), ...state };
  if (repo) await keepSnapshot(repo, journal.record.id, save.id, save.snapshot);
  if (repo && save.after) await keepSnapshot(repo, journal.record.id, `${save.id}-after`, save.after);
  journal.emit({ type: "saved", save });
  return save;
}

interface Rewind {
  why: string;
  targets: Targets;
  /** The capture that the targets were worked out from, if they were. */
  present?: SnapshotId;
  /** Where the repository stands, and where it should. */
  positions?: Required<Positions>;
  /** The versions that ignored .env files should have. */
  env?: ReadonlyMap<string, EnvVersion>;
  /** A target given as bytes, which the user has linked to a file elsewhere. */
  usersLink?: string;
  holders?: Save["holders"];
  byHand?: boolean;
  forward?: boolean;
}

/** The one way that anything is put back, so that it is always saved and named first. */
export async function rewind(tree: Tree, { why, targets, byHand = false, ...given }: Rewind): Promise<Rewound> {
  const { workspace, keeper } = tree;
  const move = given.positions;
  const positions =
    keeper && move && !isSamePosition(move.before, move.after) ? await withLeftTip(keeper, move) : undefined;
  const env = tree.env?.movesTo(given.env ?? new Map()) ?? {};
  const envTargets = new Map(
    Object.keys(env)
      .sort()
      .map((path) => [path, env[path]!.after]),
  );
  if (targets.size + envTargets.size === 0 && !positions) return { restored: [], leftAlone: [] };
  const present = given.present ?? (await workspace.capture()).id;
  const { saved, written } = splitTargets(targets);
  const after = await workspace.compose(present, saved);
  const paths = pathsOf(await tree.changes(present, after)).filter((path) => saved.has(path));
  if (paths.length + written.size + envTargets.size === 0 && !positions) return { restored: [], leftAlone: [] };

  const taken = keeper && positions && (await lostBetween(keeper, positions.before, positions.after));
  const state = {
    snapshot: present,
    after,
    paths: [...paths, ...written.keys()],
    positions,
    taken,
    forward: given.forward,
    holders: given.holders,
    env: envTargets.size > 0 ? env : undefined,
  };
  const save = await addSave(tree, { kind: "put-back", ...state, why, byHand });
  // Working out the targets took a while, and what the user has edited meanwhile is in no save.
  const edited = new Set(given.present && paths.length > 0 ? await tree.changedSince(present) : []);
  const unedited = paths.filter((path) => !edited.has(path));
  const results = [await workspace.putBack(after, unedited, present)];
  for (const [path, content] of written) {
    if (path !== given.usersLink) continue;
    writeWhole(join(workspace.place.root, path), content);
    written.delete(path);
    results.push({ restored: [path], leftAlone: [] });
  }
  results.push(await writeTargets(tree, written));
  if (tree.env) results.push(await tree.env.putBack(envTargets));
  const restored = results.flatMap((result) => result.restored);
  const leftAlone = results.flatMap((result) => result.leftAlone);
  if (keeper && positions) {
    await moveTo(keeper, positions.before, positions.after);
    await tree.position({ moved: true });
  }
  if (leftAlone.length > 0 && !byHand) tree.journal.warn(notPutBack(leftAlone));
  const overtaken = paths.filter((path) => edited.has(path));
  return { save, restored, leftAlone, overtaken };
}

/** Takes out the links that have come in the way of `files` since `before`, so that what the loop writes there stays there. */
export async function putBackNewLinks(tree: Tree, files: readonly string[], before: SnapshotId): Promise<string[]> {
  const links = files.flatMap((file) => linkOnTheWay(tree.workspace.place.root, file) ?? []);
  if (links.length === 0) return [];
  const changed = await tree.changedSince(before);
  const made = links.filter((link) => changed.includes(link));
  if (made.length === 0) return [];
  const paths = changed.filter((path) => made.some((link) => `${path}/`.startsWith(`${link}/`)));
  await tree.own(() => rewind(tree, { why: "taking out a link", targets: allFrom(before, paths) }));
  return made;
}

export const notPutBack = (paths: readonly string[]) =>
  `Could not be put back, being read-only, unsaved or inside another repository: ${someOf(paths, 20)}.`;
