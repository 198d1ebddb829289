// The part of an iteration that depends on whether its lane works in the loop's own files or in a copy.
import type { Settled } from "../core/journal/iteration.ts";
import { usersPathsSince } from "../tree/whose-work.ts";
import { type Ruling, passGates } from "./gates/pipeline.ts";
import type { Lane } from "./lane.ts";
import { type Assignment, type Finished, withWork } from "./modes/mode.ts";
import { type Worked, workInTree } from "./steps/work.ts";

export interface Judged {
  candidate: Finished;
  ruling: Ruling;
}

/** Every method throws when git or the disk fails. */
export interface Site {
  /** Runs the agent. */
  work(assignment: Assignment, message: string): Promise<Worked>;
  /**
   * Passes the gates. Afterwards the lane has the loop's files to itself. Undefined if the loop has ended meanwhile, or
   * the user changed the files during a wait.
   */
  judge(assignment: Assignment, candidate: Finished): Promise<Judged | undefined>;
  /** Once the mode has settled the result. */
  keep(assignment: Assignment, settled: Settled, candidate: Finished): Promise<Settled>;
}

/** Lane 0's. The work is in place from the start, and the mode takes it out if it must go. */
export const inOwnFiles = (lane: Lane): Site => ({
  work: (assignment, message) => workInTree(lane, assignment, message),
  async judge(assignment, candidate) {
    const ruling = await passGates(lane, assignment.gates, candidate).catch(async (error) => {
      await assignment.abandon?.(candidate);
      throw error;
    });
    return ruling.disturbed ? undefined : afterGates(lane, candidate, ruling);
  },
  async keep(_assignment, settled, { originals }) {
    if (!settled.discarded) lane.tree.originals = originals;
    return settled;
  },
});

/** The user's commits and staging while the gates ran are noted. If they switched branch, no one state was judged. */
async function afterGates({ tree, state }: Lane, candidate: Finished, ruling: Ruling): Promise<Judged> {
  const { after, positions } = candidate.work;
  const usersPaths = await usersPathsSince(tree, { snapshot: after, position: positions?.after });
  const switched = state.checkout?.home !== positions?.after?.home;
  return {
    candidate: withWork(candidate, { usersPaths: tree.writesToGit ? usersPaths : undefined }),
    ruling: switched ? { ...ruling, interrupted: true } : ruling,
  };
}
