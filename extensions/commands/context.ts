import { JOURNAL_VERSION, type LoopEvent } from "../core/journal/events.ts";
import { checkCommands } from "../core/journal/job.ts";
import { type LoopRecord, applyEntry, isUnfinished, startRecord } from "../core/journal/record.ts";
import { locate } from "../git/workspace.ts";
import { type StartRequest, defineJob } from "../loop/start/job.ts";
import { dueReset } from "../loop/strikes.ts";
import { composeMessage } from "../prompt/message.ts";
import { withWaitingNotes } from "../state/inbox.ts";
import { readLastLoop } from "../state/journal.ts";
import { type Strikes, readStrikes } from "../state/strikes.ts";
import { workspaceFor } from "../tree/workspace.ts";
import { readLoopLine, settingsFlags } from "./start.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

/** It goes through the steps before an iteration on a record of its own, and so writes nothing and runs nothing. */
export const context: Subcommand = {
  name: "context",
  summary: "Print the next message: of the unfinished loop, or of the one described",
  args: "[flags-and-prompt...]",
  ownFlags: true,
  async run(input, host) {
    const { project } = host;
    let strikes = readStrikes(project);
    let record = input.args.length === 0 ? readLastLoop(project) : undefined;
    if (!record || !isUnfinished(record)) {
      record = await newLoop(input, host, strikes);
      strikes = { ...strikes, strikes: strikes.strikes - strikes.automatic, automatic: 0 };
    } else if (record.ending) suppose(record, { type: "resume" });

    if (record.awaitsBaseline) {
      // A baseline runs the commands again, but not a plan's own check.
      const commands = checkCommands(record.job.settings);
      const checks = record.standing.checks.filter(({ command }) => commands.includes(command));
      record.standing = { ...record.standing, checks };
    }
    const reset = dueReset(record, strikes);
    if (reset) {
      // A reset by hand has cleared the strikes already, so any that stand came after it.
      if (strikes.runId <= record.runId) strikes = { ...strikes, strikes: 0, automatic: 0 };
      suppose(record, { type: "reset", runId: strikes.runId, ...reset });
    }
    record.notes = withWaitingNotes(project, record.notes);
    const task = await nextTask(project, record);
    const workspace = await workspaceFor(project, await locate(project), record.job);
    host.print(await composeMessage({ project, workspace, record, task, strikes }));
    if (!record.firstStanding && checkCommands(record.job.settings).length > 0)
      host.warn("The checks were not run. The loop adds the output of one that fails.");
  },
};

function suppose(record: LoopRecord, event: LoopEvent): void {
  applyEntry(record, { ...event, at: new Date().toISOString() });
}

async function newLoop(input: Input, { project, expand }: Host, { runId }: Strikes): Promise<LoopRecord> {
  const { flags, prompt } = readLoopLine(input);
  const request: StartRequest = { kind: "start", flags: settingsFlags(flags), prompt, orProjectsOwn: true };
  const { job } = await defineJob(project, request, expand);
  const at = new Date().toISOString();
  return startRecord({ type: "start", version: JOURNAL_VERSION, id: "", at, job, runId, canUndo: false });
}

async function nextTask(project: string, record: LoopRecord) {
  const { tasksFile } = record.job;
  if (!tasksFile) return undefined;
  const { nameOf, viewTasks } = await import("../loop/task-list.ts");
  const { next } = await viewTasks(project, tasksFile, record.failedTasks);
  if (next) suppose(record, { type: "task-start", task: nameOf(next), redChecks: [] });
  return next;
}
