// A list that is data, in JSON or YAML. The fields mean the same in both; a `DataFile` knows how they are written.
import type { Node } from "jsonc-parser";
import { DEFAULT_TAG, type ListName } from "../../core/journal/job.ts";
import { type Edit, insert } from "../../text/edits.ts";
import { oneLine, someOf } from "../../text/text.ts";
import {
  AGENT_LIST,
  type MarkDetails,
  type MarkedState,
  type TaskDocument,
  type TaskEntry,
  keyMaker,
  refusalAt,
} from "../document.ts";
import type { JsonArray, ValueSpan } from "./json-arrays.ts";
import { type Field, type FieldChanges, type Fields, endOf, inBraces, looseName, sourceOf } from "./json-object.ts";
import { STATE_FIELDS, dialectOf, readState, stateChanges, vocabularyOf, wordingOf } from "./json-state.ts";
import { type Refuse, TERM_FIELDS, readTask } from "./json-task.ts";
import { taskName } from "../pick.ts";
import { newFields } from "./new-task.ts";

const LIST_FIELDS = ["userstories", "stories", "tasks", "features"];
const GOAL_FIELDS = ["goal", "objective", "description", "overview", "summary"];
const STAMP_FIELDS = ["completedat", "failedat", "failurereason"];
const NO_LIST = 'no list of tasks (an array, bare or in "tasks", "userStories", "stories" or "features")';

/** One version of a file. Its methods return edits to `text`. */
export interface DataFile {
  text: string;
  /** Where the file's value begins. */
  start: number;
  arrays: JsonArray[];
  /** The texts outside any array, with the names of the fields that lead to them. */
  texts: { path: string[]; value: string }[];
  /** The field that says "done" in a list where no task has a state yet, if the syntax has a custom of its own. */
  stateField?: string;
  /** The offsets of its nodes count from `base`. */
  item(span: ValueSpan): { node: Node; fields: Fields; base: number };
  /** A value of the item, as `FieldChanges` take it. */
  valueSource(span: ValueSpan, field: Field): string;
  edit(span: ValueSpan, changes: FieldChanges): Edit[];
  /** Copies an item of another version to just after or before `beside`. */
  insert(old: { text: string; span: ValueSpan }, side: "after" | "before", beside: ValueSpan): Edit;
  /** A new item after `last`, laid out like it. Its fields are names with JSON source. */
  append(last: ValueSpan, fields: [string, string][]): Edit;
}

export type TagChoice = Pick<ListName, "tag" | "keepsToTag">;

interface DataEntry extends TaskEntry {
  span: ValueSpan;
  /** The version that `span` points into. */
  data: DataFile;
}

interface FoundList {
  items: ValueSpan[];
  /** The field that holds it, as the file spells it; empty for a bare array. */
  field: string;
  tag?: string;
}

/** Throws a Refusal that gives the file, the line and the cause. */
export function readDataList(data: DataFile, file: string, choice: TagChoice): TaskDocument<DataEntry> {
  const lists = listsIn(data);
  const list = chosen(lists, data, choice);
  if (!list) {
    const lacksTag = choice.keepsToTag && (lists.length > 0 || choice.tag !== DEFAULT_TAG);
    const cause = lacksTag ? `the tag "${oneLine(choice.tag ?? "", 80)}", which the loop works on, is gone` : NO_LIST;
    throw refusalAt(file, data.text, data.start, `${cause}.`);
  }
  const others = lists.filter((other) => other !== list && holdsObjects(other, data));
  const document = documentOf(list, data, file);
  const partOf = (other: FoundList) => ({
    source: data.text.slice(other.items[0]!.offset, endOf(other.items.at(-1)!)),
    read: () => documentOf(other, data, file),
  });
  return {
    ...document,
    tag: list.tag,
    part: nameOf(list),
    goal: goalOf(data, list),
    warnings: [...choiceWarnings(list, others, choice), ...document.warnings],
    otherParts: new Map(others.map((other) => [nameOf(other), partOf(other)])),
  };
}

export function hasDataTasks(data: DataFile, choice: TagChoice): boolean {
  return Boolean(chosen(listsIn(data), data, choice)?.items.length);
}

function documentOf(list: FoundList, data: DataFile, file: string): TaskDocument<DataEntry> {
  const warnings: string[] = [];
  const keyOf = keyMaker(list.tag === undefined || list.tag === DEFAULT_TAG ? "" : `${list.tag}/`);
  const entries = list.items.map((span) => {
    const { node, fields, base } = data.item(span);
    const refuse: Refuse = (cause, field) => {
      throw refusalAt(file, data.text, field ? base + field.node.offset : span.offset, `${cause}.`);
    };
    if (node.type !== "object") refuse(`a task must be an object, not ${oneLine(sourceOf(data.text, span), 40)}`);
    const read = readTask(fields, refuse);
    const { state, looksDone, warning } = readState(fields);
    const task = { key: keyOf(read), ...read, state };
    if (warning) warnings.push(`Task ${taskName(task)} ${warning}.`);
    return { task, section: "", looksDone, span, wording: wordingOf(fields), data };
  });
  const hasActions = entries[0] && data.item(entries[0].span).fields.has("action");
  const dialect = dialectOf(looseName(list.field), file === AGENT_LIST || hasActions);
  const vocabulary = vocabularyOf(entries, { ...dialect, newField: data.stateField ?? dialect.newField });

  return {
    entries,
    warnings,
    untouched: entries.length === 0,
    doneNotes: [],
    mark(entry, state, details) {
      const { changes, stored } = stateChanges(data.item(entry.span).fields, state, vocabulary);
      const stamps = file === AGENT_LIST && changes.size > 0 ? stampChanges(state, details) : [];
      return { edits: data.edit(entry.span, new Map([...changes, ...stamps])), stored };
    },
    restore(entry, old, repair) {
      const { fields } = old.data.item(old.span);
      const changes: FieldChanges = new Map();
      const names = [...(repair.state ? [...STATE_FIELDS, ...STAMP_FIELDS] : []), ...(repair.terms ? TERM_FIELDS : [])];
      for (const name of names) {
        const field = fields.get(name);
        changes.set(field?.name ?? name, field && old.data.valueSource(old.span, field));
      }
      return data.edit(entry.span, changes);
    },
    additions(task) {
      const tasks = entries.map((entry) => entry.task);
      const fields = newFields(tasks, (index) => data.item(entries[index]!.span).fields, vocabulary, task);
      if (entries.length > 0) return [data.append(entries.at(-1)!.span, fields)];
      // Where an empty list stands is not known, so each pair of brackets is tried.
      return [...data.text.matchAll(/\[(?=\s*\])/g)].map(({ index }) => insert(index + 1, inBraces(fields)));
    },
    reinsert: ({ data: { text }, span }, previous) => [
      data.insert({ text, span }, previous ? "after" : "before", (previous ?? entries[0]!).span),
    ],
  };
}

/** Those with no tag come first. */
function listsIn({ arrays }: DataFile): FoundList[] {
  if (arrays[0]?.path.length === 0) return [{ items: arrays[0].items, field: "" }];
  const plain = LIST_FIELDS.flatMap((field) => {
    const array = arrays.findLast(({ path }) => path.length === 1 && looseName(path[0]!) === field);
    return array ? [{ items: array.items, field: array.path[0]! }] : [];
  });
  const tagged = arrays
    .filter(({ path }) => looseName(path[1] ?? "") === "tasks")
    .map(({ path, items }) => ({ items, field: "tasks", tag: path[0] }));
  return [...plain, ...tagged];
}

const nameOf = ({ tag, field }: FoundList) => tag ?? field;

function holdsObjects({ items: [first] }: FoundList, data: DataFile): boolean {
  return first !== undefined && data.item(first).node.type === "object";
}

function chosen(lists: FoundList[], data: DataFile, { tag = DEFAULT_TAG, keepsToTag }: TagChoice) {
  const plain = lists.filter((list) => list.tag === undefined);
  const untagged = plain.find((list) => holdsObjects(list, data)) ?? plain[0];
  const named = (among: FoundList[]) => among.findLast((list) => list.tag === tag);
  // Task Master moves the tasks of a file with no tags under its default one.
  if (keepsToTag) return tag === DEFAULT_TAG ? (untagged ?? named(lists)) : named(lists);
  const filled = lists.filter(({ items }) => items.length > 0);
  return untagged ?? named(filled) ?? filled[0] ?? lists[0];
}

function choiceWarnings(list: FoundList, others: FoundList[], { tag }: TagChoice): string[] {
  const names = someOf(others.map((other) => `"${nameOf(other)}"`));
  if (list.tag === undefined) return names ? [`The tasks in "${list.field}" are used, not those in ${names}.`] : [];
  const used = `tasks tagged "${list.tag}" are used${names && `, not those tagged ${names}`}.`;
  if (tag !== undefined && tag !== list.tag) return [`The current tag, "${tag}", has no tasks, so the ${used}`];
  return names ? [`The ${used}`] : [];
}

function goalOf({ texts }: DataFile, { tag }: FoundList): string | undefined {
  const homes = (tag === undefined ? [[], ["project"], ["metadata"]] : [[tag], [tag, "metadata"]]).map(String);
  const stated = texts.filter(({ path, value }) => value.trim() && homes.includes(String(path.slice(0, -1))));
  const goals = GOAL_FIELDS.flatMap((name) => stated.filter(({ path }) => looseName(path.at(-1) ?? "") === name));
  // Task Master describes every tag in words of its own until someone else does.
  const isFiller = (text: string) =>
    /^(?:Tasks (?:for \S+ context|live here by default)|Tag created on .*)$/.test(text);
  return goals.map(({ value }) => value.trim()).find((text) => !isFiller(text));
}

function stampChanges(state: MarkedState, { now, reason }: MarkDetails): FieldChanges {
  const time = JSON.stringify(now.toISOString());
  return new Map([
    ["completed_at", state === "done" ? time : undefined],
    ["failed_at", state === "failed" ? time : undefined],
    ["failure_reason", state === "failed" && reason ? JSON.stringify(oneLine(reason, 500)) : undefined],
  ]);
}
