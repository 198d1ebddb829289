// What attempts and ratchets share: each iteration is a trial, which may be taken out again.
import type { Settled, Step } from "../../core/journal/events.ts";
import type { Position } from "../../core/journal/position.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { someOf } from "../../core/text/text.ts";
import { allFrom, rewind, warnLeftAlone } from "../../tree/rewind.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Loop } from "../loop.ts";
import type { Assignment, Leftovers, Since } from "./mode.ts";
import { jobGates, judgedAsJob } from "./plain.ts";

export async function assignTrial(loop: Loop, stays: (trial: Settled) => boolean): Promise<Assignment> {
  const position = await loop.tree.position();
  return {
    position,
    gates: jobGates(loop, "green"),
    async settle(candidate, judgement) {
      const trial = judgedAsJob(candidate, judgement);
      return stays(trial) ? trial : discard(loop.tree, trial, position);
    },
  };
}

/** Also takes back what the checks wrote, so that the next trial starts from the very same files. */
async function discard(tree: Tree, trial: Settled, position?: Position): Promise<Settled> {
  const { number, before, after } = trial;
  await tree.keep(`${number}-after`, after);
  const positions = { before: position, after: await tree.position() };
  await goTo(tree, before, await tree.changedSince(before), position, `setting iteration ${number} aside`);
  return { ...trial, discarded: true, positions };
}

/** Files go back, and with a `position` so do branch and index; what they were is kept. */
export function goTo(tree: Tree, snapshot: SnapshotId, paths: string[], position: Position | undefined, why: string) {
  return tree.own(async () => {
    const rewound = await rewind(tree, allFrom(snapshot, paths), why);
    warnLeftAlone(tree, rewound);
    if (position) await tree.repository?.returnTo(position, tree.journal.record.id, `commits-${Date.now()}`);
    return rewound;
  });
}

export async function uncommittedOf(tree: Tree, paths: string[]): Promise<string[]> {
  const uncommitted = new Set(await tree.repository?.uncommittedPaths());
  return paths.filter((path) => uncommitted.has(path));
}

/** Before a resume. Once the user has moved the branch it stays where it is, and so does what it holds. */
export async function takeOutCutOff(tree: Tree, left?: Leftovers): Promise<Since | undefined> {
  if (!left?.open) return undefined;
  const moved = ((await tree.repository?.headMovedAt()) ?? 0) > (left.died ?? Infinity);
  const paths = pathsOf(left.cutOff?.changes);
  await takeOut(
    tree,
    left.open,
    moved ? await uncommittedOf(tree, paths) : paths,
    moved ? undefined : left.open.position,
  );
  return { snapshot: left.open.before };
}

export async function takeOut(
  tree: Tree,
  trial: Pick<Step, "number" | "before">,
  paths: string[],
  position?: Position,
) {
  const { number, before } = trial;
  const { save, restored } = (await goTo(tree, before, paths, position, `setting iteration ${number} aside to resume`))
    .result;
  if (save)
    tree.journal.warn(
      `To go on from the files before iteration ${number}, ${someOf(restored)} went back; they are saved as ${save.id}.`,
    );
}
