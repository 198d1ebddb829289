import { constants, copyFileSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { RECORDS } from "../core/project/own-paths.ts";
import { listFolder } from "../system/files.ts";
import { makeNewFolder } from "../system/folders.ts";

/** Moves those of `files` that exist into a new folder, which it returns. */
export function archivePlan(project: string, kind: string, files: readonly string[], now: Date): string | undefined {
  const present = files.filter((file) => existsSync(join(project, file)));
  if (present.length === 0) return undefined;
  const name = `${RECORDS.archive}/${kind}-${now.toISOString().slice(0, 19).replaceAll(":", "-")}`;
  const folder = makeNewFolder(project, name);
  // All are copied before any is removed, so a full disk leaves the plan whole. A moved symlink would point nowhere.
  for (const file of present)
    copyFileSync(join(project, file), join(project, folder, basename(file)), constants.COPYFILE_EXCL);
  for (const file of present) rmSync(join(project, file));
  return folder;
}

export function lastArchive(project: string, kind: string): string | undefined {
  const names = listFolder(join(project, RECORDS.archive)).filter((name) => name.startsWith(`${kind}-`));
  const last = names.sort(new Intl.Collator("en", { numeric: true }).compare).at(-1);
  return last && `${RECORDS.archive}/${last}`;
}
