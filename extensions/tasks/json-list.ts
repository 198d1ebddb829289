import { Refusal } from "../core/input/refusal.ts";
import { oneLine, someOf } from "../core/text/text.ts";
import { AGENT_LIST, type Entry, type MarkDetails, type TaskDocument, type Verdict } from "./document.ts";
import { insertion, keyMaker, lineNumber, withLineEndsOf } from "./document.ts";
import { type JsonArray, type Span, findArrays } from "./json-arrays.ts";
import { type Changes, editItem, endOf, gapBefore, looseName, parseItem, sourceOf } from "./json-object.ts";
import {
  type StateWording,
  STATE_FIELDS,
  dialectOf,
  readState,
  stateChanges,
  vocabularyOf,
  wordingOf,
} from "./json-state.ts";
import { type Refuse, TERM_FIELDS, readTask } from "./json-task.ts";
import { taskName } from "./pick.ts";

const LIST_FIELDS = ["userstories", "stories", "tasks", "features"];
const STAMP_FIELDS = ["completedat", "failedat", "failurereason"];
const NO_LIST = 'no list of tasks (an array, bare or in "tasks", "userStories", "stories" or "features")';
const DEFAULT_TAG = "master";

interface JsonEntry extends Entry {
  span: Span;
  wording: StateWording;
  /** The text of the version that `span` points into. */
  text: string;
}

interface FoundList {
  items: Span[];
  /** The field that holds it; empty for a bare array. */
  field: string;
  /** Task Master keeps one list for each of its tags. */
  tag?: string;
  otherTags?: string[];
}

/** Throws an error that gives the file, the line and the cause. */
export function parseJsonList(text: string, file: string, currentTag?: string): TaskDocument<JsonEntry> {
  const { arrays, start } = findArrays(text, file);
  const refuseAt = (offset: number, cause: string): never => {
    throw new Refusal(`${file}:${lineNumber(text, offset)}: ${cause}.`);
  };
  const list = findList(text, arrays, currentTag) ?? refuseAt(start, NO_LIST);
  const warnings: string[] = [];
  if (list.otherTags?.length)
    warnings.push(`The tasks tagged "${list.tag}" are used, not those tagged ${someOf(list.otherTags)}.`);
  const keyOf = keyMaker(list.tag === undefined || list.tag === DEFAULT_TAG ? "" : `${list.tag}/`);
  const entries = list.items.map((span): JsonEntry => {
    const refuse: Refuse = (cause, field) => refuseAt(span.offset + (field?.node.offset ?? 0), cause);
    const { source, node, fields } = parseItem(text, span);
    if (node.type !== "object") refuse(`a task must be an object, not ${oneLine(source, 40)}`);
    const read = readTask(fields, refuse);
    const { state, looksDone, warning } = readState(fields);
    const task = { key: keyOf(read), ...read, state };
    if (warning) warnings.push(`Task ${taskName(task)} ${warning}.`);
    return { task, section: "", looksDone, span, wording: wordingOf(fields), text };
  });
  const hasActions = entries[0] && parseItem(text, entries[0].span).fields.has("action");
  const vocabulary = vocabularyOf(entries, dialectOf(list.field, file === AGENT_LIST || hasActions));

  return {
    entries,
    warnings,
    untouched: entries.length === 0,
    doneNotes: [],
    mark(entry, state, details) {
      const { changes, stored } = stateChanges(parseItem(text, entry.span).fields, state, vocabulary);
      const stamps = file === AGENT_LIST && changes.size > 0 ? stampChanges(state, details) : [];
      return { edits: editItem(text, entry.span, new Map([...changes, ...stamps])), stored };
    },
    restore(entry, old, repair) {
      const { source, fields } = parseItem(old.text, old.span);
      const changes: Changes = new Map();
      const names = [...(repair.state ? [...STATE_FIELDS, ...STAMP_FIELDS] : []), ...(repair.terms ? TERM_FIELDS : [])];
      for (const name of names) {
        const field = fields.get(name);
        changes.set(field?.name ?? name, field && sourceOf(source, field.node));
      }
      return editItem(text, entry.span, changes);
    },
    reinsert(old, previous) {
      const source = withLineEndsOf(text, sourceOf(old.text, old.span));
      const gap = withLineEndsOf(text, gapBefore(old.text, old.span));
      return [
        previous
          ? insertion(endOf(previous.span), `,${gap}${source}`)
          : insertion(entries[0]!.span.offset, `${source},${gap}`),
      ];
    },
  };
}

/** Throws when the text is not JSON. */
export function jsonHasTasks(text: string, file: string, currentTag?: string): boolean {
  return Boolean(findList(text, findArrays(text, file).arrays, currentTag)?.items.length);
}

function findList(text: string, arrays: JsonArray[], currentTag = DEFAULT_TAG): FoundList | undefined {
  if (arrays[0]?.path.length === 0) return { items: arrays[0].items, field: "" };
  const lists = LIST_FIELDS.flatMap((field) => {
    const array = arrays.findLast(({ path }) => path.length === 1 && looseName(path[0]!) === field);
    return array ? [{ items: array.items, field }] : [];
  });
  if (lists.length > 0) return lists.find(({ items: [first] }) => first && text[first.offset] === "{") ?? lists[0];

  const tagged = arrays
    .filter(({ path }) => looseName(path[1] ?? "") === "tasks")
    .map(({ path, items }) => ({ items, field: "tasks", tag: path[0] }));
  const filled = tagged.filter(({ items }) => items.length > 0);
  const chosen = filled.findLast(({ tag }) => tag === currentTag) ?? filled[0] ?? tagged[0];
  return chosen && { ...chosen, otherTags: filled.filter((other) => other !== chosen).map(({ tag }) => `"${tag}"`) };
}

function stampChanges(state: Verdict, { now, reason }: MarkDetails): Changes {
  const time = JSON.stringify(now.toISOString());
  return new Map([
    ["completed_at", state === "done" ? time : undefined],
    ["failed_at", state === "failed" ? time : undefined],
    ["failure_reason", state === "failed" && reason ? JSON.stringify(oneLine(reason, 500)) : undefined],
  ]);
}
