import { readdirSync } from "node:fs";
import { errorCode } from "../system/errors.ts";
import { decodeName, isLoopsOwn, onDisk } from "./paths.ts";

/** Installed packages, caches and other tools' histories. */
export const NOT_WORK = new Set(
  ".git .hg .svn .jj node_modules .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .gradle .next .cache".split(
    " ",
  ),
);

const MAX_WALKED = 20_000;

interface Walk {
  files: string[];
  /** Folders, with a last slash, that were not entered. */
  skipped: string[];
  /** The folders below `start` that hold a `.git`. */
  repositories: string[];
}

/** Lists `start` ("" or "a/b/"), nearest files first. A folder that would pass the limit is skipped whole. Follows no link. */
export function walk(root: string, start: string, limit = MAX_WALKED): Walk {
  const found: Walk = { files: [], skipped: [], repositories: [] };
  const queue = [start];
  let room = limit;
  for (const folder of queue) {
    const entries = room > 0 ? entriesOf(root, folder) : undefined;
    if (!entries || (entries.length > room && folder !== start)) {
      found.skipped.push(folder);
      continue;
    }
    for (const { name, isFolder } of entries.slice(0, room)) {
      const path = folder + name;
      if (name === ".git" && folder !== start) found.repositories.push(folder.slice(0, -1));
      if (isLoopsOwn(path) || name === ".git") continue;
      if (!isFolder) found.files.push(path);
      else (NOT_WORK.has(name) ? found.skipped : queue).push(`${path}/`);
    }
    room -= entries.length;
  }
  return found;
}

function entriesOf(root: string, folder: string): { name: string; isFolder: boolean }[] | undefined {
  try {
    return readdirSync(onDisk(root, folder), { withFileTypes: true, encoding: "latin1" })
      .map((entry) => ({ name: decodeName(Buffer.from(entry.name, "latin1")), isFolder: entry.isDirectory() }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES", "EPERM"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
