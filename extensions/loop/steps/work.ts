import { type Work, resultsIn } from "../../core/journal/iteration.ts";
import { DEFAULT_PROMISE, type Job } from "../../core/journal/job.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import { branchName } from "../../core/journal/position.ts";
import { type Look, isSameLook } from "../../core/journal/record.ts";
import { keptWork } from "../../core/journal/runs.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { concernIn } from "../../core/replies/concern.ts";
import { ignoredMarker, readMarker } from "../../core/replies/marker.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import { adviceOnCutShort, adviceOnMarker, adviceOnPutBack } from "../../prompt/feedback.ts";
import { clip, oneLine, plain } from "../../text/text.ts";
import { keepingToOwnBranch } from "../../tree/agents-commits.ts";
import { putBackTampering } from "../../tree/tampering.ts";
import type { Tree } from "../../tree/tree.ts";
import { keepingUsersStash } from "../../tree/users-stash.ts";
import type { Lane } from "../lane.ts";
import type { Assignment, Finished } from "../modes/mode.ts";
import { mustYield } from "./steering.ts";
import { takeTurn } from "./turn.ts";

const CLOSING_WORDS_BYTES = 2000;

export interface Worked {
  /** Unset if there was no iteration. */
  candidate?: Finished;
  ending?: Ending;
}

/** The agent's run, and what is left of it once tampering is put back. */
export async function workInTree(lane: Lane, assignment: Assignment, message: string): Promise<Worked> {
  const { journal, tree, record, state, control } = lane;
  const start = await tree.look();
  const nestedBefore = await tree.workspace.nestedStamps();
  if (mustYield(lane) || control.interruption) return { ending: control.requestedEnding };

  const [number, before] = [record.iterations.length + 1, start.snapshot];
  const followsUp = assignment.followsUp?.number;
  journal.emit({
    type: "iteration-start",
    number,
    before,
    position: start.position,
    followsUp,
    notes: assignment.notes,
  });
  const { earlierWork } = assignment;
  const found = earlierWork ? (await tree.own(() => earlierWork.bringBack())).snapshot : before;
  const inLine = <T>(work: () => Promise<T>) => lane.loop.inLine("stash", work);
  const watcher = { tree, main: lane.main.tree, inLine };
  const run = () => takeTurn(lane, message, (text) => isDoneAnyway(lane, assignment, before, text));
  const { result, ...end } = await tree.own(() =>
    keepingUsersStash(watcher, { ...start, snapshot: found }, () => keepingToOwnBranch(tree, run)),
  );
  const { turn, takenOut } = result;
  if (turn.disturbed) return {};
  // A failure that did nothing is no iteration.
  if (turn.ending && isSameLook({ ...start, snapshot: found }, end)) return { ending: turn.ending };
  if (tree.writesToGit) {
    await tree.keep(`${number}-run`, end.snapshot);
    journal.emit({ type: "run-end", ...end });
  }

  // On another branch, the files are not the agent's to answer for.
  const { onOtherBranch } = state;
  const mended = onOtherBranch ? undefined : await assignment.mend?.();
  const { snapshot } = await tree.look();
  const step = { number, before, after: snapshot, changes: await tree.changes(before, snapshot) };
  const { after, originals, editedTests, restoredTests, ...tampered } = await putBackTampering(
    tree,
    onOtherBranch ? { ...step, changes: [] } : step,
  );
  const changes = after === snapshot ? step.changes : await tree.changes(before, after);
  const nested = await changedNested(tree, nestedBefore);
  const said = readWords(turn.text, lane.job);
  const putBack = tampered.putBack.map(({ path, reason }) => ({ path, reason }));
  // An iteration that starts again may find its work done.
  const begun = lane.worker ? [] : keptWork(record, number).flatMap(({ changes }) => changes);
  const ofThisRun = found === before ? changes : await tree.changes(found, after);
  const worked =
    nested !== undefined || tree.workIn([...ofThisRun, ...begun]).length > 0 || (await committedWork(tree, start, end));
  if (turn.stderr && !worked && !followsUp && !said.claimed && said.blocked === undefined)
    journal.warn(`The agent changed nothing. Its stderr ends: ${clip(oneLine(turn.stderr), 340, "end")}`);
  // An agent that is asked about a dispute or for proof, and only answers, stands by the claim.
  const wasAsked = followsUp !== undefined || asksAboutDispute(lane.standing);
  const onlyAnswered = wasAsked && !worked && !turn.cutShort && said.blocked === undefined;
  const work: Work = {
    ...{ number, before, after, changes, nested, putBack, editedTests, restoredTests, cutShort: turn.cutShort },
    ...said,
    ...(onOtherBranch && tree.writesToGit && { cutShort: "interrupted", halt: switchedDuringRun(start, end) }),
    positions: end.position && { before: start.position, after: end.position },
    claimed: (said.claimed || Boolean(mended?.claimed) || onlyAnswered) && !takenOut.withOwnWork,
    worked,
    followsUp,
    feedback: [
      ...putBack.map(({ path, reason }) => adviceOnPutBack(tree.inProject(path), reason)),
      ...takenOut.feedback,
      ...adviceOnCutShort(turn.cutShort),
      ...(said.ignoredMarker && !mended?.claimed && !onlyAnswered ? [adviceOnMarker(said.ignoredMarker)] : []),
      ...(mended?.feedback ?? []),
    ],
  };
  const judgedBefore = !nested && changes.length === 0 && before === record.snapshot;
  return { candidate: { snapshot: after, originals, judgedBefore, work }, ending: turn.ending };
}

/**
 * Whether an agent program that failed had done its job first. Only a command can show that, and only where the job
 * needs no claim or `text` holds one. It settles nothing: such a run is then judged like any other.
 */
async function isDoneAnyway(
  lane: Lane,
  { task, gates }: Assignment,
  before: SnapshotId,
  text: string,
): Promise<boolean> {
  const { settings, job, tree, control } = lane;
  const { claimed } = readWords(text, job);
  const endsByChecks = !task && Boolean(settings.until ?? job.tasksFile);
  // Without this, each try during an outage would run the checks again.
  if (!claimed && (!endsByChecks || (await tree.snapshot()) === before)) return false;

  const nothingYet = { checks: [], objections: [] };
  let confirmed = false;
  for (const gate of gates.filter(({ name }) => name === "checks" || name === "verification")) {
    const { status, evidence } = await lane.checking(() =>
      gate.judge({ snapshot: before, originals: tree.originals }, nothingYet),
    );
    if (status === "failed" || control.interruption) return false;
    confirmed ||= resultsIn(evidence ?? {}).some(({ passed }) => passed);
  }
  return confirmed;
}

function switchedDuringRun({ position: from }: Look, { position: to }: Look): string {
  const [left, found] = [branchName(from?.branch ?? "a detached HEAD"), branchName(to?.branch ?? "")];
  return `The checkout went from ${left} to the branch ${found} while the agent ran, so what it changed stays in the files, and a resume builds on that. Go to the branch that the loop should work on, leave the files as it should find them, and resume.`;
}

async function changedNested({ workspace }: Tree, before: Map<string, string>): Promise<string[] | undefined> {
  const now = await workspace.nestedStamps();
  const names = new Set([...before.keys(), ...now.keys()]);
  const changed = [...names].filter((name) => (before.get(name) ?? "") !== (now.get(name) ?? ""));
  return changed.length > 0 ? changed : undefined;
}

function readWords(
  text: string,
  { settings, ownPromise }: Job,
): Pick<Work, "closingWords" | "claimed" | "blocked" | "concern" | "ignoredMarker"> {
  const promise = settings.promise ?? DEFAULT_PROMISE;
  const usual = readMarker(text, promise);
  const marker = usual.kind === "none" && ownPromise ? readMarker(text, ownPromise) : usual;
  const ignored = () => ignoredMarker(text, promise) ?? (ownPromise && ignoredMarker(text, ownPromise));
  const words = plain(text).trim();
  const half = CLOSING_WORDS_BYTES / 2;
  return {
    closingWords:
      Buffer.byteLength(words) <= CLOSING_WORDS_BYTES ? words : `${clip(words, half)}\n${clip(words, half, "end")}`,
    claimed: marker.kind === "claim",
    concern: concernIn(text),
    ignoredMarker: marker.kind === "none" ? ignored() : undefined,
    blocked: marker.kind === "blocked" ? oneLine(marker.reason, 600) : undefined,
  };
}

/** Committing earlier work changes no file, yet it is progress. An empty commit is not. */
async function committedWork(tree: Tree, start: Look, end: Look): Promise<boolean> {
  const [from, to] = [start.position?.commit ?? null, end.position?.commit ?? null];
  if (to === null || to === from) return false;
  return from === null || tree.workIn(await tree.changes(from, to)).length > 0;
}
