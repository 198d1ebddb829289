// A worker's claim on a task. Its gates run in the worktree, so the loop's own files never hold work that fails them.
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { copyInstalled } from "../../copy/installed.ts";
import { packagesSentence } from "../../copy/remove.ts";
import { unsavedInCopy } from "../../copy/unsaved.ts";
import type { Work } from "../../core/journal/iteration.ts";
import { branchName, operationAt } from "../../core/journal/position.ts";
import type { Look } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { heldTasks } from "../../core/journal/talk.ts";
import { noteUnsaved, unsavedIn } from "../../git/snapshot/unsaved.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { NOTE_UNHEARD, PATCH_UNUSED, TASK_WITHDRAWN, cannotLand, conflictsWith } from "../../prompt/feedback.ts";
import { orUndefined } from "../../system/errors.ts";
import { readBytes } from "../../system/files.ts";
import { listsDependencies } from "../../text/file-kinds.ts";
import { someOf } from "../../text/text.ts";
import { hasLateNote } from "../gates/notes.ts";
import { passGates, unjudged } from "../gates/pipeline.ts";
import type { Lane } from "../lane.ts";
import { type Assignment, type Finished, type Mode, withWork } from "../modes/mode.ts";
import { nameOf, readTasks, savedWork } from "../modes/tasks/list.ts";
import type { Judged } from "../site.ts";
import { carryBookkeeping } from "./bookkeeping.ts";
import { takeInUsersEdits } from "./users-edits.ts";
import type { Worker } from "./worker.ts";

/** Someone who never stops typing must not hold a task up for ever. */
const TIMES_JUDGED = 3;

export interface Landing {
  lane: Lane;
  worker: Worker;
  assignment: Assignment;
  mainMode: Mode;
  /** The loop's own files when the iteration began. */
  start: Look;
}

export type Landed = Judged & { hasLanded?: boolean };

/** Nothing lands on another branch than it was begun for, or in the middle of the user's merge. */
export async function haltedAt({ tree }: Lane, start: Look, candidate: Finished): Promise<Judged | undefined> {
  const now = await tree.position();
  const operation = operationAt(now);
  if (!operation && now?.home === start.position?.home) return undefined;
  const halt = operation
    ? `A ${operation} is under way, so no worker's result can land. Finish or abort it, and resume.`
    : `The checkout went to the branch ${branchName(now?.branch ?? "")} while workers ran, so their results are set aside. Go to the branch that they should land on, and resume.`;
  return { candidate: withWork(candidate, { halt }), ruling: unjudged({ interrupted: true }) };
}

export async function judgeAndLand(claim: Landing, claimed: Finished): Promise<Landed> {
  const { lane, worker, assignment, start, mainMode } = claim;
  const { main } = lane;
  const refusal = await reasonToHold(claim, claimed.work);
  if (refusal) return { candidate: claimed, ruling: unjudged({ refusal }) };
  for (let times = 1; ; times++) {
    const present = await main.tree.look();
    const candidate = await mergeWith(claim, claimed, present);
    if (typeof candidate === "string") return { candidate: claimed, ruling: unjudged({ refusal: candidate }) };
    const ruling = await passGates(lane, assignment.gates, candidate);
    await worker.noteFiles();

    const halted = await haltedAt(main, start, candidate);
    if (halted) return halted;
    const isOutdated = await takeInUsersEdits(main, mainMode, present);
    if (isOutdated && times < TIMES_JUDGED && !ruling.refusal) continue;
    // QA leaves its report among the state files.
    if (ruling.evidence.qa) await carryBookkeeping(lane, candidate.snapshot, (await lane.tree.lookAfresh()).snapshot);
    if (ruling.refusal || ruling.interrupted) return { candidate, ruling };
    const landed = (await reasonToHold(claim, claimed.work)) ?? (await land(claim, candidate, present));
    return typeof landed === "string"
      ? { candidate, ruling: { ...ruling, refusal: landed } }
      : { candidate: landed, ruling, hasLanded: true };
  }
}

/** What no gate can see. */
async function reasonToHold({ lane, assignment }: Landing, { changes, nested }: Work): Promise<string | undefined> {
  const isNoted = hasLateNote(lane);
  const { talk } = lane.record;
  const task = assignment.task!;
  const isListed = (await readTasks(lane)).tasks.some(({ key }) => key === task.key);
  if (!isListed || heldTasks(talk).has(task.key)) return TASK_WITHDRAWN;
  if (isNoted) return NOTE_UNHEARD;
  if (changes.length === 0 && savedWork(lane.record, task) && !task.verification.command) return PATCH_UNUSED;
  return nested && cannotLand(nested);
}

/** Puts the merged files into the worktree, or returns why not. */
async function mergeWith({ lane, worker, start }: Landing, claim: Finished, present: Look): Promise<Finished | string> {
  const { tree, main } = lane;
  const { workspace } = tree;
  const { before, after } = claim.work;
  const changedSince = await tree.pathsBetween(start.snapshot, present.snapshot);
  const base = await tree.mix(before, present.snapshot, changedSince);
  const { merged, conflicts } = await tree.apply({ before, after }, base, { withDrivers: true });
  if (conflicts.length > 0) return conflictsWith(conflicts);
  noteUnsaved(workspace.place, base, [...unsavedIn(workspace.place, before)]);
  await worker.show(merged);

  // Only the origins of its own files are the worker's to change.
  const { origins, ...rest } = main.tree.originals;
  const paths = new Set(pathsOf(claim.work.changes));
  const moved = Object.entries(claim.originals.origins).filter(([path]) => paths.has(path));
  const originals = { ...rest, origins: { ...origins, ...Object.fromEntries(moved) } };
  const work = { ...claim.work, before: base, after: merged, changes: await tree.changes(base, merged) };
  return { snapshot: merged, originals, work };
}

/**
 * Puts the judged files in place, as a run in the loop's own tree, so that a crash here is like any other. It does all or
 * nothing, and then returns why not.
 */
async function land(claim: Landing, candidate: Finished, judged: Look): Promise<Finished | string> {
  const { lane } = claim;
  const { tree, journal } = lane.main;
  const { number, after, changes } = candidate.work;
  const paths = pathsOf(changes);
  const { snapshot: before, position } = await tree.lookAfresh();
  const usersEdits = tree.workIn(await tree.changes(judged.snapshot, before));
  const overlap = [
    ...paths.filter((path) => usersEdits.includes(path)),
    ...(await revealedAndEdited(lane, candidate.work)),
  ];
  if (overlap.length > 0) return conflictsWith(overlap);
  const usersPaths = [...usersEdits, ...(await uncommittedAmong(lane.main, paths))];

  await tree.keep("files", before);
  journal.emit({ type: "task-start", task: nameOf(lane.state.task!), redChecks: [] });
  journal.emit({ type: "iteration-start", number, before, position, landing: true });
  const { result, ...end } = await tree.own(() => tree.write(after, paths, before));
  if (result.leftAlone.length > 0) {
    await tree.own(() => tree.write(before, result.restored, end.snapshot));
    return cannotLand(result.leftAlone);
  }
  await tree.keep(`${number}-run`, end.snapshot);
  journal.emit({ type: "run-end", ...end });
  tree.originals = candidate.originals;
  await landPackages(claim, candidate.work);
  return withWork(candidate, {
    ...{ before, after: end.snapshot, positions: { before: position, after: end.position } },
    usersPaths: usersPaths.length > 0 ? usersPaths : undefined,
  });
}

/** What the worker installed follows its manifest. An edit to a package does not land, since no install would repeat it. */
async function landPackages({ lane, worker: { copy } }: Landing, { after, changes }: Work): Promise<void> {
  const { tree, journal } = lane.main;
  const { root } = tree.workspace.place;
  const { editedPackages } = await unsavedInCopy(root, copy, await tree.workspace.list(after));
  for (const sentence of packagesSentence(copy, editedPackages)) journal.warn(sentence);
  if (!pathsOf(changes).some(listsDependencies)) return;
  const { written, links } = await tree.outside(() => copyInstalled(copy.root, root, new Set(editedPackages)));
  if (written.length > 0)
    journal.warn(`The packages that a worker installed are copied to ${someOf(written)}, which no undo takes back.`);
  if (links.length > 0)
    journal.warn(`These are links in your checkout, so what a worker installed there is not copied: ${someOf(links)}.`);
}

/** Each landing is committed at once, so whatever is uncommitted in its files is the user's, whenever they wrote it. */
async function uncommittedAmong({ settings, job, record, tree }: Lane, paths: readonly string[]): Promise<string[]> {
  if (!settings.commit || job.worktree || record.refusedCommit) return [];
  const uncommitted = new Set(await uncommittedPaths(tree.repo!));
  return paths.filter((path) => uncommitted.has(path) && !record.userPaths.includes(path));
}

/** A file that is no longer ignored is no change of the agent's, so its own version would stay behind. */
async function revealedAndEdited({ tree, main }: Lane, { before, after, changes }: Work): Promise<string[]> {
  if (!changes.some(({ path }) => posix.basename(path) === ".gitignore")) return [];
  const known = new Set([...(await tree.workspace.list(before)), ...pathsOf(changes)]);
  const bytesIn = ({ workspace }: Lane["tree"], path: string) =>
    orUndefined(() => readBytes(join(workspace.place.root, path)));
  return (await tree.workspace.list(after)).filter(
    (path) => !known.has(path) && !isDeepStrictEqual(bytesIn(tree, path), bytesIn(main.tree, path)),
  );
}
