// A loop's story as data. The terminal, the widget, Markdown and HTML each lay it out, and decide nothing about the loop.
import type { TaskName, TaskTally } from "../core/journal/iteration.ts";
import type { Phase } from "../core/journal/phase.ts";
import { type Outcome, isSuccess } from "../core/journal/outcome.ts";
import { type LoopRecord, elapsedMs, startLane } from "../core/journal/record.ts";
import { notedTasks, waitingAdditions } from "../core/journal/talk.ts";
import { movedSinceJudged } from "../core/rules/results.ts";
import { count, oneLine, wholeCommand } from "../text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../text/units.ts";
import { type IterationAccount, iterationsOf, knowsCost, knowsTokens, spending } from "./account/iterations.ts";
import { type Remarks, remarksOf } from "./account/remarks.ts";
import { type Advice, type Audience, adviceOf } from "./account/steps.ts";
import { type Group, type TaskAccount, groupsOf, kindsDone, tasksDone, tasksOf } from "./account/tasks.ts";
import { STATUSES, type Worded } from "./account/verdicts.ts";

/** How much has been used, and of what budget. */
export interface Meter {
  used: string;
  limit?: string;
}

/** What one lane is at. Lane 0 is the loop's own, and any other is a worker. */
export interface Activity {
  lane: number;
  phase: Phase;
  /** "bash npm test". Unset while the loop is at its own work, or waits for the user. */
  doing?: string;
  /** For how long. */
  sinceMs: number;
  task?: TaskName;
  /** Those on a worker's task. */
  strikes?: number;
  /** The model that stands in for the loop's own. */
  standIn?: string;
}

/** The lists are worked out when they are read, since the widget needs none of them. */
export interface Account {
  /** The facts that it is made from. */
  record: LoopRecord;
  running: boolean;
  /** It has snapshots, and they can still be read. */
  canUndo: boolean;
  /** "✓ Complete", or "● Running". */
  state: Worded;
  /** "✓ Complete after 3 iterations". */
  title: string;
  /** The title with the time, the cost, the kinds of result and the branch. */
  headline: string;
  /** What has become of its branch. Unset for a loop in the user's checkout. */
  branch?: string;
  /** Why it ended. Empty while it runs, and where an undo has made that untrue. */
  reason: string;
  tally?: TaskTally;
  /** "2 of 5 tasks done", unless the reason says so already. */
  progress?: string;
  /** Another agent program may tell neither cost nor tokens. */
  spent: { time: Meter; cost?: Meter; tokens?: Meter };
  /** The lanes with an iteration under way, or cut off. */
  now: Activity[];
  /** The tasks that were worked on, or the one job of a loop with no list. */
  readonly tasks: TaskAccount[];
  /** What needs the user, what deserves a look, and what is proven. */
  readonly groups: Group[];
  readonly iterations: IterationAccount[];
  readonly remarks: Remarks;
  /** What to type next. */
  readonly steps: Advice[];
}

export function accountOf(record: LoopRecord, reader: Audience = { prefix: "ralph" }): Account {
  const { running = false, at = Date.now() } = reader;
  const { ending, iterations, standing, job } = record;
  const state = running ? runningState(record) : endState(record);
  const spent = spentBy(record, running ? Math.max(1000, elapsedMs(record, at)) : record.elapsedMs);
  const title = `${state.text} after ${count(iterations.length, "iteration")}`;
  const branch = branchOf(record);
  const confined = record.job.settings.sandbox && "sandbox";
  const tally = record.movedTasks ?? standing.tasks;
  // A completion's reason counts the tasks as they stood then.
  const isOutdated = isSuccess(ending) && (Boolean(record.reopened?.length) || notedTasks(record.talk).size > 0);
  const reason = running || isOutdated ? "" : (ending?.reason ?? "Its process ended before the loop did.");
  // What waits will change the count.
  const isRecount = waitingAdditions(record.talk).length > 0 || (isSuccess(ending) && notedTasks(record.talk).size > 0);
  const countsTasks = reason && ending?.outcome === "complete" && tally?.done === standing.tasks?.done;
  const soFar = `${state.text} after ${iterations.length} of ${count(job.settings.maxIterations, "iteration")}`;
  let groups: Group[] | undefined;
  return {
    record,
    running,
    canUndo: record.canUndo && !reader.snapshotsGone,
    state,
    title,
    branch,
    reason,
    tally,
    progress: tally && !countsTasks && (running || !isRecount) ? tasksDone(tally) : undefined,
    spent,
    now: activitiesOf(record, at, reader.phases),
    get headline() {
      const figures = running
        ? [record.tokens + record.costUsd > 0 && spending(record)]
        : [spending(record), kindsDone(record)];
      return [running ? soFar : title, spent.time.used, ...figures, confined, branch].filter(Boolean).join(" · ");
    },
    get tasks() {
      return tasksOf(record);
    },
    get groups() {
      return (groups ??= groupsOf(record));
    },
    get iterations() {
      return iterationsOf(record);
    },
    get remarks() {
      return remarksOf(record, reader);
    },
    get steps() {
      return adviceOf(record, reader, this.groups);
    },
  };
}

const ENDINGS: Record<Exclude<Outcome, "complete"> | "cut-off", Worded & { mark: string }> = {
  finished: { mark: "○", text: "Finished", tone: "plain" },
  error: { mark: "✗", text: "Error", tone: "bad" },
  limit: { mark: "✗", text: "Limit reached", tone: "bad" },
  stuck: { mark: "✗", text: "Stuck", tone: "bad" },
  blocked: { mark: "!", text: "Blocked", tone: "warn" },
  stopped: { mark: "■", text: "Stopped", tone: "plain" },
  "cut-off": { mark: "■", text: "Cut off", tone: "warn" },
};

const COMPLETIONS = {
  verified: { ...STATUSES.verified, text: "Complete" },
  reviewed: { ...STATUSES.reviewed, text: "Complete (reviewed, not verified)" },
  untested: { ...STATUSES.untested, text: "Complete (unverified)" },
};

const runningState = ({ paused }: LoopRecord): Worded => ({ text: paused ? "‖ Paused" : "● Running", tone: "plain" });

/** With no ending, the loop's process died. */
function endState(record: LoopRecord): Worded {
  const { outcome = "cut-off", verified, reviewed } = record.ending ?? {};
  const completion = COMPLETIONS[verified ? "verified" : reviewed ? "reviewed" : "untested"];
  const { mark, text, tone } = outcome === "complete" ? completion : ENDINGS[outcome];
  if (!isSuccess(record.ending) || !movedSinceJudged(record)) return { text: `${mark} ${text}`, tone };
  return { text: `↶ ${text}`, tone: outcome === "complete" ? "warn" : tone };
}

function branchOf({ job, branch: { end } }: LoopRecord): string | undefined {
  const fate = end?.how === "removed" ? "its worktree is gone" : (end?.how ?? "not merged");
  return job.worktree && `${oneLine(job.worktree.branch)}, ${fate}`;
}

function activitiesOf(
  { main, workers, firstStanding }: LoopRecord,
  at: number,
  phases: Audience["phases"],
): Activity[] {
  const busy = phases
    ? [...phases.keys()].map((number) => (number === 0 ? main : (workers.get(number) ?? startLane(number))))
    : [...workers.values()].filter(({ open }) => open);
  const lanes = busy.length === 0 && main.open ? [main] : busy.sort((a, b) => a.number - b.number);
  const wait = [...(phases?.values() ?? [])].find(({ kind }) => kind === "waiting");
  return lanes.map(({ number, task, taskStrike, standIn, model }) => {
    const own = phases?.get(number) ?? { kind: "working" };
    // One worker waits for the provider on behalf of all. The others are held before their next run, in the phase they had.
    const isBeforeRun = own.kind === "starting" || (own.kind === "working" && !own.doing);
    const phase = wait && number > 0 && isBeforeRun ? wait : own;
    return {
      lane: number,
      phase,
      doing: doingIn(phase, !firstStanding),
      sinceMs: Math.max(0, at - (phase.since ?? at)),
      task,
      strikes: taskStrike?.count,
      standIn: standIn && model,
    };
  });
}

function doingIn(phase: Phase, isBeforeWork: boolean): string | undefined {
  switch (phase.kind) {
    case "working":
      return phase.doing;
    case "reviewing":
      return phase.doing ? `reviewing: ${phase.doing}` : "reviewing";
    case "checking":
      return `${isBeforeWork ? "first checks ·" : "checking"} ${oneLine(wholeCommand(phase.command), 200)}`;
    case "waiting":
      return "waiting for the provider";
    case "starting":
      return "starting";
    default:
      return undefined;
  }
}

function spentBy(record: LoopRecord, ms: number): Account["spent"] {
  const { maxTime, maxCost, maxTokens } = record.job.settings;
  const meter = (format: (amount: number) => string, used: number, limit?: number) => ({
    used: format(used),
    limit: limit ? format(limit).replace(/\.00$/, "") : undefined,
  });
  return {
    time: meter(formatDuration, ms, maxTime),
    cost: knowsCost(record) ? meter(formatCost, record.costUsd, maxCost) : undefined,
    tokens: knowsTokens(record) ? meter(formatTokens, record.tokens, maxTokens) : undefined,
  };
}
