// What a loop did, and how to take it back.
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { type Place, locate } from "../../git/workspace.ts";
import type { MovePlan } from "../../history/plan.ts";
import { timelineOf } from "../../history/timeline.ts";
import { accountOf } from "../../report/account.ts";
import { heldBy } from "../../report/account/events.ts";
import { judgementLines } from "../../report/account/verdicts.ts";
import { aligned, textOf } from "../../report/text/lines.ts";
import { iterationTable } from "../../report/text/table.ts";
import { loopIds, readLoop } from "../../state/journal.ts";
import { load } from "../../system/load.ts";
import { count, names } from "../../text/text.ts";
import { runningLoop } from "../../tree/lock.ts";
import { savedWorkspace } from "../../tree/workspace.ts";
import { isRunning, openLoops } from "../finding/open-loops.ts";
import { LOOP_OPTION, NO_LOOP, chosenLoop } from "../finding/which-loop.ts";
import type { Host, Input, Subcommand } from "../subcommand.ts";
import { diff } from "./diff.ts";

const moving = () => load(() => import("../../history/undo.ts"));

function titleOf(record: LoopRecord, running: boolean): string {
  const { state, branch, headline } = accountOf(record, { prefix: "ralph", running });
  return `${record.id}  ${running ? [state.text, branch].filter(Boolean).join(" · ") : headline}`;
}

/** One journal that cannot be read does not hide the others. */
function everyTitle(project: string, runningId?: string): string[] {
  return loopIds(project).flatMap((id) => {
    try {
      const record = readLoop(project, id);
      return record ? titleOf(record, id === runningId) : [];
    } catch (error) {
      return `${id}  ${messageOf(error)}`;
    }
  });
}

async function cutOffRow(project: string, place: Place, record: LoopRecord): Promise<string[]> {
  if (!record.main.open && record.ending?.outcome !== "error") return [];
  // The journal's own rows are worth showing even when the snapshots are gone or the disk is full.
  const cutOff = await savedWorkspace(project, place, record)
    .then(async (workspace) => (await timelineOf(workspace, record)).cutOff)
    .catch(() => undefined);
  return cutOff?.changes.length
    ? [`Iteration ${cutOff.number} was cut off after changing ${names(pathsOf(cutOff.changes), 8)}.`]
    : [];
}

const log: Subcommand = {
  name: "log",
  summary: "One row for each iteration, and the saved states",
  options: {
    ...LOOP_OPTION,
    "--all": "List every loop instead",
    "--follow": "Follow it to its end, and exit with its code",
  },
  async run(input, host) {
    const { project, prefix } = host;
    const away = input.options.all ? await openLoops(project) : [];
    if (loopIds(project).length + away.length === 0 && !input.options.follow) return host.print(NO_LOOP);
    const place = await locate(project);
    const runningId = runningLoop(place)?.loopId;
    if (input.options.all && input.options.follow)
      throw new Refusal("--follow follows one loop, so it does not go with --all.");
    const titles = away.map(({ record, running }) => titleOf(record, running));
    if (input.options.all) return host.print([...everyTitle(project, runningId), ...titles].sort().join("\n"));
    const record = chosenLoop(input, host);
    if (input.options.follow) return (await load(() => import("./follow.ts"))).follow(host, record.id);
    const saves = aligned(record.saves.map((save) => [save.id, `before ${save.why}: ${heldBy(save, 4)}`]));
    const verdicts = record.iterations.flatMap((it) => judgementLines(it).map((line) => `${it.number}  ${line}`));
    const lines = [
      titleOf(record, runningId === record.id),
      ...iterationTable(accountOf(record), { compact: false }).map(textOf),
      ...(runningId === record.id ? [] : await cutOffRow(project, place, record)),
      ...(verdicts.length > 0 ? ["", ...verdicts] : []),
      ...(saves.length > 0 ? ["", `Saved states, for ${prefix} restore ID:`, ...saves] : []),
    ];
    host.print(lines.join("\n"));
  },
};

async function undoing({ args: [iteration], options: { task, withLater } }: Input): Promise<MovePlan> {
  if (withLater && task === undefined) throw new Refusal("--with-later goes with --task.");
  if (task === undefined) return (await moving()).undoPlan(iteration);
  if (iteration !== undefined) throw new Refusal("undo takes an iteration or --task, not both.");
  return (await load(() => import("../../history/undo-task.ts"))).undoTaskPlan(String(task), Boolean(withLater));
}

/** The snapshots are from before the merge, so going back to one would take the user's own commits out. */
async function leaveFailedMerge(host: Host, { options }: Input): Promise<void> {
  const { checkout, worktree } = host.away!;
  const { holding, isLeftMidway } = await load(() => import("../../worktree/open.ts"));
  if (!worktree.moved && !isLeftMidway(worktree)) return;
  await holding(checkout, worktree, async () => {}, { say: (text) => host.print(text) });
  if (worktree.moved && options.task === undefined)
    throw new Refusal(
      `A merge has brought your commits into the worktree, and that would take them out. Use undo --task, or git revert in ${worktree.root}.`,
    );
}

function mover(command: Omit<Subcommand, "run">, plan: (input: Input) => MovePlan | Promise<MovePlan>): Subcommand {
  const run: Subcommand["run"] = async (input, host) => {
    const { project, prefix } = host;
    if (host.away) await leaveFailedMerge(host, input);
    const { id, branch } = chosenLoop(input, host);
    if (command.name === "undo" && branch.end && branch.end.how !== "merged")
      throw new Refusal(
        `That loop's work never came into this checkout. ${prefix} restore N --loop ${id} brings it here.`,
      );
    const { why, save, restored, removed, leftAlone, edited, remarks, recovered } = await (
      await moving()
    ).moveFiles(project, id, await plan(input));
    for (const sentence of recovered) host.print(sentence);
    const thisLoop = input.options.loop === undefined ? "" : ` --loop ${id}`;
    if (restored.length > 0) host.print(`${why}: put back ${count(restored.length, "file")}: ${names(restored, 50)}`);
    if (removed.length > 0) host.print(`That removes ${names(removed, 50)}.`);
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
  return { ...command, run };
}

const report: Subcommand = {
  name: "report",
  summary: "One HTML page on a loop: timeline, charts, diffs, check output",
  options: {
    "--output <file>": `Where to write it, instead of ${RECORDS.report}`,
    "--markdown": "Print the text for a pull request instead",
  },
  async run(input, host) {
    if (input.options.markdown && input.options.output !== undefined)
      throw new Refusal("--markdown prints its text, so it takes no --output. In a shell, use > FILE.");
    const record = chosenLoop(input, host);
    if (input.options.markdown) {
      const { markdownReport } = await load(() => import("../../report/markdown.ts"));
      const running = await isRunning(host.project, record);
      return host.print(markdownReport(accountOf(record, { prefix: "ralph", running })));
    }
    const { writeReport } = await load(() => import("./report-file.ts"));
    host.print(`Wrote ${await writeReport(host, record, input.options.output?.toString())}`);
  },
};

const transcript: Subcommand = {
  name: "transcript",
  summary: "What an agent was told, did and said",
  args: "[iteration]",
  options: { "--task <task>": "All the work on one task" },
  run: async (input, host) => (await load(() => import("./transcript.ts"))).printTranscript(input, host),
};

export const HISTORY_COMMANDS: Subcommand[] = [
  log,
  diff,
  transcript,
  mover(
    {
      name: "undo",
      args: "[iteration]",
      summary: "Go back to before an iteration, or take one task out",
      options: {
        "--task <task>": "Take back this task alone, and reopen it",
        "--with-later": "Also take back the tasks that build on it",
      },
    },
    undoing,
  ),
  mover(
    { name: "restore", args: "[iteration-or-save]", summary: "Bring back an iteration's files, or a saved state" },
    async ({ args }) => (await moving()).restorePlan(args[0]),
  ),
  report,
];
