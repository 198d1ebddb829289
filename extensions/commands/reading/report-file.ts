import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { hideRecords, locate } from "../../git/workspace.ts";
import { accountOf } from "../../report/account.ts";
import { isReport, reportPage } from "../../report/html/page.ts";
import { loopIds, readEntries } from "../../state/journal.ts";
import { isStateFile } from "../../state/protocol/layout.ts";
import { writing } from "../../system/errors.ts";
import { readPart, writeWhole } from "../../system/files.ts";
import { isRunning } from "../finding/open-loops.ts";
import type { Host } from "../subcommand.ts";
import { openSources } from "./report-sources.ts";
import { tasksListed } from "./status.ts";

const HEAD_BYTES = 1000;

/** Gathers what the page needs and writes it. Returns the file's whole path. */
export async function writeReport(host: Host, record: LoopRecord, output?: string): Promise<string> {
  const { project, prefix, typedIn = project } = host;
  // Before anything is awaited, so that a loop in this process has not gone past the record.
  const entries = readEntries(project, record.id);
  const file =
    output === undefined ? outputFile(host.away?.checkout ?? project, RECORDS.report) : outputFile(typedIn, output);
  const place = await locate(project);
  const running = await isRunning(project, record);
  const { sources, snapshotsGone } = await openSources(project, place, record);
  const isLast = loopIds(project).at(-1) === record.id && !host.loopName;
  const reader = { prefix, loop: isLast ? "" : record.id, running, snapshotsGone, at: Date.now() };
  const page = await reportPage({
    account: accountOf(record, reader),
    reader,
    entries,
    listed: await tasksListed(project, record),
    sources,
    projectName: basename(host.away?.checkout ?? project),
    isStateFile: (path) =>
      isStateFile(relative(place.prefix, path), record.job.settings.plansDir, record.job.tasksFile),
  });
  if (output === undefined) await hideRecords(place);
  writing(file, () => writeWhole(file, page));
  return file;
}

/** A slip of the keyboard must not cost a file, so only an earlier report or an empty file is replaced. */
function outputFile(project: string, given: string): string {
  if (given.trim() === "") throw new Refusal("--output needs the name of a file.");
  // In Pi no shell has expanded it.
  const file = /^~[\\/]/.test(given) ? join(homedir(), given.slice(2)) : resolve(project, given);
  const above = nearestExisting(dirname(file));
  if (!writing(file, () => statSync(above)).isDirectory())
    throw new Refusal(`Cannot write ${given}: ${above} is not a folder.`);
  const stats = writing(file, () => statSync(file, { throwIfNoEntry: false }));
  // Whoever types "-" or "~" means stdout or the home folder, not a file of that name.
  if (/^[-~]$|[\\/]$/.test(given) || (stats && !stats.isFile()))
    throw new Refusal(`${given} is not a file. Give --output a name such as report.html.`);
  if (stats?.size && !isReport(writing(file, () => readPart(file, 0, HEAD_BYTES)).toString()))
    throw new Refusal(`${given} exists and is not a report. Remove it, or give --output another name.`);
  return file;
}

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}
