// The rest of a worker's iteration, which the coordinator takes one at a time: merge, judge, land and settle.
import type { Settled, Work } from "../../core/journal/events.ts";
import { branchName, operationAt } from "../../core/journal/position.ts";
import type { Look } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { oneLine, someOf } from "../../core/text/text.ts";
import { noteUnsaved, unsavedIn } from "../../git/unsaved.ts";
import { cannotLand, conflictsWith } from "../../prompt/feedback.ts";
import { isManifest } from "../../tree/copy/kinds.ts";
import { allFrom } from "../../tree/rewind.ts";
import { usersPathsSince } from "../../tree/whose-work.ts";
import { saveUnlanded } from "../../tree/workers/remove.ts";
import { type Judgement, passGates, unjudged } from "../gates/pipeline.ts";
import { record } from "../iteration.ts";
import type { Loop } from "../loop.ts";
import type { Finished, Mode } from "../modes/mode.ts";
import { nameOf } from "../modes/tasks/list.ts";
import { carryBookkeeping } from "./bookkeeping.ts";
import type { Result } from "./worker.ts";

/** `isInPlace`: its files are in the loop's own tree. */
type Judged = { candidate: Finished; judgement: Judgement; isInPlace?: boolean };

const withWork = (candidate: Finished, change: Partial<Work>): Finished => ({
  ...candidate,
  work: { ...candidate.work, ...change },
});

export async function finish(result: Result, mode: Mode): Promise<void> {
  const { loop, assignment, start } = result;
  const numbered = withWork(result.candidate, { number: loop.record.iterations.length + 1 });
  const positions = { before: start.position, after: start.position };
  const { candidate, judgement, isInPlace }: Judged = assignment.task
    ? await takeTask(result, numbered)
    : { candidate: withWork(numbered, { positions }), judgement: result.judgement! };
  const settled: Settled = { ...(await assignment.settle(candidate, judgement)), discarded: !isInPlace || undefined };
  const { number, before, after, changes, worked } = settled;
  if (!isInPlace) {
    await loop.tree.keep(`${number}-before`, before);
    await loop.tree.keep(`${number}-after`, after);
    if (assignment.task && (changes.length > 0 || worked))
      await saveUnlanded(loop.tree, before, after, `the task "${oneLine(assignment.task.title, 60)}" could land`);
  }
  await record(loop, mode, settled, result);
}

async function takeTask(result: Result, given: Finished): Promise<Judged> {
  const { loop, start } = result;
  const { tree, coordinator } = loop;
  const { before, after } = given.work;
  const changes = given.work.changes.filter(({ path }) => !tree.isBookkeeping(path));
  const bookkeeping = pathsOf(given.work.changes).filter((path) => tree.isBookkeeping(path));
  const candidate = withWork(given, {
    after: await tree.workspace.compose(after, allFrom(before, bookkeeping)),
    changes,
  });

  const halted = await haltedAt(coordinator, start, candidate);
  if (halted) return halted;
  if (bookkeeping.length > 0) await carryBookkeeping(loop, before, after);
  if (result.judgement) return { candidate, judgement: result.judgement };
  if (loop.control.interruption) return { candidate, judgement: unjudged({ interrupted: true }) };
  return judgeClaim(result, candidate);
}

/** Nothing lands on another branch than it was begun for, or in the middle of the user's merge. */
async function haltedAt({ tree }: Loop, start: Look, candidate: Finished): Promise<Judged | undefined> {
  const now = await tree.position();
  const operation = operationAt(now);
  if (!operation && now?.home === start.position?.home) return undefined;
  const halt = operation
    ? `A ${operation} is under way, so no worker's result can land. Finish or abort it, and resume.`
    : `The checkout went to the branch ${branchName(now?.branch ?? "")} while workers ran, so their results are set aside. Go to the branch that they should land on, and resume.`;
  return { candidate: withWork(candidate, { halt }), judgement: unjudged({ interrupted: true }) };
}

/** The gates run in the worktree, so the loop's own files never hold work that fails them. */
async function judgeClaim(result: Result, claim: Finished): Promise<Judged> {
  const { loop, worker, assignment, start } = result;
  const { tree, coordinator } = loop;
  const { workspace } = tree;
  const { before, after, nested } = claim.work;
  const refused = (candidate: Finished, refusal: string) => ({ candidate, judgement: unjudged({ refusal }) });
  if (nested) return refused(claim, cannotLand(nested));

  const present = await coordinator.tree.look();
  const landedSince = pathsOf(await tree.changes(start.snapshot, present.snapshot));
  const base = await workspace.compose(before, allFrom(present.snapshot, landedSince));
  const { merged, conflicts } = await tree.repository!.merge(before, base, after);
  if (conflicts.length > 0) return refused(claim, conflictsWith(conflicts));
  noteUnsaved(workspace.place, base, [...unsavedIn(workspace.place, before)]);
  await worker.show(loop, merged);

  // Only the origins of its own files are the worker's to change.
  const { origins, ...rest } = coordinator.tree.originals;
  const paths = new Set(pathsOf(claim.work.changes));
  const moved = Object.entries(claim.originals.origins).filter(([path]) => paths.has(path));
  const originals = { ...rest, origins: { ...origins, ...Object.fromEntries(moved) } };
  const work = { ...claim.work, before: base, after: merged, changes: await tree.changes(base, merged) };
  const candidate = { snapshot: merged, originals, work };
  const judgement = await passGates(loop, assignment.gates, candidate);

  const halted = await haltedAt(coordinator, start, candidate);
  if (halted) return halted;
  // QA leaves its report among the state files.
  if (judgement.evidence.qa) await carryBookkeeping(loop, merged, (await tree.capture()).snapshot);
  if (judgement.refusal || judgement.interrupted) return { candidate, judgement };
  const landed = await land(loop, candidate, present);
  return typeof landed === "string"
    ? { candidate, judgement: { ...judgement, refusal: landed } }
    : { candidate: landed, judgement, isInPlace: true };
}

/**
 * Puts the judged files in place, as a run in the loop's own tree, so that a crash here is like any other. It does all or
 * nothing, and then returns why not.
 */
async function land(loop: Loop, candidate: Finished, judged: Look): Promise<Finished | string> {
  const { tree, journal, job } = loop.coordinator;
  const { number, after, changes } = candidate.work;
  const paths = pathsOf(changes);
  const { snapshot: before, position } = await tree.capture();
  const usersEdits = tree.workIn(await tree.changes(judged.snapshot, before));
  const overlap = paths.filter((path) => usersEdits.includes(path));
  if (overlap.length > 0) return conflictsWith(overlap);
  const usersPaths = [...usersEdits, ...((await usersPathsSince(tree, judged)) ?? [])];

  await tree.keep("files", before);
  journal.emit({ type: "task-start", task: nameOf(loop.record.task!), redChecks: [] });
  journal.emit({ type: "iteration-start", number, before, position, landing: true });
  const { result, ...end } = await tree.own(() => tree.workspace.putBack(after, paths, before));
  if (result.leftAlone.length > 0) {
    await tree.own(() => tree.workspace.putBack(before, result.restored, end.snapshot));
    return cannotLand(result.leftAlone);
  }
  await tree.keep(`${number}-run`, end.snapshot);
  journal.emit({ type: "run-end", ...end });
  tree.originals = candidate.originals;
  const manifests = paths.filter(isManifest);
  if (manifests.length > 0)
    journal.warn(
      `A worker changed ${someOf(manifests)}, so reinstall the dependencies in ${job.worktree ? tree.project : "your checkout"}.`,
    );
  return withWork(candidate, {
    ...{ before, after: end.snapshot, positions: { before: position, after: end.position } },
    usersPaths: usersPaths.length > 0 ? usersPaths : undefined,
  });
}
