// What a report embeds besides the journal: diffs, logs and screenshots.
import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { TaskName } from "../../core/journal/iteration.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { patch } from "../../git/trees.ts";
import { type Place, type Workspace, openWorkspace } from "../../git/workspace.ts";
import { runsOn, taskSpan, wholeSpan } from "../../history/spans.ts";
import type { LogText, Subject } from "../../report/html/subject.ts";
import { findLog } from "../../state/protocol/archive.ts";
import { orUndefined } from "../../system/errors.ts";
import { readPart } from "../../system/files.ts";
import { projectPath } from "../../system/given-path.ts";

const PNG_SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");

interface LogFile {
  /** Relative to the project. */
  path: string;
  file: string;
  size: number;
}

export async function openSources(
  project: string,
  place: Place,
  record: LoopRecord,
): Promise<Pick<Subject, "sources"> & { snapshotsGone: boolean }> {
  const workspace = record.canUndo && place.inGit ? await openWorkspace(project).catch(() => undefined) : undefined;

  // The page says that a log is gone, which serves better than no page.
  const withOwnLog = <T>(path: string, read: (log: LogFile) => T) =>
    orUndefined(() => {
      const log = ownLog(project, record.id, path);
      return log && read(log);
    });

  // Without an iteration that is under way or was cut off, since the files may hold the user's own edits by now.
  const finished = { runs: record.runs, left: record.trail.left, steps: record.iterations };
  const spanOf = async (task?: TaskName) =>
    workspace && (task ? taskSpan(workspace, runsOn(record, task)) : wholeSpan(workspace, finished, record));

  return {
    snapshotsGone: !workspace || !(await holdsSnapshots(workspace, record)),
    sources: {
      span: (task) => spanOf(task).catch(() => undefined),
      patch: async ({ before, after }, paths, maxBytes) =>
        workspace?.repo && patch(workspace.repo, before, after, paths, maxBytes).catch(() => undefined),
      log: (path, startBytes, endBytes) => withOwnLog(path, (log) => readEnds(log, startBytes, endBytes)),
      screenshot: (path, maxBytes) => withOwnLog(path, (log) => readPng(log, maxBytes)),
    },
  };
}

/** A loop's snapshots are cleared away together, so its first and last changes speak for all. */
async function holdsSnapshots(workspace: Workspace, { iterations }: LoopRecord): Promise<boolean> {
  const changing = iterations.filter(({ changes }) => changes.length > 0);
  for (const { before, after } of [...changing.slice(0, 1), ...changing.slice(-1)]) {
    if (await workspace.changes(before, after).catch(() => undefined)) return true;
  }
  return changing.length === 0;
}

/** Reports get passed around, so neither a path in the journal nor a symlink may lead out of this loop's logs. */
function ownLog(project: string, loopId: string, given: string): LogFile | undefined {
  if (!projectPath(project, given).startsWith(`${RECORDS.logs}/${loopId}/`)) return undefined;
  const path = findLog(project, given);
  if (!path) return undefined;
  const folder = path.startsWith(`${RECORDS.logs}/`) ? RECORDS.logs : RECORDS.archive;
  const file = join(realpathSync(join(project, folder)), path.slice(folder.length));
  return realpathSync(file) === file ? { path, file, size: statSync(file).size } : undefined;
}

function readEnds({ path, file, size }: LogFile, startBytes: number, endBytes: number): LogText {
  const skippedBytes = Math.max(0, size - startBytes - endBytes);
  if (skippedBytes === 0) return { path, start: readPart(file, 0, size).toString(), skippedBytes, end: "" };
  // A cut may fall inside a character.
  const start = String(readPart(file, 0, startBytes)).replace(/\ufffd$/, "");
  const end = String(readPart(file, size - endBytes, endBytes)).replace(/^\ufffd{1,3}/, "");
  return { path, start, skippedBytes, end };
}

function readPng({ path, file, size }: LogFile, maxBytes: number): { path: string; png?: Buffer } | undefined {
  if (!readPart(file, 0, PNG_SIGNATURE.length).equals(PNG_SIGNATURE)) return undefined;
  return size > maxBytes ? { path } : { path, png: readPart(file, 0, size) };
}
