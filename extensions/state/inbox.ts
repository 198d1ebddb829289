import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RECORDS } from "../core/records.ts";
import type { Settings } from "../core/settings.ts";
import { writeWhole } from "../system/files.ts";
import { listFolder } from "../system/folders.ts";
import { readJson } from "../system/json.ts";

/** A message to the loop, from this process or another. One that names a loop means nothing to any other. */
export type Letter =
  | { type: "note"; text: string }
  | { type: "notes-cleared" }
  | { type: "stop"; loopId: string }
  | { type: "settings"; loopId: string; flags: Partial<Settings> };

/** One file a letter, so that writers never meet. */
export function post(project: string, letter: Letter): void {
  const stamp = String(Math.round((performance.timeOrigin + performance.now()) * 1000));
  writeWhole(join(project, RECORDS.inbox, `${stamp}-${process.pid}.json`), JSON.stringify(letter));
}

/** Oldest first. A letter stays until it is removed, so a crash cannot lose it. */
export function readInbox(project: string): { letter: Letter; remove(): void }[] {
  const folder = join(project, RECORDS.inbox);
  return listFolder(folder).flatMap((name) => {
    const path = join(folder, name);
    const letter = name.endsWith(".json") ? (readJson(path) as Letter | undefined) : undefined;
    return letter ? [{ letter, remove: () => rmSync(path, { force: true }) }] : [];
  });
}

/** `notes`, as the letters that still wait will leave them. */
export function withWaitingNotes(project: string, notes: readonly string[]): string[] {
  return readInbox(project).reduce<string[]>(
    (all, { letter }) => (letter.type === "note" ? [...all, letter.text] : letter.type === "notes-cleared" ? [] : all),
    [...notes],
  );
}

export function isPaused(project: string): boolean {
  return existsSync(join(project, RECORDS.pause));
}

export function setPaused(project: string, paused: boolean): void {
  const path = join(project, RECORDS.pause);
  if (paused) writeWhole(path, "");
  else if (existsSync(path)) rmSync(path, { force: true });
}
