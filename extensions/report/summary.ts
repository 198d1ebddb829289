import type { Ending, Outcome } from "../core/outcome.ts";
import type { LoopRecord } from "../core/record.ts";
import { count, oneLine, someOf } from "../core/text.ts";
import { formatCost, formatDuration } from "../core/units.ts";
import { brokeAt, iterationTable } from "./table.ts";

const TITLES: Record<Outcome, string> = {
  complete: "✓ Complete",
  finished: "✓ Finished",
  error: "✗ Error",
  limit: "✗ Limit reached",
  stuck: "✗ Stuck",
  blocked: "! Blocked",
  stopped: "■ Stopped",
};

/** For a loop that is not running. With no ending, its process died. */
export function headline({ ending, iterations, elapsedMs, costUsd, job }: LoopRecord): string {
  const title = !ending
    ? "■ Cut off"
    : `${TITLES[ending.outcome]}${ending.outcome === "complete" && !ending.verified ? " (unverified)" : ""}`;
  const figures = [formatDuration(elapsedMs), ...(job.agentCommand ? [] : [formatCost(costUsd)])];
  return `${title} after ${count(iterations.length, "iteration")} · ${figures.join(" · ")}`;
}

/** What the reader should know besides the table. */
export function remarks(record: LoopRecord): string[] {
  const { iterations, standing } = record;
  const listed = (label: string, names: string[]) =>
    names.length > 0 ? `${label}: ${someOf([...new Set(names)])}` : "";
  const last = iterations.at(-1);
  const failure = [...(last?.task?.verdict === "refused" ? [last.task.verification] : []), ...standing.checks].find(
    (check) => check?.passed === false,
  );
  const kept = iterations.filter(({ discarded, number }) => !discarded || number === record.winner);
  const lines = [
    failure ? `Last failure: ${failure.headline}` : "",
    ...standing.objections.slice(0, 3),
    standing.score === undefined ? "" : `Score: ${record.firstStanding?.score ?? "none"} → ${standing.score}`,
    ...record.failedTasks.map((task) => `Failed task "${task.title}": ${task.reason}`),
    listed(
      "Unverified tasks",
      iterations.flatMap(({ task }) => (task?.verdict === "done" && !task.verified ? [task.title] : [])),
    ),
    listed("Neither done nor picked", standing.tasks?.passedOver ?? []),
    listed(
      "Put back",
      iterations.flatMap(({ putBack }) => putBack.map(({ path }) => path)),
    ),
    listed(
      "Existing tests edited",
      kept.flatMap(({ editedTests }) => editedTests),
    ),
    record.blockedCalls > 0 ? `The guard blocked ${count(record.blockedCalls, "call")}.` : "",
  ];
  return lines.filter(Boolean).map((line) => oneLine(line, 400));
}

/** `prefix` is "ralph" or "/ralph". */
export function nextSteps(record: LoopRecord, prefix: string): string {
  const { ending, job } = record;
  const inPi = prefix.startsWith("/");
  const changed = record.canUndo && record.iterations.some(({ changes }) => changes.length > 0);
  const undo = changed && (job.settings.attempts ? `${prefix} restore N` : `${prefix} undo ${brokeAt(record) ?? "N"}`);
  const resume = [prefix, "resume", ending?.resumeWith].filter(Boolean).join(" ");
  const afterPlan = { spec: "/ux · /ralph_mode", ux: "/ux_validation · /ralph_mode", ux_validation: "/ralph_mode" };
  if (!isSuccess(ending)) return [undo, resume, `${prefix} report`].filter(Boolean).join(" · ");
  if (job.plan) return inPi ? afterPlan[job.plan.kind] : `${prefix} loop --tasks`;
  return [changed ? `${prefix} diff` : `${prefix} log`, undo, `${prefix} report`].filter(Boolean).join(" · ");
}

export function isSuccess(ending?: Ending): boolean {
  return ending?.outcome === "complete" || ending?.outcome === "finished";
}

/** The lasting account of a loop that has ended. */
export function summaryLines(
  record: LoopRecord,
  prefix: string,
  { withWarnings }: { withWarnings: boolean },
): string[] {
  const body = [
    oneLine(record.ending?.reason ?? "Its process ended before the loop did."),
    ...iterationTable(record, { compact: true }),
    ...remarks(record),
    ...(withWarnings ? record.warnings.slice(-8).map((warning) => oneLine(warning, 400)) : []),
    nextSteps(record, prefix),
  ];
  return [headline(record), ...body.map((line) => `  ${line}`)];
}
