import type { Iteration, Settled, TaskResult, Work } from "../../../core/journal/iteration.ts";
import { listOf } from "../../../core/journal/job.ts";
import { isStuck, iterationsOnTask, lastIteration } from "../../../core/journal/lanes.ts";
import { notedTasks } from "../../../core/journal/talk.ts";
import type { Task } from "../../../core/project/task.ts";
import { dueForSecondRound } from "../../../core/rules/asking.ts";
import { acceptances } from "../../../core/rules/results.ts";
import { earlierRounds } from "../../../core/rules/rounds.ts";
import { claimAgain, taskRefused } from "../../../prompt/feedback.ts";
import { markTask, syncScoreboard } from "../../../tasks/edits/mark.ts";
import { isOpen, taskName } from "../../../tasks/pick.ts";
import { startableTasks } from "../../../tasks/side-by-side.ts";
import type { TaskView } from "../../../tasks/view.ts";
import { oneLine } from "../../../text/text.ts";
import { checksGate } from "../../gates/checks.ts";
import type { Gate } from "../../gates/gate.ts";
import { notesGate } from "../../gates/notes.ts";
import { objectionGates } from "../../gates/objections.ts";
import type { Ruling } from "../../gates/pipeline.ts";
import { workOnJob } from "../../gates/proof.ts";
import { qaGate } from "../../gates/qa.ts";
import { roundsBefore } from "../../gates/rounds.ts";
import { taskChecksGate } from "../../gates/task-checks.ts";
import { contractGate, ownCommandBefore, siblingsGate, verificationGate } from "../../gates/task.ts";
import type { Lane } from "../../lane.ts";
import { keepCutOff } from "../cut-off.ts";
import { type Assignment, type Finished, type Mode, judged } from "../mode.ts";
import { lastGates } from "../plain.ts";
import { secondRound } from "../second-round.ts";
import { changeList, inheritAdditions } from "./changes.ts";
import { earlierWork, workOnTask } from "./earlier-work.ts";
import { failTask } from "./fail.ts";
import { reopenAfterCrash, reviewList, warnOfStrayTicks } from "./list-edits.ts";
import { findListAgain, warnOfOtherTag } from "./list-place.ts";
import { listFile, nameOf, readTasks } from "./list.ts";
import { leaveToWorkers, parkOrSkip, parkingGate, setAsideWork, tamperingQuestion } from "./park.ts";

/** A task list: one task is handed over, claimed, then marked done, reopened or set aside. */
export function tasksMode(lane: Lane): Mode {
  const tally = async () => (await readTasks(lane)).tally;
  // A list is judged by its tasks. One that was finished before the loop began leaves only its checks to mend.
  const workOnChecks = () => (acceptances(lane.record).length > 0 ? undefined : workOnJob(lane));
  return {
    givesStrikes: true,
    logsProgress: true,
    tally,
    open(left) {
      if (!left) inheritAdditions(lane);
      return keepCutOff(lane, left);
    },
    closingGates: async () =>
      (await tally()).state === "done" ? lastGates(lane, "green", { onlyDisputes: true }, workOnChecks) : [],
    async moveOn() {
      // First, since a task is parked only if another can start.
      const hasChanged = !lane.worker && (await changeList(lane));
      const hasLeftTask =
        (await parkOrSkip(lane)) || (isStuck(lane.state) && (await failTask(lane))) || (await leaveToWorkers(lane));
      // A note may wait for the very task that has failed.
      if (hasLeftTask && !lane.worker) await changeList(lane);
      return hasChanged || hasLeftTask || Boolean(lane.record.talk.listChanged);
    },
    startable: async (underWay) =>
      startableTasks({ file: listFile(lane), tasks: (await readTasks(lane)).tasks }, underWay),
    async beforeBaseline(since) {
      await findListAgain(lane, since.snapshot);
      await warnOfStrayTicks(lane);
      await reopenAfterCrash(lane, since);
      await syncScoreboard(lane.tree.project, listFile(lane));
      for (const sentence of (await readTasks(lane)).leftOpen) lane.journal.warn(sentence);
    },
    async unproven() {
      const due = dueForSecondRound(lane.record, Date.now());
      const listed = due.length > 0 ? (await readTasks(lane)).tasks : [];
      return due.find(({ task }) => listed.some(({ key, state }) => key === task?.key && state === "done"));
    },
    async assign(key, unproven) {
      warnOfOtherTag(lane);
      const view = await readTasks(lane, lane.tree);
      const wanted = unproven?.task?.key ?? key;
      const task = wanted === undefined ? nextTask(lane, view) : view.tasks.find((listed) => listed.key === wanted);
      // In a second round the task is done, and its place in the list is not the agent's to change.
      const handed = { ...view, next: unproven ? undefined : task };
      if (task) await beginTask(lane, task, unproven);
      const usual: Assignment = {
        task,
        list: handed.list,
        earlierWork: task && (await setAsideWork(lane, task)),
        mend: () => reviewList(lane, handed),
        // With every task done, an iteration is only there to turn the checks green.
        gates: task
          ? taskGates(lane, task, view.list.goal)
          : [checksGate(lane), ...objectionGates(lane), ...lastGates(lane, "green", {}, workOnChecks)],
        abandon: async ({ work }) => task && writeVerdict(lane, task, false, work.claimed),
        async settle(candidate, ruling) {
          const settled = task ? await settleTask(lane, task, candidate, ruling) : judged(candidate, ruling);
          return { ...settled, tasks: await tally() };
        },
      };
      return unproven ? secondRound(lane, unproven, usual) : usual;
    },
  };
}

/** A task that a note has reopened waits for the one in hand, whose unfinished work is in the files. */
function nextTask({ record, state }: Lane, { next, tasks }: TaskView): Task | undefined {
  const inHand = tasks.find((task) => task.key === state.task?.key && isOpen(task));
  const isReopened =
    next && notedTasks(record.talk).has(next.key) && earlierRounds(record, next.key, Infinity).length > 0;
  return (isReopened && inHand) || next;
}

const redInPlace = ({ main }: Lane) =>
  main.record.standing.checks.flatMap(({ command, passed }) => (passed ? [] : [command]));

/** A check that another worker has turned green gates this one's task too. */
function excusedChecks(lane: Lane): string[] {
  const red = lane.state.task?.redChecks ?? [];
  return lane.worker ? red.filter((command) => redInPlace(lane).includes(command)) : red;
}

async function beginTask(lane: Lane, task: Task, unproven?: Iteration): Promise<void> {
  const inHand = lane.state.task;
  const was = task.key === inHand?.key ? task.key : undefined;
  const redChecks = was === undefined ? redInPlace(lane) : excusedChecks(lane);
  const ownBefore = was === undefined && !unproven ? await ownCommandBefore(lane, task) : undefined;
  if (was === undefined || redChecks.length < inHand!.redChecks.length)
    lane.journal.emit({ type: "task-start", task: nameOf(task), was, redChecks, ownBefore });
}

/** The agent may have reworded a task that is known by its title. */
const asWordedNow = ({ state }: Lane, task: Task): Task => ({ ...task, key: state.task?.key ?? task.key });

function taskGates(lane: Lane, task: Task, goal?: string): Gate[] {
  const subject = async () => ({
    earlier: [
      ...earlierWork(lane),
      ...roundsBefore(lane).flatMap(({ number }) => lane.record.iterations[number - 1] ?? []),
      ...iterationsOnTask(lane.journal),
    ],
    task: asWordedNow(lane, task),
    tasks: (await readTasks(lane)).list.tasks,
  });
  const hasLaterTasks = async () =>
    (await readTasks(lane)).tasks.some((other) => other.key !== asWordedNow(lane, task).key && isOpen(other));
  return [
    parkingGate(lane),
    taskChecksGate(lane, { excused: () => excusedChecks(lane), hasLaterTasks }),
    ...objectionGates(lane),
    notesGate(lane),
    verificationGate(lane, task),
    siblingsGate(lane),
    contractGate(lane, task),
    qaGate(lane, "claimed", subject),
    ...lastGates(lane, "claimed", { task, goal }, () => workOnTask(lane)),
    // Proof and a review take a while.
    notesGate(lane),
  ];
}

async function settleTask(lane: Lane, handed: Task, candidate: Finished, ruling: Ruling): Promise<Settled> {
  const name = taskName(handed);
  const task = taskResult(lane, asWordedNow(lane, handed), candidate.work, ruling);
  task.question = tamperingQuestion(lane, task, candidate.work);
  await writeVerdict(lane, handed, task.verdict === "done", candidate.work.claimed);
  const question = questionIn(candidate.work);
  if (question) lane.journal.warn(`On the task ${name}, the agent asked: ${question}`);
  return { ...judged(candidate, ruling, task.verdict === "repeat" ? claimAgain(name) : task.refusal), task };
}

function taskResult(
  { journal, tree }: Lane,
  task: Task,
  work: Work,
  { evidence, refusal, interrupted }: Ruling,
): TaskResult {
  const name = nameOf(task);
  const { verification } = evidence;
  if (!work.claimed || interrupted) return { ...name, verdict: "open" };
  if (refusal) return { ...name, verdict: "refused", verification, refusal: taskRefused(taskName(task), refusal) };
  const inPlace = [...iterationsOnTask(journal).filter(({ discarded }) => !discarded), work];
  const worked = inPlace.some((run) => run.worked || tree.workIn(run.changes).length > 0);
  const last = lastIteration(journal)?.task;
  const isRepeat = last?.key === task.key && last.verdict === "repeat";
  if (!verification && !worked && !isRepeat && evidence.review?.verdict !== "PASS")
    return { ...name, verdict: "repeat" };
  return { ...name, verdict: "done", verification, verified: evidence.judgement?.status === "verified" };
}

/** An agent that asks instead of working, and does not say that it is blocked, would otherwise go unheard. */
function questionIn({ worked, claimed, blocked, closingWords }: Work): string | undefined {
  if (worked || claimed || blocked !== undefined) return undefined;
  const questions = closingWords.split("\n").filter((line) => /[?？][*_)"]*(\s|$)/.test(line));
  return oneLine(questions.join(" "), 300);
}

/** No tick stays in the file unverified. */
function writeVerdict(lane: Lane, handed: Task, done: boolean, claimed: boolean): Promise<void> {
  const { tree } = lane.main;
  const [list, { key }] = [listOf(lane.job), asWordedNow(lane, handed)];
  return tree.outside(async () => {
    // The list on another branch is not the one that the task came from.
    if (lane.state.onOtherBranch) return;
    const state = (await readTasks(lane)).list.tasks.find((task) => task.key === key)?.state;
    // While a worker was at it, the user may have taken the task off the list.
    if (done && state) await markTask(tree.project, list, key, "done", { now: new Date() });
    // A task in progress stays so, which makes it the next one again.
    else if (claimed && !lane.worker && state !== "in-progress")
      await markTask(tree.project, list, key, "open", { now: new Date(), openSteps: handed.openSteps });
    else await syncScoreboard(tree.project, list.file);
  });
}
