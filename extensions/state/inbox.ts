import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Static } from "typebox";
import * as Type from "typebox";
import * as Value from "typebox/value";
import type { LoopEvent } from "../core/journal/events.ts";
import { MAX_WORKERS } from "../core/journal/settings.ts";
import { type Talk, applyToTalk, startTalk } from "../core/journal/talk.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { orUndefined } from "../system/errors.ts";
import { listFolder, writeWhole } from "../system/files.ts";
import { readJson } from "../system/json.ts";

const limit = Type.Number({ minimum: 0 });
const patterns = Type.Array(Type.String());
/** What `resume` takes, and no more: a letter must not bring in a command that nobody was shown. */
const NEW_LIMITS = Type.Partial(
  Type.Object({
    maxIterations: limit,
    parallel: Type.Integer({ minimum: 1, maximum: MAX_WORKERS }),
    maxCost: limit,
    maxTokens: limit,
    maxTime: limit,
    timeout: limit,
    checkTimeout: limit,
    maxWait: limit,
    maxLimitWait: limit,
    fallback: Type.String(),
    escalate: Type.String(),
    protect: patterns,
    unprotect: patterns,
    requireVerified: Type.Boolean(),
    review: Type.Union([Type.Boolean(), Type.String()]),
  }),
  { additionalProperties: false },
);

const TASK_ID = Type.Union([Type.String(), Type.Number(), Type.Null()]);
const TASK = Type.Object({ key: Type.String(), id: TASK_ID, title: Type.String() });

/** The loop that it is meant for, and that loop's list. An empty `loop` is the next one. Earlier releases gave neither. */
const ADDRESS = { loop: Type.Optional(Type.String()), list: Type.Optional(Type.String()) };

/** A message to the loop, from this process or another. One with a `loopId` means nothing to any other. */
const LETTER = Type.Union([
  Type.Object({
    ...ADDRESS,
    type: Type.Literal("note"),
    text: Type.String(),
    task: Type.Optional(TASK),
    question: Type.Optional(Type.String()),
    reopens: Type.Optional(Type.Boolean()),
  }),
  Type.Object({ ...ADDRESS, type: Type.Literal("note-dropped"), text: Type.String(), task: Type.Optional(TASK) }),
  Type.Object({ ...ADDRESS, type: Type.Literal("task-skipped"), task: TASK }),
  Type.Object({ ...ADDRESS, type: Type.Literal("task-added"), text: Type.String(), id: Type.Optional(TASK_ID) }),
  Type.Object({ ...ADDRESS, type: Type.Literal("notes-cleared") }),
  Type.Object({ ...ADDRESS, type: Type.Literal("strikes-cleared") }),
  Type.Object({ type: Type.Literal("stop"), loopId: Type.String() }),
  Type.Object({ type: Type.Literal("try-now"), loopId: Type.String() }),
  Type.Object({ type: Type.Literal("settings"), loopId: Type.String(), flags: NEW_LIMITS }),
]);
type Letter = Static<typeof LETTER>;
/** One that goes into the journal as it is. */
export type Said = Exclude<Letter, { loopId: string }>;

let lettersPosted = 0;

/** One file a letter, so that writers never meet. The names sort by time. */
export function post(project: string, letter: Letter): void {
  const name = `${Date.now()}-${process.pid}-${String(++lettersPosted).padStart(6, "0")}.json`;
  writeWhole(join(project, RECORDS.inbox, name), JSON.stringify(letter));
}

/** Oldest first. A letter stays until it is removed, so a crash cannot lose it. */
export function readInbox(project: string): { letter: Letter; name: string; remove(): void }[] {
  const folder = join(project, RECORDS.inbox);
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    // A file that is no letter is passed over: an error here would end this loop and every later one.
    const letter = name.endsWith(".json") && orUndefined(() => readJson(path));
    return Value.Check(LETTER, letter) ? [{ letter, name, remove: () => rmSync(path, { force: true }) }] : [];
  });
}

/** A letter as its line in the journal. That names it, so a crash before its file is removed cannot double it. */
export function entryOf(said: Said, name: string): LoopEvent & { letter: string } {
  const event = { ...said, letter: name };
  delete event.loop;
  delete event.list;
  return event;
}

/** What the letters that wait for this loop will add to its journal. */
export function waitingEntries(project: string, { loop, letters }: Talk) {
  return readInbox(project).flatMap(({ letter, name }) =>
    "loopId" in letter || letters.has(name) || (letter.loop ?? loop) !== loop ? [] : [entryOf(letter, name)],
  );
}

/** A copy of `talk`, as the letters that still wait will leave it. */
export function withWaitingLetters(project: string, talk = startTalk()): Talk {
  const later = { ...structuredClone(talk), isAhead: true };
  for (const entry of waitingEntries(project, talk)) applyToTalk(later, entry);
  return later;
}

/** The list whose task a letter is about. Such a letter holds for a new loop on that list. */
export const listAbout = (said: Said) =>
  said.type === "task-added" || ("task" in said && said.task) ? said.list : undefined;

/** By list: what a new loop on it would be told about its tasks. */
export function talkByList(project: string): Map<string, Talk> {
  const talks = new Map<string, Talk>();
  for (const { letter, name } of readInbox(project)) {
    if ("loopId" in letter) continue;
    const list = listAbout(letter);
    if (!list) continue;
    if (!talks.has(list)) talks.set(list, { ...startTalk(), isAhead: true });
    applyToTalk(talks.get(list)!, entryOf(letter, name));
  }
  return talks;
}

export function isPaused(project: string): boolean {
  return existsSync(join(project, RECORDS.pause));
}

export function setPaused(project: string, paused: boolean): void {
  const path = join(project, RECORDS.pause);
  if (paused) writeWhole(path, "");
  else if (existsSync(path)) rmSync(path, { force: true });
}
