import { describe, expect, it } from "vitest";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage } from "../support/stage.ts";
import { states } from "../support/task-loops.ts";
import { checkoutOf, doesItsTask, loopsOf, planOf, taskIdOf } from "../support/worktrees.ts";

describe.each(PI_LINES)("a loop in a worktree, on the %s Pi", (line) => {
  it("outlives Pi, takes an answer in the next session, drops a task and is merged", async () => {
    const piClosed = gate();
    const user = await stage({
      line,
      async script(request) {
        await piClosed;
        const asks = taskIdOf(request) === "T7" && !request.text.includes("Use the test token");
        return asks
          ? "Which registry token should I use for this package?\n<promise>BLOCKED</promise>"
          : doesItsTask(request);
      },
    });
    user.write(
      "prd.json",
      planOf(12, Object.fromEntries([...Array(13).keys()].map((at) => [`T${at}`, { verification: undefined }]))),
    );
    const evening = await user.tui(["--model", "scripted/other", "--api-key", "given-key"]);
    await evening.submit("/loop --background --tasks --max 20 --check 'test -e prd.json'");
    await evening.waitFor(/It runs in the background[^]*● 1\/20 +ralph\/prd +task 1\/12/);
    evening.keys("C-d");
    expect(await evening.exitCode()).toBe(0);
    user.sh("echo mine > other; git add other; git commit -qm Mine");
    piClosed.open();
    expect((await user.ralph("log", "--follow")).code).toBe(5);
    expect(user.model.requests[0]).toMatchObject({ model: "other", apiKey: "given-key" });

    const morning = await user.tui([], { columns: 60, rows: 100 });
    const screen = await morning.waitFor(/11 of 12 tasks done[^]*Needs you +T7[^]*Look at[^]*Next:/);
    expect(screen.replace(/\s+/g, " ")).toContain('"Which registry token should I use for this package?"');
    await morning.submit("/ralph note --task T7 Use the test token");
    expect((await morning.waitFor("Answered")).match(/Blocked after/g)).toHaveLength(1);
    await morning.submit("/ralph resume");
    await morning.waitFor("Complete (unverified) after 13 iterations");
    await morning.submit("/ralph undo --task T3");
    await morning.waitFor("undo of the task T3");
    await morning.submit("/loop merge");
    await morning.waitFor("Did you mean /ralph merge?");
    await morning.submit("/ralph merge");
    await morning.waitFor("Merged ralph/prd into main");
    expect(states(user.read("prd.json")).filter((state) => state === "done")).toHaveLength(11);
    expect([user.exists("T7.txt"), user.exists("T3.txt"), await loopsOf(user)]).toEqual([true, false, []]);
  }, 240_000);

  it("has the project's context and trust, and none of the chat", async () => {
    const user = await stage({
      line,
      files: { "AGENTS.md": "Committed rule." },
      script: perRun("Hello.", [bash("touch a"), CLAIM], HANG),
    });
    user.write("../AGENTS.md", "Rule from above.");
    user.write(".pi/APPEND_SYSTEM.md", "Trusted rule.");
    const before = checkoutOf(user);
    const ui = await user.tui(line === "new" ? ["--approve"] : []);
    await ui.submit("A private word");
    await ui.waitFor("Hello.");
    await ui.submit("/loop --worktree --check 'ls | grep -q ^a$' Make a");
    await ui.waitFor("Complete after 1 iteration");
    const sent = user.model.requests[1].body;
    for (const rule of ["Committed rule.", "Rule from above.", "Trusted rule."]) expect(sent).toContain(rule);
    expect([sent.includes("A private word"), checkoutOf(user)]).toEqual([false, before]);

    await ui.submit("/loop --worktree Go on for ever");
    await user.model.request(4);
    await ui.waitFor("until it ends or Pi is closed");
    ui.keys("C-d");
    expect(await user.ralph("log", "--follow")).toMatchObject({
      code: 130,
      stdout: expect.stringContaining("Pi that started it was closed"),
    });
  });

  it("runs from a terminal with the checkout's saved trust, and a refusal there is still exit 2", async () => {
    const user = await stage({
      line,
      files: { ".pi/APPEND_SYSTEM.md": "Trusted rule." },
      script: perRun([bash("touch a"), CLAIM]),
    });
    user.agent.write("trust.json", JSON.stringify({ [user.dir]: true }));
    const refused = await user.ralph("loop", "--background", "--fallback", "no-such-model", "go");
    expect([refused.code, refused.stderr, await loopsOf(user)]).toEqual([
      2,
      expect.stringContaining("no-such-model"),
      [],
    ]);
    expect((await user.ralph("loop", "--worktree", "--check", "test -e a", "go")).code).toBe(0);
    expect(user.model.requests[0].body).toContain("Trusted rule.");
    expect([user.exists("a"), user.sh("git ls-tree --name-only ralph/go a")]).toEqual([false, "a\n"]);
  });
});

it("another agent program runs in the background, with an activated environment pointed at the worktree", async () => {
  const user = await stage({ files: { ".gitignore": ".venv/\n", ".venv/pyvenv.cfg": "" } });
  const agent = 'echo "$VIRTUAL_ENV" > seen';
  const args = ["loop", "--background", "--agent", agent, "--until", "test -e seen", "go"];
  expect((await user.run("ralph", args, { env: { VIRTUAL_ENV: user.path(".venv") } })).stdout).toContain(
    "in the background",
  );
  expect((await user.ralph("log", "--follow")).code).toBe(0);
  expect(user.sh("git show ralph/go:seen")).toBe(`${(await loopsOf(user))[0].worktree}/.venv\n`);
});
