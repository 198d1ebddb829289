import type { Iteration, JournalEntry } from "../core/journal/events.ts";
import { DEFAULT_PROMISE, type Job, checkCommands, listLabel, projectCommandsOf } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Settings } from "../core/journal/settings.ts";
import { heldTasks } from "../core/journal/talk.ts";
import { count, oneLine, wholeCommand } from "../core/text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../core/text/units.ts";
import { judgementLines, nothingChecks, unprotectHints } from "./assurance.ts";
import { jobLine } from "./job-line.ts";
import { questionLine, taskArgument } from "./questions.ts";
import { names, refusedCommit, saveSentence, tookAway } from "./saves.ts";
import { iterationLine } from "./table.ts";

/** How the command line and the config were read. */
function startNotice({ job, iterations }: LoopRecord, resumed: boolean): string {
  const title = resumed ? `Loop resumed after ${count(iterations.length, "iteration")}` : "Loop started";
  const details = jobRows(job).flatMap(([label, value]) => (value ? [`  ${label}: ${value}`] : []));
  const hint = nothingChecks(job);
  return [`${title}: ${firstLine(job)}`, ...details, ...(hint ? [`  ${hint}`] : [])].join("\n");
}

const keptNote = (text: string, number: number, prefix: string) =>
  `Kept as a note for later iterations: "${oneLine(text, 60)}". ${prefix} note --drop ${number} removes it.`;

const RECAPPED = 5;

/** The loop so far, in short: how it was started, and its latest notes, warnings and iterations. */
export function recapNotice(record: LoopRecord): string {
  return [
    startNotice(record, false),
    ...record.talk.notes.map(({ text }, at) => keptNote(text, at + 1, "/ralph")).slice(-RECAPPED),
    ...record.warnings.slice(-RECAPPED).map((warning) => `Warning: ${oneLine(warning, 400)}`),
    ...record.iterations.slice(-RECAPPED).map((iteration) => iterationLine(iteration, record)),
  ].join("\n");
}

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

function firstLine({ settings, agentCommand }: Job): string {
  const { attempts, maxIterations, maxCost, maxTokens, maxTime, timeout } = settings;
  const parts = [
    attempts ? count(maxIterations, "attempt") : `at most ${count(maxIterations, "iteration")}`,
    ...limitsOf({ maxCost, maxTokens, maxTime, timeout }),
    agentCommand ? "no guard for another agent program" : `guard ${settings.guard ?? "standard"}`,
    ...switchesOf(settings),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function switchesOf({ fresh, strikes, commit, qa, requireVerified, parallel = 1 }: Job["settings"]) {
  return [
    parallel > 1 && `${parallel} workers`,
    fresh && "fresh context",
    !strikes && "no strikes",
    commit && "commits",
    qa.enabled && "QA",
    requireVerified && "must be verified",
  ];
}

type Row = [label: string, value: string | undefined | false];

function jobRows(job: Job): Row[] {
  const { settings } = job;
  const { checks, score, promise = job.ownPromise } = settings;
  const better = `${settings.minimize ? "lower" : "higher"} is better${settings.attempts ? "" : ", ratchet"}`;
  return [
    ["prompt", oneLine(jobLine(job))],
    ["branch", oneLine(job.worktree?.branch ?? "")],
    ["agent", wholeCommand(job.agentCommand ?? "")],
    ["tasks", oneLine(listLabel(job.tasksFile, job.tasksTag))],
    ["until", wholeCommand(settings.until ?? "")],
    ...checks.map((check): Row => ["check", wholeCommand(check)]),
    ["score", score && `${wholeCommand(score)} (${better})`],
    ["marker", promise && promise !== DEFAULT_PROMISE && `<promise>${oneLine(promise)}</promise>`],
    ["protect", oneLine(settings.protect.join(" "))],
    ["unprotect", oneLine(settings.unprotect.join(" "))],
    ["review", reviewPolicy(job)],
    ["fallback", !job.agentCommand && oneLine(settings.fallback ?? "")],
    ["escalate", !job.agentCommand && oneLine(settings.escalate ?? "")],
    ...projectCommandsOf(job)
      .filter((command) => !checks.includes(command))
      .map((command): Row => ["may run", wholeCommand(command)]),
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

function iterationNotice(iteration: Iteration, record: LoopRecord): Notice {
  // An unsure reviewer has a warning of its own.
  const review = iteration.review?.verdict === "UNSURE" ? undefined : iteration.review;
  const putBack = iteration.putBack.map(({ path }) => path);
  const notes = [...judgementLines({ ...iteration, review }), ...unprotectHints(record.job, putBack, iteration)];
  // Other lines come between this one and the task's next.
  if (iteration.worker && iteration.task?.refusal) notes.unshift(oneLine(iteration.task.refusal, 300));
  return {
    text: [iterationLine(iteration, record), ...notes].join("\n  "),
    level: "info",
    inWidget: notes.length === 0,
  };
}

interface Notice {
  text: string;
  level: "info" | "warning";
  /** In Pi's UI the widget shows it already. */
  inWidget?: boolean;
}

/** What a person watching should be told of this entry, if anything. The ending has its own summary. */
export function noticeFor(entry: JournalEntry, record: LoopRecord, prefix: string): Notice | undefined {
  const warning = (text: string): Notice => ({ text: oneLine(text), level: "warning" });
  switch (entry.type) {
    case "start":
    case "resume":
      return { text: startNotice(record, entry.type === "resume"), level: "info" };
    case "iteration":
      return iterationNotice(entry.iteration, record);
    case "note":
      return entry.typed ? { text: keptNote(entry.text, record.talk.notes.length, prefix), level: "info" } : undefined;
    case "warning":
      return warning(entry.text);
    case "saved":
      if (!record.canUndo || !tookAway(entry.save) || entry.save.task !== undefined) return undefined;
      return { text: oneLine(saveSentence(entry.save, prefix)), level: entry.save.taken?.length ? "warning" : "info" };
    case "commit":
      if (entry.added.length === 0) return undefined;
      return { text: oneLine(`Commit ${entry.commit.slice(0, 7)} adds ${names(entry.added, 100)}.`), level: "info" };
    case "commit-refused":
      return warning(refusedCommit(entry, Boolean(record.job.worktree)));
    case "blocked-call":
      return warning(`The guard blocked (${entry.rule}): ${entry.subject}`);
    case "wait":
      if (!entry.shown) return warning(`Waiting ${formatDuration(entry.ms)} for the provider: ${entry.cause}`);
      return warning(
        `Waiting ${formatDuration(entry.ms)}, until ${entry.shown}, for the provider's limit to end. ${prefix} resume tries now, and ${prefix} stop ends the loop. The provider said: ${entry.cause}`,
      );
    case "limit":
      return warning(`The fallback takes over from ${entry.model} until ${entry.shown}: ${entry.cause}`);
    case "model":
      return entry.standIn && { text: oneLine(`Going on with ${entry.model} (--${entry.standIn}).`), level: "info" };
    case "iteration-dropped":
      return {
        text: "The checkout changed during the wait. That work is yours, and the iteration does not count.",
        level: "info",
      };
    case "reset":
      return warning(`Hard reset: run ${entry.runId} starts from a blank context.`);
    case "task-set-aside": {
      const question = record.talk.questions.find(({ task }) => task?.key === entry.task.key);
      const isSkipped = heldTasks(record.talk).get(entry.task.key) === "skipped";
      if (!question) return isSkipped ? warning(`The task "${entry.task.title}" is skipped.`) : undefined;
      return warning(
        `${questionLine(entry.task, question.text)} The task is parked; to answer: ${prefix} note --task ${taskArgument(entry.task)} ANSWER`,
      );
    }
    case "task-failed":
      return warning(`The task "${entry.task.title}" failed. ${entry.reason}`);
    case "pause":
      return { text: "Paused. Resume the loop, or delete .ralph/PAUSE, to go on.", level: "info" };
    default:
      return undefined;
  }
}
