// The `flows` of a UI spec: what a person does in the app, step by step.
import type { Static } from "typebox";
import * as Type from "typebox";
import { isObject } from "../input/objects.ts";
import { schemaFaults } from "../input/schema-faults.ts";
import { AppPath, TaskId, Words, itemsOf, patternFaults, roleFaults } from "./ui-fields.ts";

const KINDS = ["fill", "select", "check", "click", "press", "expect"] as const;
type Kind = (typeof KINDS)[number];

const description = 'an object such as { "role": "button", "name": "Save" } or { "text": "Saved" }';
const FlowTarget = Type.Object(
  { role: Type.Optional(Words), name: Type.Optional(Type.String()), text: Type.Optional(Words) },
  { description },
);
const Value = Type.Union([Type.String(), Type.Number()], { description: "text or a number" });
const Key = Type.String({
  pattern:
    "^((Shift|Control|Alt|Meta|ControlOrMeta)\\+)*([ -~]|Enter|Tab|Escape|Space|Backspace|Delete|Insert|Home|End|" +
    "Page(Up|Down)|Arrow(Up|Down|Left|Right)|F([1-9]|1[0-2]))$",
  description: 'a key, such as "Enter", "Escape", "ArrowDown" or "Control+k"',
});
const Head = Type.Object({
  name: Type.Optional(Type.String()),
  task: Type.Optional(TaskId),
  path: Type.Optional(AppPath),
});

/** An element by its role and name, by its text, or by both. */
export type FlowTarget = Static<typeof FlowTarget>;
/** `value` is what is typed, chosen or pressed. Only a `press` may lack a target. */
export type FlowStep =
  { kind: Kind; target: FlowTarget; value: string } | { kind: "press"; target?: undefined; value: string };

export interface Flow extends Static<typeof Head> {
  /** Where it stands in the file, such as "flows[2]". */
  field: string;
  path: string;
  steps: FlowStep[];
}

type Written = Record<string, unknown>;
const kindsIn = (step: Written) => KINDS.filter((kind) => Object.hasOwn(step, kind));
const strayKeys = (object: Written, known: readonly string[]) =>
  Object.keys(object).filter((key) => !known.includes(key));

/** Prose such as { "action": "Save it", "expect": "A toast" } is no step, although it uses one of the words. */
function isOfKnownKind(step: unknown): boolean {
  if (!isObject(step)) return false;
  return kindsIn(step).some((kind) => isObject(step[kind]) || strayKeys(step, [...KINDS, "with"]).length === 0);
}

/** Any other entry is a note for the agent. */
function playable(flows: unknown) {
  return itemsOf(flows, "flows").flatMap(({ field, item }) =>
    isObject(item) && Array.isArray(item.steps) && item.steps.some(isOfKnownKind)
      ? [{ field, item, steps: item.steps as unknown[] }]
      : [],
  );
}

export function flowFaults(flows: unknown): string[] {
  return playable(flows).flatMap(({ field, item, steps }) => [
    ...schemaFaults(Head, item, field),
    ...(typeof item.path === "string" ? patternFaults(field, item.path) : []),
    ...steps.flatMap((step, index) => stepFaults(step, `${field}.steps[${index}]`)),
  ]);
}

function stepFaults(step: unknown, field: string): string[] {
  const [kind, ...others] = isObject(step) ? kindsIn(step) : [];
  if (!isObject(step) || !kind || others.length > 0)
    return [`${field} must be an object with exactly one of ${KINDS.join(", ")}.`];
  if (kind === "press" && !isObject(step.press)) return schemaFaults(Key, step.press, `${field}.press`);
  const faults = targetFaults(step[kind], `${field}.${kind}`);
  const value = kind === "press" ? Key : kind === "fill" || kind === "select" ? Value : undefined;
  if (value) return [...faults, ...schemaFaults(Type.Object({ with: value }), step, field)];
  return "with" in step ? [...faults, `${field}.with does not go with ${kind}.`] : faults;
}

function targetFaults(written: unknown, field: string): string[] {
  const shape = schemaFaults(FlowTarget, written, field);
  if (shape.length > 0) return shape;
  const { role, name, text } = written as FlowTarget;
  // A misspelt "name" would otherwise match every element of the role.
  const stray = strayKeys(written as Written, Object.keys(FlowTarget.properties));
  if (stray.length > 0) return stray.map((key) => `${field}.${key} is not known. Use role, name or text.`);
  if (role !== undefined) return roleFaults(field, role);
  return text === undefined || name !== undefined ? [`${field} must be ${description}.`] : [];
}

/** For flows that have no faults. */
export function readFlows(flows: unknown): Flow[] {
  return playable(flows).map(({ field, item, steps }) => {
    const { name, task, path = "/" } = item as Static<typeof Head>;
    return { field, name, task, path, steps: (steps as Written[]).map(readStep) };
  });
}

function readStep(step: Written): FlowStep {
  if (typeof step.press === "string") return { kind: "press", value: step.press };
  const kind = kindsIn(step)[0]!;
  return {
    kind,
    target: step[kind] as FlowTarget,
    value: String((step.with as Static<typeof Value> | undefined) ?? ""),
  };
}

/** Such as: fill textbox "Name" with "Sample". */
export function describeStep({ kind, target, value }: FlowStep): string {
  if (!target) return `press ${value}`;
  const { role, name, text } = target;
  const words = [kind, role, name && JSON.stringify(name), text && `text ${JSON.stringify(text)}`];
  return [...words, value && `with ${JSON.stringify(value)}`].filter(Boolean).join(" ");
}
