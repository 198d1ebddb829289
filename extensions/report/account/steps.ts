// What the user can type, and what to type next.
import { mustMendByHand } from "../../core/journal/branch.ts";
import type { Phase } from "../../core/journal/phase.ts";
import { isSuccess } from "../../core/journal/outcome.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { heldTasks, isWaiting } from "../../core/journal/talk.ts";
import { didItsWork } from "../../core/rules/by-name.ts";
import { oneLine } from "../../text/text.ts";
import { brokeAt } from "./iterations.ts";
import type { Group, Named } from "./tasks.ts";

/** Who is told of a loop, and what they can see that its journal does not say. */
export interface Audience {
  /** How they type a subcommand: "ralph" or "/ralph". */
  prefix: string;
  /** What `--loop` must be given, where subcommands would mean another. */
  loop?: string;
  running?: boolean;
  /** Its snapshots can no longer be read. */
  snapshotsGone?: boolean;
  /** When they read it. */
  at?: number;
  /** What each busy lane is doing, by its number, which the journal does not hold. */
  phases?: ReadonlyMap<number, Phase>;
}

export interface Advice {
  /** Unset for what is no subcommand. */
  verb?: string;
  command: string;
  meaning?: string;
}

const STEPS = {
  triage: { verb: "triage", meaning: "goes through the tasks, to answer, change, drop or merge" },
  diff: { verb: "diff", meaning: "shows what the last iteration changed" },
  diffAll: { verb: "diff", flag: "--all", meaning: "shows all that the loop changed" },
  diffTask: { verb: "diff", flag: "--task", meaning: "shows what that task changed" },
  undo: { verb: "undo", meaning: "puts the files back as they were before that iteration" },
  undoTask: { verb: "undo", flag: "--task", meaning: "takes back one task, and keeps the later ones" },
  restore: { verb: "restore", meaning: "puts the files as they were after that attempt" },
  answer: { verb: "note", meaning: "answers the question" },
  resume: { verb: "resume", meaning: "goes on from where the loop stopped" },
  merge: { verb: "merge", meaning: "brings the work onto your branch, if the checks pass there" },
  discard: { verb: "discard" },
  log: { verb: "log", meaning: "lists the iterations" },
  report: { verb: "report" },
  status: { verb: "status", meaning: "shows how the loop stands now" },
  pause: { verb: "pause", meaning: "waits before the next iteration" },
  stop: { verb: "stop", meaning: "ends the loop after this iteration" },
};

const NEED_SNAPSHOTS = ["diff", "undo", "restore"];

/** A subcommand, as this reader must type it to reach the loop. All that follows a note's flags is its text. */
export function typed({ prefix, loop }: Audience, verb: string, ...words: (string | number | false | undefined)[]) {
  return [prefix, verb, loop && `--loop ${loop}`, ...words].filter(Boolean).join(" ");
}

/** A word for `--task` that can be pasted into a shell. */
export function taskArgument({ id, title }: Named): string {
  const name = oneLine(String(id ?? title));
  if (/^\w[\w.-]*$/.test(name)) return name;
  const [longest = ""] = name.split(/[^\p{L}\p{M}\p{N} _.,:/-]/u).sort((a, b) => b.length - a.length);
  return `"${longest.trim().replace(/^-+/, "").slice(0, 60).trim()}"`;
}

/** The command that makes a discarded loop's work a branch again. */
export function wayBack({ job, branch: { end } }: LoopRecord): string | undefined {
  const commit = end?.how === "discarded" && end.commit;
  return commit && job.worktree ? `git branch ${oneLine(job.worktree.branch)} ${commit.slice(0, 12)}` : undefined;
}

type Choice = [name: keyof typeof STEPS, argument?: string | number | false] | false | undefined;

export function adviceOf(record: LoopRecord, reader: Audience, groups: Group[]): Advice[] {
  const { id, ending, job, branch, paused } = record;
  const worded = (choices: Choice[], loop = reader.loop ?? job.worktree?.branch) =>
    choices.flatMap((choice): Advice[] => {
      if (!choice) return [];
      const step: Omit<Advice, "command"> & { verb: string; flag?: string } = STEPS[choice[0]];
      if (reader.snapshotsGone && NEED_SNAPSHOTS.includes(step.verb)) return [];
      return [{ ...step, command: typed({ ...reader, loop }, step.verb, step.flag, choice[1]) }];
    });
  if (reader.running) return worded([["status"], [paused ? "resume" : "pause"], ["stop"]]);
  if (!branch.end && isSuccess(ending) && job.plan) return afterPlan(record, reader);
  // Only Pi has its dialogs.
  const triage: Choice = reader.prefix.startsWith("/") && record.mode === "tasks" && ["triage"];
  if (!branch.end) return worded([triage, ...afterEnding(record, groups)]);
  const [byId, command] = [`--loop ${id}`, wayBack(record)];
  const looks = worded([["diffAll", byId], ["report", byId], branch.end.how === "removed" && ["discard", byId]], "");
  return command ? [...looks, { command }] : looks;
}

function afterEnding(record: LoopRecord, groups: Group[]): Choice[] {
  const { ending, job, branch, iterations, talk } = record;
  const success = isSuccess(ending);
  const changed =
    record.canUndo &&
    record.runs.some(({ kind, paths }) => kind === "cut-off" || (kind === "iteration" && paths.length > 0));
  const doubted = record.mode === "tasks" && groups.find(({ kind }) => kind === "look")?.rows[0]?.about;
  const look = !changed || iterations.length === 0 ? "log" : iterations.length > 1 ? "diffAll" : "diff";
  const broke = brokeAt(record);
  const undo: Choice = !broke && job.tasksFile ? ["undoTask", "TASK"] : ["undo", broke ?? "N"];
  const [question] = talk.questions;
  const parked = question?.parked && question.task;
  const hasMore = isWaiting(talk) || record.reopened?.some((key) => !heldTasks(talk).has(key));
  const canGoOn = branch.failure ? !mustMendByHand(job, branch.failure.conflicts) : !success || hasMore;
  return [
    doubted && changed ? ["diffTask", taskArgument(doubted)] : success && [look],
    changed && !job.worktree && (job.settings.attempts ? ["restore", "N"] : undo),
    !success && question && ["answer", parked ? `--task ${taskArgument(parked)} ANSWER` : "ANSWER"],
    Boolean(canGoOn) && ["resume", ending?.resumeWith],
    job.worktree
      ? changed
        ? ["merge", (!didItsWork(record) || isWaiting(talk)) && "--unfinished"]
        : ["discard"]
      : ["report"],
  ];
}

function afterPlan({ job, iterations }: LoopRecord, { prefix }: Audience): Advice[] {
  const isInPi = prefix.startsWith("/");
  const work = { command: `${prefix} night`, meaning: "works through the plan" };
  if (!isInPi || iterations.at(-1)?.planned?.hasUi === false) return [work];
  if (job.plan?.kind === "spec") return [{ command: "/ux", meaning: "designs the interface" }, work];
  if (job.plan?.kind !== "ux") return [work];
  return [{ command: "/ux_validation", meaning: "checks the design against the contract" }, work];
}
