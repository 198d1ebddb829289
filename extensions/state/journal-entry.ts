// The shape of a journal line. It names only what readers rely on, so that a later release may add fields.
import type { TProperties, TSchema } from "typebox";
import * as Type from "typebox";
import { Compile, type Validator } from "typebox/compile";
import * as Value from "typebox/value";
import { isObject } from "../core/input/objects.ts";
import { schemaFaults } from "../core/input/schema-faults.ts";
import type { JournalEntry, LoopEvent } from "../core/journal/events.ts";
import { EXIT_CODES } from "../core/journal/outcome.ts";
import { upgraded } from "../core/journal/upgrade.ts";

const text = Type.String();
const texts = Type.Array(text);
const number = Type.Number();
/** JSON writes null for the NaN that a provider's missing figure leads to. */
const amount = Type.Union([number, Type.Null()], { description: "a number" });
const object = (properties: TProperties = {}) => Type.Object(properties);
const list = (properties: TProperties) => Type.Array(object(properties));

const settings = object({
  maxIterations: number,
  checks: texts,
  protect: texts,
  unprotect: texts,
  qa: object(),
  hooks: object(),
});
const judgement = Type.Optional(object({ status: text, reason: text, tests: texts }));
const standing = { checks: list({ command: text, passed: Type.Boolean() }), objections: texts, judgement };
const task = object({ key: text, title: text });
const iteration = object({
  ...standing,
  number,
  before: text,
  after: text,
  changes: list({ path: text }),
  closingWords: text,
  putBack: list({ path: text }),
  editedTests: texts,
  feedback: texts,
});

const SHAPES: Record<LoopEvent["type"], TSchema> = {
  start: object({ version: number, job: object({ prompt: object(), settings, shownCommands: texts }), runId: number }),
  resume: object(),
  settings: object({ settings: Type.Partial(settings) }),
  plan: object({ prompt: text }),
  list: object({ file: text }),
  baseline: object({ snapshot: text, standing: object(standing), userPaths: texts }),
  protection: object({ baseline: object() }),
  "task-start": object({ task, redChecks: texts }),
  "task-failed": object({ task, reason: text, tasks: object() }),
  "iteration-start": object({ number, before: text }),
  "run-end": object({ snapshot: text }),
  checkout: object({ position: object({ branches: text, underWay: object() }) }),
  commit: object({ commit: text, added: texts }),
  adopted: object({ paths: texts }),
  overlay: object({ snapshot: text, paths: texts }),
  "overlay-end": object(),
  review: object({ review: object({ verdict: text, reason: text, snapshot: text }) }),
  picked: object({ number, reason: text }),
  "branch-saved": object({ snapshot: text }),
  "merge-failed": object({ conflicts: texts, failing: texts }),
  "worktree-end": object({ how: text }),
  "commit-refused": object({ reason: text }),
  usage: object({ tokens: amount, costUsd: amount }),
  "blocked-call": object({ rule: text, subject: text }),
  transcript: object({ file: text }),
  wait: object({ ms: number, cause: text }),
  "try-now": object(),
  "wait-end": object({ ms: number }),
  "iteration-dropped": object({ agentsPaths: texts }),
  limit: object({ model: text, until: text, shown: text, cause: text }),
  model: object({ model: text }),
  iteration: object({ iteration }),
  winner: object({ number, snapshot: text, judgement }),
  saved: object({ save: object({ id: text, snapshot: text, paths: texts, why: text }) }),
  "tasks-moved": object({ tasks: object(), reopened: texts }),
  reset: object({ runId: number, error: text }),
  note: object({ text }),
  "note-dropped": object({ text }),
  "task-skipped": object({ task }),
  "task-added": object({ text }),
  "tasks-listed": object({ added: list({ text }), taken: texts }),
  "task-set-aside": object({ task }),
  "strikes-cleared": object(),
  "notes-cleared": object(),
  pause: object(),
  unpause: object(),
  warning: object({ text, listed: Type.Optional(object({ label: text, names: texts })) }),
  end: object({ ending: object({ outcome: Type.Enum(Object.keys(EXIT_CODES)), reason: text }) }),
};

export const EVENT_TYPES = Object.keys(SHAPES);

/** Compiling a shape takes about as long as this many checks without, and makes the rest of a long journal quick. */
const CHECKS_BEFORE_COMPILING = 20;
const uses = new Map<TSchema, { count: number; compiled?: Validator }>();

function fits(shape: TSchema, value: unknown): boolean {
  const use = uses.get(shape) ?? { count: 0 };
  uses.set(shape, use);
  if (++use.count > CHECKS_BEFORE_COMPILING) use.compiled ??= Compile(shape);
  return use.compiled ? use.compiled.Check(value) : Value.Check(shape, value);
}

/** Undefined for a type of event that this release does not know. Throws, naming the field, for a wrong shape. */
export function asEntry(value: unknown): JournalEntry | undefined {
  const { type, at } = isObject(value) ? value : {};
  if (typeof type !== "string" || typeof at !== "string" || Number.isNaN(Date.parse(at)))
    throw new Error("it needs a type and a time");
  if (!EVENT_TYPES.includes(type)) return undefined;
  const shape = SHAPES[type as LoopEvent["type"]];
  if (!fits(shape, value)) throw new Error(schemaFaults(shape, value)[0]?.replace(/\.$/, ""));
  return upgraded(value as JournalEntry);
}
