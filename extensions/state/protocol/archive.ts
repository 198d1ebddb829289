import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { RECORDS } from "../../core/project/own-paths.ts";
import { createFile, listFolder } from "../../system/files.ts";
import { makeNewFolder } from "../../system/folders.ts";
import { projectPath } from "../../system/given-path.ts";
import { filesBelow } from "../../system/walk.ts";
import { isFile } from "./layout.ts";

const byNumber = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });

/** Moves the logs of the run that ends. Returns their new folder relative to the project, or undefined with no logs. */
export function archiveLogs(project: string, runId: number): string | undefined {
  if (filesBelow(project, `${RECORDS.logs}/`).files.length === 0) return undefined;
  const folder = makeNewFolder(project, `${RECORDS.archive}/run-${runId}`);
  for (const name of listFolder(join(project, RECORDS.logs))) {
    renameSync(join(project, RECORDS.logs, name), join(project, folder, name));
  }
  return folder;
}

/** Saves a copy of the state document, under the kind of name that other tools list too. */
export function archiveStateDoc(project: string, content: Uint8Array): string {
  mkdirSync(join(project, RECORDS.archive), { recursive: true });
  for (let time = Date.now(); ; time++) {
    const path = `${RECORDS.archive}/confucius_${time}.md`;
    if (createFile(join(project, path), content)) return path;
  }
}

/** Where a log is now, relative to the project. Of several archived under one name, the latest run's. */
export function findLog(project: string, log: string): string | undefined {
  const path = projectPath(project, log);
  if (isFile(project, path)) return path;
  if (!path.startsWith(`${RECORDS.logs}/`)) return undefined;
  const inLogs = path.slice(RECORDS.logs.length + 1);
  const names = listFolder(join(project, RECORDS.archive)).sort(byNumber).reverse();
  const ours = names.filter((name) => name.startsWith("run-")).map((name) => `${name}/${inLogs}`);
  // Ralph Protocol's own reset renames x.log to run1_x.log.
  const renamed = names.filter((name) => /^run\d+_(.*)/.exec(name)?.[1] === inLogs);
  return [...ours, ...renamed]
    .map((name) => `${RECORDS.archive}/${name}`)
    .find((candidate) => isFile(project, candidate));
}

/** Every archived file, relative to the project, in order of name and number. */
export function listArchives(project: string): string[] {
  return filesBelow(project, `${RECORDS.archive}/`).files.sort(byNumber);
}
