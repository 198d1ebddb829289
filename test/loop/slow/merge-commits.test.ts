// What lands is a commit for each task, with nothing else in it, whole or not at all.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLAIM, bash, gate, inProcess, perRun } from "../../support/in-process.ts";
import { checkoutOf } from "../../support/worktrees.ts";
import { NO_SECRETS, afterTasks, hook, subjectsOf } from "../nights.ts";

const TASKS = ["Task 1", "Task 2", "Task 3"];
const APPENDS = ["echo one >> a", "echo two >> a", "echo three >> a"];
const merged = async (user) => {
  const result = await user.ralph("merge");
  expect(result.code, result.stderr).toBe(0);
  return result.stdout;
};

describe("the commits of a merge", () => {
  it.each([
    [
      "add to the same place",
      APPENDS,
      "echo user >> a",
      "printf '1\\nuser\\none\\ntwo\\nthree\\n' > a",
      "1\nuser\none\n",
    ],
    ["rewrite the same line", ["echo x > a", "echo y > a", "echo z > a"], "echo user > a", "echo both > a", "x\n"],
  ])("are one for each task after a conflict, where all %s", async (_name, tasks, edit, mend, afterFirst) => {
    const user = await afterTasks(tasks, { later: [mend] });
    user.sh(`${edit}; git commit -qam Mine`);
    expect((await user.ralph("merge")).code).toBe(1);
    expect((await user.ralph("resume")).code).toBe(0);
    await merged(user);
    expect(subjectsOf(user)).toEqual(["start", "Mine", ...TASKS]);
    expect(user.sh("git show HEAD~2:a")).toBe(afterFirst);
    expect(user.sh("git log -p")).not.toContain("<<<");
  });

  it.each([
    ["rebased", "git rebase -q main"],
    ["merged", "git merge -q --no-edit main"],
  ])("repeat none of the user's, when the worktree has %s them", async (_name, update) => {
    const user = await afterTasks(["echo 1 > f", "echo 2 > g"], { prepare: "echo uncommitted >> a" });
    user.sh("echo oops > dump; git add dump; git commit -qm Dump");
    user.inCopy(`${update}; echo 3 > h; git add h; git commit -qm 'By hand'`);
    user.sh("git rm -q dump; git commit -qm 'No dump'");
    await merged(user);
    expect(subjectsOf(user)).toEqual(["start", "Dump", "No dump", "Task 1", "Task 2", "By hand"]);
    expect(user.sh("git status -s; ls")).toBe(" M a\n?? tasks.md\na\nf\ng\nh\ntasks.md\n");
  });

  it.each([
    ["one task", [["undo", "--task", "T2"]], ["Task 1", "Task 3"]],
    ["the last two", [["undo", "2"]], ["Task 1"]],
    ["a task that is restored again", [["undo", "--task", "T2"], ["restore"]], TASKS],
  ])("hold no undone work: %s", async (_name, commands, subjects) => {
    const user = await afterTasks(["echo 1 > f", "echo second > g", "echo 3 >> f"], {
      prepare: "git add -A; git commit -qm Plan",
    });
    for (const command of commands) expect((await user.ralph(...command)).code).toBe(0);
    await merged(user);
    expect(subjectsOf(user).slice(2)).toEqual(subjects);
    expect(user.sh("git log -p").includes("second")).toBe(subjects.includes("Task 2"));
    expect(user.read("tasks.md").match(/\[x\]/g)).toHaveLength(subjects.length);
  });

  it("are one for each task in a file that the user has committed only since", async () => {
    const user = await afterTasks(["echo one >> new", "echo two >> new"], { prepare: "echo 0 > new" });
    user.sh("git add new; git commit -qm New");
    await merged(user);
    expect(subjectsOf(user)).toEqual(["start", "New", "Task 1", "Task 2"]);
    expect(user.sh("git show HEAD~:new HEAD:new")).toBe("0\none\n0\none\ntwo\n");
  });

  it("are signed where the user signs", async () => {
    const signing = "git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true";
    const user = await afterTasks(["echo 1 > f"], { prepare: `ssh-keygen -q -t ed25519 -N '' -f ~/key; ${signing}` });
    user.inCopy("echo 2 > g");
    await merged(user);
    expect(user.sh("git log --format=raw -2").match(/^gpgsig/gm)).toHaveLength(2);
  });

  it("leave out an uncommitted edit to a file that the agent has renamed", async () => {
    const files = { long: "1\n2\n3\n4\n5\n6\n7\n8\n" };
    const user = await afterTasks(["mv long moved; echo 1 > f"], { files, prepare: "echo wip >> long" });
    expect(await merged(user)).toContain("moved (it holds your uncommitted changes to long)");
    expect(user.sh("git status -s; git ls-files")).toBe(" D long\n?? moved\n?? tasks.md\na\nf\nlong\n");
  });

  it("leave out a copy of a private file, which is written all the same", async () => {
    const user = await afterTasks(["mv notes moved; echo 1 > f"], { prepare: "echo 'my private thoughts' > notes" });
    expect(await merged(user)).toContain("left uncommitted: moved (it holds content of your notes)");
    expect(user.read("moved")).toBe("my private thoughts\n");
    expect(user.sh("git log --branches -p")).not.toContain("private");
  });
});

describe("a conflict", () => {
  it.each([
    ["a binary file", "printf 'loop\\0' > a", "printf 'user\\0' > a; git commit -qam Mine"],
    ["a file that the user has deleted", "echo loop >> a", "git rm -q a; git commit -qm Gone"],
    ["a file that the loop has deleted", "rm a", "echo user >> a; git commit -qam Mine"],
  ])("that has no markers stands until its note is deleted: %s", async (_name, agent, edit) => {
    const user = await afterTasks([`${agent}; echo work > f`]);
    user.sh(edit);
    expect((await user.ralph("merge")).stderr).toContain("in a, MERGE-CONFLICTS.txt");
    user.inCopy("echo other > g");
    expect((await user.ralph("merge")).code).toBe(1);
    expect(user.inCopy("cat MERGE-CONFLICTS.txt")).toMatch(/^a$[^]*git cat-file --filters \w+:FILE/m);
    user.inCopy("echo both > a; rm MERGE-CONFLICTS.txt");
    await merged(user);
    expect(user.sh("git show HEAD:a; git log --oneline -- MERGE-CONFLICTS.txt")).toBe("both\n");
  });

  it("is settled by an agent that keeps a file which the user has deleted", async () => {
    const user = await afterTasks(["echo loop >> a"], { later: ["rm MERGE-CONFLICTS.txt"] });
    user.sh("git rm -q a; git commit -qm Gone");
    expect((await user.ralph("merge")).code).toBe(1);
    expect((await user.ralph("resume")).code).toBe(0);
    await merged(user);
    expect(user.read("a")).toBe("1\nloop\n");
  });

  it.each([
    ["is still stashed", "true"],
    ["is back", "git stash pop -q"],
  ])("elsewhere costs no edit of an untracked file that %s", async (_name, then) => {
    const user = await afterTasks(["echo loop >> notes; echo loop > a"], {
      prepare: "echo mine > notes",
      later: ["echo both > a"],
    });
    user.sh("git stash -qu; echo user > a; git commit -qam Mine");
    expect((await user.ralph("merge")).stderr).toContain("with your branch in a.");
    expect((await user.ralph("resume")).code).toBe(0);
    user.sh(then);
    await merged(user);
    expect(user.sh("cat notes; git status -s")).toBe("mine\nloop\n?? notes\n?? tasks.md\n");
  });
});

describe("the user's hooks", () => {
  it("keep refused content off their branch, and status says so", async () => {
    const user = await afterTasks(["echo forbidden > f", "echo 2 > g"], { prepare: NO_SECRETS });
    const before = checkoutOf(user);
    expect((await user.ralph("status")).stdout).toMatch(/secret found.*mend it in the worktree/);
    expect(await user.ralph("merge")).toMatchObject({ code: 2, stderr: expect.stringContaining("secret found") });
    expect(checkoutOf(user)).toBe(before);
    user.inCopy("echo fine > f; git commit -qam Mend");
    await merged(user);
    expect(subjectsOf(user)).toEqual(["start", "Task 1", "Task 2"]);
    expect(user.sh("git log -p")).not.toContain("forbidden");
  });

  it("may format the work, which can still be undone", async () => {
    const formatter = hook("pre-commit", "echo formatted > f; git add f");
    const user = await afterTasks(["echo raw > f"], { prepare: formatter });
    expect((await user.ralph("undo", "--task", "T1")).code).toBe(0);
    expect(user.inCopy("ls")).toBe("a\ntasks.md\n");
  });

  it("see what the agent committed past them", async () => {
    const user = await afterTasks(["echo forbidden > f; git add f; git commit -qnm Sneak"], { prepare: NO_SECRETS });
    expect((await user.ralph("merge")).code).toBe(2);
  });

  it("strand nothing when they only dislike the subject", async () => {
    const user = await afterTasks(APPENDS, { prepare: hook("commit-msg", "echo no type; exit 1") });
    await merged(user);
    expect(subjectsOf(user)).toEqual(["start", ...TASKS]);
  });
});

describe("git's own settings", () => {
  it("count for a merge driver, and not for mergeOptions", async () => {
    const user = await afterTasks(["echo loop > a; echo 1 > f"], {
      files: { ".gitattributes": "a merge=ours\n" },
      prepare: "git config merge.ours.driver true; git config branch.main.mergeOptions --squash",
    });
    user.sh("echo user > a; git commit -qam Mine");
    await merged(user);
    expect(user.sh("git show HEAD:a HEAD:f")).toBe("user\n1\n");
  });

  it("may make conflict markers longer, which still never land", async () => {
    const user = await afterTasks(["echo loop > a"], { files: { ".gitattributes": "a conflict-marker-size=32\n" } });
    user.sh("echo user > a; git commit -qam Mine");
    expect((await user.ralph("merge")).code).toBe(1);
    user.inCopy("touch other");
    expect((await user.ralph("merge")).code).toBe(1);
    expect(user.read("a")).toBe("user\n");
  });
});

describe("the worktree", () => {
  it("keeps both versions of an ignored result that is written again after a kill during the checks", async () => {
    const user = await afterTasks(["echo agents > result; echo 1 > f"], {
      files: { ".gitignore": "result\n" },
      check: "test ! -e ~/kill || { rm ~/kill; kill -9 $PPID; }",
    });
    user.home.write("kill", "");
    await user.spawn("merge").closed;
    user.inCopy("echo users > result");
    await merged(user);
    expect(user.sh("cat .ralph/archive/*/result | sort")).toBe("agents\nusers\n");
  });

  it("keeps what the user writes there while the checks run, and a version that is only staged", async () => {
    const user = await afterTasks(["echo 1 > f"], {
      check: "test ! -e ~/now || { echo meanwhile >> f; echo also >> a; }",
    });
    user.inCopy("echo staged > g; git add g; echo later > g");
    user.sh("echo 2 > a; git commit -qam Mine; touch ~/now");
    await merged(user);
    const kept = user.sh(
      "git grep -h -e staged -e meanwhile -e also $(git for-each-ref --format='%(objectname)') | sort -u",
    );
    expect(kept).toBe("also\nmeanwhile\nstaged\n");
    expect(user.sh("cat a f g")).toBe("2\n1\nlater\n");
  });
});

describe("the checkout", () => {
  it.each(["read-tree -m -u", "read-tree --reset -u", "update-ref -m ralph merge"])(
    "is as it was when git fails at %s, with files written",
    async (step) => {
      const user = await afterTasks(["echo new >> a; rm old; mkdir d; echo 1 > d/f"], { files: { old: "old\n" } });
      const before = checkoutOf(user) + user.read("tasks.md");
      const git = user.sh("command -v git").trim();
      const standIn = `#!/bin/sh
case "$*" in *"${step}"*) test -e ~/failed || { touch ~/failed; echo half > a; echo "No space left" >&2; exit 1; };; esac
exec '${git}' "$@"`;
      writeFileSync(join(user.home.dir, "../bin/git"), standIn, { mode: 0o755 });
      expect(await user.ralph("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("No space left") });
      expect(checkoutOf(user) + user.read("tasks.md")).toBe(before);
      await merged(user);
      expect(user.sh("git status -s; cat a d/f")).toBe("?? tasks.md\n1\nnew\n1\n");
    },
  );

  it("gets the ignored files of the loop's that the checks need, and no others", async () => {
    const task = ["mkdir lib; echo util > lib/util; echo 1 > f"];
    const files = { ".gitignore": "lib/\n" };
    const needing = await afterTasks(task, { files, check: "test ! -e f -o -e lib/util" });
    expect(await merged(needing)).toContain("lib/util (git ignores it, and the checks need it)");
    expect(needing.read("lib/util")).toBe("util\n");

    const other = await afterTasks(task, { files });
    expect(await merged(other)).toMatch(/kept in .ralph\/archive.*lib\/util/);
    expect(other.exists("lib")).toBe(false);
  });

  it("gets back an uncommitted edit that the agent dropped, and keeps a private file private", async () => {
    const user = await afterTasks(["git checkout -q main -- a; echo 1 > f"], {
      prepare: "echo mine >> a; chmod 600 a",
    });
    const restore = /git restore \S+/.exec(await merged(user))[0];
    expect(statSync(user.path("a")).mode & 0o777).toBe(0o600);
    expect(user.sh(`git gc -q --prune=now; ${restore} a; cat a`)).toBe("1\nmine\n");
  });

  it.each([
    ["an edit that git is told to overlook", "git update-index --assume-unchanged a; echo mine >> a", "echo 2 > a"],
    ["an ignored file where a folder must go", "echo d >> .git/info/exclude; echo mine > d", "mkdir d; echo 1 > d/f"],
    ["a folder where a file must go", "echo '*.log' >> .git/info/exclude; mkdir d; echo mine > d/x.log", "echo 1 > d"],
  ])("keeps %s", async (_name, edit, agent) => {
    const user = await afterTasks([agent]);
    user.sh(edit);
    expect((await user.ralph("merge")).code).toBe(2);
    expect(user.sh("grep -rh mine . --exclude-dir=.git")).toBe("mine\n");
  });

  it.each(["--attempts 2 --check true Try", "--tasks --max 1"])(
    "is not merged into while %s runs there",
    async (flags) => {
      const held = gate();
      const user = inProcess({
        files: { "tasks.md": "- [ ] One\n" },
        script: perRun([bash("echo 1 > f"), CLAIM], [async () => (await held, "Done.")]),
      });
      await user.loop("--worktree --check true Go");
      const running = user.start("loop", flags);
      await user.model.request(3);
      expect(await user.ralph("merge", "--loop", "go")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("in your checkout"),
      });
      held.open();
      await running.finished();
    },
  );
});
