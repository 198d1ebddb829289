// Installed packages are in no snapshot, so they follow a changed manifest from one copy of the project to another.
import { join } from "node:path";
import { gitIn } from "../git/run.ts";
import { ignoredTops } from "../git/status.ts";
import { lstatIfThere } from "../system/file-names.ts";
import { type Found, walk } from "../system/walk.ts";
import { dependencyFolder } from "./dependency-folder.ts";
import { copyInto, looksAlike } from "./files.ts";
import { leadsOut } from "./survey.ts";

/**
 * Copies what `to` lacks or has in an older version, `leftOut` aside, and removes nothing. Returns the folders that it wrote
 * in, and the links that it left as they were: those lead to packages that other projects may share.
 */
export async function copyInstalled(from: string, to: string, leftOut: ReadonlySet<string> = new Set()) {
  const folders = (await ignoredTops(gitIn(from))).flatMap((path) => dependencyFolder(from, path) ?? []);
  const isNewer = ({ path, stats }: Found) => {
    const there = lstatIfThere(join(to, path));
    if (!there || there.isDirectory() || stats.isDirectory()) return !there;
    return !looksAlike(stats, there) && stats.ctimeMs > there.ctimeMs;
  };
  const result = { written: [] as string[], links: [] as string[] };
  for (const folder of new Set(folders)) {
    const found = walk(from, folder, { fits: (path) => !leftOut.has(path), followsTop: leadsOut(from, folder) });
    const newer = found.filter(isNewer);
    const { inTheWay } = await copyInto(from, to, newer, { redirects: true, replaces: true });
    const isBehindLink = ({ path }: Found) => inTheWay.some((link) => path.startsWith(`${link}/`));
    if (!newer.every(isBehindLink)) result.written.push(folder);
    result.links.push(...inTheWay);
  }
  return result;
}
