import { statSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { journal } from "../support/records.ts";
import { WAIT_MS } from "../support/waiting.ts";

const TASKS = { "tasks.md": "- [ ] T1 Make one\n- [ ] T2 Make two\n" };
const eventually = (assertion: () => Promise<void>) => vi.waitFor(assertion, { timeout: WAIT_MS });
const until = (file: string) => `until [ -e ~/${file} ]; do sleep 0.05; done`;

describe("what is happening now", () => {
  it("shows the agent's call, then the check, and nothing once the loop has ended", async () => {
    const user = inProcess({ files: TASKS, script: perRun([bash(`${until("go")}; touch one`), CLAIM]) });
    user.home.write("check.sh", `[ ! -e one ] || ${until("checked")}`);
    const loop = user.start("loop", "--tasks --max 1 --check 'sh ~/check.sh'");
    const expectNow = (doing: string) =>
      eventually(async () => {
        const now = { task: "T1", doing: expect.stringContaining(doing), sinceMs: expect.any(Number) };
        expect((await status(user)).loop?.now).toEqual([now]);
      });
    await expectNow("bash until");
    const follower = user.start("log", "--follow");
    await follower.printed(/T1 · bash until .* · \d+s/);
    expect((await user.ralph("status")).stdout).toMatch(/^T1 · bash until .* · \d+s$/m);
    expect((await user.ralph("report", "--markdown")).stdout).toMatch(/^● Running/);
    user.home.write("go", "");
    await expectNow("checking sh ~/check.sh");
    user.home.write("checked", "");
    await Promise.all([loop.finished(), follower.finished()]);
    expect((await status(user)).loop.now).toEqual([]);
    expect(JSON.stringify(journal(user.dir))).not.toContain("touch one");
  });

  it("is empty after a crash, which leaves the transcript as far as it came", async () => {
    const user = inProcess({ script: perRun([bash("echo early"), HANG]) });
    const loop = user.spawn("loop", "go");
    await user.model.request(2);
    await eventually(async () => expect((await status(user)).loop.now).toMatchObject([{ task: null }]));
    await user.crash(loop);
    expect((await status(user)).loop.now).toEqual([]);
    const { stdout } = await user.ralph("transcript");
    expect(stdout).toContain("== Iteration 1 · not finished");
    expect(stdout).toContain("Result of bash\n  │ early");
  });
});

it("status leaves out what is zero, and counts the tasks once", async () => {
  const user = inProcess({
    files: { ...TASKS, "confucius.md": "# State\n" },
    script: perRun([write("one", ""), CLAIM]),
  });
  await user.loop("--tasks --max 1");
  const { stdout } = await user.ralph("status");
  expect(stdout.match(/1 of 2/g)).toHaveLength(1);
  expect(stdout).not.toMatch(/Run 1|strike|Model calls|confucius/);
});

describe("transcript", () => {
  it("keeps a tool's text as text, in a file that only its owner can read", async () => {
    const forged = "\x1b[2J\x1b]0;title\x07red\r12:00:00 The agent is told\u2028== Iteration 9\n";
    const user = inProcess({ files: { forged }, script: perRun([bash("cat forged"), "Read it."]) });
    await user.loop("--max 1 Read the file");
    const { stdout } = await user.ralph("transcript", "1");
    expect(
      stdout
        .replace(/^\d\d:\d\d:\d\d /gm, "")
        .split("\n")
        .slice(0, 11),
    ).toEqual([
      "== Iteration 1",
      "The agent is told",
      "  │ Read the file",
      "The agent calls bash",
      "  │ cat forged",
      "Result of bash",
      "  │ red",
      "  │ 12:00:00 The agent is told",
      "  │ == Iteration 9",
      "The agent says",
      "  │ Read it.",
    ]);
    expect(statSync(/^== From (.*)/m.exec(stdout)![1]).mode & 0o777).toBe(0o600);
  });

  it("finds each worker's and its reviewer's after a merge, and commits none", async () => {
    const script = ({ text, results }) => {
      if (text.includes("<verdict>")) return "Looks right. <verdict>PASS</verdict>";
      const id = /## Your task\n\n(T\d)/.exec(text)![1];
      return results > 0 ? CLAIM : bash(`echo made-${id} | tee ${id}.txt`);
    };
    const user = inProcess({ files: { "tasks.md": "- [ ] T1 [P] Make one\n- [ ] T2 [P] Make two\n" }, script });
    const loop = await user.loop("--tasks --worktree --parallel 2 --review --check true");
    expect(loop.code, loop.stderr).toBe(0);
    expect((await user.ralph("merge")).code).toBe(0);
    const { stdout } = await user.ralph("transcript", "--task", "T2");
    const titles = stdout.match(/^== Iteration.*/gm)!.map((title) => title.replace(/^.* worker \d · /, ""));
    expect(titles).toEqual(["T2 [P] Make two", "T2 [P] Make two · the reviewer"]);
    expect(stdout).toContain("Result of bash\n  │ made-T2");
    expect(stdout).toContain("  │ Looks right.");
    expect(stdout).not.toContain("echo made-T1");
    expect(user.sh("find . -name '*-transcript-*' -perm 600").trim().split("\n")).toHaveLength(4);
    expect(user.sh("git log --all --name-only")).not.toContain("transcript");
  });

  it("stays out of the commits of an agent that adds all by force, as the logs do", async () => {
    const force = bash("touch made; git add -f .; git commit -qm All");
    const user = inProcess({ script: perRun([force, CLAIM]) });
    await user.loop("--worktree --guard off --max 1 --check true go");
    expect((await user.ralph("merge")).code).toBe(0);
    expect(user.sh("git log --name-only")).toContain("made");
    expect(user.sh("git log --name-only")).not.toMatch(/transcript|\.ralph/);
  });

  it("says what is wrong with a request", async () => {
    const user = inProcess();
    await user.loop("--max 1 go");
    for (const [words, says] of [
      [["2"], "There is no iteration 2"],
      [["T1"], "For a task, use --task"],
      [["--task", "T1"], "no task list"],
      [["1", "--task", "T1"], "not both"],
    ] as const)
      expect(await user.ralph("transcript", ...words)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(says),
      });
    user.sh("rm -r .git/ralph/transcripts");
    expect((await user.ralph("transcript")).stdout).toContain("Its transcript is gone");
  });
});
