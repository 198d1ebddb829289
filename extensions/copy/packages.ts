// Tells an edit to an installed package, which no install elsewhere would repeat, from the work of an installer.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { isReachable } from "../git/snapshot/also-save.ts";
import { readText } from "../system/files.ts";
import type { Found } from "../system/walk.ts";
import { isCache, listsDependencies } from "../text/file-kinds.ts";
import { dependencyFolder, isPythonEnvironment } from "./dependency-folder.ts";

/** An installer may write a package's files a little after the file that describes it. */
const INSTALL_MS = 2000;
const NODE_PACKAGE = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^./@][^/]*/s;
/** npm, pnpm and Yarn write these last, after any build script. */
const NODE_RECEIPTS = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const NODE_INSTALLERS_OWN = /(?:^|\/)node_modules\/\.(?:bin\/|pnpm|package-lock|modules|yarn)/;

interface Changes {
  checkout: string;
  root: string;
  /** All that has been written in the copy. */
  changed: readonly Found[];
  /** Those of them that are nowhere else. */
  own: readonly Found[];
}

/** A file that is in neither list is no part of a package, or is a cache. */
export function sortPackageFiles({ checkout, root, changed, own }: Changes) {
  const folders = new Map<string, string | undefined>();
  const folderOf = (path: string) => {
    const above = posix.dirname(path);
    if (!folders.has(above)) folders.set(above, above === "." ? undefined : dependencyFolder(root, above));
    return folders.get(above);
  };
  const hasNewManifest = changed.some(({ path }) => listsDependencies(path) && folderOf(path) === undefined);
  const writtenAt = new Map(changed.map(({ path, stats }) => [path, stats.ctimeMs]));
  const byPip = installedByPip(root, changed);
  const sorted = { edited: [] as string[], installed: new Set<string>() };

  for (const { path, stats } of own) {
    const folder = folderOf(path);
    if (folder === undefined) continue;
    const isNode = posix.basename(folder) === "node_modules";
    const isPython = !isNode && isPythonEnvironment(join(root, folder));
    const expectsInstall = hasNewManifest || !existsSync(join(checkout, folder));
    const isLaterThan = (installedAt = -Infinity) => !expectsInstall || stats.mtimeMs > installedAt + INSTALL_MS;
    const file = (isEdit: boolean) => (isEdit ? sorted.edited.push(path) : sorted.installed.add(path));
    if (isNode) {
      const name = NODE_PACKAGE.exec(path)?.[0];
      if (NODE_INSTALLERS_OWN.test(path) && (!name || path.includes("/.bin/"))) file(false);
      if (!name || path.includes("/.bin/") || isCache(path.slice(name.length))) continue;
      const describedAt = writtenAt.get(`${name}/package.json`);
      const receipts = NODE_RECEIPTS.map((receipt) => writtenAt.get(`${folder}/${receipt}`) ?? 0);
      if (describedAt !== undefined) file(isLaterThan(Math.max(describedAt, ...receipts)));
      else file(!expectsInstall || (stats.isFile() && wasInstalled(checkout, root, name, path)));
    } else if (isPython) {
      const isCode = path.includes("/site-packages/") && !isCache(path.slice(folder.length));
      file(isCode && isLaterThan(byPip.get(path)));
    } else if (!expectsInstall && !isCache(path.slice(folder.length))) {
      // A folder such as vendor/ may hold anything, so none of it counts as installed, and all of it is kept.
      file(true);
    }
  }
  return { ...sorted, edited: sorted.edited.sort() };
}

/** Before the copy was ready. What the user has linked in from elsewhere was not. */
function wasInstalled(checkout: string, root: string, name: string, path: string): boolean {
  return existsSync(join(root, name, "package.json")) || isReachable(checkout, path);
}

/** When each file was installed. pip, uv and Poetry list a package's files in its RECORD, which they write last. */
function installedByPip(root: string, changed: readonly Found[]): Map<string, number> {
  const installedAt = new Map<string, number>();
  for (const { path, stats } of changed.filter((file) => file.path.endsWith(".dist-info/RECORD"))) {
    for (const line of (readText(join(root, path)) ?? "").split("\n")) {
      const listed = line.replace(/,[^,]*,[^,]*$/, "").replace(/^"(.*)"$/, "$1");
      installedAt.set(posix.join(path, "../..", listed), stats.ctimeMs);
    }
  }
  return installedAt;
}
