// What has become of each task, and the morning's groups: what needs the user, what deserves a look, what is proven.
import type { Iteration, TaskName, TaskTally } from "../../core/journal/iteration.ts";
import type { Judgement, Status } from "../../core/journal/judgement.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { heldTasks } from "../../core/journal/talk.ts";
import type { Task } from "../../core/project/task.ts";
import { acceptances, isTakenBack, judgementOf, judgementOfJob, tasksInPlace } from "../../core/rules/results.ts";
import { count, oneLine, someOf, wholeCommand } from "../../text/text.ts";
import { jobLine } from "./job.ts";
import { STATUSES, type Worded, proofWords, stayed } from "./verdicts.ts";

const CONCERNS_SHOWN = 3;

export type Named = Pick<TaskName, "id" | "title">;

/** A task, or the job of a loop with no list. */
export interface TaskAccount extends Named {
  /** Unset for a job. */
  key?: string;
  status: Status | "open" | "parked" | "failed" | "skipped";
  /** Set once it is done. */
  judgement?: Judgement;
  /** Why it failed. */
  failure?: string;
  iterations: Iteration[];
}

const GROUPS = {
  needs: { text: "Needs you", tone: "bad" },
  look: { text: "Look at", tone: "warn" },
  undone: { text: "Taken back", tone: "plain" },
  "no-code": { text: "No code", tone: "plain" },
  verified: { text: "Verified", tone: "good" },
} satisfies Record<string, Worded>;

export interface Row {
  group: keyof typeof GROUPS;
  /** Unset for what is about no one task. */
  about?: Named & Pick<TaskAccount, "key">;
  says: string;
}

export interface Group extends Worded {
  kind: Row["group"];
  rows: Row[];
}

export const taskLabel = ({ id, title }: Named) => `${id ?? ""} ${title}`.trimStart();
export const tasksDone = ({ done, total }: TaskTally) => `${done} of ${count(total, "task")} done`;

export function questionLine({ id, title }: Named, question: string): string {
  return oneLine(`Question on ${taskLabel({ id, title: `"${oneLine(title, 60)}"` })}: ${question}`);
}

/** "2 verified, 1 not tested". Empty where no task is done. */
export function kindsDone(record: LoopRecord): string {
  const statuses = tasksInPlace(record).map((accepted) => judgementOf(record, accepted).status);
  const counts = Object.entries(STATUSES).map(([kind, { text }]) => {
    const amount = statuses.filter((status) => status === kind).length;
    return amount > 0 && `${amount} ${text}`;
  });
  return counts.filter(Boolean).join(", ");
}

/**
 * The tasks that the loop has worked on, the accepted ones first. Given its list as that is now, those that it has done or
 * has yet to do instead; given an empty one, those that the journal still has a word on.
 */
export function tasksOf(record: LoopRecord, listed?: readonly Task[]): TaskAccount[] {
  if (record.mode !== "tasks") return [jobAccount(record)];
  const { talk, failedTasks, main, rewordings } = record;
  const firstKey = (key: string) => rewordings.get(key) ?? key;
  const worked = new Map<string, Iteration[]>();
  for (const iteration of record.iterations.filter(({ task }) => task)) {
    const key = firstKey(iteration.task!.key);
    if (!worked.get(key)?.push(iteration)) worked.set(key, [iteration]);
  }
  const done = new Map(tasksInPlace(record).map((accepted) => [accepted.task!.key, accepted]));
  const states = new Map(listed?.map(({ key, state }) => [key, state]));
  const held = heldTasks(talk);
  const failures = new Map(failedTasks.map(({ key, reason }) => [key, reason]));
  const asking = new Set(talk.questions.map(({ task }) => task?.key));
  const known = [
    ...(listed ?? []),
    ...acceptances(record).map(({ task }) => task),
    ...(listed ? [] : [...worked.values()].map((iterations) => iterations.at(-1)!.task)),
    ...(listed?.length === 0
      ? [main.task, ...talk.questions.map(({ task }) => task), ...failedTasks, ...talk.skipped]
      : []),
  ];
  const all = new Map(known.flatMap((task) => (task ? [[task.key, task] as const] : [])));
  return [...all.values()].flatMap(({ key, id, title }): TaskAccount[] => {
    const task = { key, id, title, iterations: worked.get(firstKey(key)) ?? [] };
    const state = states.get(key);
    // The user may have reopened it in the list.
    const accepted = state === undefined || state === "done" ? done.get(key) : undefined;
    const judgement = accepted && judgementOf(record, accepted);
    if (judgement) return [{ ...task, status: judgement.status, judgement }];
    // It was ticked before this loop, or by hand.
    if (state === "done") return [];
    const isFailed = state === "failed" || failures.has(key);
    const rest = asking.has(key) ? "parked" : isFailed ? "failed" : state === "other" ? "skipped" : "open";
    return [{ ...task, status: held.get(key) ?? rest, failure: failures.get(key) }];
  });
}

function jobAccount(record: LoopRecord): TaskAccount {
  const { iterations, job } = record;
  const judgement = judgementOfJob(record);
  const kept = iterations.filter((iteration) => stayed(record, iteration) || iteration.followsUp);
  return { id: null, title: jobLine(job), status: judgement?.status ?? "open", judgement, iterations: kept };
}

/** Empty groups are left out. */
export function groupsOf(record: LoopRecord): Group[] {
  const tasks = tasksOf(record);
  const job = record.mode === "tasks" ? undefined : tasks[0];
  const takenBack = acceptances(record).filter((accepted) => isTakenBack(record, accepted));
  const rows: Row[] = [
    ...needs(record, tasks, job).map((row): Row => ({ ...row, group: "needs" })),
    ...tasks.flatMap((task) => (task.judgement || job ? [...judged(task), ...concerns(task.iterations, task)] : [])),
    ...(job ? [] : concerns(record.iterations.filter(({ task }) => !task))),
    ...takenBack.map(({ task }): Row => ({
      group: "undone",
      about: task,
      says: heldTasks(record.talk).has(task!.key) ? "skipped" : "open again",
    })),
  ];
  return (Object.keys(GROUPS) as Row["group"][])
    .map((kind) => ({ kind, ...GROUPS[kind], rows: rows.filter(({ group }) => group === kind) }))
    .filter((group) => group.rows.length > 0);
}

function needs(record: LoopRecord, tasks: TaskAccount[], job?: Named): Omit<Row, "group">[] {
  const { talk, movedTasks, standing, branch } = record;
  const rows = [
    ...talk.questions.flatMap(({ task: about = job, text }) => (about ? [{ about, says: `"${text}"` }] : [])),
    ...tasks.flatMap((about) => (about.failure === undefined ? [] : [{ about, says: `failed: ${about.failure}` }])),
  ];
  const tally = movedTasks ?? standing.tasks;
  const stuck = new Set(rows.map(({ about }) => String(about.id)));
  for (const task of tally?.waiting ?? [])
    if (tally?.state === "blocked" || task.for.some((id) => stuck.has(id)))
      rows.push({ about: task, says: `waits for ${someOf(task.for, 4)}` });
  if (!branch.failure || branch.end) return rows;
  const causes = [
    ...branch.failure.conflicts.map((path) => `${path} conflicts`),
    ...branch.failure.failing.map((command) => `${wholeCommand(command)} fails`),
  ];
  return [{ says: `The last merge failed: ${someOf(causes, 4)}.` }, ...rows];
}

/** A group's label says the status, but for those to look at. */
function judged(about: TaskAccount): Row[] {
  if (!about.judgement) return [];
  const { status, reason } = about.judgement;
  if (status === "verified" || status === "no-code") return [{ group: status, about, says: reason }];
  return [{ group: "look", about, says: proofWords(about.judgement) }];
}

function concerns(iterations: readonly Iteration[], about?: Named): Row[] {
  const said = new Set(iterations.flatMap(({ concern }) => concern ?? []));
  return [...said].slice(-CONCERNS_SHOWN).map((text) => ({ group: "look", about, says: `the agent says: "${text}"` }));
}
