import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { WAIT_MS } from "./waiting.ts";

/** For what a process does after the one that the test started has gone. */
export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: WAIT_MS, interval: 50 });

/** A process that nobody has reaped yet shows as Z. */
export const isRunning = (pid: number | string) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid).trim()], { encoding: "utf8" }).stdout.trim());

/** A shell line that starts `sleep 600` in a session of its own, and writes its id to `file`. */
export const daemon = (file: string) =>
  `node -e 'const c = child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(String(c.pid))' > ${file}`;

/** Waits for a process id in the file. That process is ended after the test. */
export async function pidIn(file: string): Promise<number> {
  const read = () => existsSync(file) && Number(/^(\d+)\n/.exec(readFileSync(file, "utf8"))?.[1]);
  const pid = await vi.waitUntil(read, { timeout: WAIT_MS, interval: 50 });
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, "SIGKILL")));
  return pid;
}
