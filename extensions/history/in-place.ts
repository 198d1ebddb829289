// Whose work each file holds, now and at any earlier run. An undo takes out only that.
import type { Holders } from "../core/journal/save.ts";
import type { Run } from "../core/journal/runs.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { pathsBetweenEach } from "../git/snapshot/compose.ts";
import type { Tree } from "../tree/tree.ts";

export interface InPlace {
  now(path: string): Holders;
  /** Just before the run at this index. */
  before(index: number, path: string): Holders;
  /** The iterations that the loop set aside with their task, whether or not they are back. */
  setAside: ReadonlySet<number>;
}

type Held = { index: number; holders: Holders }[];

export async function inPlaceAfter(runs: readonly Run[], tree: Tree): Promise<InPlace> {
  const history = new Map<string, Held>();
  const setAside = new Set<number>();
  const now = (path: string) => history.get(path)?.at(-1)?.holders ?? [];
  for (const [index, run] of runs.entries()) {
    if (run.place === "apart") continue;
    const { kind, number, paths, save, setsAsideFrom = Infinity } = run;
    const isSetAside = (holder: Holders[number]) => typeof holder === "number" && holder >= setsAsideFrom;
    for (const path of new Set([...paths, ...Object.keys(save?.holders ?? {})])) {
      for (const holder of now(path)) if (isSetAside(holder)) setAside.add(Number(holder));
      const holders =
        kind !== "save"
          ? [...now(path), number]
          : run.setsAsideFrom
            ? now(path).filter((holder) => !isSetAside(holder))
            : // Any other put-back is a piece of work itself, such as placing the winner of attempts.
              (ownEntry(save?.holders, path) ?? [...now(path), save!.id]);
      (history.get(path) ?? history.set(path, []).get(path))!.push({ index, holders });
    }
  }
  await dropFailedPutBacks(history, runs, tree);
  const before = (at: number, path: string) => history.get(path)?.findLast(({ index }) => index < at)?.holders ?? [];
  return { now, before, setAside };
}

const ownEntry = <T>(table: Record<string, T> = {}, key: string) =>
  Object.hasOwn(table, key) ? table[key] : undefined;

/** A file that is still as a put-back found it was not put back: its folder was read-only, or git has undone that since. */
async function dropFailedPutBacks(
  history: Map<string, Held>,
  runs: readonly Run[],
  tree: Tree,
  captured?: SnapshotId,
): Promise<void> {
  const lastRuns = new Set([...history.values()].flatMap((held) => held.at(-1)?.index ?? []));
  const putBacks = [...lastRuns].filter((index) => runs[index]!.kind === "save");
  if (putBacks.length === 0) return;
  const present = captured ?? (await tree.snapshot());
  const pairs = putBacks.map((index) => [runs[index]!.before, present] as const);
  const differences = (await pathsBetweenEach(tree.repo!, pairs)).map((paths) => new Set(paths));
  const failed = putBacks.flatMap((index, at) =>
    runs[index]!.paths.filter((path) => history.get(path)?.at(-1)?.index === index && !differences[at]!.has(path)),
  );
  for (const path of failed) history.get(path)!.pop();
  // The put-back before it may have failed in the same way.
  if (failed.length > 0) await dropFailedPutBacks(history, runs, tree, present);
}

/** What to record of a move by hand, after which each of `paths` holds this work. */
export function holdersOf(paths: Iterable<string>, holders: (path: string) => Holders): Record<string, Holders> {
  return Object.fromEntries([...paths].map((path) => [path, holders(path)]));
}
