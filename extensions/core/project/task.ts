/** "other" is a mark whose meaning differs between tools (deferred, cancelled, `[~]`): counted, neither done nor picked. */
export type TaskState = "open" | "in-progress" | "done" | "failed" | "other";

/** One top-level item of a task list, whatever its dialect. */
export interface Task {
  /** Unique in its list, and stable when other tasks are added, removed or moved. */
  key: string;
  /** As the file gives it, or null when it has none. */
  id: string | number | null;
  title: string;
  state: TaskState;
  /** It counts as failed only until its question is answered. No list says this; the journal does. */
  isParked?: boolean;
  /** The headings above it, outermost first. */
  headings?: string[];
  /** It is taken after all others. */
  optional?: boolean;
  /** The words beside each open box in it. */
  openSteps?: string[];
  /** Ids as text. */
  dependsOn: string[];
  /** Lower goes first; Infinity when the task has none. */
  priority: number;
  /** The list's `parallel_group`, as text. */
  parallelGroup?: string;
  /** Everything else that the agent needs (description, steps, acceptance criteria), as Markdown. */
  details: string;
  verification: { command?: string; expected?: string };
  /** Model name to the field names that the code must have. */
  requiredFields: Record<string, string[]>;
  /** Lower case. */
  tags: string[];
}

export function isUiTask(task: Pick<Task, "tags">): boolean {
  return task.tags.includes("frontend") || task.tags.includes("ui");
}
