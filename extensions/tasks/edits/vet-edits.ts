import { Refusal } from "../../core/input/refusal.ts";
import type { Task } from "../../core/project/task.ts";
import { someOf } from "../../text/text.ts";
import { AGENT_LIST, SCOREBOARD, type TaskDocument, type TaskEntry } from "../document.ts";
import { parseList, readProjectFile, tasksIn, withEdits, writeIfChanged } from "../list-file.ts";
import { taskName } from "../pick.ts";
import type { TaskList } from "../task-list.ts";
import { mostAlike } from "./pairing.ts";
import { type Offence, type Repairs, planRepairs, withOtherParts } from "./repairs.ts";
import { mendedScoreboard, ticksOn } from "./scoreboard.ts";

export interface Vetting {
  /** The agent ticked its task, in the list or on the scoreboard. */
  ticked: boolean;
  /** Sentences for the agent; empty when nothing was undone. */
  putBack: string[];
  written: string[];
  /** What the list held, when it had to be written. */
  replaced?: Uint8Array;
  /** The handed task's key from now on, for `markTask`. It changes when a task with no id is reworded or passes a namesake. */
  key: string | undefined;
}

type Outcome = Omit<Vetting, "written" | "replaced"> & { bytes: Uint8Array };

const SENTENCES: Record<Offence, (names: string, file: string) => string> = {
  ticked: (names, file) =>
    `You ticked ${names} in ${file}, but may tick only the task you were handed. That was undone.`,
  restated: (names, file) =>
    `You changed whether ${names} is skipped or failed in ${file}. The loop decides that, so it was undone.`,
  removed: (names, file) => `You removed ${names} from ${file}. That was undone.`,
  rewritten: (names, file) =>
    `You changed the id, verification, required fields, tags or dependencies of ${names} in ${file}. That was undone.`,
  "added-ticked": (names, file) =>
    `You added ${names} to ${file} already ticked. A new task starts open, so the tick was removed.`,
};

/**
 * Undoes what an iteration may not do to the list, and keeps the rest, its own tick included. `before` was read
 * when the iteration began, and `key` is the task that it was handed. Save the files first: this overwrites them.
 */
export async function reviewTaskList(project: string, before: TaskList, key: string | undefined): Promise<Vetting> {
  const present = readOrRefusal(project, before.file);
  const { bytes, ...outcome } = await reviewList(before, present, key);
  const held = present instanceof Refusal ? undefined : present;
  const written = writeIfChanged(project, before.file, held, bytes);
  const replaced = written.length > 0 ? held : undefined;
  if (before.file !== AGENT_LIST) return { ...outcome, written, replaced };

  const tasks = await tasksIn({ ...before, bytes });
  const board = await reviewScoreboard(project, before, tasks, outcome.key);
  return {
    key: outcome.key,
    ticked: outcome.ticked || board.ticked,
    putBack: [...outcome.putBack, ...board.putBack],
    written: [...written, ...board.written],
    replaced,
  };
}

/**
 * The tasks that have been ticked since the list held the bytes `earlier`; `key` is a task of that version.
 * Without a readable earlier version, only that task can be told, and only by its key.
 */
export async function ticksSince(
  earlier: Uint8Array | undefined,
  list: TaskList,
  key: string | undefined,
): Promise<{ own?: Task; others: Task[] }> {
  const before = earlier && (await parseList({ ...list, bytes: earlier }).catch(asRefusal));
  if (!before || before instanceof Refusal)
    return { own: list.tasks.find((task) => task.key === key && task.state === "done"), others: [] };
  const handed = before.entries.find(({ task }) => task.key === key);
  const { own, offences } = planRepairs(before, await parseList(list), handed);
  const others = offences.filter(({ offence }) => offence === "ticked" || offence === "added-ticked");
  return { own: own?.task.state === "done" ? own.task : undefined, others: others.map(({ task }) => task) };
}

async function reviewList(
  before: TaskList,
  present: Uint8Array | Refusal | undefined,
  key: string | undefined,
): Promise<Outcome> {
  const { file } = before;
  const untouched: Outcome = { bytes: before.bytes, key, ticked: false, putBack: [] };
  const lastGood = (cause: string) => ({ ...untouched, putBack: [`${cause} The last good version was put back.`] });
  if (!present) return lastGood(`You deleted ${file}.`);
  if (present instanceof Refusal) return lastGood(`You left the task list unreadable: ${present.message}`);
  if (Buffer.compare(present, before.bytes) === 0) return untouched;

  const earlier = await parseList(before);
  const own = earlier.entries.find(({ task }) => task.key === key);
  const compare = async (bytes: Uint8Array) => {
    const document = await parseList({ ...before, bytes });
    return { bytes, document, ...withOtherParts(planRepairs(earlier, document, own), earlier, document) };
  };
  let found = await compare(present).catch(asRefusal);
  if (found instanceof Refusal) return lastGood(`You left the task list unreadable: ${found.message}`);
  const note = own && !found.own ? doneNoteFor(own, earlier, found.document) : undefined;
  if (note) found = await compare(withEdits(present, [note.tick]));
  const fold = foldedCopy(found.document, found);
  if (fold) found = await compare(withEdits(found.bytes, fold));
  if (found.document.untouched && !earlier.untouched) return lastGood(`You left no task in ${file}.`);

  const { ticked } = found;
  const putBack = sentences(found.offences, file);
  // Edits beside text that the agent wrote can read otherwise than meant, so the repair is itself reviewed.
  const repaired = putBack.length === 0 ? found : await compare(withEdits(found.bytes, found.edits)).catch(asRefusal);
  if (repaired instanceof Refusal || repaired.offences.length > 0) {
    putBack.push(`To do so, all of ${file} was put back as it was.`);
    return { bytes: before.bytes, key, ticked, putBack };
  }
  return { bytes: repaired.bytes, key: repaired.own?.task.key ?? key, ticked, putBack };
}

/** A ticked copy that says nothing new, beside the task itself, becomes that task's tick. Else it would count twice. */
function foldedCopy(document: TaskDocument, { own, copy }: Repairs) {
  if (!own || !copy || !document.drop || copy.section !== own.section || copy.task.title !== own.task.title) return;
  if (!own.task.details.includes(copy.task.details)) return;
  return [document.drop(copy), ...document.mark(own, "done", { now: new Date(0) }).edits];
}

/** A new bullet under "Completed" that is the agent's own task without its box. */
function doneNoteFor(own: TaskEntry, earlier: TaskDocument, later: TaskDocument) {
  const old = new Set(earlier.doneNotes.map(({ text }) => text));
  const added = later.doneNotes.filter(({ text }) => !old.has(text));
  return mostAlike(own.task.title, added, ({ text }) => text);
}

async function reviewScoreboard(
  project: string,
  before: TaskList,
  tasks: Task[],
  key?: string,
): Promise<Omit<Vetting, "key">> {
  const read = readOrRefusal(project, SCOREBOARD);
  const present = read instanceof Refusal ? undefined : read;
  const scoreboard = present?.length ? present : before.scoreboard;
  if (!scoreboard) return { ticked: false, putBack: [], written: [] };
  const [ticksBefore, ticks] = [await ticksOn(before.scoreboard, tasks), await ticksOn(scoreboard, tasks)];
  const gained = tasks.filter((task) => ticks.has(task.key) && !ticksBefore.has(task.key));
  const others = gained.filter((task) => task.key !== key && task.state !== "done");
  const putBack = others.length > 0 ? [SENTENCES.ticked(someOf(others.map(taskName)), SCOREBOARD)] : [];
  if (scoreboard !== present && scoreboard.length > 0)
    putBack.push(`You deleted or emptied ${SCOREBOARD}. It was put back.`);
  const written = writeIfChanged(project, SCOREBOARD, present, await mendedScoreboard(scoreboard, tasks, key));
  return { ticked: gained.some((task) => task.key === key), putBack, written };
}

function sentences(offences: Repairs["offences"], file: string): string[] {
  return Object.entries(SENTENCES).flatMap(([kind, sentence]) => {
    const names = offences.filter(({ offence }) => offence === kind).map(({ task }) => taskName(task));
    return names.length > 0 ? [sentence(someOf(names), file)] : [];
  });
}

function readOrRefusal(project: string, file: string): Uint8Array | Refusal | undefined {
  try {
    return readProjectFile(project, file);
  } catch (error) {
    return asRefusal(error);
  }
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}
