import { describe, expect, it } from "vitest";
import { REMOTE, withGh } from "../loop/nights.ts";
import { eventually } from "../support/processes.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, stage } from "../support/stage.ts";
import { perTask, taskOf } from "../support/task-loops.ts";

const ASKS = "Which colour?\n<promise>BLOCKED</promise>";
const does = (command: string, words = CLAIM) => [[bash(command), words]];
const CHECKED = "--tasks --check true";

describe.each(PI_LINES)("/ralph triage on the %s Pi, over RPC", (line) => {
  it("drops work that was left in place, changes nothing where later work builds on it, and asks before a merge", async () => {
    const script = perTask({
      T1: does("echo one > a"),
      T2: does("echo two > a"),
      T3: does("echo half > b", ASKS),
    });
    const user = await stage({
      line,
      files: { "tasks.md": "- [ ] T1 First\n- [ ] T2 Second\n- [ ] T3 Third\n" },
      script,
    });
    await user.headless(`/loop --worktree ${CHECKED}`);
    const pi = user.rpc();
    await pi.prompt("/ralph triage");
    expect((await pi.choose("T1")).options[0]).toMatch(/^Needs you +T3 +Third +"Which colour\?"$/);
    await pi.choose("Drop it");
    expect((await pi.choose("Back")).title).toContain("T1 cannot be taken back alone");
    expect((await pi.choose("T3")).options.join()).not.toContain("Dropped");
    await pi.choose("Drop it");
    const afterDrop = await pi.choose("Merge");
    expect(afterDrop.options).toContain("Dropped  T3  Third");
    expect(afterDrop.title).not.toContain("Which colour?");
    expect((await pi.choose("Merge it as it is")).title).toBe("The loop did not finish.");
    await pi.notice("Merged ralph/tasks into main");
    expect(user.read("a")).toBe("two\n");
    expect(user.exists("b")).toBe(false);
  });

  it("offers to take back the tasks that build on one that is dropped", async () => {
    const script = perTask({ T1: does("echo one > a"), T2: does("echo two > a") });
    const user = await stage({ line, files: { "tasks.md": "- [ ] T1 First\n- [ ] T2 Second\n" }, script });
    await user.headless(`/loop ${CHECKED}`);
    const pi = user.rpc();
    await pi.prompt("/ralph triage");
    await pi.choose("T1");
    expect((await pi.choose("Drop it")).options).toContain("Drop it");
    expect((await pi.choose("Drop it, and reopen the tasks that build on it")).title).toContain("In the way: T2.");
    expect((await pi.nextDialog()).options.slice(0, 2)).toEqual([
      expect.stringMatching(/^Open +T2/),
      expect.stringMatching(/^Dropped +T1/),
    ]);
    expect(user.exists("a")).toBe(false);
  });

  it("drops a task that a crash cut off, and asks before it opens a pull request", async () => {
    const script = perTask({ T1: does("echo one > a"), T2: [[bash("echo half > b"), HANG]] });
    const user = withGh(await stage({ line, files: { "tasks.md": "- [ ] T1 First\n- [ ] T2 Second\n" }, script }));
    user.sh(REMOTE);
    const night = user.rpc();
    await night.prompt(`/loop --worktree ${CHECKED}`);
    await eventually(() => expect(user.model.requests).toHaveLength(4));
    night.kill("SIGKILL");
    await night.closed;
    const pi = user.rpc();
    await pi.prompt("/ralph triage");
    await pi.choose("T2");
    expect((await pi.choose("Drop it")).options).toContain("See the diff");
    await pi.choose("Open a pull request");
    const asked = await pi.nextDialog();
    expect(user.sh("git -C ../remote branch --list 'ralph/*'")).toBe("");
    expect(asked.title).toContain("The work is pushed to your remote.");
    pi.answer(asked, "Push it as it is");
    await pi.notice("https://example.com/pull/1");
    expect(user.sh("git -C ../remote ls-tree --name-only ralph/tasks")).toBe("a\ntasks.md\n");
  });

  it("tells two tasks of one title apart, and a dropped task stays out though a change was asked for", async () => {
    let made = 0;
    const script = perTask({ Tidy: [[() => bash(`echo x > file${++made}`), CLAIM]], "--help": does("echo x > added") });
    const user = await stage({ line, files: { "tasks.md": "- [ ] Tidy\n- [ ] Tidy\n" }, script });
    await user.headless(`/loop ${CHECKED}`);
    const pi = user.rpc();
    await pi.prompt("/ralph triage");
    expect((await pi.choose("file2")).options).not.toContain("Merge");
    await pi.choose("Ask for a change");
    await pi.reply("--clear the cache too");
    await pi.choose('you said: "--clear the cache too"');
    await pi.choose("Drop it");
    await pi.choose("Add a task");
    await pi.reply("--help should work");
    const runsBefore = user.model.runs().length;
    await pi.choose("Resume");
    await pi.notice("Complete");
    expect(new Set(user.model.runs().slice(runsBefore).map(taskOf))).toEqual(new Set(["--help should work"]));
    expect(user.sh("ls")).toBe("added\nfile1\ntasks.md\n");
  });

  it("pages through a long diff and 200 tasks, and keeps the task under way from being dropped", async () => {
    const goOn = gate();
    const list = Array.from({ length: 200 }, (_, at) => `- [ ] T${at + 1} 任务 ${at + 1}\n`).join("");
    const script = perTask({
      "T1:": does("seq 1000 > a; printf 'x\\033[2Jy\\n' > b"),
      "T2:": [[async () => (await goOn, "Not yet.")]],
    });
    const user = await stage({ line, files: { "tasks.md": list }, script });
    const pi = user.rpc();
    await pi.prompt(`/loop --worktree --max 2 ${CHECKED}`);
    await user.model.run(2);
    await pi.prompt("/ralph triage");
    expect((await pi.choose("T1 ")).title).toContain("● Running");
    await pi.choose("See the diff");
    expect((await pi.choose("Next file")).title).toContain("\n+1\n+2\n");
    expect((await pi.choose("Back")).title).toMatch(/\n\+xy$/);
    await pi.choose("Back");
    await pi.choose("T2 ");
    await pi.choose("Drop it");
    expect((await pi.choose("Back")).title).toContain("The agent is at work on this task");

    await pi.nextDialog();
    goOn.open();
    const ended = await pi.choose("All 200 tasks");
    expect(ended.options).toHaveLength(10);
    expect(ended.options).toContainEqual(expect.stringContaining("Resume with --max"));
    await pi.choose("Next page");
    expect((await pi.choose("Find a task")).title).toBe("8-14 of 200 tasks");
    await pi.reply("任务 150");
    await pi.choose("T150");
    expect((await pi.nextDialog()).title).toBe("Open: T150 任务 150");
  });
});
