// A list on workers that is killed at a random moment, and then resumed.
import { readFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { orUndefined } from "../../extensions/system/errors.ts";
import type { InProcess } from "./in-process.ts";
import { eventually } from "./processes.ts";
import * as records from "./records.ts";
import type { Running } from "./running.ts";
import { states } from "./task-loops.ts";
import { leftOver, planOf } from "./worktrees.ts";

type User = Pick<InProcess, "dir" | "read" | "sh" | "home"> & {
  ralph(name: string): Promise<{ code: number | null; stderr: string }>;
};

export const FILES = { "prd.json": planOf(4, { T4: { dependsOn: ["T1"] } }) };
export const FLAGS = "--tasks --parallel 3 --commit --check true";

/** A kill comes some time after one of the journal's lines. An undisturbed loop writes about 45. */
export function killMoments(usual: number) {
  const moment = fc.noBias(fc.record({ line: fc.integer({ min: 1, max: 36 }), thenMs: fc.nat(60) }));
  return fc.sample(moment, { seed: Number(process.env.KILL_SEED ?? 3), numRuns: Number(process.env.KILLS ?? usual) });
}

/** The processes that work in a worker's worktree under this home. Only Linux tells. */
const inWorktrees = (home: string) =>
  (orUndefined(() => readdirSync("/proc")) ?? []).filter((pid) => {
    const env = orUndefined(() => readFileSync(`/proc/${pid}/environ`, "utf8")) ?? "";
    return env.includes("RALPH_WORKER=") && env.includes(`HOME=${home}\0`);
  });

export async function killAndResume(user: User, loop: Running, { line, thenMs }: { line: number; thenMs: number }) {
  await records.eventually(() => records.journal(user.dir).length >= line);
  await sleep(thenMs);
  loop.kill("SIGKILL");
  await loop.closed;
  await eventually(() => expect(inWorktrees(user.home.dir)).toEqual([]));

  const { code, stderr } = await user.ralph("resume");
  expect([code, states(user.read("prd.json"))], stderr).toEqual([0, ["done", "done", "done", "done"]]);
  const landed = records.journal(user.dir, "iteration").filter(({ iteration }) => !iteration.discarded);
  expect(landed.map(({ iteration }) => iteration.task.id).sort()).toEqual(["T1", "T2", "T3", "T4"]);
  expect([user.sh("git status -s; cat T*.txt; ls .git/worktrees 2>/dev/null; true"), leftOver(user)], stderr).toEqual([
    "good\n".repeat(4),
    "",
  ]);
  expect(inWorktrees(user.home.dir)).toEqual([]);
}
