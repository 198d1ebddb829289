import { describe, expect, it } from "vitest";
import { HANG, bash, inProcess, perRun, write } from "../../support/in-process.ts";
import { BROKEN_SUM, FIXED_SUM, status } from "../../support/loops.ts";
import { eventually } from "../../support/records.ts";

describe("an iteration that kill -9 cut off", () => {
  /** Leaves a loop that died after its agent had run `command`. */
  async function crashedAfter(command: string, flags: string, files = {}) {
    const script = perRun([bash(command), HANG], write("sum.js", FIXED_SUM));
    const user = inProcess({ script, files: { ...BROKEN_SUM, ...files } });
    const running = user.spawn("loop", `--max 1 --until "node --test" ${flags} fix`);
    await user.model.request(2);
    await user.crash(running);
    expect((await status(user)).loop.running).toBe(false);
    return user;
  }

  it("gets away with no tampering, while what the user changed afterwards is theirs", async () => {
    const files = { "lock.txt": "locked", "docs/old.md": "old", "docs/new.md": "new" };
    const user = await crashedAfter(
      "rm test/sum.test.js; echo x > lock.txt",
      "--protect lock.txt --protect docs",
      files,
    );
    user.sh("rm docs/old.md; echo mine > docs/new.md");
    const { code, stderr } = await user.ralph("resume");
    expect(stderr).toContain("Put back, as after any iteration: lock.txt, test/sum.test.js.");
    expect([code, stderr]).toEqual([0, expect.stringContaining("Complete after 1 iteration")]);
    expect(user.sh("git status --porcelain")).toBe(" M docs/new.md\n D docs/old.md\n M sum.js\n");
  });

  it("cannot complete the loop with a test that it skipped", async () => {
    const skip = "sed 's/^test(/test.skip(/' test/sum.test.js > new && mv new test/sum.test.js";
    const { ralph } = await crashedAfter(skip, "");
    expect(await ralph("resume")).toMatchObject({ code: 3, stderr: expect.stringContaining("is now skipped") });
  });

  it("is taken out of a ratchet, but not the files, branch and commit that the user made afterwards", async () => {
    const user = await crashedAfter("echo half > half.txt", "--score 'echo 1'");
    user.sh(`git switch -qc mine; touch kept draft; git add kept; git commit -qm kept`);
    expect((await user.ralph("resume")).stderr).toContain("the cut-off iteration 1 aside: half.txt. To get");
    expect(user.sh("git log -1 --format=%s; git status -sb")).toBe("kept\n## mine\n?? draft\n");
  });

  it("in its check is taken out without bringing back a file that the user deleted afterwards", async () => {
    const user = inProcess({ script: perRun([write("half.txt", "1"), "Half."], "Nothing."), files: { old: "1" } });
    const score = "if test -e half.txt; then touch .git/checking; sleep 60; fi; echo 1";
    const running = user.spawn("loop", `--max 1 --score '${score}' fix`);
    await eventually(() => user.exists(".git/checking"));
    await user.crash(running);
    expect((await status(user)).loop.running).toBe(false);
    user.sh("rm old");
    await user.ralph("resume");
    expect(user.sh("git status --porcelain")).toBe(" D old\n");
  });

  it("has its work committed with the rest, and the user's left out", async () => {
    const user = await crashedAfter("echo half > half.txt", "--commit");
    user.write("mine.txt", "mine");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.sh("git show --format= --name-only; git status --porcelain")).toBe("half.txt\nsum.js\n?? mine.txt\n");
  });
});
