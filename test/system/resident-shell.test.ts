import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { ResidentShell } from "../../extensions/system/process/resident-shell.ts";
import { eventually, isAlive } from "../support/records.ts";
import { scratch } from "../support/scratch.ts";

function started() {
  const shell = new ResidentShell();
  shell.start({ PATH: process.env.PATH, INHERITED: "yes" });
  onTestFinished(() => shell.stop());
  const sh = (script, job = {}) => shell.run({ words: ["sh", "-c", script], cwd: "/", env: {}, ...job });
  return { shell, sh };
}

it("hands on words, variables and input byte for byte", async () => {
  const { shell } = started();
  const text = fc.string({ unit: fc.constantFrom(..."a '\"$`\\%\n;*-é语") });
  const script = 'printf "%s|%s" "$1" "$VALUE" >&2; cat';
  await fc.assert(
    fc.asyncProperty(text, text, fc.uint8Array(), async (word, VALUE, input) => {
      const result = await shell.run({ words: ["sh", "-c", script, "sh", word], cwd: "/", env: { VALUE }, input });
      expect([result.stderr.toString(), [...result.stdout]]).toEqual([`${word}|${VALUE}`, [...input]]);
    }),
    { seed: 1, numRuns: 100 },
  );
});

it("gives the exit code and long output, and keeps nothing of one job for the next", async () => {
  const { sh } = started();
  const { path } = scratch({ "it's here/file": "" });
  const look = 'echo "$(pwd) $INHERITED $ADDED"';
  const first = await sh(`${look}; exit 7`, { cwd: path("it's here"), env: { INHERITED: undefined, ADDED: "1" } });
  expect([first.exitCode, first.stdout.toString()]).toEqual([7, `${path("it's here")}  1\n`]);
  expect((await sh(look)).stdout.toString()).toBe("/ yes \n");
  expect((await sh("head -c 3000000 /dev/zero")).stdout.length).toBe(3_000_000);
  expect(await sh("echo ran", { cwd: path("missing") })).toMatchObject({ stdout: Buffer.of(), ending: "exited" });
});

it("declines what it cannot take, and ends when it is stopped", async () => {
  const { shell, sh } = started();
  const first = sh("echo $PPID");
  expect(sh("true")).toBeUndefined();
  const pid = Number((await first).stdout);
  expect([sh("cat", { input: "x".repeat(100_000) }), sh("echo \0")]).toEqual([undefined, undefined]);
  expect(isAlive(pid)).toBe(true);
  shell.stop();
  expect(sh("true")).toBeUndefined();
  await eventually(() => !isAlive(pid));
});

it("reports its own death, and then declines", async () => {
  const { sh } = started();
  expect(await sh("kill -9 $PPID")).toMatchObject({ ending: "killed", exitCode: null });
  expect(sh("true")).toBeUndefined();
});
