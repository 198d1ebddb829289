// The loops that run or wait to be merged, for `status`.
import type { LoopRecord } from "../core/journal/record.ts";
import { tasksDone } from "../report/morning.ts";
import { shortHeadline } from "../report/summary.ts";
import { aligned } from "../report/table.ts";
import { readLoop } from "../state/journal.ts";
import type { Worktree } from "../state/worktrees.ts";
import { attempt } from "../system/errors.ts";
import { openLoops, runsIn } from "./open-loops.ts";

interface Listed {
  record: LoopRecord;
  running: boolean;
  worktree?: Worktree;
}

export async function unsettledLoops(checkout: string): Promise<Listed[]> {
  const id = runsIn(checkout);
  const record = id === undefined ? undefined : attempt(() => readLoop(checkout, id));
  return [...(record && !record.ending ? [{ record, running: true }] : []), ...(await openLoops(checkout))];
}

export const loopEntry = ({ record, running, worktree }: Listed) => ({
  id: record.id,
  branch: worktree?.branch ?? null,
  worktree: worktree?.root ?? null,
  running,
  outcome: record.ending?.outcome ?? null,
});

export function otherLoopLines(loops: readonly Listed[]): string[] {
  const rows = loops.map(({ record, running, worktree }) => {
    const state = shortHeadline(record, running);
    return [`  ${worktree?.branch ?? record.id}`, [state, tasksDone(record)].filter(Boolean).join(" · ")];
  });
  return rows.length > 0 ? ["Other loops, for --loop:", ...aligned(rows)] : [];
}
