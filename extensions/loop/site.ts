// The part of an iteration that depends on whether its lane works in the loop's own files or in a copy.
import type { Settled } from "../core/journal/iteration.ts";
import type { Ending } from "../core/journal/outcome.ts";
import { type Ruling, passGates } from "./gates/pipeline.ts";
import type { Lane } from "./lane.ts";
import type { Assignment, Finished } from "./modes/mode.ts";
import { afterGates, workInTree } from "./steps/work.ts";

export interface Judged {
  candidate: Finished;
  ruling: Ruling;
}

/** Every method throws when git or the disk fails. */
export interface Site {
  /** Runs the agent. With no candidate, there was no iteration. */
  work(assignment: Assignment, message: string): Promise<{ candidate?: Finished; ending?: Ending }>;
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
