import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isObject } from "../core/input/objects.ts";
import { Refusal, messageOf, orRefuse } from "../core/input/refusal.ts";
import { type Job, type ListName, listOf } from "../core/journal/job.ts";
import { orUndefined } from "../system/errors.ts";
import { readBytes, readText, writeWhole } from "../system/files.ts";
import { projectPath } from "../system/given-path.ts";
import { readJson } from "../system/json.ts";
import { decodeText } from "../system/text-file.ts";
import { type Edit, replace } from "../text/edits.ts";
import { withLineEndsOf } from "../text/lines.ts";
import type { TaskDocument } from "./document.ts";
import { looksLikeList, parseDocument } from "./list-formats.ts";

/** A list's content, with all that decides how it is read. */
export interface ListSource extends ListName {
  bytes: Uint8Array;
}

/** Enough for the versions that one iteration sees: before it, after it, and repaired. */
const CACHE_SIZE = 3;
let recent: { name: string; bytes: Uint8Array; document: TaskDocument }[] = [];

/** Throws a Refusal that gives the file, the line and the cause. */
export async function parseList(source: ListSource): Promise<TaskDocument> {
  const { file, bytes, tag, keepsToTag, isFirstRelease } = source;
  const name = JSON.stringify([file, tag, keepsToTag, isFirstRelease]);
  const known = recent.find((seen) => seen.name === name && Buffer.compare(seen.bytes, bytes) === 0);
  try {
    const document = known?.document ?? (await parseDocument(decodeText(bytes).text, source));
    recent = [{ name, bytes, document }, ...recent.filter((seen) => seen !== known)].slice(0, CACHE_SIZE);
    return document;
  } catch (error) {
    throw new Refusal(error instanceof RangeError ? `${file} is nested too deeply to read.` : messageOf(error));
  }
}

export const tasksIn = async (source: ListSource) => (await parseList(source)).entries.map(({ task }) => task);

export function readSource(project: string, list: string | ListName): ListSource {
  const name = typeof list === "string" ? { file: list } : list;
  const file = projectPath(project, name.file);
  const bytes = readProjectFile(project, file);
  if (!bytes) throw new Refusal(`The task list ${file} does not exist.`);
  return { ...name, file, bytes, tag: name.tag ?? currentTag(project, file) };
}

/** A loop's list, which an undo may have taken back to where it was before a move. */
export function listInPlace(project: string, job: Job): ListName {
  const list = listOf(job);
  const file = [list.file, ...(job.formerTasksFiles ?? [])].find((place) => existsSync(resolve(project, place)));
  return { ...list, file: file ?? list.file };
}

/** Undefined when it does not exist; a Refusal when it is too big or cannot be read. */
export function readProjectFile(project: string, file: string): Buffer | undefined {
  const path = resolve(project, file);
  return orRefuse(
    () => readBytes(path),
    (cause) => cause.replace(path, () => file),
  );
}

/** Returns the file's name if it had to be written. `present` is what it holds now. */
export function writeIfChanged(
  project: string,
  file: string,
  present: Uint8Array | undefined,
  bytes: Uint8Array,
): string[] {
  if (present && Buffer.compare(present, bytes) === 0) return [];
  orRefuse(
    () => writeWhole(resolve(project, file), bytes),
    (cause) => `${file} could not be written: ${cause}`,
  );
  return [file];
}

/** What the edits add gets the file's encoding and line ends. */
export function withEdits(bytes: Uint8Array, edits: Edit[]): Uint8Array {
  if (edits.length === 0) return bytes;
  const { text, edit } = decodeText(bytes);
  return edit(edits.map((one) => replace(one, withLineEndsOf(text, one.text))));
}

/** A quick look, to choose between files. */
export function mayHoldTasks(project: string, file: string): boolean {
  const holds = (text = "") => looksLikeList(text, file, { tag: currentTag(project, file) });
  // A broken list is taken, so that its fault is reported instead of another list being worked on.
  return orUndefined(() => holds(readText(resolve(project, file)))) ?? true;
}

export function currentTag(project: string, file: string): string | undefined {
  if (!/(^|\/)\.taskmaster\/tasks\/[^/]+$/.test(file)) return undefined;
  // Without it the default tag is used, and a warning names it whenever there was a choice.
  const state = orUndefined(() => readJson(resolve(project, file, "../../state.json")));
  return isObject(state) && typeof state.currentTag === "string" ? state.currentTag : undefined;
}
