// Installed packages are in no snapshot, so they follow a changed manifest from one copy of the project to another.
import { join } from "node:path";
import { lstatIfThere } from "../git/paths.ts";
import { gitIn } from "../git/run.ts";
import { STATUS, parseStatus } from "../git/status.ts";
import { copyInto } from "./files.ts";
import { dependencyFolder } from "./kinds.ts";
import { type Copied, walk } from "./survey.ts";

/** Copies what `to` lacks or has in an older version, and removes nothing. Returns the folders that it wrote in. */
export async function copyInstalled(from: string, to: string): Promise<string[]> {
  const entries = parseStatus(await gitIn(from).bytes([...STATUS, "--ignored=matching"]));
  const folders = entries.flatMap(
    ({ code, path }) => (code === "!!" && dependencyFolder(from, path.replace(/\/$/, ""))) || [],
  );
  const isNewer = ({ path, stats }: Copied) => {
    const there = lstatIfThere(join(to, path));
    if (!there || there.isDirectory() || stats.isDirectory()) return !there;
    // A copy keeps its original's date, to about a millisecond.
    const differs = stats.size !== there.size || (stats.isFile() && Math.abs(stats.mtimeMs - there.mtimeMs) > 2);
    return differs && stats.ctimeMs > there.ctimeMs;
  };
  const written: string[] = [];
  for (const folder of new Set(folders)) {
    // A link there leads to packages that other projects may share.
    if (lstatIfThere(join(to, folder))?.isSymbolicLink()) continue;
    const newer = walk(from, folder, () => true, Infinity).found.filter(isNewer);
    await copyInto(from, to, newer);
    if (newer.length > 0) written.push(folder);
  }
  return written;
}
