import { expect, onTestFinished, test } from "vitest";
import { marking, newMark } from "../../extensions/system/process/mark.ts";
import { endMarked, findMarked, lookWithPs, moment } from "../../extensions/system/process/marked.js";
import { runProgram } from "../../extensions/system/process/process.ts";
import { findProgram } from "../../extensions/system/process/programs.ts";
import { daemon, eventually, isRunning, pidIn } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";

/** Runs a line that leaves a process behind, and gives that one's id. */
async function leave(line: string, env = {}) {
  const { dir, path } = scratch();
  await runProgram("bash", ["-c", `{ ${line}\n} >/dev/null 2>&1`], { cwd: dir, env, mayLeave: "anything" });
  return pidIn(path("pid"));
}

test.each([
  ["a daemon", daemon("pid")],
  ["one that ignores SIGTERM", "trap '' TERM; sleep 600 & echo $! > pid"],
  [
    "a child with no environment",
    `sh -c 'env -i sh -c "trap : TERM; echo \\$\\$ > pid; while sleep 1 || :; do :; done"; :' &`,
  ],
])("ends %s, and nothing with another mark or none", async (_, line) => {
  const [mark, since] = [newMark(), moment()];
  const others = [await leave(daemon("pid")), await leave(daemon("pid"), marking(newMark()))];
  const pid = await leave(line, marking(newMark(), mark));
  const { ended, left } = await endMarked(mark, since);
  expect([ended.some((seen) => seen.pid === pid), left]).toEqual([true, []]);
  expect([pid, ...others].map(isRunning)).toEqual([false, true, true]);
});

test("finds a subshell of the shell that exported the mark", async () => {
  const mark = newMark();
  const pid = await leave(`export ${mark}=1; (while sleep 1; do :; done) & echo $! > pid`);
  await endMarked(mark);
  expect(isRunning(pid)).toBe(false);
});

test("searches everything when process ids may have started again from the bottom", async () => {
  const mark = newMark();
  const pid = await leave(daemon("pid"), marking(mark));
  const { lastPid = 0, forks = 0 } = moment() ?? {};
  for (const since of [
    { lastPid: 2 ** 30, forks },
    { lastPid, forks: forks - 1e6 },
  ])
    expect(await findMarked(mark, since)).toMatchObject([{ pid }]);
});

test.skipIf(!findProgram("tmux"))("leaves a tmux, in which the user may be working", async () => {
  const [mark, { path, sh }] = [newMark(), scratch()];
  const tmux = `tmux -f /dev/null -S ${path("socket")}`;
  const pid = await leave(`${tmux} new -d -P -F '#{pid}' sleep 600 > pid`, marking(mark));
  onTestFinished(() => void sh(`${tmux} kill-server || true`));
  await eventually(async () => expect((await findMarked(mark)).some(({ onTerminal }) => onTerminal)).toBe(true));
  const { ended, left } = await endMarked(mark);
  expect([ended, left.length, isRunning(pid)]).toEqual([[], 2, true]);
});

test("ps finds the same, and shows no environment", async () => {
  const mark = newMark();
  const pid = await leave(daemon("pid"), marking(mark));
  const found = (await lookWithPs(`${mark}=1`)).filter(({ marked }) => marked);
  expect(found).toMatchObject([{ pid, command: "sleep 600", onTerminal: false }]);
});
