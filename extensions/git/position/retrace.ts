// Works out the position that takes a move back. Nothing here changes the user's repository.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Position,
  type SavedIndex,
  isSameHistory,
  isSameIndex,
  operationAt,
} from "../../core/journal/position.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { pathsThatDiffer } from "../commit/history.ts";
import { listTree, setEntries } from "../entries.ts";
import { refsAreFiles } from "../place.ts";
import { resolveRef } from "../refs.ts";
import { dateIndex, withTemporary } from "../temporary.ts";
import { operationIn } from "./operation.ts";
import type { PositionKeeper } from "./position.ts";
import { type ReflogEntry, reflogOf } from "./reflog.ts";

/** Something found the repository at `before`, and left it at `after`. */
export interface Move {
  before: Position;
  after: Position;
}

interface Retracing {
  /** By the user's own restore, which also replaces what has been staged since. */
  asked?: boolean;
  /** Entries that the user has staged since, even if that made them as the move left them. */
  staged?: ReadonlySet<string>;
}

type Treeish = string | null | undefined;

/** The paths that differ between two commits or trees. None stands for the empty one. */
export async function pathsBetween({ repo: { user } }: PositionKeeper, a: Treeish, b: Treeish): Promise<string[]> {
  if ((a ?? null) === (b ?? null)) return [];
  if (!a || !b) return [...(await listTree(user, a ?? b ?? "")).keys()];
  return pathsThatDiffer(user, a, b);
}

export const stagedAt = (keeper: PositionKeeper, { commit, index }: Position) =>
  pathsBetween(keeper, commit, index?.tree);

/**
 * `now` without `move`. Each part goes back only if it is still as the move left it: anything else is someone's later
 * work.
 */
export async function retrace(
  keeper: PositionKeeper,
  now: Position,
  move: Move,
  how: Retracing = {},
): Promise<Position> {
  const { asked = false, staged } = how;
  const { before, after } = move;
  const branchIsFree = await mayReturnToBranch(keeper, move);
  // Whoever has detached HEAD where the move left it has nothing to lose there.
  const detached = asked && now.branch === null && now.commit === after.commit && !operationAt(now);
  const withHistory = detached || (branchIsFree && isSameHistory(now, after));
  const { branch, commit, underWay } = withHistory ? before : now;
  return {
    ...now,
    branches: withHistory ? before.branches : now.branches,
    branch: detached && after.branch !== null ? null : branch,
    commit,
    underWay,
    index:
      withHistory && !staged?.size && isSameIndex(now, after)
        ? before.index
        : await indexWithout(keeper, now, move, withHistory, how),
    stash: await stashWithout(keeper, now, move),
  };
}

/** The branch that the move left may have been given commits from another work tree since. */
async function mayReturnToBranch({ repo }: PositionKeeper, { before, after }: Move): Promise<boolean> {
  if (before.branch === null || before.branch === after.branch) return true;
  return [before.commit, after.leftTip ?? null].includes(await resolveRef(repo, before.branch));
}

async function indexWithout(keeper: PositionKeeper, now: Position, move: Move, withHistory: boolean, how: Retracing) {
  const { before, after } = move;
  let paths = await pathsBetween(keeper, before.index?.tree, after.index?.tree);
  if (paths.length === 0) return now.index;
  if (!withHistory) {
    // What is in a commit that stays must not turn up as staged in reverse.
    const staged = new Set([...(await stagedAt(keeper, before)), ...(await stagedAt(keeper, after))]);
    paths = paths.filter((path) => staged.has(path));
  }
  const stagedSince = await pathsBetween(keeper, after.index?.tree, now.index?.tree);
  const theirs = new Set(
    how.asked ? [] : [...stagedSince, ...(how.staged ?? []), ...(await pathsBetween(keeper, after.commit, now.commit))],
  );
  return indexWith(
    keeper,
    now.index,
    before.index?.tree,
    paths.filter((path) => !theirs.has(path)),
  );
}

/** `base`, with `paths` as they are in `source`. */
export async function indexWith(keeper: PositionKeeper, base: SavedIndex | null, source: Treeish, paths: string[]) {
  if (paths.length === 0) return base;
  const { user, place } = keeper.repo;
  return withTemporary(place.privateDir, async (index) => {
    if (base) await writeIndex(keeper, base, index);
    await setEntries(user, paths, source ? await listTree(user, source, paths) : new Map(), index);
    return keeper.saveIndex(index, base?.writtenAt ?? 0);
  });
}

export async function writeIndex(keeper: PositionKeeper, saved: SavedIndex, file: string): Promise<void> {
  // Entries from `git add -N` name the empty blob, which no tree has kept.
  await keeper.holdBlob("");
  writeFileSync(file, await keeper.blob(saved.blob));
  dateIndex(file, saved.writtenAt);
}

async function stashWithout(keeper: PositionKeeper, now: Position, { before, after }: Move) {
  if (!now.stash || !before.stash || !after.stash || before.stash === after.stash) return now.stash;
  if (now.stash === after.stash) return before.stash;
  const [present = [], found = [], left = []] = await Promise.all(
    [now.stash, before.stash, after.stash].map((blob) => keeper.lines(blob)),
  );
  const removed = found.filter((entry) => !left.includes(entry) && !present.includes(entry));
  const staying = present.filter((entry) => found.includes(entry) || !left.includes(entry));
  return keeper.holdBlob([...staying, ...removed].join("\n"));
}

/** How a run that began at `before` had left things when it `died`. A part that was written since counts as untouched. */
export async function positionAtDeath(keeper: PositionKeeper, before: Position, now: Position, died: number) {
  const { place } = keeper.repo;
  const { headMoved, stash } = await (refsAreFiles(place) ? byFileDates : byReflogs)(keeper, before, now, died);
  const commit = headMoved ? (madeBy(died, await reflogOf(keeper.repo.user, "HEAD"))[0] ?? before.commit) : now.commit;
  const committed = () => pathsBetween(keeper, before.commit, commit);
  return {
    ...now,
    ...(headMoved && { branch: before.branch, commit, home: before.home }),
    leftTip: headMoved || !before.branch ? undefined : await resolveRef(keeper.repo, before.branch),
    underWay: operationIn(place, died) ? before.underWay : now.underWay,
    index: writtenSince(died, join(place.gitDir, "index"))
      ? await indexWith(keeper, before.index, commit, await committed())
      : now.index,
    stash,
  } satisfies Position;
}

const writtenSince = (time: number, ...files: string[]) =>
  files.some((file) => (lstatIfThere(file)?.mtimeMs ?? 0) > time);

/** Whether HEAD has moved since `died`, and what the stash was then. A file's date is finer than the reflog's. */
function byFileDates({ repo }: PositionKeeper, before: Position, now: Position, died: number) {
  const { gitDir, commonDir } = repo.place;
  const branch = now.branch ? [join(commonDir, now.branch)] : [];
  return {
    headMoved: writtenSince(died, join(gitDir, "HEAD"), join(gitDir, "logs/HEAD"), ...branch),
    stash: writtenSince(died, join(commonDir, "logs/refs/stash")) ? before.stash : now.stash,
  };
}

/** The same with reftable, where a fetch or a snapshot rewrites the one table that holds HEAD and the stash too. */
async function byReflogs(keeper: PositionKeeper, before: Position, now: Position, died: number) {
  if (keeper.tablesWrittenAt <= died) return { headMoved: false, stash: now.stash };
  const logs = await Promise.all(["HEAD", now.branch ?? "HEAD"].map((ref) => reflogOf(keeper.repo.user, ref)));
  const headMoved = logs.some((log) => madeBy(died, log.slice(0, 1)).length === 0);
  if (!before.stash || !now.stash) return { headMoved, stash: before.stash };
  // The reflog does not say when an entry was dropped, so only those that were added can be the run's.
  const earlier = madeBy(died, await reflogOf(keeper.repo.user, "refs/stash"));
  const [found, present] = [await keeper.lines(before.stash), await keeper.lines(now.stash)];
  const added = present.filter((entry) => !found.includes(entry) && earlier.some((id) => entry.startsWith(id)));
  return { headMoved, stash: await keeper.holdBlob([...added, ...found].join("\n")) };
}

/** The reflog counts in seconds, so a move in the very second of `time` is taken as later. */
const madeBy = (time: number, log: ReflogEntry[]) => log.flatMap(({ id, timeMs }) => (timeMs + 1000 <= time ? id : []));
