// The judgements of a loop's tasks, or of its job, as they stand for the files that the user gets.
import type { Iteration, Standing } from "../journal/iteration.ts";
import type { Judgement, Status } from "../journal/judgement.ts";
import type { Ending } from "../journal/outcome.ts";
import type { LoopRecord } from "../journal/record.ts";
import { isUndone, keptIterations, lastByHand } from "../journal/runs.ts";
import { notedTasks } from "../journal/talk.ts";
import { recordedForJob } from "../journal/upgrade.ts";
import { LEFT_OUT, proofRemoved, withOnlyTests } from "./judge.ts";

/** The iteration that got each task accepted. A task that was undone and done again counts as it was the last time. */
export function acceptances({ iterations }: Pick<LoopRecord, "iterations">): Iteration[] {
  const done = iterations.filter(({ task }) => task?.verdict === "done");
  return [...new Map(done.map((iteration) => [iteration.task?.key, iteration])).values()];
}

/** The accepted tasks that neither an undo nor a note has reopened. */
export function tasksInPlace(record: LoopRecord): Iteration[] {
  const { iterations, talk, main, workers, reopened = [] } = record;
  const open = new Set([...reopened, ...notedTasks(talk)]);
  const lastTries = new Map(
    iterations.flatMap(({ task, number, followsUp }) => (followsUp ? [] : [[task?.key, number]])),
  );
  for (const { task, open: underWay } of [main, ...workers.values()])
    if (task && underWay && !underWay.followsUp) open.add(task.key);
  return acceptances(record).filter(
    ({ task, number }) => !open.has(task!.key) && number >= (lastTries.get(task!.key) ?? 0),
  );
}

/** Whether an undo has taken an accepted task out. One that only a note has reopened is open with its work in place. */
export function isTakenBack(record: LoopRecord, { task, number }: Iteration): boolean {
  const isNoted = record.talk.notes.some((note) => note.task?.key === task!.key);
  return Boolean(record.reopened?.includes(task!.key)) && (isUndone(record, number) || !isNoted);
}

/** Until a restore brings the same files back. */
export function movedSinceJudged(record: LoopRecord): boolean {
  return record.undone === true && lastByHand(record)?.after !== record.snapshot;
}

/** Of an iteration that got a task accepted. With only its second round undone, the first result stands. */
export function judgementOf(record: LoopRecord, { number, followsUp, judgement }: Iteration): Judgement {
  if (followsUp && isUndone(record, followsUp)) return LEFT_OUT;
  if (!isUndone(record, number)) return judgement ? withTestsLeft(record, number, judgement) : LEFT_OUT;
  return followsUp ? judgementOf(record, record.iterations[followsUp - 1]!) : LEFT_OUT;
}

/** A test that later work has removed proves nothing of the files as they are. */
function withTestsLeft(record: LoopRecord, judgedIn: number, judgement: Judgement): Judgement {
  const removers = keptIterations(record, judgedIn + 1).filter(
    (later) =>
      later.judgement?.removes?.some((name) => judgement.tests.includes(name)) && !isUndone(record, later.number),
  );
  const last = removers.at(-1)?.task;
  if (!last) return judgement;
  const tests = judgement.tests.filter((name) => !removers.some((later) => later.judgement!.removes!.includes(name)));
  return tests.length > 0 ? withOnlyTests(judgement, tests) : proofRemoved(judgement, String(last.id ?? last.title));
}

/** Of a loop that is complete, on the files that `standing` is about. It is verified only if all its tasks are. */
export function judgeLoop(record: LoopRecord, standing: Standing): Pick<Ending, "verified" | "reviewed" | "disputed"> {
  const done = tasksInPlace(record);
  const winner = record.iterations[(record.winner ?? 0) - 1];
  const last = winner ?? standing;
  const statuses = done.length > 0 ? done.map((it) => judgementOf(record, it).status) : [statusOfJob(record, last)];
  if (done.length > 0 && last.disputes) statuses.push(last.review?.verdict === "PASS" ? "reviewed" : "disputed");
  const judged = [...new Set([...done, last])];
  const disputed = [...new Set(judged.flatMap(({ disputes = [] }) => disputes.map(({ text }) => text)))];
  const reviewed =
    (statuses.includes("reviewed") || judged.some(({ review }) => review?.verdict === "PASS")) &&
    statuses.every((status) => status === "verified" || status === "reviewed");
  return {
    verified: statuses.every((status) => status === "verified"),
    ...(reviewed && { reviewed }),
    ...(disputed.length > 0 && { disputed }),
  };
}

function statusOfJob({ job, mode, winner }: LoopRecord, standing: Standing): Status {
  const isIteration = "number" in standing;
  if (mode === "attempts" && isIteration && !winner) return LEFT_OUT.status;
  // A plan has its own check, and an --until may pass before any work.
  const needsNoProof = job.plan !== undefined || (Boolean(job.settings.until) && !isIteration);
  return standing.judgement?.status ?? (needsNoProof ? "verified" : "untested");
}

/** Of a loop with no list, once it is complete and for as long as its files are those that were judged. */
export function judgementOfJob(record: LoopRecord): Judgement | undefined {
  const { ending, standing, mode, winner, iterations } = record;
  if (ending?.outcome !== "complete" || movedSinceJudged(record)) return undefined;
  if (mode === "attempts" && !winner && iterations.length > 0 && !ending.verified) return LEFT_OUT;
  return standing.judgement ?? recordedForJob(ending, standing);
}

/** Whether the loop ended verified, and no undo has come since. */
export const isVerified = (record: LoopRecord) => Boolean(record.ending?.verified) && !movedSinceJudged(record);
