import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { JOURNAL_VERSION } from "../core/events.ts";
import { type LoopRecord, elapsedMs, startRecord } from "../core/record.ts";
import { count, oneLine } from "../core/text.ts";
import { formatCost, formatDuration, formatTokens } from "../core/units.ts";
import { locate } from "../git/workspace.ts";
import { defineJob } from "../loop/job.ts";
import { runningLoop } from "../loop/loop-lock.ts";
import { composeMessage } from "../loop/message.ts";
import { isUnfinished, workspaceFor } from "../loop/open.ts";
import { headline, nextSteps } from "../report/summary.ts";
import { isPaused, withWaitingNotes } from "../state/inbox.ts";
import { readLastLoop } from "../state/journal.ts";
import { stateDocHealth } from "../state/protocol/state-doc.ts";
import { readStrikes } from "../state/strikes.ts";
import { readLoopLine, settingsFlags } from "./start.ts";
import type { Host, Subcommand } from "./subcommand.ts";

async function taskStatus(host: Host, given: unknown, last?: LoopRecord) {
  const [{ findTaskList }, { viewTasks }] = await Promise.all([
    import("../tasks/task-list.ts"),
    import("../loop/task-list.ts"),
  ]);
  const { tasks, plansDir } = host.settings();
  const file = [given, tasks].find((name) => typeof name === "string");
  const loopsList =
    last?.job.tasksFile && existsSync(resolve(host.project, last.job.tasksFile)) ? last.job.tasksFile : undefined;
  const found =
    findTaskList(host.project, { file: file ?? (last && isUnfinished(last) ? loopsList : undefined), plansDir }) ??
    (loopsList && { file: loopsList, others: [] });
  if (!found) return null;
  const { list, tally, next } = await viewTasks(
    host.project,
    found.file,
    last?.job.tasksFile === found.file ? last.failedTasks : [],
  );
  const warnings = [
    ...list.warnings,
    ...(found.others.length > 0 ? [`There is also ${found.others.join(", ")}.`] : []),
  ];
  const { total, done, reason = null } = tally;
  return {
    file: found.file,
    total,
    done,
    next: next ? { id: next.id, title: next.title } : null,
    blocked: reason,
    warnings,
  };
}

const status: Subcommand = {
  name: "status",
  summary: "The loop, strikes, tasks and state document",
  options: { "--json": "For scripts", "--tasks [file]": "Read this task list" },
  async run({ options }, host) {
    const { project } = host;
    const record = readLastLoop(project);
    const running = record !== undefined && runningLoop(await locate(project))?.loopId === record.id && !record.ending;
    const { runId, strikes } = readStrikes(project);
    const tasks = await taskStatus(host, options.tasks, record);
    const stateDoc = stateDocHealth(project);
    const paused = isPaused(project);
    const loop = record && {
      id: record.id,
      running,
      outcome: record.ending?.outcome ?? null,
      reason: record.ending?.reason ?? null,
      verified: record.ending?.verified ?? false,
      iterations: record.iterations.length,
      maxIterations: record.job.settings.maxIterations,
      tokens: record.tokens,
      costUsd: Number(record.costUsd.toFixed(9)),
      modelCalls: record.modelCalls,
      elapsedMs: running ? elapsedMs(record, Date.now()) : record.elapsedMs,
    };
    if (options.json) return host.print(asciiJson({ runId, strikes, paused, loop: loop ?? null, tasks, stateDoc }));

    const live =
      loop &&
      `${record.paused ? "‖ Paused" : "● Running"} after ${loop.iterations} of ${count(loop.maxIterations, "iteration")}`;
    const lines = [
      !loop
        ? "No loop has run in this project yet."
        : running
          ? `${live} · ${formatDuration(loop.elapsedMs)} · ${formatCost(loop.costUsd)}`
          : headline(record),
      loop?.reason && oneLine(loop.reason),
      loop && `Model calls: ${loop.modelCalls} · ${formatTokens(loop.tokens)} tokens`,
      `Run ${runId} · ${count(strikes, "strike")}${paused ? " · paused" : ""}`,
      tasks && `Tasks: ${tasks.done} of ${tasks.total} done in ${tasks.file}`,
      tasks?.next
        ? `Next task: ${oneLine([tasks.next.id, tasks.next.title].filter((part) => part !== null).join(" "))}`
        : tasks?.blocked,
      ...(tasks?.warnings ?? []),
      stateDoc &&
        `confucius.md: ${stateDoc.lines} of ${stateDoc.limit} lines${stateDoc.lines > stateDoc.limit ? `; ${host.prefix} trim shortens it` : ""}`,
      record && !running && nextSteps(record, host.prefix),
    ];
    host.print(lines.filter(Boolean).join("\n"));
  },
};

/** Control characters are escaped, not removed on the way to the terminal, so scripts get the true text. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const context: Subcommand = {
  name: "context",
  summary: "Print the next message: of the unfinished loop, or of the one described",
  args: "[flags-and-prompt...]",
  ownFlags: true,
  async run(input, host) {
    const { project } = host;
    const { flags, prompt } = readLoopLine(input);
    let record = input.args.length === 0 ? readLastLoop(project) : undefined;
    if (!record || !isUnfinished(record)) {
      const { job } = await defineJob(project, {
        kind: "start",
        flags: settingsFlags(flags),
        prompt,
        orProjectsOwn: true,
      });
      record = startRecord({ type: "start", version: JOURNAL_VERSION, id: "", at: "", job, runId: 0, canUndo: false });
    }
    const { job, failedTasks } = record;
    const task = job.tasksFile
      ? (await (await import("../loop/task-list.ts")).viewTasks(project, job.tasksFile, failedTasks)).next
      : undefined;
    const workspace = await workspaceFor(project, await locate(project), job);
    record.notes = withWaitingNotes(project, record.notes);
    host.print(await composeMessage({ project, workspace, record, task, strikes: readStrikes(project) }));
  },
};

export const STATUS_COMMANDS = [status, context];
