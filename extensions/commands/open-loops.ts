// The loops whose worktrees are still there, and which of them a subcommand means.
import { Refusal } from "../core/input/refusal.ts";
import { type LoopRecord, isUnfinished } from "../core/journal/record.ts";
import { oneLine } from "../core/text/text.ts";
import { likelyPlace } from "../git/place.ts";
import { jobLine } from "../report/account/job.ts";
import { aligned } from "../report/text/lines.ts";
import { lastOwnLoop, loopIds, readLastLoop, readLoop } from "../state/journal.ts";
import { type Worktree, projectIn, worktreesOf } from "../state/worktrees.ts";
import { attempt } from "../system/errors.ts";
import { runningIn } from "../tree/lock.ts";

export type Use = "look" | "move" | "steer";

export interface OpenLoop {
  worktree: Worktree;
  record: LoopRecord;
  running: boolean;
}

export const runsIn = (project: string) => runningIn(project)?.loopId;

/** Oldest first. It also clears away what a crash has left of others. */
export async function openLoops(checkout: string): Promise<OpenLoop[]> {
  if (worktreesOf(checkout).length === 0) return [];
  const { needsTidying, tidy } = await import("../worktree/remove.ts");
  for (const worktree of worktreesOf(checkout)) if (needsTidying(checkout, worktree)) await tidy(checkout, worktree);
  return worktreesOf(checkout).flatMap((worktree) => {
    const project = projectIn(worktree);
    const record = worktree.ending ? undefined : attempt(() => readLoop(project, worktree.id));
    return record ? [{ worktree, record, running: !record.ending && runsIn(project) === worktree.id }] : [];
  });
}

export const isCalled = (given: string, id: string, branch?: string) =>
  [id, branch, branch?.replace(/^ralph./, "")].includes(given);

/** The last loop whose worktree someone has removed, and that is not discarded yet. Call `openLoops` first. */
export function goneLoop(project: string, given?: string): LoopRecord | undefined {
  const isMeant = ({ id, job }: LoopRecord) => given === undefined || isCalled(given, id, job.worktree?.branch);
  return attempt(() => readLastLoop(project, (record) => record.branch.end?.how === "removed" && isMeant(record)));
}

/** The same, unless a loop that has its worktree fits. A bare `discard` must not take that one in place of a later one. */
export async function goneLoopMeant(project: string, given?: string): Promise<LoopRecord | undefined> {
  const open = await openLoops(project);
  const fitting = open.filter(({ worktree }) => given === undefined || isCalled(given, worktree.id, worktree.branch));
  const gone = goneLoop(project, given);
  if (!gone || fitting.length === 0) return gone;
  if (fitting.every(({ record }) => record.id > gone.id)) return undefined;
  throw whichOne([...fitting, { record: gone, worktree: gone.job.worktree! }], "are not merged");
}

export function goneRefusal({ id, job }: LoopRecord, prefix: string): Refusal {
  return new Refusal(
    `The worktree of ${job.worktree?.branch} is gone. Its commits are on that branch, to go on with in git. ${prefix} discard --loop ${id} clears the loop away.`,
  );
}

export function whichOne(
  loops: readonly { record: LoopRecord; worktree: { branch: string } }[],
  state: string,
): Refusal {
  const rows = aligned(
    loops.map(({ worktree, record }) => [`  --loop ${worktree.branch}`, oneLine(jobLine(record.job), 60)]),
  );
  return new Refusal([`Several loops ${state}. Say which:`, ...rows].join("\n"));
}

/** `given` is what follows `--loop`. Undefined means one of the checkout's own. */
export function loopMeant(project: string, open: readonly OpenLoop[], use: Use, given?: string): OpenLoop | undefined {
  if (given === undefined) return byDefault(project, open, use);
  return open.find(({ worktree }) => isCalled(given, worktree.id, worktree.branch));
}

function byDefault(project: string, all: readonly OpenLoop[], use: Use): OpenLoop | undefined {
  const open = all.filter(({ worktree }) => likelyPlace(project).prefix.startsWith(worktree.prefix));
  if (open.length === 0 || runsIn(project)) return undefined;
  const running = open.filter((loop) => loop.running);
  if (running.length > 1 && use !== "look") throw whichOne(running, "are running");
  if (running.length > 0) return running.at(-1);
  const last = open.at(-1)!;
  const ownId = use === "look" ? loopIds(project).at(-1) : attempt(() => lastOwnLoop(project))?.id;
  // A note or a strike after a finished loop is for the next one.
  return last.record.id > (ownId ?? "") && (use !== "steer" || isUnfinished(last.record)) ? last : undefined;
}

/** What `--loop` must be given for this loop to be meant. Empty when it is meant anyway. */
export function nameNeeded(checkout: string, open: readonly OpenLoop[], { worktree }: OpenLoop): string {
  return open.length === 1 && byDefault(checkout, open, "look") ? "" : worktree.branch;
}
