// Keeps files from a copy in the project's archive, as far as there is room.
import { join } from "node:path";
import { RECORDS } from "../core/project/own-paths.ts";
import type { Copy } from "../state/worktrees.ts";
import { makeNewFolder } from "../system/folders.ts";
import { type Found, bytesOf } from "../system/walk.ts";
import { isCache } from "../text/file-kinds.ts";
import { names } from "../text/text.ts";
import { copyInto } from "./files.ts";

const MAX_KEPT_GB = 1;
const NAMES_SHOWN = 20;
/** A folder with more kept files than this is named in their place. */
const NAMED_ONE_BY_ONE = 3;

/** Relative to the project. */
export const rescueFolder = ({ id, loop, worker }: Pick<Copy, "id" | "loop" | "worker">) =>
  `${RECORDS.archive}/worktree-${loop ?? id}${worker ? `/worker-${worker}` : ""}`;

interface Thing {
  /** That of a folder ends with a slash. */
  name: string;
  files: Found[];
  bytes: number;
}

/** The files and folders right inside `folder`, which is "" or ends with a slash. Smallest first. */
function thingsIn(folder: string, files: readonly Found[]): Thing[] {
  const byName = new Map<string, Found[]>();
  for (const file of files) {
    const end = file.path.indexOf("/", folder.length);
    const name = end === -1 ? file.path : file.path.slice(0, end + 1);
    (byName.get(name) ?? byName.set(name, []).get(name))!.push(file);
  }
  const things = Array.from(byName, ([name, inside]) => ({ name, files: inside, bytes: bytesOf(inside) }));
  return things.sort((a, b) => a.bytes - b.bytes || (a.name < b.name ? -1 : 1));
}

const canBeSplit = ({ name }: Thing) => name.endsWith("/") && !/(?:^|\/)\.git\/$/.test(name);

/** Whole things go first, and a folder that does not fit is split only then. So a build folder crowds out no result. */
export function chooseKept(files: readonly Found[], room: number): { kept: Thing[]; lost: Thing[] } {
  const [kept, lost] = [[] as Thing[], [] as Thing[]];
  for (let things = thingsIn("", files); things.length > 0;) {
    const tooLarge: Thing[] = [];
    for (const thing of things) {
      (thing.bytes <= room ? kept : tooLarge).push(thing);
      if (thing.bytes <= room) room -= thing.bytes;
    }
    for (const thing of tooLarge) if (!canBeSplit(thing)) lost.push(thing);
    things = tooLarge.filter(canBeSplit).flatMap((thing) => thingsIn(thing.name, thing.files));
    things.sort((a, b) => a.bytes - b.bytes);
  }
  return { kept, lost };
}

/** A few files by their names, and many by the deepest folder that holds them all. */
function namesOf(things: readonly Thing[]): string[] {
  const nameFor = (thing: Thing): string[] => {
    if (!canBeSplit(thing)) return [thing.name];
    const inside = thingsIn(thing.name, thing.files);
    return inside.length === 1 || thing.files.length <= NAMED_ONE_BY_ONE ? inside.flatMap(nameFor) : [thing.name];
  };
  const files = things.flatMap((thing) => thing.files);
  return thingsIn("", files).flatMap(nameFor);
}

export const nameOfCopy = ({ worker }: Copy) => (worker ? `worker ${worker}'s copy` : "the worktree");

/**
 * Copies `files` from `root` to a new folder, so that nothing kept earlier is replaced. Its name is the copy's
 * `rescueFolder`, and the `suffix`. Returns sentences that say what is kept, and what is not.
 */
export async function rescue(project: string, copy: Copy, root: string, files: readonly Found[], suffix = "") {
  const { kept, lost } = chooseKept(files, MAX_KEPT_GB * 1024 ** 3);
  const wanted = rescueFolder(copy) + suffix;
  const folder = kept.length > 0 ? makeNewFolder(project, wanted, 0o700) : wanted;
  const copied = kept.flatMap((thing) => thing.files);
  const { unreadable } = await copyInto(root, join(project, folder), copied);
  const notKept = [...unreadable, ...lost.sort((a, b) => b.bytes - a.bytes).map(({ name }) => name)];
  // Caches are kept like anything else, but nobody needs to hear of them.
  const worthNaming = namesOf(kept).filter((name) => !isCache(name));
  return [
    worthNaming.length > 0 &&
      `Files of ${nameOfCopy(copy)} that git does not hold are kept in ${folder}/: ${names(worthNaming, NAMES_SHOWN)}.`,
    notKept.length > 0 &&
      `Not kept from ${nameOfCopy(copy)}, being past ${MAX_KEPT_GB} GB or unreadable: ${names(notKept, NAMES_SHOWN)}.`,
  ].filter((sentence) => sentence !== false);
}
