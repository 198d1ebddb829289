import type { TaskState } from "../../core/project/task.ts";
import type { MarkedState } from "../document.ts";
import { type Field, type FieldChanges, type Fields, looseName } from "./json-object.ts";

const WORDS: Record<TaskState, string> = {
  open: "pending open todo notstarted new ready backlog planned incomplete failing",
  "in-progress": "inprogress doing active started wip",
  done: "done complete completed finished pass passed passes passing closed resolved implemented verified",
  failed: "failed blocked error",
  other: "review inreview deferred cancelled canceled skip skipped wontfix",
};
const STATE_OF_WORD = new Map(
  Object.entries(WORDS).flatMap(([state, words]) =>
    words.split(" ").map((word) => [word, state as TaskState] as const),
  ),
);

/** The ways to write a yes or a no, as pairs of no and yes. */
const FLAG_PAIRS = [
  ["false", "true"],
  ["no", "yes"],
  ["0", "1"],
];
const FLAG_FIELDS = ["passes", "done", "completed"];
export const STATE_FIELDS = ["status", ...FLAG_FIELDS];

/** How one file says its states. */
export interface Vocabulary {
  words: Partial<Record<MarkedState, string>>;
  /** The field that a task with no state gets. */
  newField: string;
}

/** How one task says its state. */
interface StateWording {
  status: string;
  field: string | undefined;
}

/** `warning` is the end of a sentence about the task. */
export function readState(fields: Fields): { state: TaskState; looksDone: boolean; warning?: string } {
  const status = statusOf(fields);
  const said = stateOfWord(status);
  const flag = flagOf(fields);
  const passes = flag && isYes(flag);
  const looksDone = said === "done" || passes === true;
  if (flag && passes === undefined) {
    return { state: "other", looksDone, warning: `has a "${flag.name}" that is neither true nor false` };
  }
  if (!said) {
    const state = passes === undefined ? "other" : passes ? "done" : "open";
    const effect = flag ? "" : ", so it is neither done nor picked";
    return { state, looksDone, warning: `has the unknown status "${status}"${effect}` };
  }
  if (!flag || passes === (said === "done")) return { state: said, looksDone };
  const warning =
    status === "" ? undefined : `has the status "${status}", but "${flag.name}" says otherwise and is what counts`;
  return { state: passes ? "done" : "open", looksDone, warning };
}

export function wordingOf(fields: Fields): StateWording {
  return { status: statusOf(fields), field: (flagOf(fields) ?? fields.get("status"))?.name };
}

/** Only the `.agent/` dialect has a word for failed; another tool might reject its own file if we invented one. */
export function dialectOf(listField: string, isAgentDialect = false): Vocabulary {
  if (isAgentDialect) {
    return { words: { open: "pending", done: "complete", failed: "failed" }, newField: "status" };
  }
  const words = { open: listField === "stories" ? "open" : "pending", done: "done" };
  return { words, newField: listField === "tasks" || listField === "features" ? "status" : "passes" };
}

/** The file's commonest word for each state. Where it has none, the dialect's, in the file's letter case. */
export function vocabularyOf(entries: { wording: StateWording }[], dialect: Vocabulary): Vocabulary {
  const tasks = entries.map(({ wording }) => wording);
  const uses = new Map<string, number>();
  for (const { status } of tasks) if (status !== "") uses.set(status, (uses.get(status) ?? 0) + 1);
  const used = [...uses].sort((a, b) => b[1] - a[1]).map(([word]) => word);
  const wordFor = (state: MarkedState) => {
    const usual = dialect.words[state];
    return used.find((word) => stateOfWord(word) === state) ?? (usual && inCaseOf(used[0] ?? "", usual));
  };
  const words = { open: wordFor("open"), done: wordFor("done"), failed: wordFor("failed") };
  return { words, newField: tasks.find(({ field }) => field !== undefined)?.field ?? dialect.newField };
}

/** The changes that make every state field of a task say `wanted`, or say open where the task has no way to. */
export function stateChanges(
  fields: Fields,
  wanted: MarkedState,
  { words, newField }: Vocabulary,
): { changes: FieldChanges; stored: boolean } {
  const flag = flagOf(fields);
  const status = statusOf(fields);
  const usesStatus = fields.has("status") || (!flag && looseName(newField) === "status");
  const stored = wanted !== "failed" || (usesStatus && words.failed !== undefined);
  const state = stored ? wanted : "open";
  const changes: FieldChanges = new Map();
  if (usesStatus && stateOfWord(status) !== state) {
    changes.set("status", JSON.stringify(words[state]));
  }
  if (flag && isYes(flag) !== (state === "done")) changes.set(flag.name, flagSource(flag, state === "done"));
  if (!flag && !usesStatus && state === "done") changes.set(newField, "true");
  return { changes, stored };
}

function stateOfWord(word: string): TaskState | undefined {
  return word === "" ? "open" : STATE_OF_WORD.get(looseName(word.normalize("NFKC").replace(/[.!]$/, "")));
}

const statusOf = (fields: Fields) => wordIn(fields.get("status"));

function wordIn(field: Field | undefined): string {
  return field?.node.children ? `(${field.node.type})` : String(field?.node.value ?? "").trim();
}

/** `done` and `completed` may also hold a date or a note, so they count only as true or false, or with no status as yes or no. */
function flagOf(fields: Fields): Field | undefined {
  const isFlag = (field?: Field) =>
    field?.node.type === "boolean" || (!fields.has("status") && /^(?:yes|no|true|false)$/i.test(wordIn(field)));
  return fields.get("passes") ?? FLAG_FIELDS.map((name) => fields.get(name)).find(isFlag);
}

function isYes(flag: Field): boolean | undefined {
  const word = wordIn(flag).toLowerCase();
  if (word === "" || FLAG_PAIRS.some(([no]) => no === word)) return false;
  return FLAG_PAIRS.some(([, yes]) => yes === word) ? true : undefined;
}

function flagSource({ node }: Field, yes: boolean): string {
  const old = String(node.value).trim();
  const word = FLAG_PAIRS.find((pair) => pair.includes(old.toLowerCase()))?.[Number(yes)];
  if (word === undefined) return String(yes);
  return node.type === "string" ? JSON.stringify(inCaseOf(old, word)) : word;
}

export function inCaseOf(model: string, word: string): string {
  if (!/^[A-Z]/.test(model)) return word;
  return model === model.toUpperCase() ? word.toUpperCase() : word[0]!.toUpperCase() + word.slice(1);
}
