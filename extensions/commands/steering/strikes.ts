import { onMain } from "../../core/journal/lanes.ts";
import { STRIKES_TO_RESET } from "../../core/journal/record.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { findFailurePhrases } from "../../core/replies/failure-phrases.ts";
import { openWorkspace } from "../../git/workspace.ts";
import { failingError, resetContext, writeResetContext } from "../../prompt/reset-context.ts";
import { aligned } from "../../report/text/lines.ts";
import { post } from "../../state/inbox.ts";
import { unfinishedLoop } from "../../state/journal.ts";
import { archiveLogs } from "../../state/protocol/archive.ts";
import { appendResetRow, appendStrikeRow } from "../../state/protocol/progress.ts";
import { addStrike, clearStrikes, readStrikes, resetStrikes } from "../../state/strikes.ts";
import { writeWhole } from "../../system/files.ts";
import { fileBehind } from "../../system/given-path.ts";
import { oneLine } from "../../text/text.ts";
import { type Input, type Subcommand, isInPi, settingsIn } from "../subcommand.ts";
import { reachLoop } from "./steering.ts";

const ERROR_OPTION = { "--error <text...>": "The failing error, for the new context" };
const HISTORY_SHOWN = 10;

const errorIn = ({ text, options }: Input) => [text || [], options.error ?? []].flat().join(" ");

/** What a blank context is made from. A loop that has finished is no longer the job. */
async function contextSources(project: string, given: string): Promise<Parameters<typeof resetContext>> {
  const record = unfinishedLoop(project);
  const error = given || (record && failingError(onMain(record))) || readStrikes(project).lastIssue || "";
  return [project, await openWorkspace(project), record && onMain(record), error];
}

const strike: Subcommand = {
  name: "strike",
  summary: "Say that an approach failed; the third strike brings a reset",
  args: "[reason...]",
  passThrough: true,
  async run({ text }, host) {
    const { running, project } = await reachLoop(host);
    const { plansDir } = settingsIn(host, project);
    const reason = text.trim() || "No reason given";
    const after = addStrike(project, reason, "hand");
    appendStrikeRow(project, plansDir, after, reason);
    const command = isInPi(host) ? "/reset" : `${host.prefix} reset`;
    const third = running ? "The next iteration follows a hard reset." : `${command} starts over from a blank context.`;
    const advice = ["Next: the single smallest change.", "Next: diagnose first."][after.strikes - 1] ?? third;
    host.print(`Strike ${after.strikes} of ${STRIKES_TO_RESET}: ${oneLine(reason, 200)}\n${advice}`);
  },
};

const unstrike: Subcommand = {
  name: "unstrike",
  summary: "Clear the strikes",
  async run(_input, host) {
    const { project } = await reachLoop(host);
    const onTasks = [...(unfinishedLoop(project)?.workers.values() ?? [])].some(({ taskStrike }) => taskStrike);
    const had = onTasks || readStrikes(project).strikes > 0;
    clearStrikes(project);
    if (onTasks) post(project, { type: "strikes-cleared" });
    host.print(had ? "The strikes are cleared." : "There are no strikes.");
  },
};

const reset: Subcommand = {
  name: "reset",
  summary: "Hard reset: start over from a blank context, with no strikes",
  args: "[reason...]",
  options: ERROR_OPTION,
  async run(input, host) {
    const { running, project } = await reachLoop(host);
    const { plansDir } = settingsIn(host, project);
    // A running loop sees the new run ID and does the rest itself.
    if (!running) {
      const context = await writeResetContext(...(await contextSources(project, errorIn(input))));
      await host.blankContext?.(context);
      archiveLogs(project, readStrikes(project).runId);
    }
    const after = resetStrikes(project, errorIn(input));
    appendResetRow(project, plansDir, after, errorIn(input));
    const context = running
      ? "The next iteration starts from a blank context."
      : `The new context is in ${RECORDS.resetContext}.`;
    host.print(`Hard reset: run ${after.runId}, no strikes. ${context}`);
  },
};

const history: Subcommand = {
  name: "history",
  summary: "Past strikes and resets",
  options: { "--full": `All of them, not just the last ${HISTORY_SHOWN}` },
  run({ options }, host) {
    const { history: events, runId, strikes } = readStrikes(host.project);
    const rows = events
      .slice(options.full ? 0 : -HISTORY_SHOWN)
      .map((event) => [event.timestamp, event.action, event.issue].map((cell) => oneLine(cell)));
    host.print([`Run ${runId}, ${strikes} of ${STRIKES_TO_RESET} strikes.`, ...aligned(rows)].join("\n"));
  },
};

const check: Subcommand = {
  name: "check",
  summary: "Name the failure phrases in a text; exits 1 if there are any",
  args: "<text...>",
  passThrough: true,
  run({ text }, host) {
    const found = findFailurePhrases(text);
    host.print(found.length > 0 ? `Failure phrases: ${found.join(", ")}` : "No failure phrase.");
    return Number(found.length > 0);
  },
};

const subagent: Subcommand = {
  name: "subagent",
  summary: "Print the context that a hard reset would give",
  options: { ...ERROR_OPTION, "--output <file>": "Write it to a file" },
  async run(input, host) {
    const context = await resetContext(...(await contextSources(host.project, errorIn(input))));
    if (input.options.output === undefined) return host.print(context);
    writeWhole(fileBehind(host.project, String(input.options.output)), context);
    host.print(`Wrote ${input.options.output}.`);
  },
};

export const STRIKE_COMMANDS = [strike, unstrike, reset, history, check, subagent];
