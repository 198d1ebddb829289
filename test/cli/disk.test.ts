import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { diskState } from "../git/support.ts";
import { expectError, status } from "../support/loops.ts";
import { eventually, recordFile } from "../support/records.ts";
import { RALPH_BIN, type Stage, stage } from "../support/stage.ts";

const LIMIT_BYTES = 1024 * 1024;
const FILES = { "a.txt": "committed" };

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

describe.runIf(process.platform === "linux")("disk trouble", () => {
  it("a line that only half fits is taken out of the journal again", async () => {
    const user = await stage({ files: FILES });
    await user.ralph("loop", "--agent", "echo Done.", "--max", "1", "--until", "false", "job");
    const journal = user.path(recordFile(user.dir));
    appendFileSync(journal, "\n".repeat(LIMIT_BYTES - 900 - statSync(journal).size));

    expectError(await cramped(user, "resume", "--max", "3"), /Cannot write .*\.jsonl: .*too large/);
    expect(readFileSync(journal, "utf8").at(-1)).toBe("\n");
    expect((await status(user)).loop).toMatchObject({ running: false, iterations: 1 });
    expect((await user.ralph("resume")).stderr).toContain("Limit reached after 3 iterations");
  });

  it("a read-only .ralph/ ends a loop, and keeps the next from starting", async () => {
    const user = await stage({ files: FILES });
    const agent = "echo 1 > one.txt; echo run >> ~/runs; until test -e ~/go; do sleep 0.05; done";
    const loop = bound(user, "loop", "--agent", agent, "--max", "2", "job");
    await eventually(() => user.home.exists("runs"));
    const before = diskState(user.dir);
    user.sh("chmod -R a-w .ralph");
    try {
      user.home.write("go", "");
      expectError(await loop.finished(), /Error after[^]*Cannot keep the loop's records in .*\.ralph: it is read-only/);
      expectError(
        await bound(user, "loop", "--agent", agent, "job").finished(),
        /^Cannot keep the loop's records .* it is read-only/,
      );
      for (const command of [["undo"], ["note", "x"], ["pause"]])
        expectError(await bound(user, ...command).finished(), /^Cannot keep the loop's records .* it is read-only/);
      expect((await bound(user, "log").finished()).stdout).toContain("Error after 1 iteration");
      expect(user.home.read("runs")).toBe("run\n");
      expect(diskState(user.dir)).toEqual(before);
    } finally {
      user.sh("chmod -R u+w .ralph");
    }
    expect((await user.ralph("resume")).code).toBe(0);
  });

  it("a read-only folder is named as not put back, the rest goes back, and no trial builds on it", async () => {
    const user = await stage({ files: { ...FILES, "shut/b.txt": "committed" } });
    const agent = "echo 1 | tee a.txt shut/b.txt shut/new.txt; chmod a-w shut; echo run >> ~/runs";
    try {
      const { code, stderr } = await bound(user, "loop", "--agent", agent, "--score", "echo 1", "job").finished();
      expect([code, user.home.read("runs")]).toEqual([5, "run\n"]);
      expect(stderr).toContain("not wholly set aside: shut/b.txt, shut/new.txt could not be put back");
      expect(user.sh("git status --porcelain")).toBe(" M shut/b.txt\n?? shut/new.txt\n");

      const undo = await bound(user, "undo").finished();
      expect(undo.stderr).toMatch(/^Not put back.*read-only: shut\/b\.txt, shut\/new\.txt$/m);
      expect(undo.stdout).not.toMatch(/put back|already/);
    } finally {
      user.sh("chmod u+w shut");
    }
    await user.ralph("undo");
    expect(user.sh("git status --porcelain")).toBe("");
    await user.ralph("restore", "s1");
    expect(user.sh("cat a.txt shut/*")).toBe("1\n1\n1\n");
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
