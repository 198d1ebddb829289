import type { Iteration, Settled, TaskResult, Work } from "../../../core/journal/events.ts";
import { listOf } from "../../../core/journal/job.ts";
import { isStuck, iterationsOnTask, lastIteration } from "../../../core/journal/lanes.ts";
import type { Task } from "../../../core/project/task.ts";
import { dueForSecondRound } from "../../../core/rules/asking.ts";
import { acceptances } from "../../../core/rules/results.ts";
import { oneLine } from "../../../core/text/text.ts";
import { claimAgain, taskRefused } from "../../../prompt/feedback.ts";
import { markTask, syncScoreboard } from "../../../tasks/mark.ts";
import { taskName } from "../../../tasks/pick.ts";
import { startableTasks } from "../../../tasks/side-by-side.ts";
import { checksGate, skipsGate } from "../../gates/checks.ts";
import type { Gate } from "../../gates/gate.ts";
import { landingGate } from "../../gates/landing.ts";
import { mergeGate } from "../../gates/merge.ts";
import type { Ruling } from "../../gates/pipeline.ts";
import { workOnJob } from "../../gates/proof.ts";
import { qaGate } from "../../gates/qa.ts";
import { taskChecksGate } from "../../gates/task-checks.ts";
import { contractGate, ownCommandBefore, siblingsGate, verificationGate } from "../../gates/task.ts";
import type { Loop } from "../../loop.ts";
import { keepCutOff } from "../cut-off.ts";
import { type Assignment, type Finished, type Mode, judged } from "../mode.ts";
import { lastGates } from "../plain.ts";
import { secondRound } from "../second-round.ts";
import { earlierWork, firstRound, workOnTask } from "./earlier-work.ts";
import { failTask } from "./fail.ts";
import { findListAgain, warnOfOtherTag } from "./list-place.ts";
import { reopenAfterCrash, reviewList, warnOfStrayTicks } from "./list-review.ts";
import { listFile, nameOf, readTasks } from "./list.ts";
import { leaveToWorkers, parkOrSkip, parkingGate, setAsideWork, tamperingQuestion } from "./park.ts";

/** A task list: one task is handed over, claimed, then marked done, reopened or set aside. */
export function tasksMode(loop: Loop): Mode {
  const tally = async () => (await readTasks(loop)).tally;
  // A list is judged by its tasks. One that was finished before the loop began leaves only its checks to mend.
  const workOnChecks = () => (acceptances(loop.record).length > 0 ? undefined : workOnJob(loop));
  return {
    givesStrikes: true,
    logsProgress: true,
    tally,
    open: (left) => keepCutOff(loop, left),
    closingGates: async () =>
      (await tally()).state === "done" ? lastGates(loop, "green", { onlyDisputes: true }, workOnChecks) : [],
    moveOn: async () =>
      (await parkOrSkip(loop)) ||
      (isStuck(loop.state) && (await failTask(loop))) ||
      (await leaveToWorkers(loop)) ||
      Boolean(loop.record.talk.listChanged),
    startable: async (underWay) =>
      startableTasks({ file: listFile(loop), tasks: (await readTasks(loop)).tasks }, underWay),
    async beforeBaseline(since) {
      await findListAgain(loop, since.snapshot);
      await warnOfStrayTicks(loop);
      await reopenAfterCrash(loop, since);
      await syncScoreboard(loop.tree.project, listFile(loop));
      for (const sentence of (await readTasks(loop)).leftOpen) loop.journal.warn(sentence);
    },
    async unproven() {
      const due = dueForSecondRound(loop.record, Date.now());
      const listed = due.length > 0 ? (await readTasks(loop)).tasks : [];
      return due.find(({ task }) => listed.some(({ key, state }) => key === task?.key && state === "done"));
    },
    async assign(key, unproven) {
      warnOfOtherTag(loop);
      const view = await readTasks(loop, loop.tree);
      const wanted = unproven?.task?.key ?? key;
      const task = wanted === undefined ? view.next : view.tasks.find((listed) => listed.key === wanted);
      // In a second round the task is done, and its place in the list is not the agent's to change.
      const handed = { ...view, next: unproven ? undefined : task };
      if (task) await beginTask(loop, task, unproven);
      const usual: Assignment = {
        task,
        list: handed.list,
        earlierWork: task && (await setAsideWork(loop, task)),
        mend: () => reviewList(loop, handed),
        // With every task done, an iteration is only there to turn the checks green.
        gates: task
          ? taskGates(loop, task, view.list.goal, unproven)
          : [
              checksGate(loop),
              skipsGate(loop),
              mergeGate(loop),
              landingGate(loop),
              ...lastGates(loop, "green", {}, workOnChecks),
            ],
        abandon: async ({ work }) => task && writeVerdict(loop, task, false, work.claimed),
        async settle(candidate, ruling) {
          const settled = task ? await settleTask(loop, task, candidate, ruling) : judged(candidate, ruling);
          return { ...settled, tasks: await tally() };
        },
      };
      return unproven ? secondRound(loop, unproven, usual) : usual;
    },
  };
}

const redInPlace = ({ coordinator }: Loop) =>
  coordinator.record.standing.checks.flatMap(({ command, passed }) => (passed ? [] : [command]));

/** A check that another worker has turned green gates this one's task too. */
function excusedChecks(loop: Loop): string[] {
  const red = loop.state.task?.redChecks ?? [];
  return loop.worker ? red.filter((command) => redInPlace(loop).includes(command)) : red;
}

async function beginTask(loop: Loop, task: Task, unproven?: Iteration): Promise<void> {
  const inHand = loop.state.task;
  const was = task.key === inHand?.key ? task.key : undefined;
  const redChecks = was === undefined ? redInPlace(loop) : excusedChecks(loop);
  const ownBefore = was === undefined && !unproven ? await ownCommandBefore(loop, task) : undefined;
  if (was === undefined || redChecks.length < inHand!.redChecks.length)
    loop.journal.emit({ type: "task-start", task: nameOf(task), was, redChecks, ownBefore });
}

/** The agent may have reworded a task that is known by its title. */
const asWordedNow = ({ state }: Loop, task: Task): Task => ({ ...task, key: state.task?.key ?? task.key });

function taskGates(loop: Loop, task: Task, goal?: string, unproven?: Iteration): Gate[] {
  const subject = async () => ({
    earlier: [...earlierWork(loop), ...firstRound(loop, unproven), ...iterationsOnTask(loop.journal)],
    task: asWordedNow(loop, task),
    tasks: (await readTasks(loop)).list.tasks,
  });
  const hasLaterTasks = async () =>
    (await readTasks(loop)).tasks.some(
      ({ key, state }) => key !== asWordedNow(loop, task).key && (state === "open" || state === "in-progress"),
    );
  return [
    parkingGate(loop),
    taskChecksGate(loop, { excused: () => excusedChecks(loop), hasLaterTasks }),
    skipsGate(loop),
    mergeGate(loop),
    landingGate(loop),
    verificationGate(loop, task),
    siblingsGate(loop),
    contractGate(loop, task),
    qaGate(loop, "claimed", subject),
    ...lastGates(loop, "claimed", { task, goal }, () => workOnTask(loop, unproven)),
  ];
}

async function settleTask(loop: Loop, handed: Task, candidate: Finished, ruling: Ruling): Promise<Settled> {
  const name = taskName(handed);
  const task = taskResult(loop, asWordedNow(loop, handed), candidate.work, ruling);
  task.question = tamperingQuestion(loop, task, candidate.work);
  await writeVerdict(loop, handed, task.verdict === "done", candidate.work.claimed);
  const question = questionIn(candidate.work);
  if (question) loop.journal.warn(`On the task ${name}, the agent asked: ${question}`);
  return { ...judged(candidate, ruling, task.verdict === "repeat" ? claimAgain(name) : task.refusal), task };
}

function taskResult(
  { journal, tree }: Loop,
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
function writeVerdict(loop: Loop, handed: Task, done: boolean, claimed: boolean): Promise<void> {
  const { tree } = loop.coordinator;
  const [list, { key }] = [listOf(loop.job), asWordedNow(loop, handed)];
  return tree.outside(async () => {
    // The list on another branch is not the one that the task came from.
    if (loop.state.onOtherBranch) return;
    const state = (await readTasks(loop)).list.tasks.find((task) => task.key === key)?.state;
    // While a worker was at it, the user may have taken the task off the list.
    if (done && state) await markTask(tree.project, list, key, "done", { now: new Date() });
    // A task in progress stays so, which makes it the next one again.
    else if (claimed && !loop.worker && state !== "in-progress")
      await markTask(tree.project, list, key, "open", { now: new Date(), openSteps: handed.openSteps });
    else await syncScoreboard(tree.project, list.file);
  });
}
