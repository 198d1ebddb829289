// The rest of a worker's iteration, which the coordinator takes one at a time: merge, judge, land and settle.
import type { Settled } from "../../core/journal/events.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { oneLine } from "../../core/text/text.ts";
import { saveUnlanded } from "../../tree/workers.ts";
import { unjudged } from "../gates/pipeline.ts";
import { record } from "../iteration.ts";
import type { Finished, Mode } from "../modes/mode.ts";
import { carryBookkeeping } from "./bookkeeping.ts";
import { type Judged, haltedAt, judgeAndLand, withWork } from "./land.ts";
import type { Result } from "./worker.ts";

export async function finish(result: Result, mode: Mode): Promise<void> {
  const { loop, assignment, start } = result;
  const numbered = withWork(result.candidate, { number: loop.record.iterations.length + 1 });
  const positions = { before: start.position, after: start.position };
  const { candidate, ruling, isInPlace }: Judged = assignment.task
    ? await takeTask(result, numbered, mode)
    : { candidate: withWork(numbered, { positions }), ruling: result.ruling! };
  const settled: Settled = { ...(await assignment.settle(candidate, ruling)), discarded: !isInPlace || undefined };
  const { number, before, after, changes, worked } = settled;
  if (!isInPlace) {
    await loop.tree.keep(`${number}-before`, before);
    await loop.tree.keep(`${number}-after`, after);
    if (assignment.task && !assignment.followsUp && (changes.length > 0 || worked))
      await saveUnlanded(loop.tree, before, after, `the task "${oneLine(assignment.task.title, 60)}" could land`);
  }
  await record(loop, mode, settled, result);
}

async function takeTask(result: Result, given: Finished, mode: Mode): Promise<Judged> {
  const { loop, start } = result;
  const { tree, coordinator } = loop;
  const { before, after } = given.work;
  const changes = given.work.changes.filter(({ path }) => !tree.isBookkeeping(path));
  const bookkeeping = pathsOf(given.work.changes).filter((path) => tree.isBookkeeping(path));
  const candidate = withWork(given, {
    after: await tree.mix(after, before, bookkeeping),
    changes,
  });

  const halted = await haltedAt(coordinator, start, candidate);
  if (halted) return halted;
  if (bookkeeping.length > 0) await carryBookkeeping(loop, before, after);
  if (result.ruling) return { candidate, ruling: result.ruling };
  if (loop.control.interruption) return { candidate, ruling: unjudged({ interrupted: true }) };
  return judgeAndLand(result, candidate, mode);
}
