import type { JournalEntry } from "../core/events.ts";
import { DEFAULT_PROMISE, modeOf } from "../core/job.ts";
import type { LoopRecord } from "../core/record.ts";
import { count, oneLine } from "../core/text.ts";
import { formatCost, formatDuration, formatTokens } from "../core/units.ts";
import { iterationLine } from "./table.ts";

/** How the command line and the config were read. */
export function startNotice({ job, iterations }: LoopRecord, resumed: boolean): string {
  const { settings: s, prompt } = job;
  const limits = [
    s.attempts ? count(s.maxIterations, "attempt") : `at most ${count(s.maxIterations, "iteration")}`,
    s.maxCost && formatCost(s.maxCost),
    s.maxTokens && `${formatTokens(s.maxTokens)} tokens`,
    s.maxTime && formatDuration(s.maxTime),
    `${formatDuration(s.timeout)} an iteration`,
    `guard ${s.guard ?? "standard"}`,
    s.fresh && "fresh context",
    !s.strikes && "no strikes",
    s.commit && "commits",
    s.qa.enabled && "QA",
  ];
  const rows: [string, string | undefined | false][] = [
    [
      "prompt",
      job.plan
        ? `/${job.plan.kind} ${oneLine(job.plan.text, 90)}`
        : "file" in prompt
          ? `@${prompt.file}`
          : oneLine(prompt.text, 100),
    ],
    ["agent", job.agentCommand],
    ["tasks", job.tasksFile],
    ["until", s.until],
    ...s.checks.map((check): [string, string] => ["check", check]),
    [
      "score",
      s.score &&
        `${s.score} (${s.minimize ? "lower" : "higher"} is better${modeOf(s) === "ratchet" ? ", ratchet" : ""})`,
    ],
    ["marker", s.promise && s.promise !== DEFAULT_PROMISE && `<promise>${s.promise}</promise>`],
    ["protect", s.protect.join(" ")],
    ["unprotect", s.unprotect.join(" ")],
    ...job.shownCommands
      .filter((command) => !s.checks.includes(command))
      .map((command): [string, string] => ["may run", command]),
  ];
  const title = resumed ? `Loop resumed after ${count(iterations.length, "iteration")}` : "Loop started";
  const details = rows.flatMap(([label, value]) => (value ? [`  ${label}: ${oneLine(value)}`] : []));
  return [`${title}: ${limits.filter(Boolean).join(" · ")}`, ...details].join("\n");
}

export interface Notice {
  text: string;
  level: "info" | "warning";
  /** In Pi's UI the widget shows it already. */
  inWidget?: boolean;
}

/** What a person watching should be told of this entry, if anything. The ending has its own summary. */
export function noticeFor(entry: JournalEntry, record: LoopRecord): Notice | undefined {
  const warning = (text: string): Notice => ({ text: oneLine(text), level: "warning" });
  switch (entry.type) {
    case "start":
    case "resume":
      return { text: startNotice(record, entry.type === "resume"), level: "info" };
    case "iteration":
      return { text: iterationLine(entry.iteration, record), level: "info", inWidget: true };
    case "warning":
      return warning(entry.text);
    case "blocked-call":
      return warning(`The guard blocked (${entry.rule}): ${entry.subject}`);
    case "wait":
      return warning(`Waiting ${formatDuration(entry.ms)} for the provider: ${entry.cause}`);
    case "reset":
      return warning(`Hard reset: run ${entry.runId} starts from a blank context.`);
    case "task-failed":
      return warning(`The task "${entry.task.title}" failed. ${entry.reason}`);
    case "pause":
      return { text: "Paused. Resume the loop, or delete .ralph/PAUSE, to go on.", level: "info" };
    default:
      return undefined;
  }
}
