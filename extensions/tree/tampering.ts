import type { Inspection } from "../checks/inspection.ts";
import { inspectIteration } from "../checks/protection.ts";
import type { Step } from "../core/journal/events.ts";
import { rewind } from "./rewind.ts";
import type { Tree } from "./tree.ts";

/** Puts back what the agent may not change. `after` is the snapshot of what is left, and `restored` what really went back. */
export async function putBackTampering(
  tree: Tree,
  step: Step,
): Promise<Inspection & { after: string; restored: string[] }> {
  const found = await inspectIteration(tree.workspace, tree.rules, tree.originals, step);
  if (found.putBack.length === 0) return { ...found, after: step.after, restored: [] };
  const { worker } = tree.journal.record;
  const targets = new Map(found.putBack.map(({ path, content }) => [path, content ?? step.before]));
  const { snapshot, result } = await tree.own(() =>
    rewind(tree, { targets, why: `protection ${worker ? `for worker ${worker}` : `in iteration ${step.number}`}` }),
  );
  return { ...found, after: snapshot, restored: result.restored };
}
