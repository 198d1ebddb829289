import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { diskState } from "../git/support.ts";
import { status } from "../support/loops.ts";
import { PI_LINES, RALPH_BIN, type Stage, gate, perRun, stage, write } from "../support/stage.ts";

const LIMIT_BYTES = 1024 * 1024;
const FILES = { "a.txt": "committed" };

const journalOf = ({ path }: Stage) => path(`.ralph/journal/${readdirSync(path(".ralph/journal"))[0]}`);

/** `ralph`, on a disk where no file can grow past the limit. */
const cramped = ({ run }: Stage, ...args: string[]) =>
  run("bash", ["-c", `ulimit -f ${LIMIT_BYTES / 1024}; exec "$@"`, "bash", process.execPath, RALPH_BIN, ...args], {
    // The cache that Node writes on exit would be over the limit too.
    env: { NODE_DISABLE_COMPILE_CACHE: "1" },
  });

/** `ralph`, bound by permission bits. Root first has to give up the capability that overrides them. */
const bound = ({ start }: Stage, ...args: string[]) =>
  process.getuid() === 0
    ? start("setpriv", [
        "--bounding-set=-dac_override",
        "--inh-caps=-dac_override",
        process.execPath,
        RALPH_BIN,
        ...args,
      ])
    : start("ralph", args);

function expectError({ code, stderr }, cause: RegExp) {
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
}

describe.runIf(process.platform === "linux")("disk trouble", () => {
  describe.each(PI_LINES)("on the %s Pi", (line) => {
    it("a full disk ends the loop, and once there is room it can be resumed and undone", async () => {
      const held = gate<ReturnType<typeof write>>();
      const script = perRun([write("one.txt", "1")], [write("two.txt", "2"), held], "Fine.");
      const user = await stage({ line, script, files: FILES });
      user.write("a.txt", "not committed");
      const before = diskState(user.dir);
      const pi = user.startHeadless("/loop --max 3 job");
      await user.model.request(4);
      const journal = journalOf(user);
      renameSync(journal, user.home.path("journal"));
      symlinkSync("/dev/full", journal);
      held.open(write("unrecorded.txt", "3"));

      expectError(await pi.finished(), /Error after 1 iteration.*\n {2}Cannot write .*\.jsonl: the disk is full/);
      expect(user.model.requests).toHaveLength(4);
      expect(["a.txt", "one.txt", "two.txt"].map(user.read)).toEqual(["not committed", "1", "2"]);

      renameSync(user.home.path("journal"), journal);
      expect((await user.ralph("resume")).stderr).toMatch(/resumed after 1 iteration[^]*Finished after 3 iterations/);
      await user.ralph("undo", "1");
      expect(diskState(user.dir)).toEqual(before);
    });

    it("a line that only half fits is taken out of the journal again", async () => {
      const user = await stage({ line, files: FILES });
      await user.ralph("loop", "--max", "1", "--until", "false", "job");
      const journal = journalOf(user);
      appendFileSync(journal, "\n".repeat(LIMIT_BYTES - 900 - statSync(journal).size));

      expectError(await cramped(user, "resume", "--max", "3"), /Cannot write .*\.jsonl: .*too large/);
      expect(readFileSync(journal, "utf8").at(-1)).toBe("\n");
      expect((await status(user)).loop).toMatchObject({ running: false, iterations: 1 });
      expect((await user.ralph("resume")).stderr).toContain("Limit reached after 3 iterations");
    });

    it("a read-only .ralph/ ends a loop, and keeps the next from starting", async () => {
      const held = gate<string>();
      const user = await stage({ line, script: perRun([write("one.txt", "1"), held], "Fine."), files: FILES });
      const loop = bound(user, "loop", "--max", "2", "job");
      await user.model.request(2);
      const before = diskState(user.dir);
      user.sh("chmod -R a-w .ralph");
      try {
        held.open("One.");
        expectError(
          await loop.finished(),
          /Error after[^]*Cannot keep the loop's records in .*\.ralph: it is read-only/,
        );
        expectError(await bound(user, "loop", "job").finished(), /^Cannot keep the loop's records .* it is read-only/);
        for (const command of [["undo"], ["note", "x"], ["pause"]])
          expectError(await bound(user, ...command).finished(), /^Cannot keep the loop's records .* it is read-only/);
        expect((await bound(user, "log").finished()).stdout).toContain("Error after 1 iteration");
        expect(user.model.requests).toHaveLength(2);
        expect(diskState(user.dir)).toEqual(before);
      } finally {
        user.sh("chmod -R u+w .ralph");
      }
      expect((await user.ralph("resume")).code).toBe(0);
    });
  });

  it("a file of the user's that cannot be rewritten in full stays as it was", async () => {
    const tasks = `# Tasks\n\n## Current Task\n\nOld\n\n## Backlog\n\n${"A long line of notes.\n".repeat(60_000)}`;
    const user = await stage({ files: { "tasks.md": tasks } });
    expectError(await cramped(user, "task", "New"), /^Cannot write .*tasks\.md: .*too large/);
    expect(user.sh("git status --porcelain")).toBe("");
  });

  it("a snapshot, an undo or an agent's log that does not fit changes no file", async () => {
    const user = await stage({ files: { ...FILES, "big.bin": randomBytes(2 * LIMIT_BYTES) } });
    await user.ralph("loop", "--agent", "echo changed > a.txt; rm big.bin", "--max", "1", "job");
    const afterLoop = diskState(user.dir);
    expectError(await cramped(user, "undo"), /^Could not put the files back: .*too large/);
    expect(diskState(user.dir)).toEqual(afterLoop);
    await user.ralph("undo");
    expect(user.sh("git status --porcelain")).toBe("");

    const talker = `head -c ${2 * LIMIT_BYTES} /dev/zero`;
    expectError(await cramped(user, "loop", "--agent", talker, "job"), /Cannot write .*agent.*\.log: .*too large/);

    user.home.write("new.bin", randomBytes(2 * LIMIT_BYTES));
    const mover = "echo changed > a.txt; mv ~/new.bin .";
    expectError(await cramped(user, "loop", "--agent", mover, "job"), /Could not save the files: .*too large/);
    expect(user.sh("git fsck --no-dangling; git status --porcelain")).toBe(" M a.txt\n?? new.bin\n");
    await user.ralph("undo");
    expect(user.sh("git status --porcelain")).toBe("");
  });
});
