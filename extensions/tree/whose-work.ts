// The rule on whose work is whose. The agent's is what changed during its runs, for as long as it stays as they left it.
// All else is the user's, and the loop neither takes it back nor commits it.
import type { Footprint } from "../core/journal/iteration.ts";
import { type Position, isSameHistory, isSameIndex, operationAt } from "../core/journal/position.ts";
import type { Look } from "../core/journal/record.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import type { PositionKeeper } from "../git/position/position.ts";
import { pathsBetween, retrace, stagedAt } from "../git/position/retrace.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import type { Tree } from "./tree.ts";

/** Whether the loop still works on the branch that it did then. Runs of release 0.1.0 name none. */
export function isOnItsBranch({ positions }: Footprint, now?: Position): boolean {
  return [positions?.before, positions?.after].every((then) => then?.home === undefined || then.home === now?.home);
}

/**
 * The files that the user made theirs since a run ended, by committing them or by staging an edit. An edit alone may be a
 * check's. Undefined when they have not moved HEAD or the index.
 */
export async function usersPathsSince(tree: Tree, runEnd: Look): Promise<string[] | undefined> {
  const [{ keeper }, then, present] = [tree, runEnd.position, await tree.position()];
  if (!keeper || !then || !present || (isSameHistory(then, present) && isSameIndex(then, present))) return undefined;
  const edited = new Set(await tree.changedSince(runEnd.snapshot));
  const staged = await pathsBetween(keeper, then.index?.tree, present.index?.tree);
  return [
    ...new Set([
      ...(await pathsBetween(keeper, then.commit, present.commit)),
      ...staged.filter((path) => edited.has(path)),
    ]),
  ];
}

/** The staged files that were written after the loop `died`, if the index was too. Equal content does not show that. */
export async function stagedSinceCrash(keeper: PositionKeeper, now: Position, died: number): Promise<string[]> {
  const { root, gitDir } = keeper.repo.place;
  const isLater = (file: string | Buffer) => (lstatIfThere(file)?.ctimeMs ?? 0) > died;
  if (!now.index || !isLater(onDisk(gitDir, "index"))) return [];
  return (await stagedAt(keeper, now)).filter((path) => isLater(onDisk(root, path)));
}

/** Those of `paths` whose staged version none of these runs made. */
export async function stagedByUser(keeper: PositionKeeper, runs: readonly Footprint[], now: Position, paths: string[]) {
  const theirs = new Set(paths);
  for (const { positions } of runs.toReversed()) {
    if (theirs.size === 0) break;
    const [found, left] = [positions?.before?.index?.tree, positions?.after?.index?.tree];
    const staged = (await pathsBetween(keeper, found, left)).filter((path) => theirs.has(path));
    const since = staged.length > 0 ? await pathsBetween(keeper, left, now.index?.tree) : [];
    for (const path of staged) if (!since.includes(path)) theirs.delete(path);
  }
  return [...theirs];
}

interface AgentsPart {
  /** For each of its files, the snapshot from before its work. */
  targets: Map<string, string>;
  /** The repository without its work. */
  position?: Position;
  /** Files that it changed, and the user after it. */
  shared: string[];
  /** It has commits under the user's. */
  buried: boolean;
}

/** What is still the agent's of these runs, which are in their order and all on their branch. */
export async function agentsPart(tree: Tree, runs: readonly Footprint[], now: Look): Promise<AgentsPart> {
  const { keeper } = tree;
  const part: AgentsPart = { targets: new Map(), position: now.position, shared: [], buried: false };
  const theirs = new Set<string>();
  const shared = new Map<string, string>();
  const staged = new Set<string>();
  let later = now;
  for (const { before, after, changes, positions, usersPaths = [] } of runs.toReversed()) {
    const [found, left] = [positions?.before, positions?.after];
    const edited = await tree.pathsBetween(after, later.snapshot);
    const committed =
      keeper && left && later.position ? await pathsBetween(keeper, left.commit, later.position.commit) : [];
    for (const path of [...edited, ...committed, ...usersPaths]) theirs.add(path);
    for (const { path } of changes) (theirs.has(path) ? shared : part.targets).set(path, before);
    if (keeper && found && left && part.position) {
      const stagedInGap = later.position
        ? await pathsBetween(keeper, left.index?.tree, later.position.index?.tree)
        : [];
      for (const path of [...stagedInGap, ...usersPaths]) staged.add(path);
      part.position = await retrace(keeper, part.position, { before: found, after: left }, { staged });
      part.buried ||= found.commit !== left.commit && part.position.commit !== found.commit;
    }
    // A run's last snapshot also holds what others saved during its checks, or after a crash.
    if (before !== runs[0]?.before) {
      const own = new Set(pathsOf(changes));
      for (const { path } of await tree.changes(before, after)) if (!own.has(path)) theirs.add(path);
    }
    later = { snapshot: before, position: found };
  }
  // A file that the user has only put back holds nothing of the agent's.
  const without = await tree.workspace.compose(now.snapshot, shared);
  part.shared = (await tree.pathsBetween(now.snapshot, without)).filter((path) => shared.has(path));
  return part;
}

/** Why the loop may not commit or take work back at this position, if so. */
export function obstacleAt(position?: Position): string | undefined {
  const operation = operationAt(position);
  return operation && `a ${operation} is under way`;
}
