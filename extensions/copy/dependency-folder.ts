// Where installed packages are. Only the disk can tell a Python environment.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { parentsOf } from "../git/paths.ts";
import { folderOfKind } from "../text/file-kinds.ts";

const holdsPackages = folderOfKind("packages", "store", "vendor", "maybePackages");

export const isPythonEnvironment = (folder: string) =>
  ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(folder, name)));

/** The outermost folder of installed packages that holds this path. With `surely`, only one that no project keeps in git. */
export function dependencyFolder(root: string, path: string, { surely = false } = {}): string | undefined {
  const isNamed = (name: string) => (surely ? name === "node_modules" : holdsPackages(name));
  return [...parentsOf(path), path].find(
    (folder) => isNamed(posix.basename(folder)) || isPythonEnvironment(join(root, folder)),
  );
}
