// Notes, answers, skips and new tasks. Each is for the last loop, running or not, and with none for the next to start.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { TaskName } from "../../core/journal/iteration.ts";
import { runsTrials } from "../../core/journal/job.ts";
import { type LoopRecord, isUnfinished } from "../../core/journal/record.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { Talk } from "../../core/journal/talk.ts";
import { taskArgument, typed } from "../../report/account/steps.ts";
import { taskLabel } from "../../report/account/tasks.ts";
import { type Said, post, withWaitingLetters } from "../../state/inbox.ts";
import { loopToChange, readLoop } from "../../state/journal.ts";
import { load } from "../../system/load.ts";
import { chooseTaskList } from "../../tasks/choose-list.ts";
import { withTask } from "../../tasks/edits/add.ts";
import { withChanges } from "../../tasks/edits/changes.ts";
import { listInPlace, parseList } from "../../tasks/list-file.ts";
import { taskCalled } from "../../tasks/pick.ts";
import { readTaskList } from "../../tasks/task-list.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import { type Host, type Subcommand, settingsIn } from "../subcommand.ts";
import { addNow } from "./additions.ts";
import { loopToSteer, reachLoop } from "./steering.ts";

/** Whom a command speaks to. */
interface Listener {
  project: string;
  isRunning: boolean;
  /** Unset for the next loop that starts. */
  record?: LoopRecord;
  /** With all that waits. */
  talk: Talk;
}

function listenerAt({ running, project }: Awaited<ReturnType<typeof loopToSteer>>): Listener {
  const record = running ? readLoop(project, running.loopId) : loopToChange(project);
  return { project, isRunning: Boolean(running), record, talk: withWaitingLetters(project, record?.talk) };
}

/** A loop with no list has nothing to do with a task, which is then for the next loop on its list. */
function forTasks(listener: Listener): Listener {
  const { project, record } = listener;
  const file = record?.job.tasksFile;
  if (!record || (file && (isUnfinished(record) || existsSync(resolve(project, file))))) return listener;
  if (listener.isRunning) throw new Refusal("The running loop has no task list. Give it a note instead.");
  return { ...listener, record: undefined, talk: withWaitingLetters(project) };
}

function send({ project, record, talk }: Listener, said: Said, list?: string): void {
  post(project, { ...said, loop: talk.loop, list: list ?? record?.job.tasksFile });
}

function whatNext({ isRunning, record }: Listener, { prefix, loopName }: Host): string {
  if (isRunning) return "The loop takes it up in its turn.";
  return record
    ? `${typed({ prefix, loop: loopName }, "resume")} goes on.`
    : "The next loop that starts here takes it up.";
}

/** The last loop's list, or else the one that a new loop would take. */
export async function listToSteer(
  project: string,
  { tasks: named, plansDir }: Settings,
  record = loopToChange(project),
) {
  const options = { file: typeof named === "string" ? named : undefined, plansDir, further: true };
  const list = record?.job.tasksFile ? listInPlace(project, record.job) : (await chooseTaskList(project, options)).file;
  if (!list) throw new Refusal("No task list was found.");
  return readTaskList(project, list);
}

/** As it will be once all that waits is in it. */
async function listAhead(host: Host, { project, record, talk }: Listener) {
  if (host.away && !record?.job.tasksFile) throw new Refusal("That loop has no task list. Give it a note instead.");
  const onDisk = await listToSteer(project, settingsIn(host, project), record);
  const { withOwnCopy } = await load(() => import("../../loop/modes/tasks/changes.ts"));
  const { bytes } = record ? await withOwnCopy(onDisk, record) : onDisk;
  const changed = await withChanges({ ...onDisk, bytes }, talk);
  const list = { ...onDisk, bytes: changed.bytes };
  return { list, added: changed.added, tasks: (await parseList(list)).entries.map(({ task }) => task) };
}

/** The user's own copy of the list does not show a task from `add`, so they may give its id to another. */
function refuseSharedId({ added, tasks }: Awaited<ReturnType<typeof listAhead>>, { promised }: Talk, given: string) {
  const isGiven = (id?: TaskName["id"]) => String(id).toLowerCase() === given.trim().toLowerCase();
  if (![...promised.values()].some(isGiven)) return;
  const renumbered = added.flatMap(({ text, task }) =>
    task && isGiven(promised.get(text)) && !isGiven(task.id) ? [task] : [],
  );
  const rivals = [...renumbered, ...tasks.filter(({ id }) => isGiven(id))];
  if (rivals.length > 1)
    throw new Refusal(
      `Two tasks were given the id ${oneLine(given, 80)}. They are now ${rivals.map(labelOf).join(" and ")}. Name the one that you mean by its title.`,
    );
}

const labelOf = ({ id, title }: TaskName) => oneLine(taskLabel({ id, title: `"${oneLine(title, 80)}"` }));

async function findTask(host: Host, listener: Listener, given: string) {
  const ahead = await listAhead(host, listener);
  const { list, tasks } = ahead;
  refuseSharedId(ahead, listener.talk, given);
  // The user's own copy of the list may say otherwise.
  const { key, id, title, state } = taskCalled(tasks, given, host.away ? join(listener.project, list.file) : list.file);
  const dependants = tasks.filter(
    (other) => other.state !== "done" && id !== null && other.dependsOn.includes(String(id)),
  );
  return { task: { key, id, title } satisfies TaskName, dependants, file: list.file, state };
}

function listed({ notes }: Talk): string {
  const lines = notes.map(({ text, task }, at) => `${at + 1}. ${task ? `(task ${taskArgument(task)}) ` : ""}${text}`);
  return lines.join("\n") || "There are no notes.";
}

function dropNote(host: Host, listener: Listener, given: string): void {
  const { notes } = listener.talk;
  const dropped = /^\d+$/.test(given) ? notes[Number(given) - 1] : undefined;
  if (!dropped)
    throw new Refusal(
      `There is no note ${oneLine(given, 20)} among the ${count(notes.length, "note")} that ${host.prefix} note lists.`,
    );
  send(listener, { type: "note-dropped", text: dropped.text, task: dropped.task });
  host.print(`Dropped: ${oneLine(dropped.text, 200)}`);
}

const note: Subcommand = {
  name: "note",
  summary: "Answer a question, ask for a change, or tell the agent something",
  args: "[text...]",
  options: {
    "--task <task>": "Tell only this task, and unpark or reopen it",
    "--drop <number>": "Drop one note",
    "--clear": "Drop all notes",
  },
  passThrough: true,
  async run({ text, options }, host) {
    const hasText = text.trim() !== "";
    if (options.task !== undefined && !hasText) throw new Refusal("note --task TASK needs the text too.");
    if (!options.clear && options.drop === undefined && !hasText)
      return host.print(listed(listenerAt(await loopToSteer(host)).talk));
    const listener = listenerAt(await reachLoop(host));
    const found =
      options.task === undefined ? undefined : await findTask(host, forTasks(listener), String(options.task));
    if (options.drop !== undefined) dropNote(host, listener, String(options.drop));
    if (options.clear) {
      send(listener, { type: "notes-cleared" });
      host.print("The notes are cleared.");
    }
    if (hasText)
      host.print(found ? noteOnTask(host, forTasks(listener), text, found) : noteOnAll(host, listener, text));
  },
};

function noteOnAll(host: Host, listener: Listener, text: string): string {
  const { record, talk, isRunning } = listener;
  if (record && runsTrials(record.job.settings) && !isUnfinished(record))
    throw new Refusal("Attempts and a ratchet take no follow-up once they have finished. Start a new loop with it.");
  // A plain note is the answer only to the question that the loop has ended on.
  send(listener, { type: "note", text, question: talk.questions.find(({ parked }) => !parked)?.text });
  if (isRunning) return "Noted for every later iteration.";
  return record ? `Noted. ${whatNext(listener, host)}` : "Noted for the next loop that starts here.";
}

function noteOnTask(host: Host, listener: Listener, text: string, found: Awaited<ReturnType<typeof findTask>>): string {
  const { task, state, file } = found;
  const question = listener.talk.questions.find((asked) => asked.task?.key === task.key)?.text;
  send(listener, { type: "note", text, task, question, reopens: state === "done" || undefined }, file);
  if (state === "other") host.warn(`${file} marks that task as one to leave out. Open it there to have it done.`);
  const effect = question ? "Answered" : state === "done" || state === "failed" ? "Reopened" : "Noted for";
  return `${effect} the task "${oneLine(task.title, 80)}". ${whatNext(listener, host)}`;
}

const add: Subcommand = {
  name: "add",
  summary: "Add a task to the list",
  args: "<text...>",
  passThrough: true,
  async run({ text }, host) {
    if (text.trim() === "") throw new Refusal("add needs the text of the task.");
    const listener = forTasks(listenerAt(await reachLoop(host)));
    const { list } = await listAhead(host, listener);
    const { task, isNew } = await withTask(list, text);
    const label = labelOf(task);
    if (!isNew) {
      const change = typed({ prefix: host.prefix, loop: host.loopName }, "note", "--task", taskArgument(task), "TEXT");
      throw new Refusal(`${list.file} has the task ${label} already. To have it changed or done again: ${change}`);
    }
    // Only the loop writes to a list that it is using, or that is on its own branch.
    const isWritten =
      !listener.isRunning && !host.away && (await addNow(listener.project, list, listener.talk, [text]));
    if (!isWritten) send(listener, { type: "task-added", text, id: task.id }, list.file);
    host.print(`Added ${label} to ${list.file}. ${whatNext(listener, host)}`);
  },
};

const skip: Subcommand = {
  name: "skip",
  summary: "Leave a task out of this loop, without calling it done",
  args: "<task...>",
  async run({ args }, host) {
    const listener = forTasks(listenerAt(await reachLoop(host)));
    const { task, dependants, state, file } = await findTask(host, listener, args.join(" "));
    const title = `"${oneLine(task.title, 80)}"`;
    const command = (verb: string) =>
      typed({ prefix: host.prefix, loop: host.loopName }, verb, "--task", taskArgument(task));
    if (state === "done")
      throw new Refusal(`The task ${title} is done. To drop it, take it out first: ${command("undo")}`);
    send(listener, { type: "task-skipped", task }, file);
    const loop = listener.record ? "The loop" : "The next loop that starts here";
    host.print(`${loop} leaves out ${title}. To take it in again: ${command("note")} TEXT`);
    if (dependants.length > 0)
      host.warn(`These depend on it, and will not start: ${someOf(dependants.map(taskArgument))}.`);
  },
};

export const NOTE_COMMANDS = [note, add, skip];
