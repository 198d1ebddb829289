// What the user asked for, and how the command line and the config were read.
import {
  DEFAULT_PROMISE,
  type Job,
  checkCommands,
  listLabel,
  openingsOf,
  projectCommandsOf,
} from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { shellQuote } from "../../system/process/programs.ts";
import { count, oneLine, wholeCommand } from "../../text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../../text/units.ts";

export function promptOf({ plan, prompt }: Job): string {
  if (plan) return `/${plan.kind} ${plan.text}`.trim();
  return "file" in prompt ? `@${prompt.file}` : prompt.text;
}

export const jobLine = (job: Job) => oneLine(promptOf(job), 100);

export function limitsOf(settings: Partial<Settings>): string[] {
  const { maxIterations, maxCost, maxTokens, maxTime, timeout, checkTimeout, maxWait } = settings;
  return [
    maxIterations && count(maxIterations, "iteration"),
    maxCost && formatCost(maxCost),
    maxTokens && `${formatTokens(maxTokens)} tokens`,
    maxTime && `${formatDuration(maxTime)} in all`,
    timeout && `${formatDuration(timeout)} an iteration`,
    checkTimeout && `${formatDuration(checkTimeout)} a check`,
    maxWait && `${formatDuration(maxWait)} an outage`,
  ].filter((limit) => typeof limit === "string");
}

export function switchesOf({ settings, agentCommand }: Job): string[] {
  const { guard = "standard", fresh, strikes, commit, qa, requireVerified, parallel = 1 } = settings;
  return [
    agentCommand ? "no guard for another agent program" : `guard ${guard}`,
    settings.sandbox && "sandbox",
    parallel > 1 && `${parallel} workers`,
    fresh && "fresh context",
    !strikes && "no strikes",
    commit && "commits",
    qa.enabled && "QA",
    requireVerified && "must be verified",
  ].filter((words) => typeof words === "string");
}

export type Setting = [label: string, value: string | undefined | false];

/** One that has no value is not to be shown. */
export function settingsOf(job: Job): Setting[] {
  const { settings } = job;
  const { checks, score, promise = job.ownPromise } = settings;
  const hooks = Object.entries(settings.hooks).flatMap(([name, command]) => (command.trim() ? name : []));
  const better = `${settings.minimize ? "lower" : "higher"} is better${settings.attempts ? "" : ", ratchet"}`;
  return [
    ["branch", oneLine(job.worktree?.branch ?? "")],
    ["agent", wholeCommand(job.agentCommand ?? "")],
    ["tasks", oneLine(listLabel(job.tasksFile, job.tasksTag))],
    ["until", wholeCommand(settings.until ?? "")],
    ...checks.map((check): Setting => ["check", wholeCommand(check)]),
    ["score", score && `${wholeCommand(score)} (${better})`],
    ["marker", promise && promise !== DEFAULT_PROMISE && `<promise>${oneLine(promise)}</promise>`],
    ["protect", oneLine(settings.protect.join(" "))],
    ["unprotect", oneLine(settings.unprotect.join(" "))],
    ["review", reviewPolicy(job)],
    ["fallback", !job.agentCommand && oneLine(settings.fallback ?? "")],
    ["escalate", !job.agentCommand && oneLine(settings.escalate ?? "")],
    ["sandbox also opens", settings.sandbox && oneLine((settings.sandboxAllow ?? []).join(" "))],
    ["outside the sandbox", settings.sandbox && hooks.length > 0 && `your hooks ${hooks.join(", ")}`],
    ...projectCommandsOf(job)
      .filter((command) => !checks.includes(command) && !openingsOf(settings).includes(command))
      .map((command): Setting => ["may run", wholeCommand(command)]),
  ];
}

/** When a review is paid for, if ever. */
export function reviewPolicy({ settings, agentCommand, plan, tasksFile, isChecked }: Job): string | undefined {
  const { review } = settings;
  const by = typeof review === "string" ? ` by ${oneLine(review, 100)}` : "";
  if (review) return `every ${tasksFile ? "task" : "completion"} is reviewed${by}`;
  if (review === false || agentCommand || plan || !(isChecked ?? checkCommands(settings).length > 0)) return undefined;
  return "a dispute over the checks costs a review; --no-review turns that off";
}

export function nothingChecks({ testCommand }: Job): string | undefined {
  if (!testCommand) return undefined;
  const quoted = /["$`\\!]/.test(testCommand) ? shellQuote(testCommand) : `"${testCommand}"`;
  return `Nothing checks this loop. Try --check ${wholeCommand(quoted)}.`;
}
