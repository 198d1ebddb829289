import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import { listLabel } from "../../core/journal/job.ts";
import { EXIT_REFUSED } from "../../core/journal/outcome.ts";
import { type LoopRecord, elapsedMs, isUnfinished } from "../../core/journal/record.ts";
import { isVerified } from "../../core/rules/results.ts";
import { type Account, accountOf } from "../../report/account.ts";
import { disputedIn } from "../../report/account/remarks.ts";
import { taskLabel, tasksOf } from "../../report/account/tasks.ts";
import { nextLines, otherLoopLines, statusLines } from "../../report/text/status.ts";
import { isPaused, withWaitingLetters } from "../../state/inbox.ts";
import { readLastLoop } from "../../state/journal.ts";
import { readPhases } from "../../state/now.ts";
import { stateDocHealth } from "../../state/protocol/state-doc.ts";
import { type Strikes, readStrikes } from "../../state/strikes.ts";
import { isSameFile } from "../../system/given-path.ts";
import { load } from "../../system/load.ts";
import { count, oneLine } from "../../text/text.ts";
import { type Unsettled, isRunning, unsettledLoops } from "../finding/open-loops.ts";
import { chosenLoop } from "../finding/which-loop.ts";
import { type Host, type Subcommand, settingsIn } from "../subcommand.ts";

type TaskStatus = Awaited<ReturnType<typeof taskStatus>>;

/** The list that was named, else that of an unfinished loop, else the usual one, else that of the last loop, else any. */
async function findList(host: Host, given: unknown, last?: LoopRecord) {
  const { chooseTaskList } = await load(() => import("../../tasks/choose-list.ts"));
  const { listInPlace } = await load(() => import("../../tasks/list-file.ts"));
  const { project } = host;
  const { tasks, plansDir } = settingsIn(host);
  const its = last?.job.tasksFile ? listInPlace(project, last.job) : undefined;
  const lastList = its && existsSync(resolve(project, its.file)) ? its : undefined;
  const inUse = last && isUnfinished(last) ? lastList : undefined;
  const named = [given, inUse?.file, tasks].find((name) => typeof name === "string");
  const choice = await chooseTaskList(project, { file: named, plansDir, further: true });
  const file = lastList && (!choice.file || choice.isFurther) ? lastList.file : choice.file;
  const isLoops = Boolean(file && lastList && isSameFile(project, lastList.file, file));
  const others = [choice.file ?? [], choice.others].flat().filter((other) => other !== file);
  const remark = choice.advice ?? (others.length > 0 ? `There is also ${others.join(", ")}.` : undefined);
  return { name: file && { ...(isLoops && inUse), file }, own: isLoops ? last : undefined, remark };
}

async function taskStatus(host: Host, { name, own, remark }: Awaited<ReturnType<typeof findList>>) {
  if (!name) return null;
  const { file } = name;
  const { acceptedLately } = await load(() => import("../../state/accepted-tasks.ts"));
  const { viewTasks } = await load(() => import("../../tasks/view.ts"));
  // What was said to a loop that is merged or discarded reaches no later one.
  const talk = withWaitingLetters(host.project, own?.branch.end ? undefined : own?.talk);
  const { list, tally, next, leftOpen } = await viewTasks(host.project, name, {
    accepted: () => acceptedLately(host.project, file),
    failedTasks: own?.failedTasks ?? [],
    talk,
  });
  const isOpen = (key: string) => list.tasks.some((task) => task.key === key && task.state !== "done");
  return {
    file,
    tag: list.takenTag ?? null,
    total: tally.total,
    done: tally.done,
    next: next ? { id: next.id, title: next.title } : null,
    blocked: tally.reason ?? null,
    questions: talk.questions.flatMap(({ task, text }) =>
      task && isOpen(task.key) ? [{ id: task.id, title: task.title, question: text }] : [],
    ),
    warnings: [...list.warnings, ...leftOpen, ...(remark ? [remark] : [])],
  };
}

function loopStatus({ record, running, now }: Account) {
  return {
    id: record.id,
    running,
    outcome: record.ending?.outcome ?? null,
    reason: record.ending?.reason ?? null,
    verified: isVerified(record),
    reviewed: record.ending?.reviewed ?? false,
    disputed: disputedIn(record),
    sandbox: record.job.settings.sandbox ?? false,
    tasksFile: record.job.tasksFile ?? null,
    iterations: record.iterations.length,
    maxIterations: record.job.settings.maxIterations,
    tokens: record.tokens,
    costUsd: Number(record.costUsd.toFixed(9)),
    modelCalls: record.modelCalls,
    elapsedMs: running ? elapsedMs(record, Date.now()) : record.elapsedMs,
    now: (running ? now : []).flatMap(({ task, doing, sinceMs }) =>
      doing ? [{ task: task ? (task.id ?? task.title) : null, doing, sinceMs }] : [],
    ),
  };
}

/** One for each task, or one for a job. */
async function resultsOf(project: string, record: LoopRecord) {
  const results = tasksOf(record, await tasksListed(project, record));
  return results.map(({ id, title, status, judgement }) => ({ id, title, status, tests: judgement?.tests ?? [] }));
}

export async function tasksListed(project: string, { job, talk }: LoopRecord) {
  if (!job.tasksFile) return [];
  const { listInPlace } = await load(() => import("../../tasks/list-file.ts"));
  const { viewTasks } = await load(() => import("../../tasks/view.ts"));
  // The journal knows the tasks that were worked on, whatever has become of the list.
  const view = await viewTasks(project, listInPlace(project, job), { talk, failedTasks: [] }).catch(() => undefined);
  return view?.tasks ?? [];
}

const loopEntry = ({ record, running, worktree }: Unsettled) => ({
  id: record.id,
  branch: worktree?.branch ?? null,
  worktree: worktree?.root ?? null,
  running,
  outcome: record.ending?.outcome ?? null,
});

/** Less what `account`, which stands above them, has said of the same list. */
function taskLines(tasks: NonNullable<TaskStatus>, account?: Account): (string | false | null)[] {
  const { file, tag, total, done, next, blocked, warnings } = tasks;
  // Only this line says which tag of the file is meant.
  const isCounted = !tag && account?.tally?.done === done && account.tally.total === total;
  const lanes = account?.running ? account.now : [];
  const at = next && lanes.find(({ task }) => task?.id === next.id && task.title === next.title);
  return [
    !isCounted && `Tasks: ${done} of ${total} done in ${oneLine(listLabel(file, tag))}`,
    // A worker's line has its task's title.
    next ? !at?.lane && `${at ? "This" : "Next"} task: ${oneLine(taskLabel(next))}` : blocked,
    ...warnings,
  ];
}

/** Empty until there has been a strike, a hard reset or a pause that the headline does not show. */
function runLine({ runId, strikes }: Strikes, isPausing: boolean): string {
  const parts = [runId > 1 && `Run ${runId}`, strikes > 0 && count(strikes, "strike"), isPausing && "paused"];
  return parts.filter(Boolean).join(" · ");
}

/** Two lists must not pass for one. */
function otherListLine({ job }: LoopRecord, shown: TaskStatus): string | undefined {
  const isShown = job.tasksFile === shown?.file && (job.tasksTag ?? shown?.tag) === shown?.tag;
  return job.tasksFile && !isShown
    ? `That loop's tasks are from ${oneLine(listLabel(job.tasksFile, job.tasksTag))}.`
    : undefined;
}

export const status: Subcommand = {
  name: "status",
  summary: "What needs you, what to look at and what is verified",
  options: { "--json": "For scripts", "--tasks [file]": "Read this task list" },
  async run({ options }, host) {
    const { project, prefix } = host;
    const record = options.loop === undefined ? readLastLoop(project) : chosenLoop({ options }, host);
    // An answer that still waits in the inbox has settled its question.
    if (record) record.talk = withWaitingLetters(project, record.talk);
    const running = record !== undefined && (await isRunning(project, record));
    const ladder = readStrikes(project);
    const { runId, strikes } = ladder;
    const stateDoc = stateDocHealth(project);
    const paused = isPaused(project);
    let tasks: TaskStatus = null;
    let undecided: string | undefined;
    let fault: Refusal | undefined;
    try {
      const found = await findList(host, options.tasks, record);
      tasks = await taskStatus(host, found);
      if (!tasks) undecided = found.remark;
    } catch (error) {
      // A broken list must not hide how a loop stands.
      if (!record || options.tasks || !(error instanceof Refusal)) throw error;
      fault = error;
    }

    const loops = await unsettledLoops(host.away?.checkout ?? project, record);
    const phases = running ? readPhases(project, record.id) : undefined;
    const account =
      record && accountOf(record, { prefix, running, phases, loop: host.loopName ?? options.loop?.toString() });
    if (options.json) {
      const loop = account ? { ...loopStatus(account), results: await resultsOf(project, record) } : null;
      host.print(asciiJson({ runId, strikes, paused, loop, loops: loops.map(loopEntry), tasks, stateDoc }));
    } else {
      const others = loops.filter((other) => other.record.id !== record?.id);
      const { columns } = process.stdout;
      const otherList = record && otherListLine(record, tasks);
      const isLoopsList = !options.tasks && !otherList;
      const isTooLong = stateDoc && stateDoc.lines > stateDoc.limit;
      const lines = [
        otherList,
        runLine(ladder, paused && !(running && record.paused)),
        ...(tasks ? taskLines(tasks, isLoopsList ? account : undefined) : [undecided]),
        isTooLong && `confucius.md: ${stateDoc.lines} of ${stateDoc.limit} lines; ${prefix} trim shortens it`,
        ...otherLoopLines(others.map((other) => accountOf(other.record, { prefix, running: other.running }))),
        account && !running && nextLines(account, columns),
      ];
      const lead = account
        ? statusLines(account, columns)
        : [`No loop has run in this ${loops.length > 0 ? "folder" : "project"} yet.`];
      const isNews = (line?: string | false | null) => line && line !== record?.ending?.reason;
      host.print([...lead, ...lines.filter(isNews)].join("\n"));
    }
    if (fault) host.warn(fault.message);
    return fault ? EXIT_REFUSED : 0;
  },
};

/** Control characters are escaped, not removed on the way to the terminal, so scripts get the true text. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
