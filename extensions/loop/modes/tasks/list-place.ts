// Keeps a loop with its list when the file moves, and with its tag when Task Master's changes.
import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { listOf } from "../../../core/journal/job.ts";
import { pairVersions } from "../../../tasks/edits/pairing.ts";
import { type ListSource, currentTag, listInPlace, parseList, readSource } from "../../../tasks/list-file.ts";
import { isOpen } from "../../../tasks/pick.ts";
import { oneLine } from "../../../text/text.ts";
import type { Lane } from "../../lane.ts";
import { inTree, listFile, readTasks } from "./list.ts";

const MOST_CANDIDATES = 50;
/** No snapshot shows a move within a folder that git ignores. */
const ARCHIVES = ["completed", "done", "archive", "archived"];

/** If the list is gone, and a file that is new since `snapshot` has all of its tasks, that file is the list from now on. */
export async function followList(lane: Lane, before: ListSource, snapshot: string): Promise<boolean> {
  const { tree } = lane;
  if (existsSync(resolve(tree.project, before.file))) return false;
  const { dir, base, ext } = posix.parse(before.file);
  const changes = await tree.changes(snapshot, await tree.snapshot());
  const added = changes.filter(({ status }) => status === "added").map(({ path }) => tree.inProject(path));
  const candidates = new Set([
    ...added.filter((file) => file.endsWith(base)),
    ...added.filter((file) => posix.extname(file) === ext).slice(0, MOST_CANDIDATES),
    ...ARCHIVES.map((folder) => posix.join(dir, folder, base)),
  ]);
  for (const file of candidates) {
    if (!(await holdsAllOf(tree.project, before, file).catch(() => false))) continue;
    followListTo(lane, file);
    return true;
  }
  return false;
}

async function holdsAllOf(project: string, before: ListSource, file: string): Promise<boolean> {
  const { entries } = await parseList(before);
  const there = await parseList(readSource(project, { ...before, file }));
  const own = entries.find(({ task }) => isOpen(task));
  return pairVersions(entries, there.entries, own).size === entries.length;
}

function followListTo(lane: Lane, file: string): void {
  lane.journal.warn(`The task list has moved from ${listFile(lane)} to ${file}, and the loop follows it.`);
  lane.journal.emit({ type: "list", file });
}

/** Since `snapshot`, an undo, the user or an iteration that was cut off may have moved the list. */
export async function findListAgain(lane: Lane, snapshot: string | undefined): Promise<void> {
  const { tree, job } = lane;
  const { file } = listInPlace(tree.project, job);
  if (file !== listFile(lane)) followListTo(lane, file);
  if (snapshot && !existsSync(resolve(tree.project, file))) {
    const bytes = await tree.workspace.read(snapshot, inTree(lane, file)).catch(() => undefined);
    if (bytes) await followList(lane, { ...listOf(job), bytes }, snapshot);
  }
  // Release 0.1.0 did not note the tag.
  const tag = job.tasksTag === undefined && (await readTasks(lane)).list.takenTag;
  if (tag) lane.journal.emit({ type: "list", file: listFile(lane), tag });
}

export function warnOfOtherTag(lane: Lane): void {
  const [own, current] = [lane.job.tasksTag, currentTag(lane.tree.project, listFile(lane))];
  if (own === undefined || current === undefined || current === own) return;
  lane.journal.warn(`The current tag is "${oneLine(current, 80)}", but the loop keeps to "${oneLine(own, 80)}".`);
}
