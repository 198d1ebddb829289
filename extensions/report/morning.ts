// The morning's screen: what needs the user, what deserves a look, and what is proven.
import type { Iteration, TaskName } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { passed, taskKind } from "../core/rules/summaries.ts";
import { acceptances, qaConfirms } from "../core/rules/verified.ts";
import { count, oneLine, someOf, wholeCommand } from "../core/text/text.ts";
import { movedSinceJudged } from "./assurance.ts";
import { jobLine } from "./job-line.ts";
import type { Line } from "./lines.ts";

const TITLE_LENGTH = 32;
const MOST_ROWS = 12;
const MOST_NAMES = 30;
const CONCERNS_SHOWN = 3;

export interface Row {
  /** A task, or the job. A row that sums several up has none. */
  about?: Pick<TaskName, "id" | "title">;
  says: string;
}

export interface Group {
  label: "Needs you" | "Look at" | "Taken back" | "Verified";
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

/** The accepted tasks that no undo has reopened. */
export const tasksInPlace = (record: LoopRecord) =>
  acceptances(record).filter(({ task }) => !record.reopened?.includes(task!.key));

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
  const looks = done.flatMap((accepted) =>
    [...doubtOn(accepted), ...concerns(worried.filter(({ task }) => task?.key === accepted.task!.key))].map(
      (says): Row => ({ about: accepted.task, says }),
    ),
  );
  const verified = done.filter((accepted) => taskKind(accepted) === "verified");
  const names = verified.map(({ task }) =>
    task!.id === null ? `"${oneLine(task!.title, TITLE_LENGTH)}"` : String(task!.id),
  );
  const undone = acceptances(record).filter(({ task }) => !doneKeys.has(task!.key));
  return [
    { label: "Needs you", rows: needs },
    { label: "Look at", rows: [...looks, ...concerns(worried.filter(({ task }) => !task)).map((says) => ({ says }))] },
    { label: "Taken back", rows: undone.map(({ task }) => ({ about: task, says: "open again" })) },
    {
      label: "Verified",
      rows: names.length > 0 ? [{ says: `${someOf(names, MOST_NAMES)} by ${provenBy(verified)}` }] : [],
    },
  ];
}

function jobGroups(record: LoopRecord): Group[] {
  const { ending, talk, iterations, winner, job, standing } = record;
  const row = (says: string): Row => ({ about: { id: null, title: jobLine(job) }, says });
  const isComplete = ending?.outcome === "complete" && !movedSinceJudged(record);
  const kept = iterations.filter(({ discarded, number }) => !discarded || number === winner);
  const doubt = isComplete && !ending.verified ? [ending.reviewed ? REVIEWED : UNVERIFIED] : [];
  return [
    { label: "Needs you", rows: talk.questions.map(({ text }) => row(`"${text}"`)) },
    { label: "Look at", rows: [...doubt, ...concerns(kept)].map(row) },
    { label: "Verified", rows: isComplete && ending.verified ? [row(`by ${provenBy([standing])}`)] : [] },
  ];
}

const REVIEWED = "reviewed, not verified";
const UNVERIFIED = "not verified";

function doubtOn(accepted: Iteration): string[] {
  const kind = taskKind(accepted);
  if (kind === "verified") return [];
  const paths = [...new Set(accepted.disputes?.flatMap((dispute) => dispute.paths))];
  const isRed = passed(accepted) === false;
  const cause = accepted.disputes
    ? "its checks are disputed"
    : isRed
      ? "a check was still failing"
      : "no command confirmed it";
  return [
    `${kind === "reviewed" ? REVIEWED : UNVERIFIED}: ${paths.length > 0 ? `${someOf(paths, 3)} changed` : cause}`,
  ];
}

function concerns(iterations: readonly Iteration[]): string[] {
  const said = new Set(iterations.flatMap(({ concern }) => concern ?? []));
  return [...said].slice(-CONCERNS_SHOWN).map((concern) => `the agent says: "${concern}"`);
}

/** The commands that passed on these files. */
export function provenBy(judged: readonly Pick<Iteration, "checks" | "objections" | "task" | "qa">[]): string {
  const commands = (checks: Iteration["checks"]) => [
    ...new Set(checks.filter((check) => check.passed).map(({ command }) => oneLine(wholeCommand(command), 80))),
  ];
  const own = commands(judged.flatMap(({ task }) => task?.verification ?? []));
  const all = [
    ...commands(judged.flatMap(({ checks }) => checks)),
    ...(own.length > 2 ? ["their own commands"] : own),
    ...(judged.some(qaConfirms) ? ["QA"] : []),
  ];
  return [...new Set(all)].join(", ");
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
