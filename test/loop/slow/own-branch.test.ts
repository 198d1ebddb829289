// A loop in a worktree commits only on its own branch, and only what is its own.
import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun } from "../../support/in-process.ts";
import { afterTasks, subjectsOf } from "../nights.ts";

const onBranches = (user) => user.sh("git log --branches -p");
const PRIVATE =
  "echo private > notes; echo private > .env; echo .env > .gitignore; git add .gitignore; git commit -qm Ignore";

describe("the user's private files", () => {
  it.each([
    ["leaves them alone", "true"],
    ["edits them", "echo more >> notes; echo more >> .env"],
    ["commits everything", "git add -A; git commit -qm All"],
    ["stops ignoring one", ": > .gitignore; git add -A; git commit -qm All; echo more >> .env"],
    [
      "commits them on a branch that it then leaves",
      "git switch -qc side; git add -Af; git commit -qm All; git switch -q --detach; git reset -q ralph/tasks; git switch -q ralph/tasks",
    ],
  ])("are on no branch when the agent %s", async (_name, agent) => {
    const user = await afterTasks([`${agent}; echo 1 > f`, "echo more >> .env; echo 2 > g"], { prepare: PRIVATE });
    expect(user.sh("git show ralph/tasks:f ralph/tasks:g")).toBe("1\n2\n");
    expect(onBranches(user)).not.toContain("private");
    expect((await user.ralph("merge")).code).toBe(0);
    expect(onBranches(user)).not.toContain("private");
    expect(user.read("notes")).toMatch(/^private\n/);
  });

  it.each([["resume"], ["discard"]])("leave a branch that the agent made before a kill -9, at %s", async (next) => {
    const commitsAll = bash("git switch -qc feature; echo 1 > f; git add -A; git commit -qm All");
    const user = inProcess({ files: { a: "1\n" }, script: perRun([commitsAll, HANG], CLAIM) });
    user.write("notes", "private\n");
    const loop = user.spawn("loop", "--worktree --guard off go");
    await user.model.request(2);
    loop.kill("SIGKILL");
    await loop.closed;
    expect(onBranches(user)).toContain("private");
    expect((await user.ralph(next)).code).toBe(0);
    expect(onBranches(user)).not.toContain("private");
    expect(user.sh("git show feature:f")).toBe("1\n");
  });

  it("are not committed in the checkout either, once they are no longer ignored", async () => {
    const user = inProcess({
      script: perRun([bash(": > .gitignore"), "Half."], [bash("echo more >> .env; echo 1 > f"), CLAIM]),
    });
    user.sh(PRIVATE);
    const { stderr } = await user.loop("--commit --check true Go");
    expect(stderr).toContain("Not committed: .env");
    expect(user.sh("git ls-files")).toBe(".gitignore\nf\n");
  });

  it("keep an undone edit when the worktree goes", async () => {
    const user = await afterTasks(["echo agents >> .env; echo 1 > f"], { prepare: PRIVATE });
    const save = /saved as (s\d+)/.exec((await user.ralph("undo")).stdout)[1];
    await user.ralph("discard");
    const { stderr } = await user.ralph("restore", save, "--loop", "ralph/tasks");
    expect(user.sh(`cat .env '${/is in (.*)/.exec(stderr)[1]}'`)).toBe("private\nprivate\nagents\n");
  });

  it("do not include what the loop adds to a folder that was ignored", async () => {
    const user = await afterTasks([": > .gitignore", "echo 1 > lib/new"], {
      files: { ".gitignore": "lib/\n" },
      prepare: "mkdir lib; echo private > lib/old",
    });
    expect(user.sh("git ls-tree -r --name-only ralph/tasks lib")).toBe("lib/new\n");
  });
});

describe("an agent that leaves the loop's branch", () => {
  it.each([
    ["for a new one", "git switch -qc feature; echo 1 > f; git add f; git commit -qm Own"],
    ["for a detached HEAD", "git switch -q --detach; echo 1 > f; git add f; git commit -qm Own"],
    ["for one of the user's", "git switch -q side; echo 1 > f"],
    ["and commits on one of the user's", "git switch -q side; echo 1 > f; git add f; git commit -qm Own"],
  ])("%s has its work taken, and moves no other branch", async (_name, agent) => {
    const user = await afterTasks(["echo 0 > e", agent], { prepare: "git branch side" });
    expect(user.sh("git branch --format='%(refname:short)'")).toBe("main\nralph/tasks\nside\n");
    expect(subjectsOf(user, "side")).toEqual(["start"]);
    expect((await user.ralph("merge")).code).toBe(0);
    expect(user.sh("git show HEAD:e HEAD:f")).toBe("0\n1\n");
  });

  it("for one that the user has just made takes none of their commits", async () => {
    const users = 'git -C "$(git rev-parse --git-common-dir)/.."';
    const meanwhile = `${users} switch -qc side; ${users} commit -q --allow-empty -m Mine; ${users} switch -q main`;
    const user = await afterTasks([`${meanwhile}; git switch -q side; echo 1 > f`]);
    expect(subjectsOf(user, "side")).toEqual(["start", "Mine"]);
    expect(subjectsOf(user, "ralph/tasks")).toEqual(["start", "Task 1"]);
  });

  it("gets no commit there when its changes cannot come back", async () => {
    const user = await afterTasks(["echo loop > a", "git switch -q side; echo other > a"], {
      prepare: "git branch side",
      code: 5,
    });
    expect((await user.ralph("merge", "--unfinished")).stderr).toContain("no longer on ralph/tasks");
    expect((await user.ralph("discard")).code).toBe(0);
    expect(subjectsOf(user, "side")).toEqual(["start"]);
  });
});

describe("work in another repository", () => {
  const SUBMODULE =
    "git init -q ../auth; (cd ../auth; echo old > page; git add .; git commit -qm auth); git -c protocol.file.allow=always submodule add -q ../auth auth; git commit -qm Auth";

  it("is refused until the agent has removed the .git that it made", async () => {
    const scaffold =
      "mkdir web; cd web; git init -q; echo app > app; git add .; git commit -qm init; cd ..; git add web; git commit -qm Web";
    const user = await afterTasks([scaffold], { later: ["rm -rf web/.git"] });
    expect(user.model.runs()[1].text).toContain("delete its .git folder");
    expect((await user.ralph("merge")).code).toBe(0);
    expect(user.sh("git show HEAD:web/app")).toBe("app\n");
  });

  it.each([
    ["a submodule", SUBMODULE, "echo new > auth/page"],
    [
      "a clone of the user's",
      "git init -q auth; (cd auth; git commit -q --allow-empty -m auth)",
      "echo new > auth/page",
    ],
  ])("is neither ticked nor merged: %s", async (_name, prepare, agent) => {
    const user = await afterTasks([agent], { prepare, code: 3 });
    expect(user.inCopy("cat tasks.md")).toBe("- [ ] T1 Task 1\n");
    expect(await user.ralph("merge", "--unfinished")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("The work in auth cannot leave"),
    });
  });

  it("does not include a clone in an ignored folder", async () => {
    const user = await afterTasks(["git init -q tmp/tool; touch tmp/tool/x; echo 1 > f"], {
      files: { ".gitignore": "tmp/\n" },
    });
    expect((await user.ralph("merge")).code).toBe(0);
  });
});
