// What a loop did, and how to take it back.
import type { LoopRecord } from "../core/record.ts";
import { Refusal } from "../core/refusal.ts";
import { count, someOf } from "../core/text.ts";
import { locate } from "../git/workspace.ts";
import { runningLoop } from "../loop/loop-lock.ts";
import { workspaceFor } from "../loop/open.ts";
import { NO_UNDO, moveFiles, restorePlan, stepAt, stepsOf, undoPlan } from "../loop/undo.ts";
import { headline } from "../report/summary.ts";
import { aligned, iterationTable } from "../report/table.ts";
import { loopIds, readLastLoop, readLoop } from "../state/journal.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

export const LOOP_OPTION = { "--loop <id>": "An earlier loop, as log --all lists it" };
const PATCH_BYTES = 5_000_000;

/** The loop that `--loop` names, or else the last. */
export function chosenLoop({ options }: Input, { project, prefix }: Host): LoopRecord {
  const id = options.loop === undefined ? undefined : String(options.loop);
  const record =
    id === undefined ? readLastLoop(project) : loopIds(project).includes(id) ? readLoop(project, id) : undefined;
  if (record) return record;
  throw new Refusal(
    id === undefined
      ? "No loop has run in this project yet."
      : `There is no loop "${id}"; ${prefix} log --all lists them.`,
  );
}

const log: Subcommand = {
  name: "log",
  summary: "One row for each iteration, and the saved states",
  options: { ...LOOP_OPTION, "--all": "List every loop instead" },
  async run(input, host) {
    if (loopIds(host.project).length === 0) return host.print("No loop has run in this project yet.");
    const running = runningLoop(await locate(host.project));
    const title = (record: LoopRecord) =>
      `${record.id}  ${running?.loopId === record.id ? "● Running" : headline(record)}`;
    if (input.options.all)
      return host.print(
        loopIds(host.project)
          .flatMap((id) => readLoop(host.project, id) ?? [])
          .map(title)
          .join("\n"),
      );
    const record = chosenLoop(input, host);
    const saves = aligned(record.saves.map(({ id, why, paths }) => [id, `before ${why}: ${someOf(paths, 4)}`]));
    const saved = saves.length > 0 ? ["", `Saved states, for ${host.prefix} restore ID:`, ...saves] : [];
    host.print([title(record), ...iterationTable(record, { compact: false }), ...saved].join("\n"));
  },
};

const diff: Subcommand = {
  name: "diff",
  summary: "What an iteration changed (by default the last)",
  args: "[iteration]",
  options: LOOP_OPTION,
  async run(input, host) {
    const record = chosenLoop(input, host);
    const workspace = await workspaceFor(host.project, await locate(host.project), record.job);
    if (!record.canUndo || !workspace.repository) throw new Refusal(NO_UNDO);
    const { number, before, after, changes } = stepAt(await stepsOf({ workspace, record }), input.args[0]);
    if (changes.length === 0) return host.print(`Iteration ${number} changed no file.`);
    host.print(
      await workspace.repository.patch(
        before,
        after,
        changes.map(({ path }) => path),
        PATCH_BYTES,
      ),
    );
  },
};

function mover(plan: typeof undoPlan): Subcommand["run"] {
  return async (input, host) => {
    const record = chosenLoop(input, host);
    const { why, save, restored, leftAlone } = await moveFiles(host.project, record.id, plan(input.args[0]));
    if (leftAlone.length > 0)
      host.warn(`Left as they are, because no snapshot could hold them: ${someOf(leftAlone, 50)}`);
    if (!save)
      return host.print(
        `The files are already as ${why} would leave them. ${host.prefix} log shows which iterations changed any.`,
      );
    host.print(`${why}: put back ${count(restored.length, "file")}: ${someOf(restored, 50)}`);
    host.print(`What was there is saved as ${save.id}; ${host.prefix} restore ${save.id} returns to it.`);
  };
}

export const HISTORY_COMMANDS: Subcommand[] = [
  log,
  diff,
  {
    name: "undo",
    summary: "Files as before an iteration (by default the last)",
    args: "[iteration]",
    options: LOOP_OPTION,
    run: mover(undoPlan),
  },
  {
    name: "restore",
    summary: "Files as after an iteration, or as in a saved state",
    args: "[iteration-or-save]",
    options: LOOP_OPTION,
    run: mover(restorePlan),
  },
];
