import type { Settled } from "../../core/journal/iteration.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { takeBack } from "../../tree/take-back.ts";
import type { Lane } from "../lane.ts";

/** Sets an iteration aside. It also takes back what the checks wrote, so that the next starts from the very same files. */
export async function discard({ tree, worker }: Lane, trial: Settled): Promise<Settled> {
  // A worker's files were never in place, and its next iteration starts from the loop's in any case.
  if (worker) return { ...trial, discarded: true };
  const { number, before } = trial;
  await tree.keep(`${number}-after`, trial.after);
  const now = await tree.lookAfresh();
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
