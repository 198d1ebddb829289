import { Refusal } from "../../core/input/refusal.ts";
import { type FileChange, pathsOf } from "../../core/journal/snapshot.ts";
import { patch } from "../../git/trees.ts";
import { locate } from "../../git/workspace.ts";
import { timelineOf } from "../../history/timeline.ts";
import { aligned } from "../../report/text/lines.ts";
import { load } from "../../system/load.ts";
import { count, wholeCommand } from "../../text/text.ts";
import { sumOf } from "../../text/units.ts";
import { runningLoop } from "../../tree/lock.ts";
import { savedWorkspace } from "../../tree/workspace.ts";
import { chosenLoop } from "../finding/which-loop.ts";
import type { Subcommand } from "../subcommand.ts";

const PATCH_BYTES = 5_000_000;

export const diff: Subcommand = {
  name: "diff",
  summary: "What an iteration, a task or the whole loop changed",
  args: "[iteration]",
  options: {
    "--all": "All that the loop changed",
    "--task <task>": "What one task changed",
    "--stat": "Only the files and their counts of lines",
  },
  async run(input, host) {
    const { args, options } = input;
    if ([args[0], options.all, options.task].filter((given) => given !== undefined).length > 1)
      throw new Refusal("diff takes one of an iteration, --all and --task.");
    const record = chosenLoop(input, host);
    const place = await locate(host.project);
    const workspace = await savedWorkspace(host.project, place, record);
    const timeline = await timelineOf(workspace, record, runningLoop(place)?.loopId === record.id);
    const { runsOn, taskOfLoop, taskSpan, wholeSpan } = await load(() => import("../../history/spans.ts"));
    const { stepAt } = await load(() => import("../../history/undo.ts"));
    const step = options.all || options.task !== undefined ? undefined : stepAt(timeline.steps, args[0]);
    const task = options.task === undefined ? undefined : taskOfLoop(record, String(options.task));
    const runs = task && runsOn(record, task, timeline.runs);
    if (runs?.length === 0) return host.print("That task changed no file.");
    const { before, after, changes } =
      step ?? (runs ? await taskSpan(workspace, runs) : await wholeSpan(workspace, timeline, record));
    const subject = step ? `Iteration ${step.number}` : options.all ? "The loop" : "That task";
    if (changes.length === 0) return host.print(`${subject} changed no file.`);
    host.print(
      options.stat ? stat(changes) : await patch(workspace.repo, before, after, pathsOf(changes), PATCH_BYTES),
    );
  },
};

function stat(changes: readonly FileChange[]): string {
  const rows = changes.map(({ path, status, added, removed }) => [
    `+${added}`,
    `-${removed}`,
    wholeCommand(path) + (status === "modified" ? "" : ` (${status})`),
  ]);
  const total = `${count(changes.length, "file")}, +${sumOf(changes, "added")} -${sumOf(changes, "removed")}`;
  return [...aligned(rows), total].join("\n");
}
