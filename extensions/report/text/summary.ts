// An account as lines for a terminal: the ending, the lead of `status`, and what `merge` and hooks are told.
import { oneLine } from "../../text/text.ts";
import type { Account } from "../account.ts";
import { type Group, type Row, questionLine, taskLabel } from "../account/tasks.ts";
import { proofWords } from "../account/verdicts.ts";
import { type Line, inColumns, prose } from "./lines.ts";
import { iterationTable } from "./table.ts";

const TITLE_LENGTH = 32;
const MOST_ROWS = 12;
const MOST_QUESTIONS = 20;

export const nextSteps = ({ steps }: Account, separator = " · ") => steps.map((step) => step.command).join(separator);

/** What the ending and `status` lead with, below the headline. */
export function morningScreen({ progress, groups }: Account, reason: string): Line[] {
  const lead = [progress, oneLine(reason)].filter(Boolean).join(" · ");
  return [...(lead ? [prose(lead)] : []), ...(groups.length > 0 ? [prose(""), ...inRows(groups), prose("")] : [])];
}

/** The groups in columns: label, id, title, and what there is to say. */
function inRows(all: readonly Group[]): Line[] {
  const groups = all.map(({ kind, text, rows }) => {
    const more: Row = { group: kind, says: `and ${rows.length - MOST_ROWS} more, which the report lists` };
    return { label: text, rows: rows.length > MOST_ROWS + 1 ? [...rows.slice(0, MOST_ROWS), more] : rows };
  });
  const cells = ({ about }: Row) => [oneLine(String(about?.id ?? ""), 16), oneLine(about?.title ?? "", TITLE_LENGTH)];
  const table = groups.flatMap(({ rows }) => rows.map(cells));
  const widths = [0, 1].map((column) => Math.max(0, ...table.map((row) => row[column]!.length)));
  const labelWidth = Math.max(0, ...groups.map(({ label }) => label.length)) + 2;
  const subject = (row: Row) =>
    row.about ? cells(row).map((cell, column) => (widths[column] ? `${cell.padEnd(widths[column])}  ` : "")) : [];
  return groups.flatMap(({ label, rows }) =>
    rows.map((row, at): Line => ({
      kind: "item",
      label: (at === 0 ? label : "").padEnd(labelWidth),
      subject: subject(row).join(""),
      text: oneLine(row.says),
    })),
  );
}

/** The lasting account of a loop that has ended, less its headline. */
export function summaryBody(account: Account, { withWarnings }: { withWarnings: boolean }): Line[] {
  const { warnings, ...remarks } = account.remarks;
  const table = iterationTable(account, { compact: true });
  return [
    ...morningScreen(account, account.reason),
    ...[...Object.values(remarks).flat(), ...(withWarnings ? warnings : [])].map(prose),
    prose(`Next: ${nextSteps(account)}`),
    ...(table.length > 0 ? [prose(""), ...table] : []),
  ];
}

/** `width` is that of the window, if known. */
export function summaryLines(account: Account, options: { withWarnings: boolean; width?: number }): string[] {
  const lines = summaryBody(account, options).flatMap((line) => inColumns(line, options.width && options.width - 2));
  return [account.headline, ...lines.map((line) => line && `  ${line}`)];
}

/** For a hook. The question that ended the loop is its reason already. */
export function shortSummary(account: Account): string[] {
  const { headline, reason, progress, record } = account;
  const parked = record.talk.questions.flatMap(({ task, text, parked }) =>
    task && parked ? [questionLine(task, text)] : [],
  );
  return [headline, reason, ...(progress ? [progress] : []), ...parked.slice(0, MOST_QUESTIONS), nextSteps(account)];
}

/** For `merge` and `pr`: a line for each finished task that is not verified, or for the job. */
export function notVerifiedLines({ tasks, record }: Account): string[] {
  const lines = tasks.flatMap((task) => {
    if (task.status === "verified" || (!task.judgement && record.mode === "tasks")) return [];
    const why = task.judgement ? proofWords(task.judgement) : "the loop did not end complete";
    return `  ${oneLine(taskLabel(task), 60)} · ${why}`;
  });
  return lines.length > 0 ? ["Not verified:", ...lines] : [];
}
