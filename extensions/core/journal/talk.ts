// What passes between the user and a loop: its questions, their notes, and the tasks that wait or are left out.
import type { Iteration, LoopEvent, TaskName } from "./events.ts";

export interface Note {
  text: string;
  /** Only this task gets it. */
  task?: TaskName;
  /** What it answers. */
  question?: string;
}

export interface Question {
  text: string;
  task?: TaskName;
  /** The loop has gone on without the task. */
  parked?: boolean;
}

export interface Talk {
  notes: Note[];
  /** Unanswered, since the start or the last resume. */
  questions: Question[];
  skipped: TaskName[];
  /** By task: the save that holds its changes until it is taken up again. */
  setAside: Map<string, string>;
  parkedInARow: number;
  /** A task was skipped or freed since the last baseline. */
  listChanged?: boolean;
}

export const startTalk = (): Talk => ({ notes: [], questions: [], skipped: [], setAside: new Map(), parkedInARow: 0 });

/** What a person is needed for after this iteration, if anything: the agent's question, the reviewer's last refusal, or the loop's. */
function questionOf({ blocked, halt, review, task }: Iteration): string | undefined {
  if (halt) return review?.verdict === "FAIL" ? halt : undefined;
  return blocked === undefined ? task?.question : blocked || "It gave no reason.";
}

export function applyToTalk(talk: Talk, event: LoopEvent): void {
  switch (event.type) {
    case "note": {
      const { text, task, question } = event;
      talk.notes.push({ text, task, question });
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
    case "iteration": {
      const { task } = event.iteration;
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
      break;
  }
}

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
    .filter((note) => !note.task || note.task.key === task?.key)
    .map(({ text, question }) => (question ? `Asked: ${question}\n  Answer: ${text}` : text));
}
