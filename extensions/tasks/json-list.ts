import type { Node } from "jsonc-parser";
import { Refusal } from "../core/refusal.ts";
import { oneLine, someOf } from "../core/text.ts";
import { parseJsonTree } from "../system/json.ts";
import { AGENT_LIST, type Entry, type MarkDetails, type TaskDocument, type Verdict } from "./document.ts";
import { insertion, keyMaker, lineNumber, withLineEndsOf } from "./document.ts";
import { type Changes, type Fields, editObject, endOf, fieldsOf, gapBefore, sourceOf } from "./json-object.ts";
import { STATE_FIELDS, type Vocabulary, readState, stateChanges, vocabularyOf } from "./json-state.ts";
import { type Refuse, TERM_FIELDS, readTask } from "./json-task.ts";
import { taskName } from "./pick.ts";

const LIST_FIELDS = ["userstories", "stories", "tasks", "features"];
const STAMP_FIELDS = ["completedat", "failedat", "failurereason"];
const NO_LIST = 'no list of tasks (an array, bare or in "tasks", "userStories", "stories" or "features")';
const DEFAULT_TAG = "master";

interface JsonEntry extends Entry {
  node: Node;
  fields: Fields;
  /** The text of the version that `node` points into. */
  text: string;
}

interface FoundList {
  array: Node;
  /** The field that holds it; empty for a bare array. */
  field: string;
  /** Task Master keeps one list for each of its tags. */
  tag?: string;
  otherTags?: string[];
}

/** Throws an error that gives the file, the line and the cause. */
export function parseJsonList(text: string, file: string, currentTag?: string): TaskDocument<JsonEntry> {
  const root = parseJsonTree(text, file);
  const refuseAt = (node: Node, cause: string): never => {
    throw new Refusal(`${file}:${lineNumber(text, node.offset)}: ${cause}.`);
  };
  const list = findList(root, currentTag) ?? refuseAt(root, NO_LIST);
  const warnings: string[] = [];
  if (list.otherTags?.length)
    warnings.push(`The tasks tagged "${list.tag}" are used, not those tagged ${someOf(list.otherTags)}.`);
  const keyOf = keyMaker(list.tag === undefined || list.tag === DEFAULT_TAG ? "" : `${list.tag}/`);
  const entries = (list.array.children ?? []).map((node): JsonEntry => {
    const refuse: Refuse = (cause, field) => refuseAt(field?.node ?? node, cause);
    if (node.type !== "object") refuse(`a task must be an object, not ${oneLine(sourceOf(text, node), 40)}`);
    const fields = fieldsOf(node);
    const read = readTask(fields, refuse);
    const { state, looksDone, warning } = readState(fields);
    const task = { key: keyOf(read), ...read, state };
    if (warning) warnings.push(`Task ${taskName(task)} ${warning}.`);
    return { task, section: "", looksDone, node, fields, text };
  });
  const vocabulary = vocabularyOf(
    entries.map((entry) => entry.fields),
    dialectOf(file, list, entries[0]?.fields),
  );

  return {
    entries,
    warnings,
    untouched: entries.length === 0,
    doneNotes: [],
    mark(entry, state, details) {
      const { changes, stored } = stateChanges(entry.fields, state, vocabulary);
      const stamps = file === AGENT_LIST && changes.size > 0 ? stampChanges(state, details) : [];
      return { edits: editObject(text, entry.node, new Map([...changes, ...stamps])), stored };
    },
    restore(entry, old, repair) {
      const changes: Changes = new Map();
      for (const name of [
        ...(repair.state ? [...STATE_FIELDS, ...STAMP_FIELDS] : []),
        ...(repair.terms ? TERM_FIELDS : []),
      ]) {
        const field = old.fields.get(name);
        changes.set(field?.name ?? name, field && sourceOf(old.text, field.node));
      }
      return editObject(text, entry.node, changes);
    },
    reinsert(old, previous) {
      const source = withLineEndsOf(text, sourceOf(old.text, old.node));
      const gap = withLineEndsOf(text, gapBefore(old.text, old.node));
      return [
        previous
          ? insertion(endOf(previous.node), `,${gap}${source}`)
          : insertion(entries[0]!.node.offset, `${source},${gap}`),
      ];
    },
  };
}

/** Throws when the text is not JSON. */
export function jsonHasTasks(text: string, file: string, currentTag?: string): boolean {
  return Boolean(findList(parseJsonTree(text, file), currentTag)?.array.children?.length);
}

function findList(root: Node, currentTag = DEFAULT_TAG): FoundList | undefined {
  if (root.type === "array") return { array: root, field: "" };
  const fields = fieldsOf(root);
  const lists = LIST_FIELDS.flatMap((field) => {
    const array = fields.get(field)?.node;
    return array?.type === "array" ? [{ array, field }] : [];
  });
  if (lists.length > 0) return lists.find(({ array }) => array.children?.[0]?.type === "object") ?? lists[0];

  const tagged = [...fields.values()].flatMap(({ name, node }) => {
    const array = fieldsOf(node).get("tasks")?.node;
    return array?.type === "array" ? [{ array, field: "tasks", tag: name }] : [];
  });
  const filled = tagged.filter(({ array }) => array.children?.length);
  const chosen = filled.find(({ tag }) => tag === currentTag) ?? filled[0] ?? tagged[0];
  return chosen && { ...chosen, otherTags: filled.filter((other) => other !== chosen).map(({ tag }) => `"${tag}"`) };
}

/** Only the `.agent/` dialect has a word for failed; another tool might reject its own file if we invented one. */
function dialectOf(file: string, list: FoundList, firstTask: Fields | undefined): Vocabulary {
  if (file === AGENT_LIST || firstTask?.has("action")) {
    return { words: { open: "pending", done: "complete", failed: "failed" }, newField: "status" };
  }
  const words = { open: list.field === "stories" ? "open" : "pending", done: "done" };
  return { words, newField: list.field === "tasks" || list.field === "features" ? "status" : "passes" };
}

function stampChanges(state: Verdict, { now, reason }: MarkDetails): Changes {
  const time = JSON.stringify(now.toISOString());
  return new Map([
    ["completed_at", state === "done" ? time : undefined],
    ["failed_at", state === "failed" ? time : undefined],
    ["failure_reason", state === "failed" && reason ? JSON.stringify(oneLine(reason, 500)) : undefined],
  ]);
}
