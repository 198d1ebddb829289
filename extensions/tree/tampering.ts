import type { Inspection } from "../checks/inspection.ts";
import { inspectIteration, isProtected } from "../checks/protection.ts";
import type { Step } from "../core/journal/events.ts";
import { type FileChange, type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { rewind } from "./rewind.ts";
import type { Tree } from "./tree.ts";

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
    rewind(tree, { targets, why: `protection ${worker ? `for worker ${worker}` : `in iteration ${step.number}`}` }),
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
