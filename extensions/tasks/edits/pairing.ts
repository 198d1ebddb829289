import { type Namer, pairUp } from "../../text/pairs.ts";
import { type TaskEntry, identity } from "../document.ts";

/** From the surest sign that two entries are one task to the weakest. The first two tell namesakes apart. */
const SIGNS: Namer<TaskEntry>[] = [
  ({ task, section }) => JSON.stringify([identity(task), section, task.details, task.state]),
  ({ task, section }) => JSON.stringify([identity(task), section]),
  ({ task }) => identity(task),
  ({ task }) => task.title.toLowerCase(),
];

/** Comparing wording is quadratic; past this many comparisons the list was rewritten, not annotated. */
const MAX_COMPARISONS = 250_000;

/** Each task of the earlier version to what has become of it. `own` is the task that the agent was handed. */
export function pairVersions(
  before: TaskEntry[],
  after: TaskEntry[],
  own: TaskEntry | undefined,
): Map<TaskEntry, TaskEntry> {
  // Among equal tasks, the one that changed is taken to be the agent's own.
  const ownLast = [...before.filter((entry) => entry !== own), ...(own ? [own] : [])];
  const pairs = pairUp(ownLast, after, SIGNS);

  const taken = new Set(pairs.values());
  const added = new Map(after.filter((entry) => !taken.has(entry)).map((entry) => [entry, wordsOf(entry.task.title)]));
  const lost = before.filter((entry) => !pairs.has(entry) && entry.task.id === null);
  const pair = (old: TaskEntry, entry: TaskEntry | undefined) => {
    if (entry && added.delete(entry)) pairs.set(old, entry);
  };
  // A title that kept all its words has only gained a note.
  for (const old of lost.length * added.size > MAX_COMPARISONS ? [] : lost) {
    const words = wordsOf(old.task.title);
    pair(old, [...added].find(([, others]) => share(words, others) === 1)?.[0]);
  }
  if (own && !pairs.has(own)) {
    const previous = before.slice(0, before.indexOf(own)).findLast((entry) => pairs.has(entry));
    const inItsPlace = after[previous ? after.indexOf(pairs.get(previous)!) + 1 : 0];
    const ticked = [...added.keys()].filter((entry) => entry.looksDone && entry.task.id === null);
    const alike = mostAlike(own.task.title, ticked, (entry) => entry.task.title);
    pair(own, alike ?? ticked.find((entry) => entry === inItsPlace));
  }
  return pairs;
}

/** The candidate that has most of the title's words, if any has a third of them. */
export function mostAlike<T>(title: string, candidates: T[], textOf: (candidate: T) => string): T | undefined {
  const words = wordsOf(title);
  const scored = candidates.map((candidate) => ({ candidate, score: share(words, wordsOf(textOf(candidate))) }));
  return scored.filter(({ score }) => score >= 1 / 3).sort((a, b) => b.score - a.score)[0]?.candidate;
}

/** Without the endings that a report of finished work adds: "Add parser" becomes "Added parsers". */
function wordsOf(text: string): Set<string> {
  return new Set(
    (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=...)(?:ed|es|e|s)$/, "")),
  );
}

function share(words: Set<string>, others: Set<string>): number {
  return [...words].filter((word) => others.has(word)).length / Math.max(1, words.size);
}
