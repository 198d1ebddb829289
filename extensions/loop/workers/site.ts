// A worker's side of an iteration. It works beside the others, and then waits for its turn to merge, judge and land.
import type { Look } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { isLinked } from "../../state/worktrees.ts";
import { saveUnlanded } from "../../tree/workers.ts";
import { type Ruling, passGates, unjudged } from "../gates/pipeline.ts";
import type { Lane } from "../lane.ts";
import { type Finished, type Mode, withWork } from "../modes/mode.ts";
import { theTask } from "../modes/tasks/list.ts";
import type { Site } from "../site.ts";
import { workInTree } from "../steps/work.ts";
import { carryBookkeeping } from "./bookkeeping.ts";
import { type Landed, type Landing, haltedAt, judgeAndLand } from "./land.ts";
import type { Worker } from "./worker.ts";

interface Shift {
  /** The loop's own files, as the copy was given them. */
  start: Look;
  mainMode: Mode;
  /** Resolves once no other lane is at the loop's files, or with false if the loop has ended. */
  takeTurn(): Promise<boolean>;
}

/** For one iteration. */
export function inCopy(worker: Worker, { start, mainMode, takeTurn }: Shift): Site {
  const { lane } = worker;
  /** Unset for a claim on a task, which is judged on the merged files. */
  let ruling: Ruling | undefined;
  let hasLanded = false;
  return {
    async work(assignment, message) {
      const worked = await workInTree(lane, assignment, message).catch((error) => {
        if (isLinked(worker.copy)) throw error;
      });
      if (worked && isLinked(worker.copy)) return worked;
      lane.journal.warn(`Worker ${lane.worker} has lost its iteration, since its worktree was destroyed.`);
      ruling = unjudged();
      return { candidate: nothingLeft(lane, start) };
    },

    async judge(assignment, given) {
      await worker.noteFiles(given.snapshot);
      if (!ruling && !(assignment.task && given.work.claimed)) {
        ruling = await passGates(lane, assignment.gates, given);
        await worker.noteFiles();
      }
      if (!(await takeTurn())) return undefined;
      const candidate = withWork(given, { number: lane.record.iterations.length + 1 });
      if (!assignment.task) {
        const positions = { before: start.position, after: start.position };
        return { candidate: withWork(candidate, { positions }), ruling: ruling! };
      }
      const outcome = await takeTask({ lane, worker, assignment, start, mainMode }, candidate, ruling);
      hasLanded = Boolean(outcome.hasLanded);
      return outcome;
    },

    async keep({ task, followsUp }, settled) {
      if (hasLanded) return { ...settled, discarded: undefined };
      const { number, before, after, changes, worked } = settled;
      await lane.main.tree.keep(`${number}-before`, before);
      await lane.main.tree.keep(`${number}-after`, after);
      if (task && !followsUp && (changes.length > 0 || worked))
        await saveUnlanded(lane.tree, before, after, `${theTask(task)} could land`);
      return { ...settled, discarded: true };
    },
  };
}

async function takeTask(claim: Landing, given: Finished, ruling?: Ruling): Promise<Landed> {
  const { lane, start } = claim;
  const { tree } = lane.main;
  const { before, after } = given.work;
  const changes = given.work.changes.filter(({ path }) => !tree.isBookkeeping(path));
  const bookkeeping = pathsOf(given.work.changes).filter((path) => tree.isBookkeeping(path));
  const withoutBookkeeping = bookkeeping.length > 0 ? await lane.tree.mix(after, before, bookkeeping) : after;
  const candidate = withWork(given, { after: withoutBookkeeping, changes });

  const halted = await haltedAt(lane.main, start, candidate);
  if (halted) return halted;
  if (bookkeeping.length > 0) await carryBookkeeping(lane, before, after);
  if (ruling) return { candidate, ruling };
  if (lane.control.interruption) return { candidate, ruling: unjudged({ interrupted: true }) };
  return judgeAndLand(claim, candidate);
}

function nothingLeft({ record, main }: Lane, { snapshot }: Look): Finished {
  const files = { number: record.iterations.length + 1, before: snapshot, after: snapshot, changes: [], worked: false };
  const said = { closingWords: "", claimed: false, putBack: [], editedTests: [], feedback: [] };
  return { snapshot, originals: main.tree.originals, work: { ...files, ...said, cutShort: "crashed" } };
}
