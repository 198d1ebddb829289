// A loop's tasks as triage lists them: those that need the user first.
import { runsIn } from "../../commands/finding/open-loops.ts";
import { chosenLoop, findLoop } from "../../commands/finding/which-loop.ts";
import type { Host } from "../../commands/subcommand.ts";
import type { TaskTally } from "../../core/journal/iteration.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import type { Task } from "../../core/project/task.ts";
import { type Account, accountOf } from "../../report/account.ts";
import { type Group, type Named, type TaskAccount, tasksOf } from "../../report/account/tasks.ts";
import { withWaitingLetters } from "../../state/inbox.ts";
import { readLastLoop } from "../../state/journal.ts";
import { projectIn } from "../../state/worktrees.ts";
import { listInPlace } from "../../tasks/list-file.ts";
import { viewTasks } from "../../tasks/view.ts";
import { oneLine } from "../../text/text.ts";

const ORDER: readonly (Group["kind"] | "open" | "dropped")[] = [
  "needs",
  "look",
  "open",
  "undone",
  "no-code",
  "verified",
  "dropped",
];

export interface Item extends TaskAccount {
  kind: (typeof ORDER)[number];
  /** "Needs you", "Verified" and so on. */
  label: string;
  /** Why it has that label. */
  says: string;
  /** What the list says of it besides its title. */
  details: string;
  /** What `--task` is given. Unset for the job of a loop with no list. */
  name?: string;
  question?: string;
  /** An iteration on it has not ended, so the journal may not know all its work. */
  hasUnfinishedRun: boolean;
  notes: string[];
}

export interface Morning {
  account: Account;
  /** The folder that the loop works in. */
  project: string;
  hasWorktree: boolean;
  items: Item[];
  /** How the list stands with all that the user has said since the loop ended. */
  tally?: TaskTally;
}

/** Undefined where no loop has run. `given` is what follows `--loop`. */
export async function readMorning(host: Host, given?: string): Promise<Morning | undefined> {
  const { away, id } = await findLoop(host.project, "look", given);
  const record = away?.record ?? (id ? chosenLoop({ options: { loop: id } }, host) : readLastLoop(host.project));
  if (!record) return undefined;
  const project = away ? projectIn(away.worktree) : host.project;
  // Once it is merged or discarded, the letters in the checkout are for another loop.
  if (!record.branch.end) record.talk = withWaitingLetters(project, record.talk);
  // It counts as running until its lock is free, since no other command gets at it before.
  const account = accountOf(record, { prefix: host.prefix, running: runsIn(project) === record.id });
  const { tasks = [], tally } = (await viewOf(project, record)) ?? {};
  return { account, project, hasWorktree: Boolean(away), items: itemsOf(account, tasks), tally };
}

async function viewOf(project: string, { job, branch, talk, failedTasks }: LoopRecord) {
  if (!job.tasksFile || branch.end) return undefined;
  // The journal knows the tasks that were worked on, whatever has become of the list.
  return viewTasks(project, listInPlace(project, job), { talk, failedTasks }).catch(() => undefined);
}

function itemsOf({ record, groups }: Account, listed: readonly Task[]): Item[] {
  const details = new Map(listed.map((task) => [task.key, task.details]));
  const nameOf = namer(listed);
  const rows = groups.flatMap((group) =>
    group.rows.flatMap(({ about, says }) => (about ? [{ key: about.key, group, says }] : [])),
  );
  // Reversed, so that a task with several rows keeps its most urgent.
  const urgent = new Map(rows.toReversed().map((row) => [row.key, row]));
  const unfinished = [record.trail.begun, ...record.runs.filter(({ kind }) => kind === "cut-off")];
  const items = tasksOf(record, listed).map((task): Item => {
    const isFor = (other: { task?: { key: string } }) => task.key === undefined || other.task?.key === task.key;
    const notes = record.talk.notes.filter(isFor).map(({ text }) => text);
    const question = record.talk.questions.find(isFor)?.text;
    const hasUnfinishedRun = unfinished.some((run) => run?.task && run.task.key === task.key);
    const known = {
      ...task,
      notes,
      question,
      hasUnfinishedRun,
      name: nameOf(task),
      details: details.get(task.key ?? "") ?? "",
    };
    const row = urgent.get(task.key);
    if (task.status === "skipped") return { ...known, kind: "dropped", label: "Dropped", says: "" };
    if (row && (task.judgement || row.group.kind === "needs"))
      return { ...known, kind: row.group.kind, label: row.group.text, says: row.says };
    return { ...known, kind: "open", label: "Open", says: notes.length > 0 ? `you said: "${notes.at(-1)}"` : "" };
  });
  return items.sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}

/** A task goes by its id or its title, unless another shares that. Its key then says which one it is. */
function namer(listed: readonly Named[]): (task: TaskAccount) => string | undefined {
  const normal = (name: Named["id"]) => oneLine(String(name)).normalize().toLowerCase();
  const uses = new Map<string, number>();
  for (const { id, title } of listed) uses.set(normal(id ?? title), (uses.get(normal(id ?? title)) ?? 0) + 1);
  return ({ key, id, title }) => {
    if (key === undefined) return undefined;
    if ((uses.get(normal(id ?? title)) ?? 0) <= 1) return String(id ?? title);
    return / #\d+$/.test(key) ? key : `${key} #1`;
  };
}
