// What attempts and ratchets share: each iteration is a trial, which may be taken out again.
import type { Settled } from "../../core/journal/events.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { operationIn } from "../../git/operation.ts";
import { takeBack } from "../../tree/take-back.ts";
import type { Tree } from "../../tree/tree.ts";
import type { Gate } from "../gates/gate.ts";
import type { Loop } from "../loop.ts";
import { cutOffRun } from "./cut-off.ts";
import type { Assignment, Leftovers, Since } from "./mode.ts";
import { jobGates, judgedAsJob } from "./plain.ts";

export const finishFirst = (operation: string) =>
  `A ${operation} is under way, and attempts and ratchets move the branch and the index. Finish or abort it first.`;

export function trialObstacle({ repo }: Tree): Ending | undefined {
  const operation = repo && operationIn(repo.place);
  return operation ? { outcome: "blocked", reason: finishFirst(operation) } : undefined;
}

export async function assignTrial(
  loop: Loop,
  lastGates: Gate[],
  stays: (trial: Settled) => boolean,
): Promise<Assignment> {
  return {
    gates: [...jobGates(loop, "green"), ...lastGates],
    async settle(candidate, judgement) {
      const trial = judgedAsJob(candidate, judgement);
      if (stays(trial)) return trial;
      // A worker's next iteration starts from the loop's files in any case.
      return loop.worker ? { ...trial, discarded: true } : discard(loop.tree, trial);
    },
  };
}

/** Also takes back what the checks wrote, so that the next trial starts from the very same files. */
async function discard(tree: Tree, trial: Settled): Promise<Settled> {
  const { number, before } = trial;
  await tree.keep(`${number}-after`, trial.after);
  const now = await tree.capture();
  const agents = new Set(pathsOf(trial.changes));
  const onlyUsers = new Set(trial.usersPaths?.filter((path) => !agents.has(path)));
  const changes = (await tree.changes(before, now.snapshot)).filter(({ path }) => !onlyUsers.has(path));
  const run = { ...trial, after: now.snapshot, changes };
  const { failure } = await takeBack(tree, [run], { why: `setting iteration ${number} aside`, now });
  const halt =
    failure &&
    `Iteration ${number} is not wholly set aside: ${failure}. A resume builds on the files as they are then.`;
  return { ...trial, discarded: true, halt: trial.halt ?? halt };
}

/** Before a resume. */
export async function takeOutCutOff(tree: Tree, left?: Leftovers): Promise<Since | undefined> {
  const run = left && (await cutOffRun(tree, left));
  if (!run) return undefined;
  await takeBack(tree, [run], { why: `setting the cut-off iteration ${run.number} aside` });
  return { snapshot: run.before };
}
