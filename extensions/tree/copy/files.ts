// Copies ignored files so that nothing in the copy leads back to the user's checkout.
import { constants, mkdirSync, readlinkSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { lstatIfThere } from "../../git/paths.ts";
import { errorCode } from "../../system/errors.ts";
import { fileBehind, isWithin } from "../../system/given-path.ts";
import type { Copied } from "./survey.ts";

const AT_ONCE = 16;
const MAX_SCRIPT_BYTES = 1_000_000;
/** Installers write the project's whole path into these: launchers, activation scripts and editable installs. */
const NAMES_ITS_PLACE =
  /(?:^|\/)(?:\.?bin|Scripts)\/[^/]+$|\.(?:pth|egg-link)$|(?:^|\/)(?:pyvenv\.cfg|direct_url\.json|__editable__[^/]*\.py|_editable_impl[^/]*\.py|\.modules\.yaml)$/;
/** An activated environment, or `npm run`, points these into the checkout. */
const SEARCH_PATHS = ["PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH", "GOPATH", "CARGO_TARGET_DIR"];

/** Not `fs.cp`, which copies one file at a time and leaves links as they are. Returns the paths that could not be read. */
export async function copyInto(from: string, to: string, copies: readonly Copied[]): Promise<string[]> {
  const made = new Set<string>();
  const makeFolder = (folder: string) => made.has(folder) || (made.add(folder), mkdirSync(folder, { recursive: true }));
  for (const { path, stats } of copies) makeFolder(stats.isDirectory() ? join(to, path) : dirname(join(to, path)));
  const unread: string[] = [];
  const ahead = copies.values();
  const worker = async () => {
    for (const copied of ahead) {
      await copyOne(from, to, copied).catch((error) => {
        if (errorCode(error) === "EACCES") unread.push(copied.path);
        // The file has gone meanwhile, or its copy has come.
        else if (errorCode(error) !== "ENOENT" && errorCode(error) !== "EEXIST") throw error;
      });
    }
  };
  // All must have ended before anyone cleans up.
  const results = await Promise.allSettled(Array.from({ length: AT_ONCE }, worker));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return unread;
}

async function copyOne(from: string, to: string, { path, stats }: Copied): Promise<void> {
  const [source, copy] = [join(from, path), join(to, path)];
  if (!stats.isFile() && !stats.isSymbolicLink()) return;
  // What is there may be a link, as pnpm makes them, and a write would go through it.
  if (lstatIfThere(copy)) rmSync(copy);
  if (stats.isSymbolicLink()) return symlinkSync(linkInCopy(from, to, path, readlinkSync(source)), copy);
  // Without EXCL the new file is truncated first, and ext4 then writes it out at once, which takes twice as long.
  await copyFile(source, copy, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  const bytes = NAMES_ITS_PLACE.test(path) && stats.size < MAX_SCRIPT_BYTES ? await readFile(copy) : undefined;
  if (bytes?.includes(from) && !bytes.includes(0)) {
    const [old, fresh] = [from, to].map((folder) => Buffer.from(folder).toString("latin1")) as [string, string];
    // A folder "shop" is no part of "shop-tools".
    const moved = bytes
      .toString("latin1")
      .replaceAll(old, (found, at: number, all: string) =>
        /[\w.-]/.test(all.charAt(at + found.length)) ? found : fresh,
      );
    await writeFile(copy, moved, "latin1");
  } else utimesSync(copy, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** A link within the checkout stays within the worktree, and one that leads out still gets there. */
function linkInCopy(from: string, to: string, path: string, target: string): string {
  const meant = resolve(from, dirname(path), target);
  if (isWithin(from, meant)) return isAbsolute(target) ? join(to, relative(from, meant)) : target;
  const behind = fileBehind(from, meant);
  return isWithin(from, behind) ? join(to, relative(from, behind)) : meant;
}

/** The variables that a process in the worktree must have otherwise. */
export function environmentIn(from: string, to: string): Record<string, string> {
  const moved = (folder: string) =>
    isAbsolute(folder) && isWithin(from, folder) && !isWithin(to, folder) ? join(to, relative(from, folder)) : folder;
  return Object.fromEntries(
    SEARCH_PATHS.flatMap((name) => {
      const value = process.env[name];
      const there = value?.split(delimiter).map(moved).join(delimiter);
      return there && there !== value ? [[name, there]] : [];
    }),
  );
}
