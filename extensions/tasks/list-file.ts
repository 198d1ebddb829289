import { isAbsolute, relative, resolve, sep } from "node:path";
import { isObject } from "../core/input/objects.ts";
import { Refusal, messageOf, orRefuse } from "../core/input/refusal.ts";
import { attempt } from "../system/errors.ts";
import { readBytes, readText, writeWhole } from "../system/files.ts";
import { readJson } from "../system/json.ts";
import { type TextEdit, decodeText } from "../system/text-file.ts";
import type { TaskDocument } from "./document.ts";
import { jsonHasTasks, parseJsonList } from "./json-list.ts";
import { markdownHasTasks, parseMarkdownList } from "./markdown-list.ts";

/** A list's content, with all that decides how it is read. */
export interface ListSource {
  /** Relative to the project, with forward slashes. */
  file: string;
  bytes: Uint8Array;
  /** Task Master's current tag. */
  tag?: string;
}

/** Enough for the versions that one iteration sees: before it, after it, and repaired. */
const CACHE_SIZE = 3;
let recent: { source: ListSource; document: TaskDocument }[] = [];

/** Throws a Refusal that gives the file, the line and the cause. */
export async function parseList(source: ListSource): Promise<TaskDocument> {
  const { file, bytes, tag } = source;
  const known = recent.find(
    (seen) => seen.source.file === file && seen.source.tag === tag && Buffer.compare(seen.source.bytes, bytes) === 0,
  );
  try {
    const text = known ? "" : decodeText(bytes).text;
    const document =
      known?.document ?? (isJson(file) ? parseJsonList(text, file, tag) : await parseMarkdownList(text, file));
    const others = recent.filter((seen) => seen !== known);
    recent = [{ source: { file, bytes, tag }, document }, ...others].slice(0, CACHE_SIZE);
    return document;
  } catch (error) {
    throw new Refusal(error instanceof RangeError ? `${file} is nested too deeply to read.` : messageOf(error));
  }
}

export function readSource(project: string, name: string): ListSource {
  const file = projectPath(project, name);
  const bytes = readProjectFile(project, file);
  if (!bytes) throw new Refusal(`The task list ${file} does not exist.`);
  return { file, bytes, tag: currentTag(project, file) };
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
  try {
    writeWhole(resolve(project, file), bytes);
  } catch (error) {
    throw new Refusal(`${file} could not be written: ${messageOf(error)}`);
  }
  return [file];
}

export function edited(bytes: Uint8Array, edits: TextEdit[]): Uint8Array {
  return edits.length === 0 ? bytes : decodeText(bytes).edit(edits);
}

export function projectPath(project: string, file: string): string {
  const path = relative(project, resolve(project, file));
  return isAbsolute(path) ? path : path.split(sep).join("/") || ".";
}

/** A quick look, to choose between files. */
export function mayHoldTasks(project: string, file: string): boolean {
  const holds = (text = "") =>
    text.trim() !== "" && (isJson(file) ? jsonHasTasks(text, file, currentTag(project, file)) : markdownHasTasks(text));
  // A broken list is taken, so that its fault is reported instead of another list being worked on.
  return attempt(() => holds(readText(resolve(project, file)))) ?? true;
}

export function isJson(file: string): boolean {
  return /\.json[c5]?$/i.test(file);
}

export function currentTag(project: string, file: string): string | undefined {
  if (!/(^|\/)\.taskmaster\/tasks\/[^/]+$/.test(file)) return undefined;
  // Without it the default tag is used, and a warning names it whenever there was a choice.
  const state = attempt(() => readJson(resolve(project, file, "../../state.json")));
  return isObject(state) && typeof state.currentTag === "string" ? state.currentTag : undefined;
}
