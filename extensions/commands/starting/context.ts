import { redirectFor } from "../../copy/redirect.ts";
import { withEntries } from "../../core/journal/apply.ts";
import { JOURNAL_VERSION } from "../../core/journal/events.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { onMain } from "../../core/journal/lanes.ts";
import { type LoopRecord, startRecord } from "../../core/journal/record.ts";
import { locate } from "../../git/workspace.ts";
import { defineJob } from "../../loop/start/job.ts";
import { type Situation, composeMessage } from "../../prompt/message.ts";
import { withWaitingLetters } from "../../state/inbox.ts";
import { unfinishedLoop } from "../../state/journal.ts";
import { readStrikes } from "../../state/strikes.ts";
import { listInPlace } from "../../tasks/list-file.ts";
import { viewTasks } from "../../tasks/view.ts";
import { workspaceFor } from "../../tree/workspace.ts";
import type { Host, Input, Subcommand } from "../subcommand.ts";
import { readLoopLine, settingsFlags } from "./start.ts";

/** It writes nothing and runs nothing. */
export const context: Subcommand = {
  name: "context",
  summary: "Print the message that the agent would get next",
  args: "[flags-and-prompt...]",
  ownFlags: true,
  async run(input, host) {
    const { project } = host;
    const last = input.args.length === 0 ? unfinishedLoop(project) : undefined;
    const { record, strikes } = last ? resumed(project, last) : await started(input, host);
    const { job } = record;
    record.talk = withWaitingLetters(project, record.talk);
    const { next: task, list } = job.tasksFile ? await viewTasks(project, listInPlace(project, job), record) : {};
    const workspace = await workspaceFor(project, await locate(project), job);
    const message = await composeMessage({ project, workspace }, { ...onMain(record), task, list, strikes });
    host.print(redirectFor(job, workspace.place.root)?.message(message) ?? message);
    if (!record.firstStanding && checkCommands(job.settings).length > 0)
      host.warn("The checks were not run. The loop adds the output of one that fails.");
  },
};

function resumed(project: string, last: LoopRecord): Situation {
  const record = withEntries(last, last.ending ? [{ type: "resume" }] : [], new Date());
  return { ...onMain(record), strikes: readStrikes(project) };
}

/** A new loop keeps only the strikes that were given by hand. */
async function started(input: Input, { project, expand }: Host): Promise<Situation> {
  const { automatic, ...strikes } = readStrikes(project);
  const { flags, prompt } = readLoopLine(input);
  const request = { kind: "start", flags: settingsFlags(flags), prompt, orProjectsOwn: true } as const;
  const { job } = await defineJob(project, request, expand);
  const canUndo = (await locate(project)).inGit;
  const start = { type: "start", version: JOURNAL_VERSION, id: "", job, runId: strikes.runId, canUndo } as const;
  return {
    ...onMain(startRecord({ ...start, at: new Date().toISOString() })),
    strikes: { ...strikes, strikes: strikes.strikes - automatic, automatic: 0 },
  };
}
