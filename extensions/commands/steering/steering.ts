// Commands that reach a running loop, in this process or another.
import { flagOptions } from "../../config/options.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { hasWorkers } from "../../core/journal/job.ts";
import { hideRecords, locate } from "../../git/workspace.ts";
import { isPaused, post, setPaused } from "../../state/inbox.ts";
import { resumable, unfinishedLoop } from "../../state/journal.ts";
import { demandWritableRecords } from "../../state/writable.ts";
import { orUndefined } from "../../system/errors.ts";
import { runningLoop } from "../../tree/lock.ts";
import { resolvePatterns } from "../../tree/patterns.ts";
import { readLoopLine } from "../starting/start.ts";
import type { Host, Subcommand } from "../subcommand.ts";

/** The loop that runs in this work tree, and the project that a message to it belongs in. */
export async function loopToSteer(host: Host) {
  const place = await locate(host.project);
  const running = runningLoop(place);
  return { place, running, project: running?.project ?? host.project };
}

/** The same, and readies git for the records that are about to be written. */
export async function reachLoop(host: Host) {
  const found = await loopToSteer(host);
  demandWritableRecords(found.project);
  await hideRecords(found.place);
  return found;
}

const stop: Subcommand = {
  name: "stop",
  summary: "End the loop after the current iteration",
  async run(_input, host) {
    const { running } = await loopToSteer(host);
    if (!running) return host.print("No loop is running.");
    post(running.project, { type: "stop", loopId: running.loopId });
    host.print("The loop will stop after the current iteration.");
  },
};

const pause: Subcommand = {
  name: "pause",
  summary: "Hold the loop before its next iteration",
  async run(_input, host) {
    const { running, project } = await reachLoop(host);
    setPaused(project, true);
    const effect = running ? "The loop will pause before its next iteration" : "No loop is running; the next will wait";
    host.print(`${effect}. ${host.prefix} resume goes on.`);
  },
};

const resume: Subcommand = {
  name: "resume",
  summary: "End a pause or a wait, or go on with what the last loop has left",
  args: "[limit-flags...]",
  ownFlags: true,
  async run(input, host) {
    const { flags: given, prompt } = readLoopLine(input);
    const allowed = flagOptions(input.line === undefined).filter((option) => option.onResume);
    if (prompt || Object.keys(given).some((key) => !allowed.some((option) => option.key === key))) {
      const names = allowed.map((option) => option.flags[0]).join(", ");
      throw new Refusal(`resume keeps the loop's prompt and checks. It takes only ${names}.`);
    }
    const { model, approve, ...flags } = given;
    const { running, project } = await loopToSteer(host);
    if (running && model) throw new Refusal(`A running loop keeps its model. ${host.prefix} stop ends it first.`);
    if (flags.background && (running || !host.away))
      throw new Refusal("--background is for a loop that has a worktree and is not running.");
    const record = running && unfinishedLoop(project);
    if (record?.job.agentCommand && (flags.fallback || flags.escalate))
      throw new Refusal("--fallback and --escalate choose Pi's model, and this loop runs another agent program.");
    if (record && hasWorkers(flags) && record.workers.size === 0)
      throw new Refusal(
        `The running loop has no workers. ${host.prefix} stop ends it, and a resume can then have some.`,
      );
    const wasPaused = isPaused(project);
    const newLimits = Object.keys(flags).length > 0;
    if (running && newLimits) {
      const { resolved, warnings } = await resolvePatterns(project, flags, { typedIn: host.project });
      warnings.forEach((warning) => host.warn(warning));
      post(project, { type: "settings", loopId: running.loopId, flags: { ...flags, ...resolved } });
    }
    setPaused(project, false);
    if (running) {
      const waits = record?.provider.waiting;
      if (waits) post(project, { type: "try-now", loopId: running.loopId });
      const state = waits
        ? "The loop tries the provider now."
        : wasPaused
          ? "The loop goes on."
          : "The loop is already running.";
      return host.print(newLimits ? `${state} It takes the new limits.` : state);
    }
    if (wasPaused && !orUndefined(() => resumable(project)))
      return host.print("No longer paused. There is no loop to go on with.");
    if (model && resumable(project).job.agentCommand)
      throw new Refusal("--model chooses Pi's model, and this loop runs another agent program.");
    return host.startLoop({ kind: "resume", flags, approve }, model);
  },
};

export const STEERING_COMMANDS = [stop, pause, resume];
