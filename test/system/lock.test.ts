import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { acquireLock, lockHolder } from "../../extensions/system/lock.ts";
import { scratch } from "../support/scratch.ts";

const SOURCE = fileURLToPath(new URL("../../extensions/system/lock.ts", import.meta.url));
const SCRIPT = `
  const { acquireLock } = await (await import("jiti")).createJiti(import.meta.url).import(${JSON.stringify(SOURCE)});
  console.log(process.pid);
  for await (const path of (await import("node:readline")).createInterface(process.stdin)) {
    console.log("release" in acquireLock(path, "child"));
  }`;

/** A process that tries each lock that it is sent. With `neverReaped`, its parent leaves it a zombie. */
async function contender({ neverReaped = false } = {}) {
  const line = neverReaped ? '"$@" <&0 & exec sleep 100' : 'exec "$@"';
  const child = spawn("bash", ["-c", line, "bash", process.execPath, "--input-type=module", "-e", SCRIPT], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  return { child, pid: await next(), acquire: (path) => (child.stdin.write(`${path}\n`), next()) };
}

test("is held until it is released, against the same process too", () => {
  const { path } = scratch();
  const lock = path("deep/lock");
  expect(lockHolder(lock)).toBeUndefined();
  const first = acquireLock(lock, { loop: 1 });
  expect(acquireLock(lock, { loop: 2 })).toEqual({ holder: { pid: process.pid, data: { loop: 1 } } });
  first.release();
  expect(readdirSync(path("deep"))).toEqual([]);
  acquireLock(lock, { loop: 3 });
  first.release();
  expect(lockHolder(lock)).toEqual({ pid: process.pid, data: { loop: 3 } });
});

test("is never taken from a suspended holder, and is free at once after kill -9", async () => {
  const lock = scratch().path("lock");
  const { child, pid, acquire } = await contender();
  expect(await acquire(lock)).toBe(true);
  child.kill("SIGSTOP");
  expect(acquireLock(lock, "me")).toEqual({ holder: { pid, data: "child" } });
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(lockHolder(lock)).toBeUndefined();
  expect(acquireLock(lock, "me")).toHaveProperty("release");
});

test("a zombie holds nothing", async () => {
  const lock = scratch().path("lock");
  const { pid, acquire } = await contender({ neverReaped: true });
  expect(await acquire(lock)).toBe(true);
  process.kill(pid, "SIGKILL");
  await vi.waitFor(() => expect(lockHolder(lock)).toBeUndefined(), { timeout: 10_000 });
  expect(process.kill(pid, 0)).toBe(true);
  expect(acquireLock(lock, "me")).toHaveProperty("release");
});

test("a later process with the holder's id is not the holder", async () => {
  const { path, read, write } = scratch();
  await (await contender()).acquire(path("lock"));
  const claim = `lock/${readdirSync(path("lock"))[0]}`;
  write(claim, JSON.stringify({ ...JSON.parse(read(claim)), pid: process.ppid }));
  expect(lockHolder(path("lock"))).toBeUndefined();
});

test.each([
  ["lock/claim", ""],
  ["lock/claim", '{"pid": 1'],
  ["lock/claim", "null"],
  ["lock/claim", '{"pid": 0}'],
  ["lock", '{"pid": 1'],
])("a torn %s holding %j is free", (file, content) => {
  const lock = scratch({ [file]: content }).path("lock");
  expect(lockHolder(lock)).toBeUndefined();
  expect(acquireLock(lock, "me")).toHaveProperty("release");
});

test("of several processes that race for a dead holder's lock, exactly one wins", async () => {
  const { path } = scratch();
  const locks = Array.from({ length: 100 }, (_, at) => path(`lock-${at}`));
  const [dead, ...racers] = await Promise.all(Array.from({ length: 5 }, () => contender()));
  for (const lock of locks) await dead.acquire(lock);
  dead.child.kill("SIGKILL");
  await once(dead.child, "exit");
  for (const lock of locks) {
    const won = await Promise.all(racers.map(({ acquire }) => acquire(lock)));
    expect(racers.filter((_, at) => won[at]).map(({ pid }) => pid)).toEqual([lockHolder(lock).pid]);
  }
});
