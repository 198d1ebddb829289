import { mustMendByHand } from "../core/journal/branch.ts";
import type { Iteration } from "../core/journal/events.ts";
import type { Ending, Outcome } from "../core/journal/outcome.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { movedSinceJudged } from "../core/rules/results.ts";
import { MARKS } from "../core/rules/summaries.ts";
import { count, oneLine, someOf } from "../core/text/text.ts";
import { formatDuration } from "../core/text/units.ts";
import { assuranceLines, unprotectHints } from "./assurance.ts";
import { type Line, inColumns, prose } from "./lines.ts";
import { kindsDone, morningGroups, morningLines, tasksDoneBeside } from "./morning.ts";
import { answerCommand, taskArgument } from "./questions.ts";
import { savesInSummary, standingRefusal } from "./saves.ts";
import { brokeAt, iterationTable, spending } from "./table.ts";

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
    : `${MARKS.untested} Complete (unverified)`;
}

/** For a loop that is not running. With no ending, its process died. */
export function headline(record: LoopRecord): string {
  const { ending, iterations, elapsedMs } = record;
  const title = isSuccess(ending) && movedSinceJudged(record) ? `↶${titleOf(ending).slice(1)}` : titleOf(ending);
  const figures = [formatDuration(elapsedMs), spending(record), kindsDone(record)].filter(Boolean).join(" · ");
  return `${title} after ${count(iterations.length, "iteration")} · ${figures}${branchNote(record)}`;
}

export const runningMark = (record: LoopRecord) => (record.paused ? "‖ Paused" : "● Running");

/** The headline, less the figures after it, of a loop that runs or does not. */
export function shortHeadline(record: LoopRecord, running: boolean): string {
  if (!running) return headline(record).split(" · ", 1)[0]!;
  return `${runningMark(record)} after ${count(record.iterations.length, "iteration")}`;
}

/** Empty for a loop in the user's checkout. */
export function branchNote({ job, branch }: LoopRecord): string {
  const state = branch.end?.how === "removed" ? "its worktree is gone" : (branch.end?.how ?? "not merged");
  return job.worktree ? ` · ${oneLine(job.worktree.branch)}, ${state}` : "";
}

function ignoredMarker({ iterations, ending }: LoopRecord): string | undefined {
  const last = iterations.at(-1);
  if (!last?.ignoredMarker || last.claimed || ending?.outcome === "complete") return undefined;
  return `The agent's last ${last.ignoredMarker} did not count: it was quoted, in code or part of a sentence.`;
}

function stillEdited(iterations: readonly Iteration[]): string[] {
  const paths = new Set<string>();
  for (const { editedTests, restoredTests = [] } of iterations) {
    for (const path of editedTests) paths.add(path);
    for (const path of restoredTests) paths.delete(path);
  }
  return [...paths];
}

/** What the agent is told of a dispute or a review says the same as the lines on them, and that of a merge is an order. */
function objectionLines({ standing, branch }: LoopRecord): string[] {
  if (standing.disputes || standing.review) return [];
  if (!standing.objectors?.includes("merge")) return standing.objections.slice(0, 3);
  const conflicts = branch.failure?.conflicts ?? [];
  return [
    `The merge with your commits is not mended${conflicts.length > 0 ? `: it conflicted in ${someOf(conflicts)}` : ""}.`,
  ];
}

/** What the reader should know besides the table. */
export function remarks(record: LoopRecord, prefix = "ralph"): string[] {
  const { iterations, standing } = record;
  const lastTask = iterations.at(-1)?.task;
  const refusedBy = lastTask?.verdict === "refused" ? lastTask.verification : undefined;
  const failure = [refusedBy, ...standing.checks].find((check) => check?.passed === false);
  const kept = iterations.filter(({ discarded, number }) => !discarded || number === record.winner);
  const browser = kept
    .flatMap(({ qa }) => qa?.layers ?? [])
    .findLast(({ name, status }) => name === "visual_semantic" && status !== "skipped");
  const lists: Record<string, string[]> = {
    "Neither done nor picked": standing.tasks?.passedOver ?? [],
    "Put back": iterations.flatMap(({ putBack }) => putBack.map(({ path }) => path)),
    "New files committed": record.committed,
    "Existing tests edited": stillEdited(kept),
  };
  for (const { label, names } of record.listed) lists[label] = [...(lists[label] ?? []), ...names];
  const lines = [
    ignoredMarker(record),
    failure && `Last failure: ${failure.headline}`,
    ...objectionLines(record),
    standing.score !== undefined && `Score: ${record.firstStanding?.score ?? "none"} → ${standing.score}`,
    ...Object.entries(lists).map(([label, names]) => names.length > 0 && `${label}: ${someOf([...new Set(names)])}`),
    ...unprotectHints(record.job, lists["Put back"]!, standing),
    browser?.note && `QA in the browser: ${browser.note}`,
    record.blockedCalls > 0 && `The guard blocked ${count(record.blockedCalls, "call")}.`,
  ];
  const whole = [...savesInSummary(record, prefix), ...standingRefusal(record)];
  return [
    ...(iterations.at(-1)?.planned?.lines ?? []),
    ...assuranceLines(record),
    ...lines.flatMap((line) => (line ? [oneLine(line, 400)] : [])),
    ...whole.map((line) => oneLine(line)),
  ];
}

/** The command that makes a discarded loop's work a branch again. */
export function wayBack({ job, branch: { end } }: LoopRecord): string | undefined {
  const commit = end?.how === "discarded" && end.commit;
  return commit && job.worktree ? `git branch ${oneLine(job.worktree.branch)} ${commit.slice(0, 12)}` : undefined;
}

const AFTER_PLAN = { spec: "/ux · /ralph_mode", ux: "/ux_validation · /ralph_mode", ux_validation: "/ralph_mode" };

/** What to type next. `prefix` is "ralph" or "/ralph". */
export function nextSteps(record: LoopRecord, prefix: string, given?: string): string {
  const { ending, job, branch } = record;
  if (branch.end) {
    const looks = ["diff --all", "report"].map((step) => `${prefix} ${step} --loop ${record.id}`);
    const discard = branch.end.how === "removed" && `${prefix} discard --loop ${record.id}`;
    return [...looks, discard, wayBack(record)].filter(Boolean).join(" · ");
  }
  const loop = given ?? job.worktree?.branch;
  const success = isSuccess(ending);
  const hasUi = record.iterations.at(-1)?.planned?.hasUi ?? true;
  if (success && job.plan && prefix.startsWith("/")) return hasUi ? AFTER_PLAN[job.plan.kind] : "/ralph_mode";
  if (success && job.plan) return `${prefix} loop --tasks`;
  const changed =
    record.canUndo &&
    (record.iterations.some(({ changes, task, discarded }) => changes.length > 0 && !(task && discarded)) ||
      record.saves.some(({ kind }) => kind === "cut-off"));
  const doubted = morningGroups(record).find(({ label }) => label === "Look at" && record.mode === "tasks")?.rows[0]
    ?.about;
  const diff = record.iterations.length === 0 ? "log" : record.iterations.length > 1 ? "diff --all" : "diff";
  const undo = job.settings.attempts ? "restore N" : `undo ${brokeAt(record) ?? (job.tasksFile ? "--task TASK" : "N")}`;
  const steps = [
    doubted && changed ? `diff --task ${taskArgument(doubted)}` : success && (changed ? diff : "log"),
    changed && !job.worktree && undo,
    !success && answerCommand(record),
    (branch.failure ? !mustMendByHand(job, branch.failure.conflicts) : !success || Boolean(record.reopened?.length)) &&
      `resume ${ending?.resumeWith ?? ""}`.trim(),
    job.worktree ? (changed ? `merge${success ? "" : " --unfinished"}` : "discard") : "report",
  ];
  const aimed = (step: string) => (loop ? step.replace(/^\S+/, (name) => `${name} --loop ${loop}`) : step);
  return steps.flatMap((step) => (step ? [`${prefix} ${aimed(step)}`] : [])).join(" · ");
}

export function isSuccess(ending?: Ending): boolean {
  return ending?.outcome === "complete" || ending?.outcome === "finished";
}

/** What the ending and `status` lead with, below the headline. */
export function morningScreen(record: LoopRecord, given = ""): Line[] {
  // A completion's reason counts the tasks as they stood then.
  const reason = record.reopened?.length && isSuccess(record.ending) ? "" : given;
  const rows = morningLines(record);
  const lead = [tasksDoneBeside(record, reason), oneLine(reason)].filter(Boolean).join(" · ");
  return [...(lead ? [prose(lead)] : []), ...(rows.length > 0 ? [prose(""), ...rows, prose("")] : [])];
}

interface SummaryOptions {
  withWarnings: boolean;
  /** What `--loop` must be given, where subcommands would mean another. */
  loop?: string;
  /** Of the window, if known. */
  width?: number;
}

/** The lasting account of a loop that has ended, less its headline. */
export function summaryBody(record: LoopRecord, prefix: string, { withWarnings, loop }: SummaryOptions): Line[] {
  const table = iterationTable(record, { compact: true });
  const unlisted = record.warnings.filter((warning) => !record.listed.some(({ text }) => text === warning));
  return [
    ...morningScreen(record, record.ending?.reason ?? "Its process ended before the loop did."),
    ...remarks(record, prefix).map(prose),
    ...(withWarnings ? unlisted.slice(-8).map((warning) => prose(oneLine(warning, 400))) : []),
    prose(`Next: ${nextSteps(record, prefix, loop)}`),
    ...(table.length > 0 ? [prose(""), ...table] : []),
  ];
}

export function summaryLines(record: LoopRecord, prefix: string, options: SummaryOptions): string[] {
  const lines = summaryBody(record, prefix, options).flatMap((line) =>
    inColumns(line, options.width && options.width - 2),
  );
  return [headline(record), ...lines.map((line) => line && `  ${line}`)];
}
