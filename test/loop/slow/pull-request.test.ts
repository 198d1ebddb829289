import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun } from "../../support/in-process.ts";
import { states } from "../../support/task-loops.ts";
import { checkoutOf } from "../../support/worktrees.ts";
import { NO_SECRETS, REMOTE, afterNight, afterTasks, subjectsOf, withGh } from "../nights.ts";

const onRemote = (user) => user.sh("git -C ../remote log --all -p");
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";

describe("pr", () => {
  it("pushes the loop's commits without the user's uncommitted files, and opens a draft", async () => {
    const user = withGh(await afterNight({ prepare: `${REMOTE}; echo secret >> a` }));
    const before = checkoutOf(user);
    const { code, stdout } = await user.ralph("pr");
    expect([code, stdout, checkoutOf(user)]).toEqual([
      0,
      expect.stringMatching(/Left out.*a, prd.json[^]*pull\/1/),
      before,
    ]);
    expect(user.sh("git -C ../remote log --format=%s ralph/prd")).toBe(
      "Make T3.txt\nMake T2.txt\nMake T1.txt\nstart\n",
    );
    expect(user.sh("git -C ../remote log -p ralph/prd")).not.toMatch(/secret|prd.json/);
    expect(user.home.read("gh-flags")).toBe(
      "pr\ncreate\n--draft\n--title=Make T1.txt, and 2 more tasks\n--body-file=-\n--head=ralph/prd\n--base=main\n",
    );
    expect(user.home.read("gh-body")).toBe((await user.ralph("report", "--markdown")).stdout);
    expect([(await user.ralph("merge")).code, states(user.read("prd.json"))[0]]).toEqual([0, "done"]);
  });

  it("renews its pull request the second time, without undone work, and keeps the ids of the rest", async () => {
    const user = withGh(await afterNight({ prepare: REMOTE }));
    const pushed = () => user.sh("git -C ../remote log --format='%H %aI %cI' ralph/prd").trim().split("\n");
    await user.ralph("pr");
    const first = pushed();
    for (const [, written, committed] of first.slice(0, 3).map((line) => line.split(" ")))
      expect(committed).toBe(written);
    await user.ralph("undo", "--task", "T3");
    expect(await user.ralph("pr")).toMatchObject({ code: 0, stdout: expect.stringContaining("pull/1") });
    expect(pushed()).toEqual(first.slice(1));
    expect(user.home.read("gh-flags")).toMatch(/^pr\nedit\nhttps.*\n--title=Make T1.txt, and 1 more task\n/);
    expect(user.home.read("gh-body")).toBe((await user.ralph("report", "--markdown")).stdout);
  });

  it.each([
    ["on top of the loop's", true],
    ["under the same name", false],
  ])("never pushes over a commit that someone has made %s", async (_, isSecond) => {
    const user = withGh(await afterNight({ prepare: REMOTE }));
    if (isSecond) await user.ralph("pr");
    user.sh(
      `git push -q origin $(git commit-tree -m Theirs -p ${isSecond ? "origin/ralph/prd" : "main"} main^{tree}):refs/heads/ralph/prd; git fetch -q`,
    );
    const { code, stderr } = await user.ralph("pr");
    expect([code, user.sh("git -C ../remote log -1 --format=%s ralph/prd")]).toEqual([2, "Theirs\n"]);
    user.sh(`${/git push .*/.exec(stderr)![0]} --quiet`);
    expect(user.sh("git -C ../remote log -1 --format=%s NAME")).toBe("Make T3.txt\n");
  });

  it("gives a new loop a branch that the remote does not have", async () => {
    const user = await afterNight({ prepare: `${REMOTE}; git push -q origin main:ralph/prd` });
    expect(user.sh("git branch --list --format='%(refname:short)' 'ralph/*'")).toBe("ralph/prd-2\n");
  });

  it("pushes nothing where the checks need those files", async () => {
    const user = withGh(await afterNight({ prepare: `${REMOTE}; touch helper`, flags: "--check 'cat helper'" }));
    expect(await user.ralph("pr")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Without those files, cat helper fails"),
    });
    expect([user.sh("git -C ../remote branch --list 'ralph/*'"), user.home.exists("gh-flags")]).toEqual(["", false]);
  });

  it("pushes the loop's lines of a file, and not the user's uncommitted ones", async () => {
    const user = await afterTasks(["echo loop >> long"], {
      files: { long: LINES },
      prepare: `${REMOTE}; sed -i 1s/.*/uncommitted/ long`,
    });
    expect((await user.ralph("pr")).code).toBe(0);
    expect(user.sh("git -C ../remote show ralph/tasks:long")).toBe(`${LINES}loop\n`);
    expect(user.inCopy("cat long tasks.md")).toMatch(/^uncommitted\n[^]*loop\n- \[x\]/);
  });

  const COMMIT_PRIVATE = "echo private > mine; git add mine; git commit -qm Mine";
  it.each([
    ["an unpushed commit", COMMIT_PRIVATE, "true", ""],
    ["a branch that was never pushed", `git switch -qc experiment; ${COMMIT_PRIVATE}`, "true", ""],
    [
      "a commit that is amended later",
      COMMIT_PRIVATE,
      "true",
      "echo > mine; git commit -qa --amend -m Mine; git push -q origin main",
    ],
    [
      "a branch that the agent merges",
      `git switch -qc side; ${COMMIT_PRIVATE}; git switch -q main`,
      "git merge -q side",
      "",
    ],
    [
      "a commit that was taken off the remote",
      `${COMMIT_PRIVATE}; git push -q origin main`,
      "true",
      "git -C ../remote update-ref refs/heads/main main~",
    ],
    ["a tag", "git tag -am private v1; git config push.followTags true", "true", ""],
  ])("leaves out %s", async (_name, prepare, agent, later) => {
    const user = await afterTasks([`${agent}; echo work > f`], { prepare: `${REMOTE}; ${prepare}` });
    user.sh(later);
    expect((await user.ralph("pr")).code).toBe(0);
    expect(user.sh("git -C ../remote show ralph/tasks:f; git -C ../remote tag")).toBe("work\n");
    expect(onRemote(user)).not.toContain("private");
  });

  it("leaves out a dropped commit of the user's that a rebase has made again", async () => {
    const user = await afterTasks(["echo work > f"], { prepare: `${REMOTE}; ${COMMIT_PRIVATE}` });
    user.sh("git reset -q --hard HEAD~; git commit -q --allow-empty -m Other; git push -q origin main");
    user.inCopy("git rebase -q main");
    expect((await user.ralph("pr")).code).toBe(0);
    expect(subjectsOf(user, "origin/ralph/tasks")).toEqual(["start", "Other", "Task 1"]);
  });

  const NOTE = "echo 'my private thoughts' > mine";
  it.each([
    ["edits an untracked file", NOTE, "echo more >> mine", "mine"],
    ["renames an untracked file", NOTE, "mv mine theirs", "theirs (it holds content of your mine)"],
    [
      "copies a key out of an ignored file",
      "printf 'PORT=3000\\nAPI_KEY=private-12345\\n' > .env; echo .env >> .git/info/exclude",
      ". ./.env; echo \"const key = '$API_KEY';\" >> a",
      "a (it holds content of your .env)",
    ],
    [
      "copies a linked file",
      "echo 'my private thoughts' > ../shared; ln -s ../shared mine",
      "cp mine copy",
      "copy (it holds content",
    ],
    [
      "edits a file of an unpushed commit",
      `${NOTE}; git add mine; git commit -qm Mine`,
      "echo more >> mine",
      "mine (it holds changes",
    ],
    [
      "copies a file of an unpushed commit",
      `${NOTE}; git add mine; git commit -qm Mine`,
      "cp mine copy",
      "copy (it holds changes to mine",
    ],
    [
      "takes a file from another branch",
      `git switch -qc side; ${NOTE}; git add mine; git commit -qm Mine; git switch -q main`,
      "git checkout side -- mine",
      "mine (it holds changes",
    ],
    [
      "takes a file from the stash",
      `${NOTE}; git stash -qu -- mine`,
      "git show stash^3:mine > copy",
      "copy (it holds changes",
    ],
    [
      "copies an edit that git is told to overlook",
      "git update-index --skip-worktree a; echo 'my private setting' >> a",
      "cp a b",
      "b (it holds content of your a)",
    ],
  ])("refuses work that %s, by name", async (_name, prepare, agent, named) => {
    const user = await afterTasks([`${agent}; echo work > f`], { prepare: `${REMOTE}; ${prepare}` });
    expect(await user.ralph("pr")).toMatchObject({ code: 2, stderr: expect.stringContaining(named) });
    expect(user.sh("git -C ../remote branch")).toBe("* main\n");
  });

  it("takes no branch that the agent has left behind for the user's", async () => {
    const tried = "git switch -qc tried; echo 'a line that the agent wrote' > f; git add f; git commit -qm Try";
    const user = await afterTasks([`${tried}; git switch -q ralph/tasks; git show tried:f > f`], { prepare: REMOTE });
    expect((await user.ralph("pr")).code).toBe(0);
  });

  it("pushes no earlier commit that holds what a later one took out again", async () => {
    const user = await afterTasks(["cp mine copy; echo 1 > f", "echo own > copy"], {
      prepare: `${REMOTE}; ${NOTE}; git add mine; git commit -qm Mine`,
    });
    expect((await user.ralph("pr")).code).toBe(0);
    expect(onRemote(user)).not.toContain("private");
  });

  it("pushes nothing whose checks need an ignored file, until that is committed", async () => {
    const user = await afterTasks(["mkdir lib; echo util > lib/util; echo 1 > f"], {
      files: { ".gitignore": "lib/\n" },
      prepare: REMOTE,
      check: "test ! -e f -o -e lib/util",
    });
    expect((await user.ralph("pr")).stderr).toContain("only with files that git ignores: lib/util");
    user.inCopy("git add -f lib/util; git commit -qm Util");
    expect((await user.ralph("pr")).code).toBe(0);
  });

  it("sends no key that the agent has quoted, and takes an example of the settings", async () => {
    const key = "sk_live_0123456789";
    const agent = bash(`sed 's/=sk.*/=/' .env > .env.example; echo 1 > f; git add f; git commit -qm 'Try ${key}'`);
    const words = `Tested with ${key}.\n<concern>${key} is a live key.</concern>\n${CLAIM}`;
    const user = withGh(inProcess({ files: { ".gitignore": ".env\n" }, script: perRun([agent, words]) }));
    user.write(".env", `NODE_ENV=development\nLOG_LEVEL=debug\nPORT=3000\nAPI_KEY=${key}\n`);
    user.sh(REMOTE);
    await user.loop("--worktree --check true Go");
    expect((await user.ralph("pr")).code).toBe(0);
    expect(onRemote(user)).toMatch(/Tested with \[secret][^]*\+API_KEY=\n[^]*Try \[secret]/);
    expect(onRemote(user) + user.home.read("gh-body")).not.toContain("0123456789");
  });

  it("pushes nothing that the hook refuses, until it is mended", async () => {
    const user = await afterTasks(["echo forbidden > f"], { prepare: `${REMOTE}; ${NO_SECRETS}` });
    expect(await user.ralph("pr")).toMatchObject({ code: 2, stderr: expect.stringContaining("secret found") });
    user.inCopy("echo fine > f");
    expect((await user.ralph("pr")).code).toBe(0);
    expect(onRemote(user)).not.toContain("forbidden");
    expect((await user.ralph("status")).stdout).not.toContain("hook refused");
  });

  it.each([
    ["on the remote's newest commit", "b", ["start", "Theirs", "Task 1"]],
    ["where the work began, if it conflicts with that", "a", ["start", "Task 1"]],
  ])("builds %s", async (_name, file, subjects) => {
    const user = await afterTasks(["echo loop > a"], { prepare: REMOTE });
    user.sh(
      `git clone -q ../remote ../other; cd ../other; echo theirs > ${file}; git add .; git -c user.name=C -c user.email=c@example.com commit -qm Theirs; git push -q`,
    );
    expect((await user.ralph("pr")).code).toBe(0);
    expect(subjectsOf(user, "origin/ralph/tasks")).toEqual(subjects);
  });

  it("names a fork's head by its owner", async () => {
    const addresses = [
      "git init -q --bare ../fork",
      "git remote set-url origin git@example.com:team/shop.git",
      "git remote add mine https://example.com/me/shop",
      "git config url.../remote.insteadOf git@example.com:team/shop.git",
      "git config url.../fork.insteadOf https://example.com/me/shop",
      "git config branch.main.remote origin; git config remote.pushDefault mine",
    ];
    const user = await afterTasks(["echo work > f"], { prepare: [REMOTE, ...addresses].join("; ") });
    expect((await user.ralph("pr")).code).toBe(0);
    expect(user.home.read("gh-flags")).toContain("--head=me:ralph/tasks\n--base=main\n--repo=example.com/team/shop\n");
    expect(user.sh("git -C ../fork show ralph/tasks:f")).toBe("work\n");
  });

  it("keeps what is done in the worktree after a kill during its checks", async () => {
    const user = await afterTasks(["echo work > f"], {
      prepare: `${REMOTE}; echo notes > notes`,
      check: "test ! -e ~/kill || { rm ~/kill; kill -9 $PPID; }",
    });
    user.home.write("kill", "");
    await user.spawn("pr").closed;
    user.inCopy("test ! -e notes && echo committed > mine && git add mine && git commit -qm Mine && echo edited >> f");
    expect((await user.ralph("merge")).code).toBe(0);
    expect(["f", "mine", "notes"].map(user.read)).toEqual(["work\nedited\n", "committed\n", "notes\n"]);
  });
});
