import type { Phase } from "../../core/journal/phase.ts";
import { workersAtWork } from "../../core/journal/lanes.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { bestAttempt } from "../../core/rules/ranking.ts";
import { count, oneLine, wholeCommand } from "../../text/text.ts";
import { formatDuration } from "../../text/units.ts";
import { type Account, type Activity, type Meter, accountOf } from "../account.ts";
import { failingAlready } from "../account/first-checks.ts";
import { lastPassOf } from "../account/iterations.ts";
import { taskLabel } from "../account/tasks.ts";
import { markOf } from "../account/verdicts.ts";

export interface LiveView {
  record: LoopRecord;
  phase: Phase;
  strikes: number;
  stopping: boolean;
  /** Of the workers that are busy. Without it, the record says which are. */
  workers?: ReadonlyMap<number, Phase>;
}

/** The parts of one line, in order. When they do not fit, those with a `short` form take that, and then the lowest rank goes first. */
export type WidgetLine = { text: string; short?: string; rank: number; tone?: "accent" | "warning" | "error" }[];

type Parts = (WidgetLine[number] | false | undefined)[];

const MARKS_SHOWN = 12;
const DOING_LENGTH = 44;
const WORKERS_DOING_LENGTH = 36;
const PHASE_MARKS = {
  starting: "●",
  working: "●",
  reviewing: "◐",
  checking: "◐",
  waiting: "◌",
  paused: "‖",
  choosing: "?",
  idle: "·",
};

function position({ record }: LiveView): string {
  const underWay = workersAtWork(record).length || Number(Boolean(record.main.open));
  return `${record.iterations.length + underWay}/${record.job.settings.maxIterations}`;
}

export function statusText(view: LiveView): string {
  const { kind } = view.phase;
  return [`loop ${position(view)}`, kind !== "working" && kind, view.stopping && "stopping"].filter(Boolean).join(" ");
}

export function widgetLines(view: LiveView, now: number): WidgetLine[] {
  const { record, strikes, stopping } = view;
  // One worker's wait for the provider is every worker's.
  const phase = [...(view.workers?.values() ?? [])].find(({ kind }) => kind === "waiting") ?? view.phase;
  const phases = new Map([...(view.workers ?? []), [0, phase]]);
  const account = accountOf(record, { prefix: "/ralph", running: true, at: now, phases });
  const own = account.now[0]!;
  const { cost, tokens, time } = account.spent;
  const { attempts } = record.job.settings;
  const { tasks } = record.standing;
  const { score } = (attempts && bestAttempt(record)) || record.standing;
  const outOf = ({ used, limit }: Meter) => (limit ? `${used} of ${limit}` : used);
  const marks = record.iterations
    .slice(-MARKS_SHOWN)
    .map((iteration) => (iteration.discarded && !attempts && !iteration.task ? "✗" : (markOf(iteration) ?? "·")));
  const spending = [cost && outOf(cost), tokens?.limit && `${outOf(tokens)} tokens`, outOf(time)];
  const whileRunning = stopping ? "stopping after this iteration" : "/loop stops, Esc interrupts";
  const needsUser = phase.kind === "paused" || phase.kind === "choosing";
  const isLongWait = phase.kind === "waiting" && phase.shown;
  const keys =
    phase.kind === "paused"
      ? "/ralph resume goes on, /loop stops"
      : isLongWait
        ? "/ralph resume tries now, /loop stops"
        : whileRunning;
  const lines: Parts[] = [
    [
      { text: `${PHASE_MARKS[phase.kind]} ${position(view)}`, rank: 9, tone: "accent" },
      tasks && { text: `task ${Math.min(tasks.done + 1, tasks.total)}/${tasks.total}`, rank: 4 },
      record.main.task && !record.workers.size && { text: oneLine(taskLabel(record.main.task), 30), rank: 2 },
      score !== undefined && { text: `score ${score}`, rank: 4 },
      record.main.standIn && { text: oneLine(record.main.model ?? "", 40), rank: 3, tone: "warning" },
      { text: marks.join("") + (record.main.open ? "●" : ""), rank: 1 },
      { text: spending.filter(Boolean).join(" · "), rank: 5 },
    ],
    [
      {
        text: waitingWords(phase, now) ?? doingWords(own) ?? (needsUser ? phase.kind : ""),
        rank: 9,
        tone: needsUser || phase.kind === "waiting" ? "warning" : undefined,
      },
      { text: failingSince(record), rank: 3, tone: "error" },
      strikes > 0 && { text: `strike ${strikes}`, rank: 5, tone: "warning" },
      record.talk.notes.length > 0 && { text: count(record.talk.notes.length, "note"), rank: 2 },
      record.talk.questions.length > 0 && { text: count(record.talk.questions.length, "question"), rank: 1 },
      { text: keys, rank: stopping || isLongWait ? 6 : 4 },
    ],
  ];
  return [...lines.map(shown), ...workerLines(account)];
}

/** For a loop that runs in another process. `phases` are by lane. */
export function worktreeLines(record: LoopRecord, branch: string, phases?: ReadonlyMap<number, Phase>): WidgetLine[] {
  const { paused, provider, talk } = record;
  const at = Date.now();
  const phase: Phase = { kind: paused ? "paused" : "working" };
  const [first = []] = widgetLines({ record, phase, strikes: 0, stopping: false }, at);
  const waitsFor = provider.waiting ? "waiting for the provider" : talk.questions.length > 0 && "has a question";
  const state = paused ? "paused" : waitsFor;
  const parts = first.toSpliced(1, 0, { text: branch, rank: 8 });
  const account = accountOf(record, { prefix: "/ralph", running: true, at, phases });
  const red = failingAlready(record).map((text): WidgetLine => [{ text, rank: 9, tone: "error" }]);
  return [shown([...parts, state && { text: state, rank: 6, tone: "warning" }]), ...laneLines(account), ...red];
}

const shown = (parts: Parts): WidgetLine => parts.flatMap((part) => (part && part.text ? [part] : []));

/** "bash npm test · 40s". */
function doingWords({ doing, sinceMs }: Activity, length = DOING_LENGTH): string | undefined {
  return doing && `${oneLine(doing, length)} · ${sinceMs < 1000 ? "0s" : formatDuration(sinceMs)}`;
}

/** "T3 · bash npm test · 40s". A wait for the provider has words of its own wherever this is shown. */
export function nowLine(activity: Activity, length?: number): string | undefined {
  const { lane, task, phase } = activity;
  const doing = phase.kind !== "waiting" && doingWords(activity, length);
  const who = task ? oneLine(String(task.id ?? task.title), 30) : lane > 0 && `worker ${lane}`;
  return doing ? [who, doing].filter(Boolean).join(" · ") : undefined;
}

/** A line for the loop's own agent or check, and one for each worker that is busy. */
export function laneLines(account: Account): WidgetLine[] {
  const own = account.now.flatMap((activity) => (activity.lane === 0 && nowLine(activity)) || []);
  return [...own.map((text) => [{ text, rank: 9 }]), ...workerLines(account)];
}

function workerLines({ record, now }: Account): WidgetLine[] {
  const workers = now.filter(({ lane }) => lane > 0);
  return workers.map((activity) => {
    const { lane, phase, task, strikes, standIn } = activity;
    const doing = phase.kind === "waiting" ? "waiting" : doingWords(activity, WORKERS_DOING_LENGTH);
    const label = task ? oneLine(taskLabel(task), 36) : record.mode === "attempts" ? "an attempt" : "";
    return shown([
      { text: `${PHASE_MARKS[phase.kind]} worker ${lane}`, rank: 6 },
      { text: label, rank: 8, short: task && oneLine(String(task.id ?? task.title), 16) },
      { text: doing ?? "", rank: 9 },
      { text: strikes ? `strike ${strikes}` : "", rank: 4, tone: "warning" },
      { text: oneLine(standIn ?? "", 40), rank: 3, tone: "warning" },
    ]);
  });
}

function waitingWords(phase: Phase, now: number): string | undefined {
  if (phase.kind !== "waiting") return undefined;
  const waiting = `waiting ${formatDuration(Math.max(1000, phase.until - now))}`;
  return phase.shown ? `limit: ${waiting}, until ${phase.shown}` : `${waiting}: ${oneLine(phase.cause, 40)}`;
}

function failingSince(record: LoopRecord): string {
  const command = record.standing.checks.find((check) => !check.passed)?.command;
  if (command === undefined) return "";
  const lastPass = lastPassOf(record, command);
  const since = lastPass === undefined || lastPass === record.iterations.length ? "" : ` since ${lastPass + 1}`;
  return `${oneLine(wholeCommand(command), 30)} failing${since}`;
}
