import type { LoopRecord } from "../../core/journal/record.ts";
import { count, oneLine } from "../../text/text.ts";
import { formatDuration } from "../../text/units.ts";
import type { Account } from "../account.ts";
import { type IterationAccount, spending } from "../account/iterations.ts";
import { type Line, aligned } from "./lines.ts";

const linesChanged = ({ lines: { added, removed } }: IterationAccount) =>
  added + removed > 0 ? `+${added} -${removed}` : "";

/** One line for one iteration, as a headless loop prints it. */
export function iterationLine(iteration: IterationAccount, record: LoopRecord): string {
  const { number, result, changes, durationMs, model = "", worker, calls, title } = iteration;
  const parts = [
    result,
    changes.length > 0 ? `${count(changes.length, "file")} ${linesChanged(iteration)}`.trim() : "no change",
    spending(record, [iteration]),
    formatDuration(durationMs),
    oneLine(model),
    worker && `worker ${worker}`,
    ...calls.map(({ text }) => text),
    oneLine(title, 80),
  ];
  return `Iteration ${number}/${record.job.settings.maxIterations}: ${parts.filter(Boolean).join(" · ")}`;
}

function isIdle({ worked, worker, followsUp, cutShort, blocked, task, disputes, review }: IterationAccount): boolean {
  const isNews = worked || worker || followsUp || cutShort || disputes || review;
  return !isNews && blocked === undefined && task?.verdict !== "done";
}

/** With `compact`, iterations in a row that did no work share a line, and a long table loses its middle. */
export function iterationTable({ record, iterations }: Account, { compact }: { compact: boolean }): Line[] {
  const groups: IterationAccount[][] = [];
  for (const iteration of iterations) {
    const last = groups.at(-1)?.at(-1);
    const joins = compact && last && isIdle(last) && isIdle(iteration) && last.result === iteration.result;
    if (joins) groups.at(-1)?.push(iteration);
    else groups.push([iteration]);
  }
  const rows = groups.map((group) => {
    const { number, result = "-", changes, title, worker, standIn, model = "", isWinner, brokeHere } = group[0]!;
    const cost = spending(record, group);
    if (group.length > 1) return [`${number}-${group.at(-1)?.number}`, result, "no change", cost, ""];
    const files = changes.length > 0 ? `${changes.length}  ${linesChanged(group[0]!)}` : "no change";
    const calls = group[0]!.calls.map(({ text }) => text);
    if (worker) calls.push(`worker ${worker}`);
    if (standIn) calls.push(oneLine(model));
    const remarks = [oneLine(title, compact ? 40 : 70), calls.length > 0 && `(${calls.join("; ")})`];
    const mark = isWinner ? "  ← kept" : brokeHere ? "  ← broke here" : "";
    return [String(number), result, files, cost, remarks.filter(Boolean).join("  "), mark];
  });
  if (compact && rows.length > 16) rows.splice(3, rows.length - 15, ["…", "", "", "", ""]);
  const table = rows.length > 0 ? [["#", "check", "files", "cost", "summary"], ...rows] : [];
  const lines = aligned(table.map((row) => row.slice(0, 5)));
  return lines.map((cells, at) => ({ kind: "row", cells, mark: table[at]?.[5] ?? "" }));
}
