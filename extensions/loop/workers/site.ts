// A worker's side of an iteration. It works beside the others, and then waits for its turn to merge, judge and land.
import type { Look } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { oneLine } from "../../core/text/text.ts";
import { isLinked } from "../../state/worktrees.ts";
import { saveUnlanded } from "../../tree/workers.ts";
import { type Ruling, passGates, unjudged } from "../gates/pipeline.ts";
import type { Loop } from "../loop.ts";
import type { Finished, Mode } from "../modes/mode.ts";
import type { Site } from "../site.ts";
import { workInTree } from "../steps/work.ts";
import { carryBookkeeping } from "./bookkeeping.ts";
import { type Claim, type Outcome, haltedAt, judgeAndLand, withWork } from "./land.ts";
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
  const { loop } = worker;
  const notes = [...loop.record.talk.notes];
  /** Unset for a claim on a task, which is judged on the merged files. */
  let ruling: Ruling | undefined;
  let hasLanded = false;
  return {
    async work(assignment, message) {
      const worked = await workInTree(loop, assignment, message).catch((error) => {
        if (isLinked(worker.copy)) throw error;
      });
      if (worked && isLinked(worker.copy)) return worked;
      loop.journal.warn(`Worker ${loop.worker} has lost its iteration, since its worktree was destroyed.`);
      ruling = unjudged();
      return { candidate: nothingLeft(loop, start) };
    },

    async judge(assignment, given) {
      await worker.noteFiles(given.snapshot);
      if (!ruling && !(assignment.task && given.work.claimed)) {
        ruling = await passGates(loop, assignment.gates, given);
        await worker.noteFiles();
      }
      if (!(await takeTurn())) return undefined;
      const candidate = withWork(given, { number: loop.record.iterations.length + 1 });
      if (!assignment.task) {
        const positions = { before: start.position, after: start.position };
        return { candidate: withWork(candidate, { positions }), ruling: ruling! };
      }
      const outcome = await takeTask({ loop, worker, assignment, start, notes, mainMode }, candidate, ruling);
      hasLanded = Boolean(outcome.hasLanded);
      return outcome;
    },

    async keep({ task, followsUp }, settled) {
      if (hasLanded) return { ...settled, discarded: undefined };
      const { number, before, after, changes, worked } = settled;
      await loop.coordinator.tree.keep(`${number}-before`, before);
      await loop.coordinator.tree.keep(`${number}-after`, after);
      if (task && !followsUp && (changes.length > 0 || worked))
        await saveUnlanded(loop.tree, before, after, `the task "${oneLine(task.title, 60)}" could land`);
      return { ...settled, discarded: true };
    },
  };
}

async function takeTask(claim: Claim, given: Finished, ruling?: Ruling): Promise<Outcome> {
  const { loop, start } = claim;
  const { tree } = loop.coordinator;
  const { before, after } = given.work;
  const changes = given.work.changes.filter(({ path }) => !tree.isBookkeeping(path));
  const bookkeeping = pathsOf(given.work.changes).filter((path) => tree.isBookkeeping(path));
  const withoutBookkeeping = bookkeeping.length > 0 ? await loop.tree.mix(after, before, bookkeeping) : after;
  const candidate = withWork(given, { after: withoutBookkeeping, changes });

  const halted = await haltedAt(loop.coordinator, start, candidate);
  if (halted) return halted;
  if (bookkeeping.length > 0) await carryBookkeeping(loop, before, after);
  if (ruling) return { candidate, ruling };
  if (loop.control.interruption) return { candidate, ruling: unjudged({ interrupted: true }) };
  return judgeAndLand(claim, candidate);
}

function nothingLeft({ record, coordinator }: Loop, { snapshot }: Look): Finished {
  const files = { number: record.iterations.length + 1, before: snapshot, after: snapshot, changes: [], worked: false };
  const said = { closingWords: "", claimed: false, putBack: [], editedTests: [], feedback: [] };
  return { snapshot, originals: coordinator.tree.originals, work: { ...files, ...said, cutShort: "crashed" } };
}
