import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun, write } from "../../support/in-process.ts";
import { states } from "../../support/task-loops.ts";
import { checkoutOf, doesItsTask, loopsOf } from "../../support/worktrees.ts";
import { afterNight, afterTasks } from "../nights.ts";

const SUBJECTS = "git log --format=%s";
const BEFORE_LANDING = ["merge-tree", "update-ref --no-deref HEAD", "reset --quiet"];

describe("merge", () => {
  it("lands the loop's commits on the branch as it is now, and leaves what is uncommitted so", async () => {
    const user = await afterNight({ prepare: "echo wip >> a" });
    user.sh("echo 1 > b; git add b; git commit -qm Mine b; echo more >> a; echo 1 > staged; git add staged");
    await user.ralph("undo", "--task", "T2");
    const { code, stdout } = await user.ralph("merge");
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/into main, as 2 commits[^]*still uncommitted: prd.json/),
    ]);
    expect(user.sh(SUBJECTS)).toMatch(/^Make T3.txt\nMake T1.txt\nMine\nstart\n$/);
    expect(user.sh("git status -s; git branch; ls T*; git log --oneline -- prd.json")).toBe(
      " M a\nA  staged\n?? prd.json\n* main\nT1.txt\nT3.txt\n",
    );
    expect([user.read("a"), states(user.read("prd.json"))]).toEqual(["1\nwip\nmore\n", ["done", "pending", "done"]]);
    expect(await loopsOf(user)).toEqual([]);
    expect((await user.ralph("status")).stdout).toContain("ralph/prd, merged");
    expect((await user.ralph("undo", "--task", "T3")).code).toBe(0);
    expect([user.exists("T3.txt"), user.exists("b")]).toEqual([false, true]);
  });

  it.each([
    ["committed since", "", "git add -A; git commit -qm Plan", ""],
    ["ignored", "echo prd.json >> .git/info/exclude", "", ""],
  ])("brings the ticks to a plan that is %s", async (_name, prepare, since, status) => {
    const user = await afterNight({ prepare });
    user.sh(since);
    expect((await user.ralph("merge")).code).toBe(0);
    expect([user.sh("git status -s"), states(user.read("prd.json"))]).toEqual([status, Array(3).fill("done")]);
    expect(user.sh("git ls-files prd.json") !== "").toBe(since !== "");
  });

  it("refuses any other overlap with uncommitted work by name", async () => {
    const user = await afterNight();
    user.sh("echo mine > T1.txt; echo mine > T2.txt; echo T2.txt >> .git/info/exclude");
    const before = checkoutOf(user);
    const { code, stderr } = await user.ralph("merge");
    expect([code, stderr]).toEqual([2, expect.stringContaining("T1.txt, T2.txt.")]);
    expect([checkoutOf(user), user.read("T2.txt")]).toEqual([before, "mine\n"]);
  });

  it("hands a conflict to the agent, and lands no marker", async () => {
    const user = inProcess({
      files: { a: "1\n" },
      script: perRun([write("a", "agent\n"), CLAIM], [bash("touch other"), CLAIM], [write("a", "both\n"), CLAIM]),
    });
    await user.loop("--worktree --check true go");
    user.sh("echo user > a; git commit -qam Mine");
    const before = checkoutOf(user);
    for (const { code, stderr } of [await user.ralph("merge"), await user.ralph("merge")])
      expect([code, stderr, checkoutOf(user)]).toEqual([
        1,
        expect.stringMatching(/conflicts with your branch in a[^]*ralph resume/),
        before,
      ]);
    expect((await user.ralph("status")).stdout).toContain("The last merge failed: a conflicts");
    expect((await user.ralph("resume")).code).toBe(0);
    expect(
      user.model
        .runs()
        .slice(1)
        .map(({ text }) => /Resolve the conflicts.*: a/.test(text)),
    ).toEqual([true, true]);
    expect((await user.ralph("merge")).code).toBe(0);
    expect([user.read("a"), user.sh("git log -p")]).toEqual(["both\n", expect.not.stringContaining("<<<<")]);
  });

  it("takes a failed merge back before an undo or another merge, and never undoes the user's commit", async () => {
    const user = inProcess({
      files: { a: "1\n" },
      script: perRun([write("a", "agent\n"), CLAIM], [write("a", "both\n"), CLAIM]),
    });
    await user.loop("--worktree --check true go");
    user.sh("git switch -qc other; echo user > a; git commit -qam Mine");
    expect((await user.ralph("merge")).code).toBe(1);
    await user.ralph("undo");
    expect(user.sh("git log --format=%s ralph/go; git show ralph/go:a")).toMatch(/^Put files back.*\n.*\nstart\n1\n$/);
    await user.ralph("restore");
    expect((await user.ralph("merge")).code).toBe(1);
    await user.ralph("resume");
    expect(await user.ralph("undo", "1")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("would take them out"),
    });
    expect([(await user.ralph("merge")).code, user.read("a")]).toEqual([0, "both\n"]);
  });

  it("lands on the right branch after a conflict with the wrong one, and names an uncommitted file that goes", async () => {
    const user = inProcess({ files: { a: "1\n" }, script: perRun([bash("echo agent > a; rm notes"), CLAIM]) });
    user.write("notes", "mine\n");
    await user.loop("--worktree --guard off --check true go");
    user.sh("git switch -qc other; echo user > a; git commit -qam Mine");
    expect((await user.ralph("merge")).code).toBe(1);
    user.sh("git switch -q main");
    const { code, stdout } = await user.ralph("merge");
    expect([code, user.read("a"), user.exists("notes")]).toEqual([0, "agent\n", false]);
    expect(user.sh(`${/git restore \S+/.exec(stdout)[0]} notes; cat notes`)).toBe("mine\n");
  });

  it("takes a plan that the user has added to, once that is committed", async () => {
    const user = inProcess({ script: perRun([write("a", "x"), CLAIM]) });
    user.write("TODO.md", "- [ ] One\n");
    await user.loop("--worktree --tasks");
    user.sh("echo '- [ ] Two' >> TODO.md; git add -A; git commit -qm Plan");
    expect([(await user.ralph("merge")).code, user.read("TODO.md")]).toEqual([0, "- [x] One\n- [ ] Two\n"]);
  });

  it("hands a check that is red only on the merged files to the agent", async () => {
    const user = await afterNight({
      flags: "--check 'test ! -e mine -o ! -e T1.txt -o -e glue'",
      script: (request) =>
        request.text.includes("were merged") ? ([write("glue", "x")][request.step] ?? CLAIM) : doesItsTask(request),
    });
    user.sh("touch mine; git add mine; git commit -qm Mine");
    const before = checkoutOf(user);
    const { code, stderr } = await user.ralph("merge");
    expect([code, stderr, checkoutOf(user)]).toEqual([1, expect.stringContaining("-e glue fails"), before]);
    expect((await user.ralph("resume")).code).toBe(0);
    expect([(await user.ralph("merge")).code, user.exists("glue")]).toEqual([0, true]);
  });

  it("wants --unfinished for a loop that did not finish, and says when to reinstall", async () => {
    const user = inProcess({ script: perRun([write("package.json", "{}"), "Half."]) });
    await user.loop("--worktree --max 1 --check true go");
    expect(await user.ralph("merge")).toMatchObject({ code: 2, stderr: expect.stringContaining("--unfinished") });
    expect(await user.ralph("merge", "--unfinished")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Reinstall"),
    });
  });

  it("lands nothing when the user commits during its checks", async () => {
    const user = await afterNight({ flags: "--check 'bash ~/check.sh; true'" });
    user.home.write("check.sh", `git -C '${user.dir}' commit -q --allow-empty -m Meanwhile; rm ~/check.sh`);
    expect((await user.ralph("merge")).stderr).toContain("moved while the checks ran");
    expect(user.exists("T1.txt")).toBe(false);
    expect((await user.ralph("merge")).code).toBe(0);
  });

  it("has its hidden ignored files back at an undo, after a kill -9 during the checks", async () => {
    const user = await afterTasks(["mkdir out; echo night > out/results; echo 1 > f"], {
      files: { ".gitignore": "out/\n" },
      check: "test ! -e ~/pid || kill -9 $(cat ~/pid)",
    });
    const merge = user.spawn("merge");
    user.home.write("pid", String(merge.child.pid));
    await merge.closed;
    expect(user.inCopy("ls out")).toBe("");
    await user.ralph("undo");
    expect(user.inCopy("cat out/results")).toBe("night\n");
  });

  // A stand-in for git kills the command when it gets to that step.
  it.each([...BEFORE_LANDING, "read-tree -m -u", "read-tree --reset", "worktree remove"])(
    "leaves the checkout as it was or merged after a kill -9 at git %s",
    async (step) => {
      const user = await afterNight();
      user.sh("touch mine; git add mine; git commit -qm Mine");
      const [before, git] = [checkoutOf(user), user.sh("command -v git").trim()];
      const [pid, done] = [user.home.path("pid"), user.home.path("done")];
      const standIn = `#!/bin/sh
case "$*" in *"${step}"*) test -e '${pid}' && kill -9 "$(cat '${pid}')" && rm '${pid}';; esac
'${git}' "$@"; code=$?
case "$*" in *ORIG_HEAD*) touch '${done}';; esac
exit $code`;
      writeFileSync(join(user.home.dir, "../bin/git"), standIn, { mode: 0o755 });
      const merge = user.spawn("merge");
      writeFileSync(pid, String(merge.child.pid));
      await merge.closed;
      expect(merge.child.signalCode).toBe("SIGKILL");
      if (BEFORE_LANDING.includes(step)) expect(checkoutOf(user)).toBe(before);
      else {
        await expect.poll(() => user.home.exists("done"), { timeout: 30_000 }).toBe(true);
        expect([user.sh("git status -s"), states(user.read("prd.json"))[2]]).toEqual(["?? prd.json\n", "done"]);
      }
      await user.ralph("merge");
      expect([await loopsOf(user), user.sh(`${SUBJECTS}; git branch`)]).toEqual([
        [],
        "Make T3.txt\nMake T2.txt\nMake T1.txt\nMine\nstart\n* main\n",
      ]);
    },
  );
});
