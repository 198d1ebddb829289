// What passes between the user and a loop: its questions, their notes, and the tasks that wait or are left out.
import type { LoopEvent } from "./events.ts";
import type { Iteration, TaskName } from "./iteration.ts";

export interface Note {
  text: string;
  /** Only this task gets it. */
  task?: TaskName;
  /** What it answers. */
  question?: string;
  /** The task was done when it was given. */
  reopens?: boolean;
  /** Counts up through the loop, whatever is dropped. */
  number: number;
  /** No iteration that had it in its message has run to its end. */
  isUnheard?: boolean;
  /** No resume has come after it. */
  isNew?: boolean;
}

export interface Question {
  text: string;
  task?: TaskName;
  /** The loop has gone on without the task. */
  parked?: boolean;
}

export interface Talk {
  /** The loop's id. It is empty for one that is yet to start. */
  loop: string;
  /** The letters from the inbox that are in the journal. */
  letters: Set<string>;
  /** It is not the journal's, but how things will be once the loop has acted on all that waits. */
  isAhead?: boolean;
  notes: Note[];
  lastNote: number;
  /** The texts of the user's new tasks. One that is "doubted" was in the list before an undo. */
  added: Map<string, "waiting" | "listed" | "doubted">;
  /** By text: the id that the user was told for a new task. */
  promised: Map<string, TaskName["id"]>;
  /** The keys, in the user's own copy of the list, of the tasks that were taken from there. */
  taken: string[];
  /** The same, but these outlast an undo. */
  everTaken: string[];
  /** Unanswered, since the start or the last resume. */
  questions: Question[];
  skipped: TaskName[];
  /** By task: the save that holds its changes until it is taken up again. */
  setAside: Map<string, string>;
  parkedInARow: number;
  /** A task was skipped or freed since the last baseline. */
  listChanged?: boolean;
}

export const startTalk = (loop = ""): Talk => ({
  loop,
  letters: new Set(),
  notes: [],
  lastNote: 0,
  added: new Map(),
  promised: new Map(),
  taken: [],
  everTaken: [],
  questions: [],
  skipped: [],
  setAside: new Map(),
  parkedInARow: 0,
});

/** What a person is needed for after this iteration, if anything: the agent's question, the reviewer's last refusal, or the loop's. */
function questionOf({ blocked, halt, review, task }: Iteration): string | undefined {
  if (halt) return review?.verdict === "FAIL" ? halt : undefined;
  return blocked === undefined ? task?.question : blocked || "It gave no reason.";
}

/** `open` is the iteration under way on the lane that wrote the event. */
export function applyToTalk(talk: Talk, event: LoopEvent & { letter?: string }, open?: { notes?: number }): void {
  if (event.letter) talk.letters.add(event.letter);
  switch (event.type) {
    case "note": {
      const { text, task, question, reopens } = event;
      const isUnheard = !(event.typed && open);
      talk.notes.push({ text, task, question, reopens, number: ++talk.lastNote, isUnheard, isNew: true });
      if (task) free(talk, task);
      else talk.questions = talk.questions.filter((open) => open.parked || open.text !== question);
      break;
    }
    case "note-dropped":
      talk.notes = talk.notes.filter(({ text, task }) => text !== event.text || task?.key !== event.task?.key);
      break;
    case "notes-cleared":
      talk.notes = [];
      break;
    case "task-skipped":
      free(talk, event.task);
      talk.skipped.push(event.task);
      talk.listChanged = true;
      break;
    case "task-added":
      talk.added.set(event.text, "waiting");
      if (event.id !== undefined) talk.promised.set(event.text, event.id);
      break;
    case "tasks-listed":
      for (const { text, task } of event.added) noteListed(talk, text, task);
      talk.taken.push(...event.taken);
      talk.everTaken.push(...event.taken);
      break;
    case "tasks-moved":
      for (const [text, state] of talk.added) if (state === "listed") talk.added.set(text, "doubted");
      talk.taken = [];
      break;
    case "iteration": {
      const { task } = event.iteration;
      hear(talk, event.iteration, open?.notes);
      const text = task?.verdict === "done" ? undefined : questionOf(event.iteration);
      talk.questions = talk.questions.filter(({ parked }) => parked);
      if (text) talk.questions.push({ text, task: task && { key: task.key, id: task.id, title: task.title } });
      if (task && !event.iteration.discarded) talk.setAside.delete(task.key);
      if (task?.verdict === "done") talk.parkedInARow = 0;
      break;
    }
    case "task-set-aside": {
      const question = talk.questions.find(({ task }) => task?.key === event.task.key);
      if (question) [question.parked, talk.parkedInARow] = [true, talk.parkedInARow + 1];
      if (event.save) talk.setAside.set(event.task.key, event.save);
      talk.listChanged = true;
      break;
    }
    case "task-start":
      for (const note of talk.notes)
        if (event.was !== undefined && note.task?.key === event.was) note.task = event.task;
      break;
    case "saved":
      if (event.save.task !== undefined) talk.setAside.set(event.save.task, event.save.id);
      break;
    case "task-failed":
      talk.setAside.delete(event.task.key);
      talk.parkedInARow = 0;
      break;
    case "baseline":
      talk.listChanged = false;
      break;
    case "resume":
      Object.assign(talk, { questions: [], parkedInARow: 0 });
      for (const note of talk.notes) note.isNew = false;
      break;
  }
}

/** Another task may have taken the id that this one was promised, and by which the user has spoken of it since. */
function noteListed(talk: Talk, text: string, task?: TaskName): void {
  const isPromised = talk.added.get(text) === "waiting";
  talk.added.set(text, "listed");
  if (!task || !isPromised) return;
  for (const note of talk.notes) if (note.task?.title === task.title) note.task = task;
  talk.skipped = talk.skipped.map((skipped) => (skipped.title === task.title ? task : skipped));
}

/** Earlier releases did not say which notes a message held. A second round only asks for proof, and may be set aside. */
function hear({ notes }: Talk, { task, cutShort, followsUp }: Iteration, lastInMessage?: number): void {
  // A task goes on until it is claimed, but a job whose checks pass would end with its follow-up half done.
  const wasCutOff = task ? cutShort === "interrupted" || cutShort === "budget" : cutShort !== undefined;
  if (lastInMessage !== undefined && (wasCutOff || followsUp)) return;
  for (const note of notes) if (isFor(note, task) && note.number <= (lastInMessage ?? Infinity)) note.isUnheard = false;
}

const isFor = (note: Note, task?: Pick<TaskName, "key">) => !note.task || note.task.key === task?.key;

/** The notes that an agent is yet to work on. One to a task that was skipped afterwards waits for nothing. */
export function waitingNotes({ notes, skipped }: Talk): Note[] {
  return notes.filter(({ isUnheard, task }) => isUnheard && !skipped.some(({ key }) => key === task?.key));
}

/** The keys of the tasks that a note waits for. None of them is done, whatever its list says. */
export const notedTasks = (talk: Talk) => new Set(waitingNotes(talk).flatMap(({ task }) => task?.key ?? []));

/** The texts of the added tasks that are not in the list yet. */
export const waitingAdditions = ({ added }: Talk) =>
  [...added].flatMap(([text, state]) => (state === "waiting" ? [text] : []));

export const isWaiting = (talk: Talk) => waitingNotes(talk).length + waitingAdditions(talk).length > 0;

function free(talk: Talk, { key }: TaskName): void {
  const wasHeld = heldTasks(talk).has(key);
  talk.questions = talk.questions.filter(({ task }) => task?.key !== key);
  talk.skipped = talk.skipped.filter((task) => task.key !== key);
  if (wasHeld) Object.assign(talk, { listChanged: true, parkedInARow: 0 });
}

/** The tasks that the loop passes over, whatever their list says, by key. */
export function heldTasks({ questions, skipped }: Talk): Map<string, "parked" | "skipped"> {
  return new Map([
    ...questions.flatMap(({ task, parked }) => (task && parked ? [[task.key, "parked"] as const] : [])),
    ...skipped.map(({ key }) => [key, "skipped"] as const),
  ]);
}

/** As the agent that works on this task, or on none, is given them. */
export function notesFor({ notes }: Talk, task?: Pick<TaskName, "key">): string[] {
  return notes
    .filter((note) => isFor(note, task))
    .map(({ text, question }) => (question ? `Asked: ${question}\n  Answer: ${text}` : text));
}
