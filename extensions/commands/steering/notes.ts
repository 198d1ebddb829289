// Notes, answers and skips. They reach a running loop, or wait for the next that starts or resumes.
import { join } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { TaskName } from "../../core/journal/events.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { Talk } from "../../core/journal/talk.ts";
import { taskArgument } from "../../report/account/steps.ts";
import { post, withWaitingLetters } from "../../state/inbox.ts";
import { unfinishedLoop } from "../../state/journal.ts";
import { load } from "../../system/load.ts";
import { taskCalled } from "../../tasks/pick.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import { type Host, type Subcommand, settingsIn } from "../subcommand.ts";
import { loopToSteer, reachLoop } from "./steering.ts";

const talkIn = (project: string) => withWaitingLetters(project, unfinishedLoop(project)?.talk);

/** The unfinished loop's list, or else the one that a new loop would take. */
export async function listToSteer(project: string, { tasks: named, plansDir }: Settings) {
  const { chooseTaskList } = await load(() => import("../../tasks/choose-list.ts"));
  const { listInPlace } = await load(() => import("../../tasks/list-file.ts"));
  const { readTaskList } = await load(() => import("../../tasks/task-list.ts"));
  const job = unfinishedLoop(project)?.job;
  const options = { file: typeof named === "string" ? named : undefined, plansDir, further: true };
  const list = job?.tasksFile ? listInPlace(project, job) : (await chooseTaskList(project, options)).file;
  if (!list) throw new Refusal("No task list was found.");
  return readTaskList(project, list);
}

async function findTask(host: Host, project: string, given: string) {
  const { tasks, file } = await listToSteer(project, settingsIn(host, project));
  // The user's own copy of the list may say otherwise.
  const shownFile = host.away ? join(project, file) : file;
  const { key, id, title, state } = taskCalled(tasks, given, shownFile);
  if (state === "done")
    throw new Refusal(`The task "${oneLine(title, 80)}" is done. To have it done again, reopen it in ${shownFile}.`);
  const dependants = tasks.filter(
    (other) => other.state !== "done" && id !== null && other.dependsOn.includes(String(id)),
  );
  return { task: { key, id, title } satisfies TaskName, dependants, file: shownFile, state };
}

function listed({ notes }: Talk): string {
  const lines = notes.map(({ text, task }, at) => `${at + 1}. ${task ? `(task ${taskArgument(task)}) ` : ""}${text}`);
  return lines.join("\n") || "There are no notes.";
}

function dropNote(host: Host, project: string, given: string): void {
  const { notes } = talkIn(project);
  const dropped = /^\d+$/.test(given) ? notes[Number(given) - 1] : undefined;
  if (!dropped)
    throw new Refusal(
      `There is no note ${oneLine(given, 20)} among the ${count(notes.length, "note")} that ${host.prefix} note lists.`,
    );
  post(project, { type: "note-dropped", text: dropped.text, task: dropped.task });
  host.print(`Dropped: ${oneLine(dropped.text, 200)}`);
}

const note: Subcommand = {
  name: "note",
  summary: "Answer a question, or tell later iterations something",
  args: "[text...]",
  options: {
    "--task <task>": "Tell only this task, and unpark it",
    "--drop <number>": "Drop one note",
    "--clear": "Drop all notes",
  },
  passThrough: true,
  async run({ text, options }, host) {
    const hasText = text.trim() !== "";
    if (options.task !== undefined && !hasText) throw new Refusal("note --task TASK needs the text too.");
    if (!options.clear && options.drop === undefined && !hasText)
      return host.print(listed(talkIn((await loopToSteer(host)).project)));
    const { running, project } = await reachLoop(host);
    const found = options.task === undefined ? undefined : await findTask(host, project, String(options.task));
    if (options.drop !== undefined) dropNote(host, project, String(options.drop));
    if (options.clear) {
      post(project, { type: "notes-cleared" });
      host.print("The notes are cleared.");
    }
    if (!hasText) return;

    const { questions } = talkIn(project);
    // A plain note is the answer only to the question that the loop has ended on.
    const question = questions.find(({ task, parked }) => (found ? task?.key === found.task.key : !parked))?.text;
    post(project, { type: "note", text, task: found?.task, question });
    if (found?.state === "failed")
      host.warn(`That task is marked failed. Reopen it in ${found.file} to have it tried again.`);
    if (!found)
      return host.print(
        running ? "Noted for every later iteration." : "Noted for the next loop that starts or resumes here.",
      );
    const next = running
      ? "The loop takes it up in its turn."
      : unfinishedLoop(project)
        ? `${host.prefix} resume${host.loopName ? ` --loop ${host.loopName}` : ""} goes on.`
        : "";
    host.print(`${question ? "Answered" : "Noted for"} the task "${oneLine(found.task.title, 80)}". ${next}`.trim());
  },
};

const skip: Subcommand = {
  name: "skip",
  summary: "Leave a task out of this loop, without calling it done",
  args: "<task...>",
  async run({ args }, host) {
    const { running, project } = await reachLoop(host);
    const { task, dependants } = await findTask(host, project, args.join(" "));
    post(project, { type: "task-skipped", task });
    const loop = running ? "The loop" : "The next loop that starts or resumes here";
    host.print(
      `${loop} leaves out "${oneLine(task.title, 80)}". To take it in again: ${host.prefix} note --task ${taskArgument(task)} TEXT`,
    );
    if (dependants.length > 0)
      host.warn(`These depend on it, and will not start: ${someOf(dependants.map(taskArgument))}.`);
  },
};

export const NOTE_COMMANDS = [note, skip];
