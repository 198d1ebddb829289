import type { Static } from "typebox";
import * as Type from "typebox";
import { isObject } from "../core/input/objects.ts";
import { schemaFaults } from "../core/input/schema-faults.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { dependencyFaults } from "../core/project/task-graph.ts";
import { TaskId, Words } from "../core/project/ui-fields.ts";
import { someOf } from "../text/text.ts";
import { faultsOf, readPlanJson, taskItems } from "./plan-files.ts";

const AnyObject = Type.Record(Type.String(), Type.Unknown());
const filled = (description: string) => Type.Union([Words, Type.Array(Type.Unknown()), AnyObject], { description });
const Described = filled("text, a list or an object");
const FieldType = filled('a type, such as "string"');
const Fields = Type.Record(Type.String(), FieldType, { description: "an object from field name to type" });
const Models = Type.Record(Type.String(), Fields, { description: "an object from model name to its fields" });

const Contract = Type.Object({
  project_name: Words,
  tech_stack: Described,
  models: Models,
  testing_strategy: Described,
  rules: Described,
});
type Models = Static<typeof Models>;

const PlannedTask = Type.Object({
  id: TaskId,
  action: Words,
  outcome: Type.Optional(Type.String()),
  status: Type.Optional(
    Type.Enum(["pending", "in_progress", "complete", "failed"], {
      description: "pending, in_progress, complete or failed",
    }),
  ),
  depends_on: Type.Optional(Type.Array(TaskId)),
  priority: Type.Optional(Type.Union([Type.Number(), Words], { description: "a number or a word" })),
  tags: Type.Optional(Type.Array(Words)),
  verification: Type.Object({ command: Words }, { description: 'an object such as { "command": "npm test" }' }),
  field_requirements: Type.Optional(Type.Record(Type.String(), Type.Array(Words))),
});
type PlannedTask = Static<typeof PlannedTask>;

const CANNOT_FAIL = /^(true|:|exit 0|echo\b[^|&;$`]*)$|(\|\||;)\s*(true|:|exit 0)$/;

/** What is wrong with the contract and the task list. */
export function specFaults(project: string): string[] {
  const check = (file: string, faults: (json: unknown) => string[]) =>
    faultsOf(project, file, readPlanJson, (json) => faults(json).map((fault) => `${file}: ${fault}`));
  let models: Models | undefined;
  const contractFaults = check(AGENT_FILES.contract, (json) => {
    // With only three iterations, a fault elsewhere in the contract must not hide the tasks' faults.
    if (isObject(json) && schemaFaults(Models, json.models).length === 0) models = json.models as Models;
    return schemaFaults(Contract, json);
  });
  return [...contractFaults, ...check(AGENT_FILES.tasks, (json) => listFaults(json, models))];
}

function listFaults(json: unknown, models: Models | undefined): string[] {
  const items = taskItems(json);
  if (!items) return ['the file must be a list of tasks, or an object with that list under "tasks".'];
  if (items.length === 0) return ["the list has no task."];
  const faults = items.flatMap((item, index) => {
    if (!isObject(item)) return [`task number ${index + 1} must be an object.`];
    const shape = schemaFaults(PlannedTask, item);
    const name = schemaFaults(TaskId, item.id).length === 0 ? item.id : `number ${index + 1}`;
    return (shape.length > 0 ? shape : taskFaults(item as PlannedTask, models)).map(
      (fault) => `task ${name}: ${fault}`,
    );
  });
  const tasks = items.filter(isObject);
  if (tasks.length > 0 && tasks.every((task) => task.status === "complete"))
    faults.push("every task is complete, so nothing is planned.");
  const nodes = tasks
    .filter((task) => task.id !== undefined)
    .map((task) => ({
      id: String(task.id),
      dependsOn: Array.isArray(task.depends_on) ? task.depends_on.map(String) : [],
    }));
  const ids = nodes.map(({ id }) => id);
  for (const id of new Set(ids.filter((id, index) => ids.indexOf(id) !== index)))
    faults.push(`more than one task has the id ${id}.`);
  return [...faults, ...dependencyFaults(nodes)];
}

function taskFaults({ verification, field_requirements: required = {} }: PlannedTask, models?: Models): string[] {
  const faults: string[] = [];
  if (CANNOT_FAIL.test(verification.command.trim())) {
    faults.push("verification.command cannot fail. Give one that exits 0 only when the task is done.");
  }
  if (!models) return faults;
  const known = (names: object) => someOf(Object.keys(names), 20) || "none";
  for (const [model, fields] of Object.entries(required)) {
    const declared = Object.hasOwn(models, model) ? models[model] : undefined;
    const unknown = fields.filter((field) => !declared || !Object.hasOwn(declared, field));
    if (!declared)
      faults.push(`field_requirements names the model ${model}, which the contract lacks (it has: ${known(models)}).`);
    else if (unknown.length > 0) {
      faults.push(
        `field_requirements.${model} names ${unknown.join(", ")}, which the contract's model lacks (it has: ${known(declared)}).`,
      );
    }
  }
  return faults;
}
