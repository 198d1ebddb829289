import { isObject } from "../../core/input/objects.ts";
import type { Task } from "../../core/project/task.ts";
import { oneLine } from "../../text/text.ts";
import { isBlank, outline } from "../markdown/outline.ts";
import { type Field, type Fields, fieldValue, fieldsOf, looseName } from "./json-object.ts";
import { STATE_FIELDS, readState } from "./json-state.ts";

const TITLE_FIELDS = ["action", "title", "name", "description"];
const DEPENDENCY_FIELDS = ["dependson", "dependencies", "blockedby"];
const TAG_FIELDS = ["tags", "labels"];
export const TERM_FIELDS = ["id", "verification", "fieldrequirements", ...DEPENDENCY_FIELDS, ...TAG_FIELDS];
const NOT_DETAILS = new Set([...TERM_FIELDS, ...STATE_FIELDS, "priority", "parallelgroup", "completedat", "failedat"]);

const PRIORITIES = new Map(
  Object.entries({ critical: 0, urgent: 0, highest: 0, high: 1, medium: 2, normal: 2, low: 3, lowest: 4 }),
);

/** Throws, giving the line of the field, or else of the task. */
export type Refuse = (cause: string, field?: Field) => never;

/** Reads the fields of every JSON dialect: their names differ, but no name has two meanings. */
export function readTask(fields: Fields, refuse: Refuse): Omit<Task, "key" | "state"> {
  const id = readId(fields.get("id"), refuse);
  const titleField = titleIn(fields);
  if (!titleField && id === null) refuse('this task has no "title", "name", "action" or "description"');
  const verification = readVerification(fields.get("verification"), refuse);
  // A verification in prose has nothing to run, but the agent should read it.
  const isDetail = (name: string) => !NOT_DETAILS.has(name) || (name === "verification" && isBlank(verification));
  const details = [...fields]
    .filter(([name, field]) => isDetail(name) && field !== titleField)
    .map(([, field]) => describe(field));
  const idsIn = (field?: Field) =>
    namesIn(fieldValue(field)) ?? refuse(`"${field?.name}" must be a list of task ids`, field);
  const group = fields.get("parallelgroup")?.node.value as unknown;
  const openSteps = openSubtasks(fields.get("subtasks"));
  return {
    id,
    title: oneLine(String(titleField?.node.value ?? id)),
    dependsOn: [...new Set(DEPENDENCY_FIELDS.flatMap((name) => idsIn(fields.get(name))))],
    priority: readPriority(fieldValue(fields.get("priority"))),
    ...(!isBlank(group) && { parallelGroup: String(group).trim() }),
    ...(openSteps.length > 0 && { openSteps }),
    details: details.filter((detail) => detail !== "").join("\n\n"),
    verification,
    requiredFields: readRequiredFields(fields.get("fieldrequirements"), refuse),
    tags: TAG_FIELDS.flatMap((name) => namesIn(fieldValue(fields.get(name))) ?? []).map((tag) => tag.toLowerCase()),
  };
}

/** Only one that has a state of its own can be left open. */
function openSubtasks(field: Field | undefined): string[] {
  return (field?.node.children ?? []).map(fieldsOf).flatMap((fields) => {
    const { state } = readState(fields);
    const isOpen = STATE_FIELDS.some((name) => fields.has(name)) && state !== "done" && state !== "other";
    return isOpen ? [oneLine(String((titleIn(fields) ?? fields.get("id"))?.node.value ?? ""))] : [];
  });
}

export function titleIn(fields: Fields): Field | undefined {
  return TITLE_FIELDS.map((name) => fields.get(name)).find((field) => !isBlank(field?.node.value));
}

function readId(field: Field | undefined, refuse: Refuse): Task["id"] {
  const id = fieldValue(field);
  if (isBlank(id)) return null;
  if (typeof id === "string") return id.trim();
  return typeof id === "number" ? id : refuse('"id" must be a number or text', field);
}

function readPriority(value: unknown): number {
  if (typeof value === "number") return value;
  if (typeof value !== "string") return Infinity;
  const number = /^\s*p?(-?\d+(?:\.\d+)?)/i.exec(value)?.[1];
  return number === undefined ? (PRIORITIES.get(looseName(value)) ?? Infinity) : Number(number);
}

function readVerification(field: Field | undefined, refuse: Refuse): Task["verification"] {
  if (!field) return {};
  const parts = fieldsOf(field.node);
  const [command, expected] = [fieldValue(parts.get("command")), fieldValue(parts.get("expected"))];
  if (!isBlank(command) && typeof command !== "string")
    refuse('the "command" of a verification must be text', parts.get("command"));
  return {
    ...(!isBlank(command) && { command: String(command).trim() }),
    ...(!isBlank(expected) && { expected: outline(expected) }),
  };
}

function readRequiredFields(field: Field | undefined, refuse: Refuse): Task["requiredFields"] {
  const models = fieldValue(field);
  if (isBlank(models)) return {};
  const fault = () => refuse(`"${field?.name}" must give a list of field names for each model`, field);
  if (!isObject(models)) return fault();
  const fieldNames = (names: unknown) => (isObject(names) ? Object.keys(names) : (namesIn(names) ?? fault()));
  return Object.fromEntries(Object.entries(models).map(([model, names]) => [model, fieldNames(names)]));
}

/** A list of names, one name, or names between commas. Undefined for anything else. */
function namesIn(value: unknown): string[] | undefined {
  const items: unknown[] = Array.isArray(value) ? value : typeof value === "string" ? value.split(",") : [value];
  const names = items.filter((item) => !isBlank(item));
  if (names.some((name) => typeof name !== "string" && typeof name !== "number")) return undefined;
  return names.map((name) => String(name).trim());
}

function describe(field: Field): string {
  const value = fieldValue(field);
  if (isBlank(value)) return "";
  const words = field.name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
  const label = words.charAt(0).toUpperCase() + words.slice(1);
  return typeof value === "object" ? `${label}:\n${outline(value)}` : `${label}: ${String(value).trim()}`;
}
