import { appendFileSync, readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, gate, perRun, stage, write } from "../support/stage.ts";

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
    const first = startHeadless('/loop --max 3 --until "ls | grep -q ^done" build');
    await model.request(({ run, step }) => run === 3 && step === 1);
    first.kill("SIGKILL");
    await first.closed;
    appendFileSync(path(`.git/ralph/journal/main/${readdirSync(path(".ralph/journal"))[0]}`), '{"at":"2026-01-01T00:');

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
