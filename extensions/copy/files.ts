// Copies ignored files so that nothing in the copy leads back to the user's checkout.
import { constants, mkdirSync, readlinkSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lstatIfThere } from "../git/paths.ts";
import { errorCode } from "../system/errors.ts";
import { linkInCopy, redirectFile } from "./redirect.ts";
import type { Copied } from "./survey.ts";

const AT_ONCE = 16;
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
  if (!(await redirectFile(from, to, path, stats))) utimesSync(copy, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}
