import type { Iteration, Usage } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { callsOn, passed, summaryOf } from "../core/rules/summaries.ts";
import { knowsCost, knowsTokens } from "../core/rules/usage.ts";
import { count, oneLine } from "../core/text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../core/text/units.ts";
import type { Line } from "./lines.ts";

/** "not yet": the checks pass, and only the finish line is not reached. */
function verdictOf(iteration: Iteration, { job }: LoopRecord): string {
  const verdict = passed(iteration);
  const checks = iteration.checks.filter(({ command }) => command !== job.settings.until);
  if (verdict === false && checks.length > 0 && passed({ ...iteration, checks })) return "not yet";
  return verdict === undefined ? "-" : verdict ? "pass" : "FAIL";
}

/** Empty when no line was counted, as for binary files and outside git. */
function linesChanged({ changes }: Iteration): string {
  const sum = (field: "added" | "removed") => changes.reduce((lines, change) => lines + change[field], 0);
  return sum("added") + sum("removed") > 0 ? `+${sum("added")} -${sum("removed")}` : "";
}

function describe(iteration: Iteration, width: number): string {
  const { task } = iteration;
  return oneLine(task ? `${task.id ?? ""} ${task.title}` : summaryOf(iteration), width);
}

/** What `parts` of a loop cost, or their tokens where no cost is known. Empty where neither is. */
export function spending(record: LoopRecord, parts: readonly Usage[] = [record]): string {
  const total = (field: keyof Usage) => parts.reduce((sum, part) => sum + part[field], 0);
  if (knowsCost(record)) return formatCost(total("costUsd"));
  return knowsTokens(record) ? `${formatTokens(total("tokens"))} tokens` : "";
}

/** One line for one iteration, as a headless loop prints it. */
export function iterationLine(iteration: Iteration, record: LoopRecord): string {
  const { changes, durationMs, number } = iteration;
  const parts = [
    passed(iteration) !== undefined && verdictOf(iteration, record),
    changes.length > 0 ? `${count(changes.length, "file")} ${linesChanged(iteration)}`.trim() : "no change",
    spending(record, [iteration]),
    formatDuration(durationMs),
    oneLine(iteration.model ?? ""),
    iteration.worker && `worker ${iteration.worker}`,
    ...callsOn(iteration),
    describe(iteration, 80),
  ];
  return `Iteration ${number}/${record.job.settings.maxIterations}: ${parts.filter(Boolean).join(" · ")}`;
}

/** The first of the iterations that have left failing a check which passed before them. */
export function brokeAt({ iterations, firstStanding, standing, baselines }: LoopRecord): number | undefined {
  const kept = iterations.filter((iteration) => !iteration.discarded && iteration.checks.length > 0);
  const breaks = standing.checks
    .filter((check) => !check.passed)
    .flatMap(({ command }) => {
      const passes = (checks: Iteration["checks"] = []) =>
        checks.some((check) => check.command === command && check.passed);
      const lastPass = kept.findLastIndex((iteration) => passes(iteration.checks));
      const suspect = lastPass >= 0 || passes(firstStanding?.checks) ? kept[lastPass + 1]?.number : undefined;
      if (!suspect) return [];
      // An edit of the user's may have broken it first.
      const between = baselines.findLast(({ after }) => after < suspect && after >= (kept[lastPass]?.number ?? 0));
      return between?.failing.includes(command) ? [] : suspect;
    });
  return breaks.length > 0 ? Math.min(...breaks) : undefined;
}

/** With `compact`, iterations in a row that did no work share a line, and a long table loses its middle. */
export function iterationTable(record: LoopRecord, { compact }: { compact: boolean }): Line[] {
  const groups: Iteration[][] = [];
  const isIdle = (iteration: Iteration) =>
    !iteration.worked &&
    !iteration.worker &&
    !iteration.followsUp &&
    !iteration.cutShort &&
    iteration.blocked === undefined &&
    iteration.task?.verdict !== "done" &&
    !iteration.disputes &&
    !iteration.review;
  for (const iteration of record.iterations) {
    const last = groups.at(-1)?.at(-1);
    const joins =
      compact && last && isIdle(last) && isIdle(iteration) && verdictOf(last, record) === verdictOf(iteration, record);
    if (joins) groups.at(-1)?.push(iteration);
    else groups.push([iteration]);
  }
  const broke = brokeAt(record);
  const rows = groups.map((group) => {
    const first = group[0]!;
    const cost = spending(record, group);
    if (group.length > 1)
      return [`${first.number}-${group.at(-1)?.number}`, verdictOf(first, record), "no change", cost, ""];
    const files = first.changes.length > 0 ? `${first.changes.length}  ${linesChanged(first)}` : "no change";
    const calls = callsOn(first).filter((call) => call !== "set aside" || first.number !== record.winner);
    const mark = first.number === record.winner ? "  ← kept" : first.number === broke ? "  ← broke here" : "";
    if (first.worker) calls.push(`worker ${first.worker}`);
    if (first.standIn) calls.push(oneLine(first.model ?? ""));
    const remarks = [describe(first, compact ? 40 : 70), calls.length > 0 && `(${calls.join("; ")})`];
    return [String(first.number), verdictOf(first, record), files, cost, remarks.filter(Boolean).join("  "), mark];
  });
  if (compact && rows.length > 16) rows.splice(3, rows.length - 15, ["…", "", "", "", ""]);
  const table = rows.length > 0 ? [["#", "check", "files", "cost", "summary"], ...rows] : [];
  const lines = aligned(table.map((row) => row.slice(0, 5)));
  return lines.map((cells, at) => ({ kind: "row", cells, mark: table[at]?.[5] ?? "" }));
}

/** Only the last column may hold wide characters, so the length of a cell is its width. */
export function aligned(rows: readonly string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const padded = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  return rows.map((row) => padded(row).join("  ").trimEnd());
}
