import { writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import * as board from "../support/flight-board.ts";
import { ending, status } from "../support/loops.ts";
import { eventually, isRunning, pidIn } from "../support/processes.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, perRun, stage } from "../support/stage.ts";
import { writeAll } from "../support/task-loops.ts";

const asks = (question: string) => `${question}\n<promise>BLOCKED</promise>`;

describe.each(PI_LINES)("on the %s Pi", (line) => {
  it.each(["Pi's UI", "ralph loop"])("ends as stopped, with its hook, when the terminal of %s closes", async (host) => {
    const config = `[hooks]\nralph_end = 'sleep 1; echo "$RALPH_OUTCOME: $RALPH_REASON" > ~/ended; echo $PPID > ~/pi'\n`;
    const user = await stage({ line, files: { ".ralph/config.toml": config }, script: () => HANG });
    const ui = await (host === "ralph loop" ? user.terminal("ralph", ["loop", "go"]) : user.tui());
    if (host !== "ralph loop") {
      await ui.submit("/loop go");
      await ui.waitFor("Allow them?");
      ui.keys("Enter");
    }
    await user.model.run(1);
    ui.close();
    const pi = await pidIn(user.home.path("pi"));
    await eventually(() => expect(isRunning(pi)).toBe(false));
    expect(user.home.read("ended")).toBe("stopped: The terminal was closed.\n");
    expect((await status(user)).loop).toMatchObject({ running: false, outcome: "stopped" });
  });

  it("offers the first thing typed after a question as its answer", async () => {
    const script = perRun(asks("Which port?"), asks("Which host?"), "Chatting.", "Still chatting.");
    const { tui, model } = await stage({ line, script });
    const ui = await tui();
    await ui.submit("/loop serve it");
    await ui.waitFor("Blocked after 1 iteration");
    await ui.submit("8080");
    await ui.waitFor("Yes, answer and resume");
    ui.keys("Enter");
    expect((await model.run(2)).text).toContain("Asked: Which port?\n  Answer: 8080");
    await ui.waitFor("Blocked after 2 iterations");
    await ui.submit("why do you ask?");
    await ui.waitFor("Yes, answer and resume");
    ui.keys("Escape");
    await ui.waitFor("Chatting.");
    await ui.submit("I see");
    await ui.waitFor("Still chatting.");
  });

  it("asks which of several questions is answered", async () => {
    const script = perRun(asks("Which port?"), asks("Which host?"), [bash("touch a"), CLAIM], HANG);
    const { tui, model } = await stage({ line, script, files: { "tasks.md": "- [ ] Listen\n- [ ] Connect\n" } });
    const ui = await tui();
    await ui.submit("/loop --tasks=tasks.md");
    await ui.waitFor("Blocked after 2 iterations");
    await ui.submit("the blue one");
    await ui.waitFor(/1\. Question on "Listen".*\n.*2\. Question on "Connect"/);
    ui.keys("Down", "Enter");
    expect((await model.run(3)).text).not.toContain("the blue one");
    expect((await model.run(4)).text).toContain("Asked: Which host?\n  Answer: the blue one");
  });

  it("says when it keeps what is typed during a run", async () => {
    const working = gate();
    const { tui, model } = await stage({ line, script: ({ n }) => (n === 1 ? working : HANG) });
    const ui = await tui();
    await ui.submit("/loop serve it");
    await model.run(1);
    await ui.submit("how is it going?");
    await ui.waitFor("Steering: how is it going?");
    working.open(bash("true"));
    await ui.waitFor('Kept as a note for later iterations: "how is it going?". /ralph note --drop 1 removes it.');
  });

  it("shows a task the user's chat, and nothing of the planning run before it", async () => {
    const script = perRun([writeAll(board.specFiles()), "Wrote the plan."], "Gladly.", HANG);
    const { rpc, model } = await stage({ line, script });
    const pi = rpc([], { onDialog: () => true });
    await pi.prompt("/spec Build a flight board");
    await ending(pi, 1);
    await pi.prompt("Keep it small");
    const planPrompt = (await model.run(1)).text.slice(0, 200);
    expect((await model.run(2)).text).toContain(planPrompt);
    await eventually(async () => expect(JSON.stringify(pi.events)).toMatch(/Gladly[^]*"agent_end"/));
    await pi.prompt("/ralph_mode");
    const { text, messages } = await model.run(3);
    expect(text).toMatch(/Keep it small[^]*Your task/);
    expect(text).not.toContain(planPrompt);
    expect(messages).toHaveLength(3);
  });

  it("runs checks in Pi's shell, with a project's prefix only where Pi trusts the project", async () => {
    const files = { ".pi/settings.json": JSON.stringify({ shellCommandPrefix: "FROM=project" }) };
    const user = await stage({ line, files, script: () => CLAIM });
    const shellPath = user.bin.path("own-shell");
    writeFileSync(shellPath, '#!/bin/sh\nIN=own exec /bin/sh "$@"\n', { mode: 0o755 });
    const settings = { ...JSON.parse(user.agent.read("settings.json")), shellPath, shellCommandPrefix: "FROM=user" };
    user.agent.write("settings.json", JSON.stringify(settings));
    async function seen(...flags: string[]) {
      const { code, stderr } = await user.ralph("loop", ...flags, "--check", 'echo "$IN $FROM" > ~/seen', "Go");
      return [code, user.home.read("seen").trim(), stderr.includes("Pi does not trust this project")];
    }
    expect(await seen()).toEqual(line === "new" ? [0, "own user", true] : [0, "own project", false]);
    expect(await seen("--approve")).toEqual([0, "own project", false]);
  });
});
