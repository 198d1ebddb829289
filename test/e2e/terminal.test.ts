import { describe, expect, it } from "vitest";
import { QUICK_RETRIES, status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";

/** What stands between the editor's two borders. */
const editor = (screen) =>
  screen
    .split(/^──.*──$/m)
    .at(-2)
    .trim();
const HOLD = "test ! -e hold || exec sleep 600";

describe.each(PI_LINES)("the terminal UI of the %s Pi", (line) => {
  it("keeps a draft, stops on /loop, starts again, and ends on Esc", async () => {
    const [first, second] = [gate(), gate()];
    const { tui, model, ...user } = await stage({ line, script: perRun(first, second, HANG) });
    const ui = await tui();
    await ui.submit("/loop tidy up");
    await ui.waitFor("loop 1/10");
    await model.run(1);
    ui.type("half a thought");
    await ui.waitFor("half a thought");
    first.open("First done.");

    await model.run(2);
    const screen = await ui.waitFor((text) => text.includes("loop 2/10") && text.includes("Iteration 1/10"));
    expect(editor(screen)).toBe("half a thought");
    expect(screen).toContain("Loop started: at most 10 iterations");
    ui.keys("C-u");
    await ui.submit("/loop ");
    await ui.waitFor("stopping after this iteration");
    second.open("Second done.");
    await ui.waitFor((text) => text.includes("Stopped after 2 iterations") && !text.includes("loop 2/10"));
    expect(editor(ui.screen())).toBe("");
    expect(ui.screen()).toContain("/ralph resume");

    await ui.submit("/loop --fresh once more");
    expect((await model.run(3)).text).toBe("once more");
    expect(editor(await ui.waitFor(/Loop started.* fresh context/))).toBe("");
    ui.keys("Escape");
    await ui.waitFor((text) => text.includes("Stopped after 0 iterations") && !text.includes("loop 1/10"));
    expect(model.requests).toHaveLength(3);
    expect((await status(user)).loop).toMatchObject({ running: false, outcome: "stopped" });
  });

  it.each([
    { columns: 60, NO_COLOR: "1" },
    { columns: 120, NO_COLOR: undefined },
  ])("shows every phase and the summary at $columns columns", async ({ columns, NO_COLOR }) => {
    const outageOver = { now: false };
    const working = gate();
    const user = await stage({
      line,
      settings: QUICK_RETRIES,
      env: { NO_COLOR },
      files: { ok: "" },
      script: ({ run, step }) => {
        if (run === 1) return step === 0 ? working : `Removed ${"登录表单".repeat(12)}`;
        if (!outageOver.now) return { status: 429, error: "Slow down" };
        return step === 0 ? bash("touch hold") : "Once more.";
      },
    });
    const ui = await user.tui([], { columns });
    await ui.submit(`/loop --max-cost 5 --check "test -e ok" --check "${HOLD}" 修复 the app`);
    await ui.waitFor(/● 1\/10 +● +\$0\.00 of \$5 · \d+s\n +thinking · \d+s · \/loop stops, Esc interrupts/);
    const widget = ui
      .screen({ colour: true })
      .split("\n")
      .find((row) => row.includes("● 1/10"));
    expect(widget.includes("\x1b[38;")).toBe(!NO_COLOR);
    working.open(bash("rm ok"));

    await ui.waitFor(/◌ 2\/10 +✗● .*\n +waiting \d+s: 429/);
    outageOver.now = true;
    await ui.waitFor(/◐ 2\/10 .*\n +checking test ! -e hold/);
    expect(ui.rang()).toBe(false);
    ui.keys("Escape");
    const summary = await ui.waitFor(/Stopped after 2 iterations[^]*^ +1 +FAIL +1 .* Remov.*… +← broke here$/m);
    expect(summary).toContain("/ralph undo 1 · /ralph resume");
    await ui.waitFor(() => ui.rang());

    await ui.submit("/tree");
    await ui.waitFor("[loop 1 ✗]");
  });

  it("goes on when Esc only closes a picker or a list of completions", async () => {
    const user = await stage({ line, script: () => CLAIM });
    const ui = await user.tui();
    await ui.submit("/loop --check 'until test -e go; do sleep 0.05; done' job");
    await ui.waitFor("checking");
    const dismiss = async (menu: string) => {
      await ui.waitFor(menu);
      ui.keys("Escape");
      await ui.waitFor((text) => !text.includes(menu));
    };
    await ui.submit("/model");
    await dismiss("other");
    ui.type("/ralph rest");
    await dismiss("→ restore");
    user.write("go", "");
    expect(await ui.waitFor(/after \d iteration/)).toContain("Complete (unverified) after 1 iteration");
  });

  it("takes a line that is sent during a slow command, and keeps the answers in view", async () => {
    const slow = 'setInterval(() => require("node:fs").existsSync("go") && process.exit(console.log("At last.")), 50);';
    const user = await stage({ line, files: { "slow.cjs": slow } });
    const ui = await user.tui();
    await ui.submit("/ralph run node slow.cjs");
    await ui.waitFor((text) => editor(text) === "");
    await ui.submit("/ralph status");
    await ui.waitFor("No loop has run");
    user.write("go", "");
    expect((await ui.waitFor("At last.")).match(/No loop has run/g)).toHaveLength(1);
  });

  it("completes a subcommand, a flag and a task with Tab alone", async () => {
    const user = await stage({ line, files: { "tasks.md": "- [ ] T7 Round prices\n" } });
    const ui = await user.tui();
    for (const [typed, listed] of [
      ["/ralph not", "→ note"],
      ["--ta", "→ --task"],
    ]) {
      ui.type(typed);
      await ui.waitFor(listed);
      ui.keys("Tab");
      await ui.waitFor((text) => !text.includes(listed));
    }
    ui.keys("Tab");
    await ui.waitFor((text) => editor(text) === "/ralph note --task T7");
  });

  it("shows all of /ralph help in a window of 80 by 24", async () => {
    const ui = await (await stage({ line })).tui([], { columns: 80, rows: 24 });
    await ui.submit("/ralph help");
    const screen = await ui.waitFor((text) => text.includes("/ralph help --all") && editor(text) === "");
    expect(screen).toContain("Usage: /ralph");
  });

  it("pauses, and completes subcommands and flags", async () => {
    const first = gate();
    const user = await stage({ line, script: perRun([write("a", "1"), first], CLAIM) });
    const ui = await user.tui();
    ui.type("/ralph rest");
    await ui.waitFor(/→ restore/);
    ui.keys("C-u");
    ui.type("/loop --max-c");
    await ui.waitFor(/→ --max-cost/);
    ui.keys("Tab");
    await ui.waitFor((text) => editor(text) === "/loop --max-cost");
    await ui.submit("2 job");
    await user.model.request(2);
    await ui.submit("/loop pause");
    await ui.waitFor(/pause.* iteration/i);
    first.open("Half.");
    await ui.waitFor(/‖ 1\/10 .* of \$2.*\n +paused · \/ralph resume goes on/);
    await ui.submit("/loop resume");
    await ui.waitFor("Complete (unverified) after 2 iterations");
    ui.type("/ralph restore ");
    await ui.waitFor(/→ 2.*\n +1 +a/);
    ui.keys("Tab");
    await ui.waitFor((text) => editor(text) === "/ralph restore 2");
    ui.keys("C-u");
    ui.type("/ralph night --y");
    await ui.waitFor(/→ --yes/);
  });
});
