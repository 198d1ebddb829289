// What a loop did, and how to take it back.
import { Refusal, messageOf } from "../core/input/refusal.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { count } from "../core/text/text.ts";
import { type Place, locate } from "../git/workspace.ts";
import { timelineOf } from "../history/timeline.ts";
import { moveFiles, restorePlan, stepAt, undoPlan } from "../history/undo.ts";
import { judgementLines } from "../report/assurance.ts";
import { heldBy, names } from "../report/saves.ts";
import { headline } from "../report/summary.ts";
import { aligned, iterationTable, textOf } from "../report/table.ts";
import { loopIds, readLastLoop, readLoop } from "../state/journal.ts";
import { runningLoop } from "../tree/lock.ts";
import { savedWorkspace } from "../tree/workspace.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

const LOOP_OPTION = { "--loop <id>": "An earlier loop, as log --all lists it" };
const NO_LOOP = "No loop has run in this project yet.";
const PATCH_BYTES = 5_000_000;

/** The loop that `--loop` names, or else the last. */
function chosenLoop({ options }: Input, { project, prefix }: Host): LoopRecord {
  const id = options.loop?.toString();
  const record = id === undefined ? readLastLoop(project) : loopIds(project).includes(id) && readLoop(project, id);
  if (record) return record;
  throw new Refusal(id === undefined ? NO_LOOP : `There is no loop "${id}"; ${prefix} log --all lists them.`);
}

function titleOf(record: LoopRecord, runningId?: string): string {
  return `${record.id}  ${runningId !== record.id ? headline(record) : record.paused ? "‖ Paused" : "● Running"}`;
}

/** One journal that cannot be read does not hide the others. */
function everyTitle(project: string, runningId?: string): string[] {
  return loopIds(project).flatMap((id) => {
    try {
      const record = readLoop(project, id);
      return record ? titleOf(record, runningId) : [];
    } catch (error) {
      return `${id}  ${messageOf(error)}`;
    }
  });
}

async function cutOffRow(project: string, place: Place, record: LoopRecord): Promise<string[]> {
  if (!record.open && record.ending?.outcome !== "error") return [];
  // The journal's own rows are worth showing even when the snapshots are gone or the disk is full.
  const cutOff = await savedWorkspace(project, place, record)
    .then(async (workspace) => (await timelineOf(project, workspace, record)).cutOff)
    .catch(() => undefined);
  return cutOff ? [`Iteration ${cutOff.number} was cut off after changing ${names(pathsOf(cutOff.changes), 8)}.`] : [];
}

const log: Subcommand = {
  name: "log",
  summary: "One row for each iteration, and the saved states",
  options: { ...LOOP_OPTION, "--all": "List every loop instead" },
  async run(input, host) {
    const { project, prefix } = host;
    if (loopIds(project).length === 0) return host.print(NO_LOOP);
    const place = await locate(project);
    const runningId = runningLoop(place)?.loopId;
    if (input.options.all) return host.print(everyTitle(project, runningId).join("\n"));
    const record = chosenLoop(input, host);
    const saves = aligned(record.saves.map((save) => [save.id, `before ${save.why}: ${heldBy(save, 4)}`]));
    const verdicts = record.iterations.flatMap((it) => judgementLines(it).map((line) => `${it.number}  ${line}`));
    const lines = [
      titleOf(record, runningId),
      ...iterationTable(record, { compact: false }).map(textOf),
      ...(runningId === record.id ? [] : await cutOffRow(project, place, record)),
      ...(verdicts.length > 0 ? ["", ...verdicts] : []),
      ...(saves.length > 0 ? ["", `Saved states, for ${prefix} restore ID:`, ...saves] : []),
    ];
    host.print(lines.join("\n"));
  },
};

const diff: Subcommand = {
  name: "diff",
  summary: "What an iteration changed (by default the last)",
  args: "[iteration]",
  options: LOOP_OPTION,
  async run(input, host) {
    const record = chosenLoop(input, host);
    const place = await locate(host.project);
    const workspace = await savedWorkspace(host.project, place, record);
    const { steps } = await timelineOf(host.project, workspace, record, runningLoop(place)?.loopId === record.id);
    const { number, before, after, changes } = stepAt(steps, input.args[0]);
    if (changes.length === 0) return host.print(`Iteration ${number} changed no file.`);
    host.print(await workspace.repository.patch(before, after, pathsOf(changes), PATCH_BYTES));
  },
};

function mover(name: string, args: string, plan: typeof undoPlan, summary: string): Subcommand {
  const run: Subcommand["run"] = async (input, host) => {
    const { project, prefix } = host;
    const { id } = chosenLoop(input, host);
    const { why, save, restored, leftAlone, edited, remarks, recovered } = await moveFiles(
      project,
      id,
      plan(input.args[0]),
    );
    for (const sentence of recovered) host.print(sentence);
    const thisLoop = input.options.loop === undefined ? "" : ` --loop ${id}`;
    if (restored.length > 0) host.print(`${why}: put back ${count(restored.length, "file")}: ${names(restored, 50)}`);
    for (const remark of remarks) host.print(remark);
    if (edited.length > 0) host.print(`That takes away your own later edits to ${names(edited, 50)}.`);
    if (save?.taken?.length) host.print(`That takes away ${save.taken.join("; ")}.`);
    if (save && (restored.length > 0 || save.positions))
      host.print(`What was there is saved as ${save.id}; ${prefix} restore ${save.id}${thisLoop} returns to it.`);
    else if (!save && remarks.length === 0)
      host.print(`The files are already as ${why} would leave them. ${prefix} log${thisLoop} lists the iterations.`);
    if (leftAlone.length > 0)
      host.warn(
        `Not put back, because that would lose something unsaved or of your own, or the folder is read-only: ${names(leftAlone, 50)}`,
      );
  };
  return { name, summary, args, options: LOOP_OPTION, run };
}

const report: Subcommand = {
  name: "report",
  summary: "One HTML page on a loop: timeline, charts, diffs, check output",
  options: { "--output <file>": `Where to write it, instead of ${RECORDS.report}`, ...LOOP_OPTION },
  async run(input, host) {
    const record = chosenLoop(input, host);
    const { writeReport } = await import("./report-file.ts");
    host.print(`Wrote ${await writeReport(host, record, input.options.output?.toString())}`);
  },
};

export const HISTORY_COMMANDS: Subcommand[] = [
  log,
  diff,
  mover("undo", "[iteration]", undoPlan, "Files as before an iteration (by default the last)"),
  mover("restore", "[iteration-or-save]", restorePlan, "Files as after an iteration, or as in a saved state"),
  report,
];
