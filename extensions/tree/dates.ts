import { lutimesSync } from "node:fs";
import { isReachable } from "../git/snapshot/also-save.ts";
import { orUndefined } from "../system/errors.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";

/** Python's bytecode cache and Make go by a file's date in whole seconds, and would serve the other version. */
export async function withNewDates<T>(root: string, paths: readonly string[], swap: () => Promise<T>): Promise<T> {
  const files = () => paths.filter((path) => isReachable(root, path)).map((path) => onDisk(root, path));
  const latest = files().reduce((time, file) => Math.max(time, lstatIfThere(file)?.mtimeMs ?? 0), Date.now());
  const result = await swap();
  const second = Math.floor(Math.max(latest, Date.now()) / 1000) + 1;
  for (const file of files()) orUndefined(() => lutimesSync(file, second, second));
  return result;
}
