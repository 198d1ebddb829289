import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RECORDS } from "../../core/project/own-paths.ts";
import { errorCode } from "../../system/errors.ts";
import { listFolder } from "../../system/files.ts";
import { projectPath } from "../../system/given-path.ts";
import { filesBelow } from "../../system/walk.ts";
import { isFile } from "./layout.ts";

const byNumber = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });

/** Moves the logs of the run that ends. Returns their new folder relative to the project, or undefined with no logs. */
export function archiveLogs(project: string, runId: number): string | undefined {
  if (filesBelow(project, `${RECORDS.logs}/`).files.length === 0) return undefined;
  const nameFor = (attempt: number) => (attempt ? `run-${runId}-${attempt + 1}` : `run-${runId}`);
  const folder = createUnique(project, nameFor, mkdirSync);
  for (const name of listFolder(join(project, RECORDS.logs))) {
    renameSync(join(project, RECORDS.logs, name), join(project, folder, name));
  }
  return folder;
}

/** Saves a copy of the state document, under the kind of name that other tools list too. */
export function archiveStateDoc(project: string, content: Uint8Array): string {
  const now = Date.now();
  const write = (path: string) => writeFileSync(path, content, { flag: "wx", flush: true });
  return createUnique(project, (attempt) => `confucius_${now + attempt}.md`, write);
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

function createUnique(project: string, nameFor: (attempt: number) => string, create: (path: string) => void): string {
  mkdirSync(join(project, RECORDS.archive), { recursive: true });
  for (let attempt = 0; ; attempt++) {
    const path = `${RECORDS.archive}/${nameFor(attempt)}`;
    try {
      create(join(project, path));
      return path;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
}
