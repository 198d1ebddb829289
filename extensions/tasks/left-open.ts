// Names every open box that a loop will not work on.
import type { Task } from "../core/project/task.ts";
import { count, oneLine, someOf } from "../text/text.ts";
import { taskName } from "./pick.ts";
import type { TaskList } from "./task-list.ts";

/** As many as the ending shows. */
const NAMED = 8;
const LINES_NAMED = 30;

interface LeftOpen {
  /** For the start and for `status`. */
  sentences: string[];
  /** For the ending. The last one counts the rest, if there are more. */
  names: string[];
}

/** `tasks` are the list's, as the loop sees them. The steps of a task that a loop accepted do not count. */
export function leftOpen(list: TaskList, tasks: Task[], wasAccepted: (task: Task) => boolean): LeftOpen {
  const steps = tasks.flatMap((task) =>
    task.state === "done" && task.openSteps && !wasAccepted(task)
      ? task.openSteps.map((step) => `"${oneLine(step, 40)}" in ${taskName(task)}`)
      : [],
  );
  const others = tasks.filter(({ state }) => state === "other");
  const unread = (list.unread ?? []).map(({ line, words }) => `${oneLine(words, 60)} (line ${line})`.trim());
  const names = [...unread, ...steps, ...others.map(({ title }) => title)];
  const sentences = [
    unreadSentence(list),
    steps.length > 0 &&
      `${list.file} has ${count(steps.length, "open step")} under a ticked task, not worked on: ${someOf(steps, 4)}.`,
    others.length > 0 &&
      `${list.file} has ${count(others.length, "deferred or skipped task")}: ${someOf(others.map(taskName))}.`,
  ];
  return {
    sentences: sentences.flatMap((sentence) => sentence || []),
    names: names.length > NAMED ? [...names.slice(0, NAMED - 1), `and ${names.length - NAMED + 1} more`] : names,
  };
}

/** Empty when every open box is part of a task. */
export function unreadSentence({ file, unread = [] }: TaskList): string {
  if (unread.length === 0) return "";
  const places = unread.map(({ line, words }, index) =>
    index < 5 && words ? `"${oneLine(words, 30)}" (line ${line})` : `line ${line}`,
  );
  const boxes = count(unread.length, "open box", "open boxes");
  return `${file} has ${boxes} that no task holds; a task is written "- [ ] Title". Not read: ${someOf(places, LINES_NAMED)}.`;
}
