// The fields of a new task in JSON or YAML. They follow those of the last one, since other tools may read the list too.
import type { Task } from "../../core/project/task.ts";
import { type NewTask, nextId } from "../document.ts";
import { type Fields, fieldValue } from "./json-object.ts";
import { type Vocabulary, STATE_FIELDS, stateChanges } from "./json-state.ts";
import { titleIn } from "./json-task.ts";

const TEXT_FIELDS = ["description", "details", "notes", "teststrategy"];

/** Names to JSON source, in order. `fieldsAt` gives those of one of the `tasks`. */
export function newFields(
  tasks: readonly Task[],
  fieldsAt: (index: number) => Fields,
  vocabulary: Vocabulary,
  { title, details, id = nextId(tasks.map((task) => task.id)) }: NewTask,
): [string, string][] {
  const model: Fields = tasks.length > 0 ? fieldsAt(tasks.length - 1) : new Map();
  const titleName = titleIn(model)?.name ?? "title";
  const detailsName = TEXT_FIELDS.map((name) => model.get(name)?.name).find((name) => name && name !== titleName);
  const { changes: reopened } = stateChanges(model, "open", vocabulary);
  const fields = new Map<string, string>();
  const set = (name: string, value: unknown) => fields.set(name, JSON.stringify(value));

  if (id !== null) set(model.get("id")?.name ?? "id", id);
  if (!titleIn(model)) set(titleName, title);
  for (const [name, field] of model) {
    const value = fieldValue(field);
    const isState = STATE_FIELDS.includes(name) && (name === "status" || reopened.has(field.name) || !value);
    if (field.name === titleName) set(titleName, title);
    else if (isState) fields.set(field.name, reopened.get(field.name) ?? reopened.get(name) ?? JSON.stringify(value));
    else if (name === "priority") set(field.name, lastPriority(tasks, fieldsAt));
    else if (TEXT_FIELDS.includes(name) && typeof value === "string") set(field.name, "");
    else if (Array.isArray(value)) set(field.name, []);
  }
  if (details) set(detailsName ?? (titleName.toLowerCase() === "description" ? "details" : "description"), details);
  return [...fields];
}

/** One that lets no task wait for the new one. */
function lastPriority(tasks: readonly Task[], fieldsAt: (index: number) => Fields): unknown {
  const ranks = tasks.map(({ priority }) => (priority === Infinity ? -Infinity : priority));
  const value = fieldValue(fieldsAt(ranks.lastIndexOf(ranks.reduce((a, b) => Math.max(a, b)))).get("priority"));
  return typeof value === "number" ? value + 1 : (value ?? null);
}
