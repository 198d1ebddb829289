import type { Ending, Outcome } from "../core/journal/outcome.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { MARKS } from "../core/rules/summaries.ts";
import { count, oneLine, someOf } from "../core/text/text.ts";
import { formatDuration } from "../core/text/units.ts";
import { assuranceLines, movedSinceJudged, unprotectHints } from "./assurance.ts";
import { answerCommand, parkedQuestions } from "./questions.ts";
import { refusedCommit, savesInSummary } from "./saves.ts";
import { type Line, brokeAt, iterationTable, spending, textOf } from "./table.ts";

const TITLES: Record<Outcome, string> = {
  complete: `${MARKS.verified} Complete`,
  finished: "○ Finished",
  error: "✗ Error",
  limit: "✗ Limit reached",
  stuck: "✗ Stuck",
  blocked: "! Blocked",
  stopped: "■ Stopped",
};

function titleOf(ending?: Ending): string {
  if (!ending) return "■ Cut off";
  if (ending.outcome !== "complete" || ending.verified) return TITLES[ending.outcome];
  return ending.reviewed
    ? `${MARKS.reviewed} Complete (reviewed, not verified)`
    : `${MARKS.unverified} Complete (unverified)`;
}

/** For a loop that is not running. With no ending, its process died. */
export function headline(record: LoopRecord): string {
  const { ending, iterations, elapsedMs } = record;
  const title = isSuccess(ending) && movedSinceJudged(record) ? `↶${titleOf(ending).slice(1)}` : titleOf(ending);
  const cost = spending(record);
  return `${title} after ${count(iterations.length, "iteration")} · ${formatDuration(elapsedMs)}${cost && ` · ${cost}`}`;
}

function ignoredMarker({ iterations, ending }: LoopRecord): string | undefined {
  const last = iterations.at(-1);
  if (!last?.ignoredMarker || last.claimed || ending?.outcome === "complete") return undefined;
  return `The agent's last ${last.ignoredMarker} did not count: it was quoted, in code or part of a sentence.`;
}

/** What the reader should know besides the table. */
export function remarks(record: LoopRecord, prefix = "ralph"): string[] {
  const { iterations, standing } = record;
  const lastTask = iterations.at(-1)?.task;
  const refusedBy = lastTask?.verdict === "refused" ? lastTask.verification : undefined;
  const failure = [refusedBy, ...standing.checks].find((check) => check?.passed === false);
  const doneTasks = iterations.flatMap(({ task }) => (task?.verdict === "done" ? [task] : []));
  const failedTasks = record.failedTasks.filter(({ key }) => !doneTasks.some((done) => done.key === key));
  const kept = iterations.filter(({ discarded, number }) => !discarded || number === record.winner);
  const browser = kept
    .flatMap(({ qa }) => qa?.layers ?? [])
    .findLast(({ name, status }) => name === "visual_semantic" && status !== "skipped");
  const lists = {
    "Neither done nor picked": standing.tasks?.passedOver ?? [],
    "Put back": iterations.flatMap(({ putBack }) => putBack.map(({ path }) => path)),
    "New files committed": record.committed,
    "Existing tests edited": kept.flatMap(({ editedTests }) => editedTests),
  };
  const lines = [
    ignoredMarker(record),
    failure && `Last failure: ${failure.headline}`,
    // What the agent is told of a dispute or a review says the same as the lines on them.
    ...(standing.disputes || standing.review ? [] : standing.objections.slice(0, 3)),
    standing.score !== undefined && `Score: ${record.firstStanding?.score ?? "none"} → ${standing.score}`,
    ...Object.entries(lists).map(([label, names]) => names.length > 0 && `${label}: ${someOf([...new Set(names)])}`),
    ...unprotectHints(record.job, lists["Put back"], standing),
    browser?.note && `QA in the browser: ${browser.note}`,
    record.blockedCalls > 0 && `The guard blocked ${count(record.blockedCalls, "call")}.`,
  ];
  const whole = [
    ...failedTasks.map((task) => `Failed task "${oneLine(task.title, 200)}": ${task.reason}`),
    ...savesInSummary(record, prefix),
    ...(record.refusedCommit ? [refusedCommit(record.refusedCommit)] : []),
  ];
  return [
    ...(iterations.at(-1)?.planned?.lines ?? []),
    ...parkedQuestions(record),
    ...assuranceLines(record),
    ...lines.flatMap((line) => (line ? [oneLine(line, 400)] : [])),
    ...whole.map((line) => oneLine(line)),
  ];
}

const AFTER_PLAN = { spec: "/ux · /ralph_mode", ux: "/ux_validation · /ralph_mode", ux_validation: "/ralph_mode" };

/** What to type next. `prefix` is "ralph" or "/ralph". */
export function nextSteps(record: LoopRecord, prefix: string): string {
  const { ending, job } = record;
  const success = isSuccess(ending);
  const hasUi = record.iterations.at(-1)?.planned?.hasUi ?? true;
  if (success && job.plan && prefix.startsWith("/")) return hasUi ? AFTER_PLAN[job.plan.kind] : "/ralph_mode";
  if (success && job.plan) return `${prefix} loop --tasks`;
  const changed =
    record.canUndo &&
    (record.iterations.some(({ changes }) => changes.length > 0) ||
      record.saves.some(({ kind }) => kind === "cut-off"));
  const steps = [
    success && (changed && record.iterations.length > 0 ? "diff" : "log"),
    changed && (job.settings.attempts ? "restore N" : `undo ${brokeAt(record) ?? "N"}`),
    !success && answerCommand(record),
    !success && `resume ${ending?.resumeWith ?? ""}`.trim(),
    "report",
  ];
  return steps.flatMap((step) => (step ? [`${prefix} ${step}`] : [])).join(" · ");
}

export function isSuccess(ending?: Ending): boolean {
  return ending?.outcome === "complete" || ending?.outcome === "finished";
}

/** The lasting account of a loop that has ended, less its headline. */
export function summaryBody(record: LoopRecord, prefix: string, { withWarnings }: { withWarnings: boolean }): Line[] {
  const prose = (text: string): Line => ({ kind: "prose", text });
  return [
    prose(oneLine(record.ending?.reason ?? "Its process ended before the loop did.")),
    ...iterationTable(record, { compact: true }),
    ...remarks(record, prefix).map(prose),
    ...(withWarnings ? record.warnings.slice(-8).map((warning) => prose(oneLine(warning, 400))) : []),
    prose(nextSteps(record, prefix)),
  ];
}

export function summaryLines(...args: Parameters<typeof summaryBody>): string[] {
  return [headline(args[0]), ...summaryBody(...args).map((line) => `  ${textOf(line)}`)];
}
