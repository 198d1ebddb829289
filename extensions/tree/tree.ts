import { join } from "node:path";
import type { Save } from "../core/journal/save.ts";
import { type Positions, isSamePosition } from "../core/journal/position.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { EnvTargets, SnapshotId } from "../core/journal/snapshot.ts";
import { lostBetween, moveTo, withLeftTip } from "../git/position/move.ts";
import { keepSnapshot } from "../git/refs.ts";
import { type Merged, merge } from "../git/snapshot/merge.ts";
import { type Written, writeBack } from "../git/snapshot/put-back.ts";
import type { Workspace } from "../git/workspace.ts";
import { LiveJournal } from "../state/live-journal.ts";
import { writeWhole } from "../system/files.ts";
import { someOf } from "../text/text.ts";
import { WatchedTree } from "./watched-tree.ts";

/** For each path, the snapshot that it should match, or the very bytes. */
export type Targets = Map<string, SnapshotId | Uint8Array>;

export interface MoveRequest extends Pick<Save, "why" | "holders" | "forward" | "cutOffPaths"> {
  targets: Targets;
  /** The snapshot that the targets were worked out from, if they were. */
  present?: SnapshotId;
  /** Where the repository stands, and where it should. */
  positions?: Required<Positions>;
  env?: EnvTargets;
  /** A target given as bytes, which the user has linked to a file elsewhere. */
  usersLink?: string;
  byHand?: boolean;
}

export interface Moved extends Written {
  /** Unset when all was already as wanted. */
  save?: Save;
  /** Not moved, because they changed after `present`. */
  overtaken?: string[];
}

/** From one snapshot to another. With `paths`, only in those. */
interface Change {
  before: SnapshotId;
  after: SnapshotId;
  paths?: readonly string[];
}

/** The folder that a loop works in. The loop gives its files other content only by `move` and `write`. */
export class Tree extends WatchedTree {
  /** A snapshot like `files`, with `paths` as they are in `source`. No file changes. */
  mix(files: SnapshotId, source: SnapshotId, paths: Iterable<string>): Promise<SnapshotId> {
    return this.workspace.compose(files, allFrom(source, paths));
  }

  /**
   * Merges a change into the snapshot `onto`; `move` or `write` then puts the result in place. Only in git.
   * `withDrivers`: by the user's merge drivers.
   */
  async apply({ before, after, paths }: Change, onto: SnapshotId, { withDrivers = false } = {}): Promise<Merged> {
    const changed = paths ? await this.mix(before, after, paths) : after;
    const { user, exact } = this.repo!;
    // A snapshot's bytes are as on disk, and must stay so.
    return merge(withDrivers ? user : exact, before, onto, changed, ["merge.renormalize=false"]);
  }

  /** Gives a snapshot an id that `log` lists and `restore` takes. */
  async save(state: Pick<Save, "snapshot" | "paths" | "why"> & Partial<Omit<Save, "id">>): Promise<Save> {
    const { repo, journal } = this;
    const save: Save = { id: journal.newSaveId(), kind: "put-back", byHand: false, ...state };
    if (repo) await keepSnapshot(repo, journal.record.id, save.id, save.snapshot);
    if (repo && save.after) await keepSnapshot(repo, journal.record.id, `${save.id}-after`, save.after);
    journal.emit({ type: "saved", save });
    return save;
  }

  /** Saves and names what is there, and then brings files, ignored .env files and the repository to the targets. */
  async move({ why, targets, byHand = false, usersLink, forward, holders, ...given }: MoveRequest): Promise<Moved> {
    const { keeper } = this;
    const wanted = given.positions;
    const positions =
      keeper && wanted && !isSamePosition(wanted.before, wanted.after) ? await withLeftTip(keeper, wanted) : undefined;
    const envMoves = this.env?.movesTo(given.env ?? new Map()) ?? {};
    const envPaths = Object.keys(envMoves).sort();
    if (targets.size + envPaths.length === 0 && !positions) return { restored: [], leftAlone: [] };
    const present = given.present ?? (await this.snapshot());
    const { saved, written } = splitTargets(targets);
    const after = await this.workspace.compose(present, saved);
    const paths = (await this.pathsBetween(present, after)).filter((path) => saved.has(path));
    if (paths.length + written.size + envPaths.length === 0 && !positions) return { restored: [], leftAlone: [] };

    const save = await this.save({
      snapshot: present,
      after,
      paths: [...paths, ...written.keys()],
      positions,
      taken: keeper && positions && (await lostBetween(keeper, positions.before, positions.after)),
      env: envPaths.length > 0 ? envMoves : undefined,
      forward,
      holders,
      cutOffPaths: given.cutOffPaths,
      why,
      byHand,
    });
    // Working out the targets took a while, and what the user has edited meanwhile is in no save.
    const edited = new Set(given.present && paths.length > 0 ? await this.changedSince(present) : []);
    const unedited = paths.filter((path) => !edited.has(path));
    const results = [await this.write(after, unedited, present)];
    for (const [path, bytes] of written) {
      if (path !== usersLink) continue;
      writeWhole(join(this.workspace.place.root, path), bytes);
      written.delete(path);
      results.push({ restored: [path], leftAlone: [] });
    }
    results.push(await this.writeBytes(written));
    if (this.env) results.push(await this.env.write(new Map(envPaths.map((path) => [path, envMoves[path]!.after]))));
    const restored = results.flatMap((result) => result.restored);
    const leftAlone = results.flatMap((result) => result.leftAlone);
    if (keeper && positions) {
      await moveTo(keeper, positions.before, positions.after);
      await this.position({ moved: true });
    }
    if (leftAlone.length > 0 && !byHand) this.journal.warn(notPutBack(leftAlone));
    return { save, restored, leftAlone, overtaken: paths.filter((path) => edited.has(path)) };
  }

  /**
   * Makes `paths` as they are in `files`, with no save. `present` is a fresh snapshot that the journal or a copy's record
   * already names, as the start of a landing or what lies under an overlay.
   */
  write(files: SnapshotId, paths: readonly string[], present: SnapshotId): Promise<Written> {
    return this.outside(() => this.workspace.putBack(files, paths, present));
  }

  /** The same for bytes. A link in a file's place is replaced, and a file behind a linked folder is left alone. */
  writeBytes(written: ReadonlyMap<string, Uint8Array>): Promise<Written> {
    const { place, privateModes } = this.workspace;
    const files = new Map([...written].map(([path, bytes]) => [path, { bytes }]));
    return this.outside(() => writeBack(place, files, privateModes));
  }
}

/** For a command that works on the files of a loop which is not running. What it does goes into that loop's journal. */
export async function withTree<T>(
  project: string,
  workspace: Workspace,
  record: LoopRecord,
  use: (tree: Tree) => Promise<T>,
): Promise<T> {
  const journal = new LiveJournal(project, record);
  try {
    return await use(new Tree(project, workspace, journal));
  } finally {
    journal.close();
  }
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

export const notPutBack = (paths: readonly string[]) =>
  `Could not be put back, being read-only, unsaved or inside another repository: ${someOf(paths, 20)}.`;
