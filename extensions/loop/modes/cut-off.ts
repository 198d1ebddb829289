import { pathsOf } from "../../core/journal/snapshot.ts";
import { someOf } from "../../core/text/text.ts";
import type { CutOff } from "../../history/timeline.ts";
import { addSave } from "../../tree/rewind.ts";
import { putBackTampering } from "../../tree/tampering.ts";
import type { Loop } from "../loop.ts";
import type { Since } from "./mode.ts";

/** At a resume. The iteration's work stays in place and can still be undone, but a crash excuses no tampering. */
export async function keepCutOff({ tree, journal }: Loop, cutOff?: CutOff): Promise<Since | undefined> {
  if (!cutOff) return undefined;
  const { number, before, changes, certain } = cutOff;
  const paths = pathsOf(changes);
  const save = await addSave(tree, {
    kind: "cut-off",
    snapshot: before,
    paths,
    why: `the cut-off iteration ${number}`,
    byHand: false,
  });
  const { originals, restored } = await putBackTampering(tree, { ...cutOff, changes: certain });
  tree.originals = originals;

  const staying = paths.filter((path) => !restored.includes(path));
  const sentences = [
    `Iteration ${number} was cut off, and starts again.`,
    staying.length > 0 && `Its changes to ${someOf(staying)} stay; what was there before is saved as ${save.id}.`,
    restored.length > 0 && `Put back, as after any iteration: ${someOf(restored)}.`,
  ];
  journal.warn(sentences.filter(Boolean).join(" "));
  return { agentsPaths: new Set(pathsOf(certain)) };
}
