import { expect, test } from "vitest";
import { runProgram, runShell } from "../../extensions/system/process/process.ts";
import { isRunning } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";

async function run(command, options = {}) {
  const output = { stdout: "", stderr: "" };
  const onOutput = (chunk, stream) => {
    output[stream] += chunk;
    options.onOutput?.();
  };
  return { ...(await runShell(command, { cwd: scratch().dir, ...options, onOutput })), ...output };
}

test("gives the exit code and each stream", async () => {
  expect(await run("echo a; echo b >&2; exit 3")).toMatchObject({
    ending: "exited",
    exitCode: 3,
    stdout: "a\n",
    stderr: "b\n",
  });
});

test("stdin is the input, or else empty, and need not be read", async () => {
  expect((await run("cat", { input: "é" })).stdout).toBe("é");
  expect(await run("cat")).toMatchObject({ exitCode: 0, stdout: "" });
  expect((await run("true", { input: "x".repeat(1e6) })).exitCode).toBe(0);
});

test("adds and removes variables", async () => {
  expect((await run('echo "$ADDED ${HOME-unset}"', { env: { ADDED: "1", HOME: undefined } })).stdout).toBe("1 unset\n");
});

test("a timeout ends the program, and one too long for a timer does not", async () => {
  expect(await run("sleep 60", { timeoutMs: 20 })).toMatchObject({ ending: "timeout", exitCode: null });
  expect((await run("sleep 0.1", { timeoutMs: 2 ** 32 })).ending).toBe("exited");
});

test("an abort ends a whole group that ignores SIGTERM", async () => {
  const controller = new AbortController();
  const result = await run("trap '' TERM; sleep 600 & echo $!; wait", {
    signal: controller.signal,
    onOutput: () => controller.abort(),
  });
  expect(result.ending).toBe("aborted");
  await expect.poll(() => isRunning(result.stdout)).toBe(false);
});

test("what a program leaves running ends with it", async () => {
  const result = await run("sleep 600 & echo $!");
  expect(result.exitCode).toBe(0);
  await expect.poll(() => isRunning(result.stdout)).toBe(false);
});

test("nothing starts after an abort", async () => {
  expect(await run("echo a", { signal: AbortSignal.abort() })).toMatchObject({ ending: "aborted", stdout: "" });
});

test("a signal is named", async () => {
  expect(await run("kill -9 $$")).toMatchObject({ ending: "killed", exitCode: null, detail: "SIGKILL" });
});

test("whatever keeps a program from starting is a result", async () => {
  const project = scratch({ file: "" });
  expect((await runProgram("no-such-program", [], { cwd: project.dir })).ending).toBe("not-started");
  expect((await runShell("true", { cwd: project.path("missing") })).ending).toBe("not-started");
  expect((await runShell("true", { cwd: project.path("file") })).ending).toBe("not-started");
  expect((await runShell("echo \0", { cwd: project.dir })).ending).toBe("not-started");
});

test("an error from onOutput ends the program and rejects", async () => {
  const onOutput = () => {
    throw new Error("disk full");
  };
  await expect(run("echo a; sleep 600", { onOutput })).rejects.toThrow("disk full");
});
