// What the user does while a loop runs stays theirs, and what the loop takes away is named with the way back.
import { rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";

const CONFLICT =
  "git switch -qc side; echo s > c; git add c; git commit -qm side; git switch -q main; echo m > c; git add c; git commit -qm mine";
const TASK = { "TODO.md": "- [ ] Hard one\n" };
const STUCK = "--tasks --max 12";

/**
 * The agent runs one shell line in each iteration, unseen by the guard. `user` is what the user does after the first:
 * `inCheck` while its check runs, `inPause` in a pause.
 */
function project(lines, { files = {}, reply = "Edited.", inCheck = "", inPause = "" } = {}) {
  const waiting = [...lines];
  const user = inProcess({
    files: { a: "0\n", u: "0\n", ...files },
    script() {
      if (waiting.length === lines.length) user.sh(inPause ? "touch .ralph/PAUSE" : "touch .git/due");
      user.sh(`exec 2>&1; ${waiting.shift() ?? "true"}`);
      return reply;
    },
  });
  user.write(".git/check", `if rm .git/due 2>/dev/null; then ${inCheck || "true"}; fi`);
  async function loop(flags) {
    const running = user.start("loop", `--check "sh .git/check" ${flags} go`);
    if (inPause) {
      await running.printed(/^Paused/m);
      user.sh(`exec 2>&1; ${inPause}`);
      rmSync(user.path(".ralph/PAUSE"));
    }
    return running.finished();
  }
  const state = () => user.sh("git log --format=%s; git status -sb; git stash list --format=%gs");
  return { ...user, loop, state };
}

describe("what is made during a run", () => {
  const EVERYTHING =
    "echo 7 > u; git stash -qm idea; git switch -qc hotfix; touch new; git add new; git commit -qm fix; echo 1 > u; git add u; echo 2 > u";

  it("is saved, named in the notice, the summary, the log and the report, and comes back", async () => {
    const { loop, ralph, state, sh, read } = project([EVERYTHING]);
    const { stderr } = await loop("--attempts 1 --until false");
    expect(state()).toBe("start\n## main\n");
    const named =
      /new, u; 1 commit \(\w+ fix\); the branch hotfix; the staged version of u; 1 stash entry \(On main: idea\)/g;
    expect(stderr.match(named)).toHaveLength(2);
    expect(stderr).toContain("To get it back: ralph restore s1");
    expect((await ralph("log")).stdout).toMatch(named);
    await ralph("report");
    expect(read(".ralph/report.html")).toMatch(named);

    sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    await ralph("restore", "s1");
    expect([state(), sh("git show :u; cat u")]).toEqual(["fix\nstart\n## hotfix\nMM u\nOn main: idea\n", "1\n2\n"]);
    await ralph("restore");
    expect(state()).toBe("start\n## main\n");
  });

  it("comes back on a branch of its own once HEAD has moved on", async () => {
    const { loop, ralph, sh } = project(["echo 1 > u; git commit -qam fix"]);
    await loop("--attempts 1 --until false");
    sh("git commit -q --allow-empty -m later; git branch saved");
    const branch = /on the branch (\S+)\.$/m.exec((await ralph("restore", "s1")).stdout)[1];
    expect(sh(`git log --format=%s ${branch}; git log --format=%s; git status -s`)).toBe(
      "fix\nstart\nlater\nstart\n M u\n",
    );
  });

  it.each([
    ["main", ""],
    ["saved/*", "git commit -q --allow-empty -m later"],
  ])("comes back on %s, if it was committed before a switch to a new branch", async (branch, since) => {
    const { loop, ralph, sh } = project(["git commit -q --allow-empty -m fix; git switch -qc hotfix HEAD~"]);
    await loop("--attempts 1 --until false");
    sh(since);
    await ralph("restore", "s1");
    expect(sh(`git branch --list --format='%(subject)' '${branch}'`)).toBe("fix\n");
  });

  it.each([
    ["a branch of its own", "git switch -qc idea", "idea\nsecond\nstart\n## main\n"],
    ["a detached HEAD", "git switch -q --detach", "idea\nsecond\nstart\n## main\n"],
    ["a branch without the user's last commit", "git switch -qc idea HEAD~", "second\nstart\n## main\n M a\n"],
  ])("comes to the user's branch with a winner that ended on %s", async (_, switched, expected) => {
    const { loop, ralph, sh, state, read } = project([`${switched}; echo 1 > a; git commit -qam idea`]);
    sh("git commit -q --allow-empty -m second");
    const { stderr } = await loop("--attempts 1");
    expect(state()).toBe(expected);
    expect(read("a")).toBe("1\n");

    const save = /Your checkout has not switched.* ralph restore (s\d+)/.exec(stderr)![1];
    await ralph("restore", save);
    expect(sh("git log --branches HEAD --format=%s")).toContain("idea");
  });

  it("comes to a branch that the user has made since the winner began", async () => {
    const lines = ["git switch -qc idea; echo 1 > a; git commit -qam idea", "echo 2 | tee a > u"];
    const { loop, state, sh } = project(lines, { inPause: "git switch -qc mine" });
    await loop("--attempts 2");
    expect(state()).toBe("idea\nstart\n## mine\n");
    expect(sh("git log --format=%s main")).toBe("start\n");
  });

  it("goes back without what the user stashes, stages and edits at that very moment", async () => {
    const { start, sh, state, read } = project(["echo 1 > a; git stash -qm agents; echo 2 | tee a > b; git add b"]);
    const running = start("loop", "--attempts 1 --until false go");
    await running.printed("Saved before");
    sh("echo 1 > u; git stash push -qm mine u; echo 2 > u; git add u; echo mine > a");
    await running.finished();
    expect([state(), read("a")]).toEqual(["start\n## main\n M a\nM  u\nOn main: mine\n", "mine\n"]);
  });

  it("does not cost the user a stash entry that the agent popped", async () => {
    const { loop, sh, state } = project(["git stash pop -q"]);
    sh("echo precious > u; git stash -qm mine");
    await loop("--attempts 1 --until false");
    expect(state()).toBe("start\n## main\nOn main: mine\n");
  });

  it("inside a submodule is named as not put back, and no trial builds on it", async () => {
    const { loop, sh, model } = project(["echo 1 | tee a > lib/f"]);
    sh("git init -q lib; cd lib; touch f; git add f; git -c user.name=a -c user.email=a@b commit -qm one");
    const { code, stderr } = await loop("--score 'echo 1' --max 3");
    expect([code, model.requests.length, sh("cat a")]).toEqual([5, 1, "0\n"]);
    expect(stderr).toContain("not wholly set aside: lib could not be put back");
  });
});

describe.each([
  ["a failed task", STUCK],
  ["a discarded attempt", "--attempts 2 --until false"],
  ["a ratchet's worse iteration", "--score 'echo 1' --max 2"],
])("%s", (_, flags) => {
  it.each([
    ["a commit", "echo 1 > u; git commit -qm mine u", "mine\nagents\nstart\n## main\n M a\n"],
    ["a branch", "git switch -qc mine", "agents\nstart\n## mine\n M a\n"],
    ["a staged edit", "echo 1 > u; git add u", "start\n## main\nM  u\n"],
    ["a stash entry", "echo 1 > u; git stash push -qm mine u", "start\n## main\nOn main: mine\n"],
  ])("leaves %s that was made during its check", async (_, inCheck, expected) => {
    const { loop, state, read, sh } = project(["echo 1 > a; git commit -qam agents; touch b"], {
      files: TASK,
      inCheck,
    });
    await loop(flags);
    sh("git restore TODO.md");
    expect([state(), read("a")]).toEqual([expected, "0\n"]);
  });
});

describe("a failed task", () => {
  it("leaves what the user edited, staged and branched in a pause, and names the file that they share", async () => {
    const inPause = "git switch -qc mine; echo staged > u; git add u; echo later > u; echo fix >> a";
    const { loop, sh } = project(["echo 1 | tee a > b", "touch c"], { files: TASK, inPause });
    const { stderr } = await loop(STUCK);
    expect(sh("git restore TODO.md; git status -sb; git show :u; cat u a")).toBe(
      "## mine\n M a\nMM u\nstaged\nlater\n1\nfix\n",
    );
    expect(stderr).toContain("because you changed or committed them since: a.");
  });

  it("leaves what the user staged, even if that is what the agent had staged before", async () => {
    const { loop, ralph, sh } = project(["echo 1 > b; git add b", "git rm -q --cached b"], { files: TASK });
    await loop("--tasks --max 2");
    sh("git add b");
    await ralph("resume", "--max", "12");
    expect(sh("git ls-files b")).toBe("b\n");
  });

  it("is not rewound in the middle of the user's merge", async () => {
    const { loop, sh } = project(["echo 1 > a"], { files: TASK });
    sh(`${CONFLICT}; git merge side; true`);
    expect((await loop(STUCK)).stderr).toContain("because a merge is under way: a.");
    expect(sh("cat a; git ls-files -u | wc -l; ls .git/MERGE_HEAD")).toBe("1\n2\n.git/MERGE_HEAD\n");
  });
});

describe.each([
  ["merge", "git merge side"],
  ["rebase", "git rebase side"],
  ["cherry-pick", "git cherry-pick side"],
  ["bisect", "git bisect start"],
])("in the middle of a %s", (operation, begin) => {
  it("trials neither start nor resume, and nothing is committed", async () => {
    const { loop, sh, ralph } = project(["true", "touch b"]);
    sh(CONFLICT);
    await loop("--attempts 1 --until false");
    const head = sh(`${begin} >/dev/null 2>&1; git rev-parse @`);
    const refused = { code: 2, stderr: expect.stringContaining(`A ${operation} is under way`) };
    expect(await ralph("resume", "--max", "2")).toMatchObject(refused);
    expect(await loop("--score 'echo 1'")).toMatchObject(refused);
    expect((await loop("--commit --max 1")).stderr).toContain(`Could not commit: a ${operation} is under way`);
    expect(sh("git rev-parse @")).toBe(head);
  });
});

it("a pause outlasts git clean", async () => {
  const { start, sh, ralph, model } = project(["touch b"], { inPause: "yes" });
  const running = start("loop", "--max 2 go");
  await running.printed(/^Paused/m);
  sh("git clean -fdxq");
  await running.printed("so the pause goes on");
  expect(model.requests).toHaveLength(1);
  await ralph("resume");
  expect((await running.finished()).code).toBe(0);
});

it("attempts end as blocked when the user begins a merge in a pause", async () => {
  const { loop, sh, exists } = project(["touch b"], { inPause: "git merge side; true" });
  sh(CONFLICT);
  expect([(await loop("--attempts 2")).code, exists(".git/MERGE_HEAD"), exists("b")]).toEqual([5, true, false]);
});

describe("landing on another branch", () => {
  const OTHER = "git switch -qc other; echo other > u; git commit -qam other; git switch -q main";

  it.each(["--commit", "--attempts 2", "--score 'echo 1'", "--tasks"])(
    "during a run blocks a loop with %s",
    async (flags) => {
      const { loop, sh, state } = project(["git switch -q other; touch b"], { files: TASK, reply: CLAIM });
      sh(OTHER);
      const { code, stderr } = await loop(`${flags} --protect u`);
      expect([code, state()]).toEqual([5, "other\nstart\n## other\n?? b\n"]);
      expect(stderr).toContain("went from main to the branch other");
    },
  );

  it("during a run is a warning in any other loop, which puts nothing back there", async () => {
    const { loop, sh, state } = project(["git switch -q other", "touch b"]);
    sh(OTHER);
    expect((await loop("--protect u --max 2")).stderr).toContain("The checkout is on the branch other now");
    expect(state()).toBe("other\nstart\n## other\n?? b\n");
  });

  it.each(["inPause", "inCheck"])("%s makes what is there the baseline", async (when) => {
    const flags = "--commit --until 'test -e c' --max 2";
    const { loop, sh, state } = project(["touch b; git add b", "touch c"], { [when]: "git switch -q other" });
    sh(`${OTHER}; printf '#!/bin/sh\\ntest -e c' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
    expect((await loop(flags)).code).toBe(0);
    expect(state()).toBe("Edited.\nother\nstart\n## other\nA  b\n");
  });
});

describe("--commit", () => {
  it("names the new files that it adds", async () => {
    const { stderr } = await project(["touch .env; echo 1 > a"]).loop("--commit --max 1");
    expect(stderr).toMatch(/^Commit \w{7} adds \.env\.$[^]*New files committed: \.env$/m);
  });

  it("leaves out a file that the user edited and staged during the check", async () => {
    const { loop, state } = project(["echo 1 | tee a > u"], { inCheck: "echo mine >> u; git add u" });
    await loop("--commit --max 1");
    expect(state()).toBe("Edited.\nstart\n## main\nM  u\n");
  });

  it("leaves out a file that the user edited and staged during the check at the start", async () => {
    const { loop, state, sh } = project(["echo 1 | tee a >> u; git add u"], { inCheck: "echo mine >> u; git add u" });
    sh("touch .git/due");
    await loop("--commit --check 'echo > .git/check' --max 1");
    expect(state()).toBe("Edited.\nstart\n## main\nM  u\n");
  });

  it("saves and names a staged version that its commit replaces", async () => {
    const { loop, ralph, sh } = project(["echo staged > u; git add u; echo later > u"]);
    expect((await loop("--commit --max 1")).stderr).toContain(
      "the staged version of u. To get it back: ralph restore s1",
    );
    await ralph("restore", "s1");
    expect(sh("git show :u HEAD:u; cat u")).toBe("staged\nlater\nlater\n");
  });

  it.each(["inCheck", "inPause"])(
    "leaves out a file of which the user only staged another version %s",
    async (when) => {
      const { loop, sh } = project(["touch b", "echo agents >> u"], { [when]: "echo mine > u; git add u; echo 0 > u" });
      await loop("--commit --max 2");
      expect(sh("git show :u HEAD:u")).toBe("mine\n0\n");
    },
  );

  it("gives the end of a hook's refusal in the summary, and the log that holds it all", async () => {
    const { loop, sh, read } = project(["touch b"]);
    sh(
      "printf '#!/bin/sh\\necho first; seq 5000; echo needs a prefix; exit 1' > .git/hooks/commit-msg; chmod +x .git/hooks/*",
    );
    const log = /^ {2}Could not commit: .*needs a prefix \(all of it is in (.+)\)$/m.exec(
      (await loop("--commit --max 1")).stderr,
    )[1];
    expect(read(log)).toMatch(/^first$/m);
  });
});

it("an undo names the edits of a pause that it takes away, and no others", async () => {
  const { loop, ralph } = project(["echo 1 | tee a > b", "echo 2 | tee c >> b"], {
    inPause: "echo mine | tee -a a b u",
  });
  await loop("--max 2");
  expect((await ralph("undo", "2")).stdout).not.toContain("your own");
  await ralph("restore");
  expect((await ralph("undo", "1")).stdout).toContain("takes away your own later edits to a, b.\n");
});
