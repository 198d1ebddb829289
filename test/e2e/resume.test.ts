import { appendFileSync, readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { BROKEN_SUM, FIXED_SUM, ending, status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";

/** A cent a reply, at the stage's prices. */
const usage = { input: 5000, output: 1000 };
const paid = (answer) => ({ ...(typeof answer === "string" ? { text: answer } : answer), usage });

describe.each(PI_LINES)("on the %s Pi", (line) => {
  it("a loop goes on after kill -9 with its count, cost, strikes and notes, and only when asked", async () => {
    const script = perRun(
      [paid(write("one.txt", "1")), paid("Wrote one.")],
      paid("Thought about it."),
      [paid(write("half.txt", "half")), HANG],
      paid("Hello."),
      [paid(write("done", "")), paid("All there.")],
    );
    const { startHeadless, rpc, ralph, model, read, exists, path, write: byHand } = await stage({ line, script });
    await ralph("note", "Keep it short.");
    const first = startHeadless('/loop --max 3 --until "test -f done" build');
    await model.request(({ run, step }) => run === 3 && step === 1);
    first.kill("SIGKILL");
    await first.closed;
    appendFileSync(path(`.ralph/journal/${readdirSync(path(".ralph/journal"))[0]}`), '{"at":"2026-01-01T00:');

    const left = await status({ ralph });
    expect(left.strikes).toBe(1);
    expect(left.loop).toMatchObject({ running: false, outcome: null, iterations: 2, tokens: 24_000, costUsd: 0.04 });
    byHand("mine.txt", "mine");
    expect((await ralph("log")).stdout).toMatch(
      /Cut off after 2 iterations[^]*3 was cut off after changing half\.txt\.$/m,
    );

    const pi = rpc();
    await pi.prompt("hello");
    await pi.until(() => pi.ofType(line === "new" ? "agent_settled" : "agent_end").length > 0);
    await pi.prompt("/loop");
    expect(await pi.notice("Last loop")).toMatch(/Cut off after 2 iterations[^]*\/ralph resume/);
    expect(model.requests.at(-1).text).toBe("hello");

    await pi.prompt("/loop resume");
    expect(await ending(pi)).toMatch(/Complete after 3 iterations.*\$0\.06/);
    await pi.notice("Loop resumed after 2 iterations");
    await pi.notice("Iteration 3 was cut off, and starts again. Its changes to half.txt stay");
    expect(model.runs().at(-1).last).toMatch(/^build\n[^]*Keep it short\.[^]*Strike 1 of 3/);
    expect(read("half.txt")).toBe("half");

    await ralph("undo");
    expect(["one.txt", "half.txt", "done", "mine.txt"].filter(exists)).toEqual(["one.txt", "mine.txt"]);
  });

  it("a second loop is refused while the first lives, even suspended, and starts once it is killed", async () => {
    const held = gate<string>();
    const { startHeadless, headless, run, ralph, model, path } = await stage({
      line,
      files: { "sub/a.txt": "a" },
      script: perRun(held, HANG, CLAIM),
    });
    const first = startHeadless("/loop first");
    await model.run(1);
    const holder = `(process ${first.child.pid})`;
    const second = await headless("/loop second");
    expect(second.code).toBe(2);
    expect(second.stderr).toContain(`Another loop is already running in this project ${holder}`);

    first.kill("SIGSTOP");
    const refused = [
      await headless("/loop second", [], { cwd: path("sub") }),
      await run("ralph", ["loop", "--agent", "touch ran", "second"]),
    ];
    const undo = await ralph("undo");
    const { loop } = await status({ ralph });
    first.kill("SIGCONT");
    for (const result of refused) expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(holder) });
    expect(undo).toMatchObject({ code: 2, stderr: expect.stringContaining("An iteration is running") });
    expect(loop.running).toBe(true);

    held.open("Still here.");
    await model.run(2);
    first.kill("SIGKILL");
    await first.closed;
    expect((await headless("/loop third")).code).toBe(0);
    expect(model.requests.map(({ text }) => text)).toEqual(["first", "first", "third"]);
  });
});

describe("an iteration that kill -9 cut off", () => {
  /** Leaves a loop that died after its agent had run `command`. */
  async function crashedAfter(command: string, flags: string, files = {}) {
    const script = perRun([bash(command), HANG], write("sum.js", FIXED_SUM));
    const user = await stage({ script, files: { ...BROKEN_SUM, ...files } });
    const pi = user.startHeadless(`/loop --max 1 --until "node --test" ${flags} fix`);
    await user.model.request(2);
    pi.kill("SIGKILL");
    await pi.closed;
    // Also the time for the death to be noted before the user changes anything.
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
    // Git dates a move to the second.
    const later = `GIT_COMMITTER_DATE='${Math.ceil(Date.now() / 1000) + 1} +0000'`;
    user.sh(`git switch -qc mine; touch kept draft; git add kept; ${later} git commit -qm kept`);
    expect((await user.ralph("resume")).stderr).toContain("iteration 1, half.txt went back");
    expect(user.sh("git log -1 --format=%s; git status -sb")).toBe("kept\n## mine\n?? draft\n");
  });

  it("has its work committed with the rest, and the user's left out", async () => {
    const user = await crashedAfter("echo half > half.txt", "--commit");
    user.write("mine.txt", "mine");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.sh("git show --format= --name-only; git status --porcelain")).toBe("half.txt\nsum.js\n?? mine.txt\n");
  });
});
