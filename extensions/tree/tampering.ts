import type { Inspection } from "../checks/tampering/inspection.ts";
import { inspectIteration, isProtected } from "../checks/tampering/protection.ts";
import type { Step } from "../core/journal/iteration.ts";
import { type FileChange, type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { linkOnTheWay } from "../git/snapshot/also-save.ts";
import { type Tree, allFrom } from "./tree.ts";

/** Puts back what the agent may not change. `after` is the snapshot of what is left, and `restored` what really went back. */
export async function putBackTampering(
  tree: Tree,
  step: Step,
): Promise<Inspection & { after: string; restored: string[] }> {
  const late = await protectedLate(tree, step);
  const changes = [...step.changes, ...late.values()];
  const found = await inspectIteration(tree.workspace, tree.rules, tree.originals, { ...step, changes });
  if (found.putBack.length === 0) return { ...found, after: step.after, restored: [] };
  const worker = tree.journal.lane.number;
  const targets = new Map(
    found.putBack.map(({ path, content }) => [path, content ?? late.get(path)?.from ?? step.before]),
  );
  const { snapshot, result } = await tree.own(() =>
    tree.move({ targets, why: `protection ${worker ? `for worker ${worker}` : `in iteration ${step.number}`}` }),
  );
  return { ...found, after: snapshot, restored: result.restored };
}

/** The changes to ignored files since `--protect` named them in the middle of this run. Its first snapshot lacks those. */
async function protectedLate(tree: Tree, { before, after, changes }: Step) {
  const late = new Map<string, FileChange & { from: SnapshotId }>();
  for (const { runFrom, snapshot: from } of tree.lateSnapshots.splice(0).reverse()) {
    if (runFrom !== before || tree.journal.lane.onOtherBranch) continue;
    const touched = (await tree.changes(from, after)).filter(({ path }) => isProtected(tree.rules, path));
    const seen = new Set([...pathsOf(changes), ...(await tree.workspace.holds(before, pathsOf(touched)))]);
    for (const change of touched) if (!seen.has(change.path)) late.set(change.path, { ...change, from });
  }
  return late;
}

/** Takes out the links that have come in the way of `files` since `before`, so that what the loop writes there stays there. */
export async function putBackNewLinks(tree: Tree, files: readonly string[], before: SnapshotId): Promise<string[]> {
  const links = files.flatMap((file) => linkOnTheWay(tree.workspace.place.root, file) ?? []);
  if (links.length === 0) return [];
  const changed = await tree.changedSince(before);
  const made = links.filter((link) => changed.includes(link));
  if (made.length === 0) return [];
  const paths = changed.filter((path) => made.some((link) => `${path}/`.startsWith(`${link}/`)));
  await tree.own(() => tree.move({ why: "taking out a link", targets: allFrom(before, paths) }));
  return made;
}
