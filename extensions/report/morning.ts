// The morning's screen: what needs the user, what deserves a look, and what is proven.
import type { Iteration, TaskName } from "../core/journal/events.ts";
import type { Judgement, Status } from "../core/journal/judgement.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { acceptances, judgementOf, judgementOfJob, tasksInPlace } from "../core/rules/results.ts";
import { STATUS_WORDS } from "../core/rules/summaries.ts";
import { count, oneLine, someOf, wholeCommand } from "../core/text/text.ts";
import { proofWords } from "./assurance.ts";
import { jobLine } from "./job-line.ts";
import type { Line } from "./lines.ts";

const TITLE_LENGTH = 32;
const MOST_ROWS = 12;
const CONCERNS_SHOWN = 3;

export interface Row {
  /** A task, or the job. A row that sums several up has none. */
  about?: Pick<TaskName, "id" | "title">;
  says: string;
}

export interface Group {
  label: "Needs you" | "Look at" | "Taken back" | "No code" | "Verified";
  rows: Row[];
}

/** Empty groups are left out. */
export function morningGroups(record: LoopRecord): Group[] {
  const groups = record.mode === "tasks" ? taskGroups(record) : jobGroups(record);
  const { failure, end } = record.branch;
  const causes = [
    ...(failure?.conflicts ?? []).map((path) => `${path} conflicts`),
    ...(failure?.failing ?? []).map((command) => `${wholeCommand(command)} fails`),
  ];
  if (failure && !end) groups[0]!.rows.unshift({ says: `The last merge failed: ${someOf(causes, 4)}.` });
  return groups.filter(({ rows }) => rows.length > 0);
}

export function tasksDone({ movedTasks, standing }: LoopRecord): string | undefined {
  const tasks = movedTasks ?? standing.tasks;
  return tasks && `${tasks.done} of ${count(tasks.total, "task")} done`;
}

/** "2 verified, 1 not tested". Empty where no task is done. */
export function kindsDone(record: LoopRecord): string {
  const statuses = tasksInPlace(record).map((accepted) => judgementOf(record, accepted).status);
  const counts = Object.entries(STATUS_WORDS).map(([kind, words]) => {
    const amount = statuses.filter((status) => status === kind).length;
    return amount > 0 && `${amount} ${words}`;
  });
  return counts.filter(Boolean).join(", ");
}

const GROUP_OF: Record<Status, Group["label"]> = {
  verified: "Verified",
  "no-code": "No code",
  reviewed: "Look at",
  disputed: "Look at",
  untested: "Look at",
};

/** A group's label says the status, but for those to look at. */
function rowsIn(label: Group["label"], about: Row["about"], judgement?: Judgement): Row[] {
  if (!judgement || GROUP_OF[judgement.status] !== label) return [];
  return [{ about, says: label === "Look at" ? proofWords(judgement) : judgement.reason }];
}

function taskGroups(record: LoopRecord): Group[] {
  const { talk, failedTasks, iterations, movedTasks, standing } = record;
  const done = tasksInPlace(record);
  const doneKeys = new Set(done.map(({ task }) => task!.key));
  const failures = new Map(failedTasks.filter(({ key }) => !doneKeys.has(key)).map((task) => [task.key, task]));
  const needs: Row[] = [
    ...talk.questions.flatMap(({ task, text }) => (task ? [{ about: task, says: `"${text}"` }] : [])),
    ...[...failures.values()].map((task) => ({ about: task, says: `failed: ${task.reason}` })),
  ];
  const tally = movedTasks ?? standing.tasks;
  const stuck = new Set(needs.map(({ about }) => String(about?.id)));
  for (const task of tally?.waiting ?? [])
    if (tally?.state === "blocked" || task.for.some((id) => stuck.has(id)))
      needs.push({ about: task, says: `waits for ${someOf(task.for, 4)}` });
  const worried = iterations.filter(({ concern }) => concern);
  const judged = (label: Group["label"], accepted: Iteration) =>
    rowsIn(label, accepted.task, judgementOf(record, accepted));
  const group = (label: Group["label"]): Group => ({
    label,
    rows: done.flatMap((accepted) => judged(label, accepted)),
  });
  const looks = done.flatMap((accepted) => [
    ...judged("Look at", accepted),
    ...concerns(worried.filter(({ task }) => task?.key === accepted.task!.key)).map((says) => ({
      about: accepted.task,
      says,
    })),
  ]);
  const undone = acceptances(record).filter(({ task }) => !doneKeys.has(task!.key));
  return [
    { label: "Needs you", rows: needs },
    { label: "Look at", rows: [...looks, ...concerns(worried.filter(({ task }) => !task)).map((says) => ({ says }))] },
    { label: "Taken back", rows: undone.map(({ task }) => ({ about: task, says: "open again" })) },
    group("No code"),
    group("Verified"),
  ];
}

function jobGroups(record: LoopRecord): Group[] {
  const { talk, iterations, winner, job } = record;
  const about = { id: null, title: jobLine(job) };
  const row = (says: string): Row => ({ about, says });
  const judgement = judgementOfJob(record);
  const kept = iterations.filter(({ discarded, number, followsUp }) => !discarded || number === winner || followsUp);
  return [
    { label: "Needs you", rows: talk.questions.map(({ text }) => row(`"${text}"`)) },
    { label: "Look at", rows: [...rowsIn("Look at", about, judgement), ...concerns(kept).map(row)] },
    { label: "No code", rows: rowsIn("No code", about, judgement) },
    { label: "Verified", rows: rowsIn("Verified", about, judgement) },
  ];
}

/** For `merge` and `pr`: a line for each task that is not verified, or for the job. */
export function notVerifiedLines(record: LoopRecord): string[] {
  const tasks = tasksInPlace(record).map((it) => ({ about: it.task!, judgement: judgementOf(record, it) }));
  const job = { about: { id: null, title: jobLine(record.job) }, judgement: judgementOfJob(record) };
  const rows = (record.mode === "tasks" ? tasks : [job]).filter(({ judgement }) => judgement?.status !== "verified");
  const lines = rows.map(({ about, judgement }) => {
    const name = oneLine(`${about.id ?? ""} ${about.title}`, 60);
    return `  ${name} · ${judgement ? proofWords(judgement) : "the loop did not end complete"}`;
  });
  return lines.length > 0 ? ["Not verified:", ...lines] : [];
}

function concerns(iterations: readonly Iteration[]): string[] {
  const said = new Set(iterations.flatMap(({ concern }) => concern ?? []));
  return [...said].slice(-CONCERNS_SHOWN).map((concern) => `the agent says: "${concern}"`);
}

/** The groups in columns: label, id, title, and what there is to say. */
export function morningLines(record: LoopRecord): Line[] {
  const groups = morningGroups(record).map(({ label, rows }) => {
    const more = { says: `and ${rows.length - MOST_ROWS} more, which the report lists` };
    return { label, rows: rows.length > MOST_ROWS + 1 ? [...rows.slice(0, MOST_ROWS), more] : rows };
  });
  const cells = ({ about }: Row) => [oneLine(String(about?.id ?? ""), 16), oneLine(about?.title ?? "", TITLE_LENGTH)];
  const all = groups.flatMap(({ rows }) => rows.map(cells));
  const widths = [0, 1].map((column) => Math.max(0, ...all.map((row) => row[column]!.length)));
  const labelWidth = Math.max(0, ...groups.map(({ label }) => label.length)) + 2;
  const subject = (row: Row) =>
    row.about ? cells(row).map((cell, column) => (widths[column] ? `${cell.padEnd(widths[column])}  ` : "")) : [];
  return groups.flatMap(({ label, rows }) =>
    rows.map((row, at): Line => ({
      kind: "item",
      label: (at === 0 ? label : "").padEnd(labelWidth),
      subject: subject(row).join(""),
      text: oneLine(row.says),
    })),
  );
}

/** How many tasks are done, unless the ending's reason says so already. */
export function tasksDoneBeside(record: LoopRecord, reason: string): string | undefined {
  const done = tasksDone(record);
  return done && !reason.includes(done) ? done : undefined;
}
