// A loop's journal and processes, seen from outside and without any of the code under test.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { WAIT_MS } from "./waiting.ts";

/** For what another process does to files, which no event of this one announces. */
export const eventually = <T>(condition: () => T) => vi.waitUntil(condition, { timeout: WAIT_MS, interval: 5 });

/** The last loop's journal, relative to the project. */
export function journalFile(dir: string): string | undefined {
  const folder = join(dir, ".ralph/journal");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  // A draft lies beside it for a moment.
  const name = names.sort().findLast((its) => its.endsWith(".jsonl"));
  return name && `.ralph/journal/${name}`;
}

/** The journal that `journalFile` is a copy of, for a project at the top of a repository. */
export const recordFile = (dir: string) => journalFile(dir)!.replace(".ralph/journal", ".git/ralph/journal/main");

/** Its whole lines, or those of one type. */
export function journal(dir: string, type?: string) {
  const file = journalFile(dir);
  const lines = file ? readFileSync(join(dir, file), "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).filter((entry) => !type || entry.type === type);
}

/** Waits for the `nth` line of a type. */
export const journalLine = (dir: string, type: string, nth = 1) => eventually(() => journal(dir, type)[nth - 1]);

/** A process that nobody has reaped yet shows as Z. */
export const isAlive = (pid: number) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
