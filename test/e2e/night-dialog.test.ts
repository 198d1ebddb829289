import { describe, expect, it } from "vitest";
import { BROKEN_SHOP } from "../support/shop.ts";
import { HANG, PI_LINES, stage } from "../support/stage.ts";
import { json, makes } from "../support/task-loops.ts";

const ASKS = "Which?\n<promise>BLOCKED</promise>";
const LIST = "- [ ] T1 One\n";

describe.each(PI_LINES)("/ralph night on the %s Pi, over RPC", (line) => {
  it("asks which list, changes a line at a time, and names a test that fails already", async () => {
    const files = { ...BROKEN_SHOP, "tasks.md": LIST, "prd.json": json([makes("T1", "a"), makes("T2", "b")]) };
    const user = await stage({ line, files, script: () => ASKS });
    const pi = user.rpc();
    await pi.prompt("/ralph night --max 7");
    expect((await pi.choose("prd.json")).options).toEqual([
      "prd.json, 2 open tasks",
      "tasks.md, 1 open task",
      "Another file",
    ]);
    expect((await pi.choose("Budget   $5.00")).title).toContain("$ grep good a");
    await pi.reply("a lot");
    expect((await pi.choose("Budget   $5.00")).title).toContain(
      'needs an amount of dollars above 0, such as 5 or 0.50, not "a lot"',
    );
    await pi.reply("");
    await pi.choose("Budget   $5.00");
    await pi.reply("2.5");
    await pi.choose("Review   every task");
    await pi.choose("Start");

    await pi.notice("npm test fails already: takes a tenth off");
    expect(pi.notices().slice(0, 2)).toEqual([
      '/loop --tasks=prd.json --max 7 --max-cost 2.5 --background --check "npm test" --no-review --sandbox',
      "Copying the project…",
    ]);
    expect(pi.ui("confirm")).toEqual([]);
    expect((await user.ralph("log", "--follow")).code).toBe(5);
  });

  it("outside git and with no plan, offers this folder and asks for a goal", async () => {
    const user = await stage({ line, git: false, script: () => HANG });
    const pi = user.rpc();
    await pi.prompt("/ralph night");
    expect((await pi.choose("Work in this folder")).title).toContain("This is not a git repository");
    expect((await pi.reply(null)).title).toContain("No task list was found. Say what to build");
    await pi.notice("Nothing was started.");

    user.write("tasks.md", LIST);
    await pi.prompt("/ralph night");
    await pi.choose("Work in this folder");
    expect((await pi.choose("Where    in this folder")).title).toContain("There is no test command");
    expect((await pi.choose("Start")).title).toContain("needs a git repository");
    expect((await user.model.request(1)).text).toContain("T1: One");
  });

  it("with --yes, still asks before it runs a test command that the project's files name", async () => {
    const files = { "tasks.md": LIST, ".ralph/config.toml": '[qa]\ntest = "touch ran"\n' };
    const user = await stage({ line, files });
    const pi = user.rpc([], { onDialog: () => false });
    await pi.prompt("/ralph night --yes");
    await pi.notice("were not allowed");
    expect(pi.ui("confirm")[0]!.message).toBe("$ touch ran");
    expect(user.model.requests).toEqual([]);
  });
});

it("ralph night asks in a terminal", async () => {
  const user = await stage({ files: { "tasks.md": LIST } });
  const terminal = await user.terminal("ralph", ["night", "--agent", `echo '${ASKS}'`]);
  await terminal.waitFor(/4 +Cap +10 iterations[^]*q leaves:/);
  await terminal.submit("4");
  await terminal.waitFor("The most iterations:");
  await terminal.submit("3");
  await terminal.waitFor(/Cap +3 iterations[^]*q leaves:/);
  terminal.keys("Enter");
  await terminal.waitFor("Loop started: at most 3 iterations");
  expect(await terminal.exitCode()).toBe(0);
  expect((await user.ralph("log", "--follow")).code).toBe(5);
});
