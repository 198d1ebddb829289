import { type Baseline, inspectIteration } from "../../checks/protection.ts";
import { someOf } from "../../core/text/text.ts";
import { moveBaseline, protectionRules } from "../protect.ts";
import { addSave, rewind } from "../../tree/rewind.ts";
import type { Run } from "../run.ts";
import { type CutOff, cutOffReason } from "../../history/timeline.ts";

/** At a resume. The iteration's work stays in place and can still be undone, but a crash excuses no tampering. */
export async function keepCutOff(run: Run, cutOff: CutOff): Promise<void> {
  const { number, before, changes } = cutOff;
  const paths = changes.map(({ path }) => path);
  const save = await addSave(run, { snapshot: before, paths, why: cutOffReason(number), byHand: false });
  const putBack = await undoTampering(run, cutOff);
  run.leftByAgent = new Set(cutOff.certain.map(({ path }) => path));

  const staying = paths.filter((path) => !putBack.includes(path));
  const sentences = [
    `Iteration ${number} was cut off, and starts again.`,
    staying.length > 0 && `Its changes to ${someOf(staying)} stay; what was there before is saved as ${save.id}.`,
    putBack.length > 0 && `Put back, as after any iteration: ${someOf(putBack)}.`,
  ];
  run.warn(sentences.filter(Boolean).join(" "));
}

async function undoTampering(run: Run, { number, before, after, certain }: CutOff): Promise<string[]> {
  const { workspace, job, record } = run;
  const rules = protectionRules(job, workspace.place.prefix);
  const found = await inspectIteration(workspace, rules, record.protection as Baseline, {
    before,
    after,
    changes: certain,
  });
  const targets = new Map(found.putBack.map(({ path, content }) => [path, content ?? before]));
  const { restored, leftAlone } = await rewind(run, targets, `protection in iteration ${number}`);
  run.warnLeftAlone(leftAlone);
  moveBaseline(run, found.baseline);
  return restored;
}
