import { chmodSync, readdirSync } from "node:fs";
import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { run, validate } from "../../extensions/commands/guarded.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { CONFIG_FILE, RECORDS } from "../../extensions/core/project/own-paths.ts";
import { scratch } from "../support/scratch.ts";

/** A project and a host. `typed` is the text as typed in Pi; without it the host is the terminal. */
function setUp(settings = {}, files = {}) {
  const config = Object.keys(settings).length > 0 && { [CONFIG_FILE]: stringify(settings) };
  const project = scratch({ "src/app.ts": "kept", ...config, ...files }, { git: true });
  async function call(subcommand, args, { guard, typed, onOutput } = {}) {
    const seen = { printed: "", warned: "", stdout: "", stderr: "" };
    const controller = new AbortController();
    const host = {
      project: project.dir,
      prefix: typed ? "/ralph" : "ralph",
      print: (text) => (seen.printed += text),
      warn: (text) => (seen.warned += text),
      stream(chunk, stream) {
        seen[stream] += chunk;
        onOutput?.(controller);
      },
      signal: controller.signal,
    };
    const code = await subcommand.run({ args, text: typed ?? args.join(" "), options: { guard } }, host);
    return { code, ...seen };
  }
  const logs = () => readdirSync(project.path(RECORDS.logs)).map((name) => project.read(`${RECORDS.logs}/${name}`));
  return { ...project, call, logs };
}

describe("validate", () => {
  test.each([
    [["git status"], {}, "Allowed (guard: strict)."],
    [["git push -f"], {}, "rule git-force-push"],
    [["git", "push", "-f"], {}, "rule git-force-push"],
    [["rm", "-rf", "dist"], {}, "rule recursive-rm"],
    [["rm", "-rf", "dist"], { guard: "standard" }, "Allowed (guard: standard)."],
    [["echo", "a;", "git", "clean", "-f"], {}, "Allowed"],
    [["echo", "a;", "git", "clean", "-f"], { typed: "echo a; git clean -f" }, "rule git-clean"],
    [["git clean -f"], { typed: '"git clean -f"', guard: "standard" }, "rule git-clean"],
  ])("%j with %j says %s", async (args, options, answer) => {
    const { code, printed } = await setUp().call(validate, args, options);
    expect(printed).toContain(answer);
    expect(code).toBe(answer.startsWith("Allowed") ? 0 : 1);
  });

  test("takes allow and deny from the config, but not the loop's level", async () => {
    const { call } = setUp({ guard: "off", allow: ["ruby"], deny: ["git push"] });
    expect((await call(validate, ["ruby a.rb"])).code).toBe(0);
    expect((await call(validate, ["perl a.pl"])).code).toBe(1);
    expect((await call(validate, ["git push"])).printed).toContain("rule denied");
  });

  test("runs nothing and writes nothing", async () => {
    const { call, exists } = setUp();
    expect((await call(validate, ["touch made"])).code).toBe(0);
    expect([exists("made"), exists(".ralph")]).toEqual([false, false]);
  });
});

describe("run", () => {
  test("hands the words on exactly as given", async () => {
    const { call, exists } = setUp();
    const words = ["a b", "$(touch made)", "; touch made", "*", "", "'\"", ">", "made"];
    const { code, stdout } = await call(run, [
      "node",
      "-e",
      "console.log(JSON.stringify(process.argv.slice(1)))",
      ...words,
    ]);
    expect([code, JSON.parse(stdout), exists("made")]).toEqual([0, words, false]);
  });

  test("reads one quoted word as a shell line", async () => {
    expect(await setUp().call(run, ["cat src/*.ts | wc -c"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^\s*4\n$/),
    });
  });

  test("takes one word that names a program for that program, spaces and all", async () => {
    const { call, path } = setUp({}, { "my tool": "#!/bin/sh\necho ran\n" });
    chmodSync(path("my tool"), 0o755);
    expect(await call(run, ["./my tool"], { guard: "standard" })).toMatchObject({ code: 0, stdout: "ran\n" });
  });

  test("says so when an operator typed in Pi is only an argument", async () => {
    const { call } = setUp();
    const piped = await call(run, ["echo", "a", "|", "wc"], { typed: "echo a | wc" });
    expect(piped).toMatchObject({ stdout: "a | wc\n", warned: expect.stringContaining("quote all of it") });
    expect((await call(run, ["echo a | wc"], { typed: '"echo a | wc"' })).warned).toBe("");
  });

  test("passes on both streams and the exit code, and keeps a log that git does not show", async () => {
    const { call, logs, sh } = setUp(
      {},
      { "fail.js": "console.log('out'); console.error('err'); process.exitCode = 7" },
    );
    expect(await call(run, ["node", "fail.js"])).toMatchObject({ code: 7, stdout: "out\n", stderr: "err\n" });
    expect(logs()).toEqual([expect.stringMatching(/^\$ node fail\.js\n(out\nerr|err\nout)\n\n\[exit 7\]\n$/)]);
    expect(sh("git status --porcelain")).toBe("");
  });

  test.each([[["touch", "made"]], [["echo a > first; touch made"]]])("runs no part of the blocked %j", async (args) => {
    const { call, exists, logs } = setUp({ deny: ["touch"] });
    expect(await call(run, args)).toMatchObject({ code: 1, warned: expect.stringContaining("rule denied") });
    expect([exists("first"), exists("made")]).toEqual([false, false]);
    expect(logs()[0]).toContain("rule denied");
  });

  test.each([
    [["./missing", "x"], 127, "./missing: command not found"],
    [["./src/app.ts"], 126, "EACCES"],
    [["node", "-e", "process.kill(process.pid, 'SIGTERM')"], 143, ""],
  ])("%j exits %i", async (args, code, warning) => {
    expect(await setUp().call(run, args, { guard: "standard" })).toMatchObject({
      code,
      warned: expect.stringContaining(warning),
    });
  });

  test("an interrupt ends the program", async () => {
    const args = ["node", "-e", "console.log('up'); setTimeout(() => {}, 60_000)"];
    expect((await setUp().call(run, args, { onOutput: (controller) => controller.abort() })).code).toBe(130);
  });

  test("runs nothing when it cannot keep a log", async () => {
    const { call, exists } = setUp({}, { [RECORDS.logs]: "a file" });
    await expect(call(run, ["touch", "made"])).rejects.toThrow("Cannot write a log in .ralph/logs, so nothing was run");
    expect(exists("made")).toBe(false);
  });
});

test.each([validate, run])("$name refuses no command and an unknown level", async (subcommand) => {
  const { call } = setUp();
  const usage = new Refusal(`Give a command, as in: ralph ${subcommand.name} npm test`);
  await expect(call(subcommand, [])).rejects.toStrictEqual(usage);
  await expect(call(subcommand, [" "])).rejects.toStrictEqual(usage);
  await expect(call(subcommand, ["ls"], { guard: "loose" })).rejects.toThrow(
    '--guard must be standard, strict or off, not "loose".',
  );
});
