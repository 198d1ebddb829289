import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun } from "../../support/in-process.ts";
import { eventually } from "../../support/records.ts";
import { meeting, planOf, taskIdOf } from "../../support/worktrees.ts";

const LINES = "1\n2\n3\n4\n5\n";
const STASH = "echo private >>a; echo private too >notes; git stash -qu -m mine";
const STASH_LIST = "git stash list --format='%H %gs'";
const IN_WORKTREE = "--worktree --guard off --check true --max 3 Go";
const ACCIDENT = "git stash; git stash pop";

/** What a loop that completed ends with, less all that it said while it ran. */
function summaryOf({ code, stderr }: { code: number | null; stderr: string }): string {
  expect(code, stderr).toBe(0);
  return stderr.slice(stderr.search(/Complete.* after/));
}

/** A user with one stash entry. The guard is off, as it is for another agent program. */
function userWithStash(script, files = {}) {
  const user = inProcess({ files: { a: LINES, ...files }, script });
  user.sh(STASH);
  return {
    ...user,
    stashed: user.sh(STASH_LIST),
    onBranch: (file: string) => user.sh(`git show ralph/go:${file}`),
    history: () => user.sh("git log --patch --branches"),
  };
}

describe("a stash entry of the user's that an agent in a worktree takes", () => {
  it.each([
    ["pops", `${ACCIDENT}; sed -i s/1/one/ a`],
    ["pops and commits", `${ACCIDENT}; sed -i s/1/one/ a; git add -A; git commit -m Work`],
    ["applies", "git stash apply; sed -i s/1/one/ a"],
  ])("is in the stash and out of the work, when the agent %s it", async (_, line) => {
    const user = userWithStash(perRun([bash(line), CLAIM]));
    const summary = summaryOf(await user.loop(IN_WORKTREE));
    expect(user.sh(STASH_LIST)).toBe(user.stashed);
    expect(user.onBranch("a")).toBe("one\n2\n3\n4\n5\n");
    expect(user.history()).not.toContain("private");
    expect(summary).toMatch(/stash.*: "On main: mine"/);

    expect((await user.ralph("merge")).code).toBe(0);
    expect(user.sh("git stash pop >/dev/null; cat a notes")).toBe("one\n2\n3\n4\n5\nprivate\nprivate too\n");
  });

  it.each([
    ["an edit beside it", `${ACCIDENT}; echo agent >>a`],
    ["a pop that conflicts", `echo agent >>a; git commit -am Work; ${ACCIDENT}`],
  ])("takes the file back whole after %s, and the claim does not count", async (_, line) => {
    const user = userWithStash(perRun([bash(line), CLAIM], [bash("echo again >>a"), CLAIM]));
    expect((await user.loop(IN_WORKTREE)).code).toBe(0);
    expect(user.model.runs()[1].text).toContain("That undid your own changes to a too");
    expect(user.sh(STASH_LIST)).toBe(user.stashed);
    expect(user.onBranch("a")).toBe(`${LINES}again\n`);
    expect(user.history()).not.toContain("private");
    expect(user.sh("git show $(git for-each-ref --format='%(objectname)' 'refs/ralph/*/s1'):a")).toContain("agent");
  });

  it("comes back in its place among others", async () => {
    const user = userWithStash(perRun([bash("git stash pop; git stash pop; touch made"), CLAIM]), { b: LINES });
    const stashed = user.sh(`echo private >>b; git stash -q; ${STASH_LIST}`);
    await user.loop(IN_WORKTREE);
    expect(user.sh(STASH_LIST)).toBe(stashed);
    expect(user.history()).not.toContain("private");
  });

  it("comes back though the user made it while the agent ran", async () => {
    const isNoted = () => user.sh("git for-each-ref refs/ralph").includes(user.sh("git rev-parse stash").trim());
    const stashMeanwhile = async () => {
      user.sh(STASH);
      await eventually(isNoted);
      return bash(`${ACCIDENT}; touch made`);
    };
    const user = inProcess({ files: { a: LINES }, script: perRun([stashMeanwhile, CLAIM]) });
    await user.loop(IN_WORKTREE);
    expect(user.sh("git show stash:a")).toBe(`${LINES}private\n`);
    expect(user.sh("git log --patch --branches")).not.toContain("private");
  });

  it("comes back though it was made only a moment before", async () => {
    const inCheckout = 'cd "$(git rev-parse --git-common-dir)/.."';
    const script = perRun([bash(`(${inCheckout}; ${STASH}); git stash pop; touch made`), CLAIM], CLAIM);
    const user = inProcess({ files: { a: LINES }, script });
    summaryOf(await user.loop(IN_WORKTREE));
    expect(user.sh("git stash list")).toBe("stash@{0}: On main: mine\n");
    expect(user.sh("git log --patch --branches")).not.toContain("private");
  });

  it.each([["resume"], ["merge", "--unfinished"], ["discard"]])(
    "comes back on %s after a crash",
    async (...command) => {
      const user = userWithStash(perRun([bash(`${ACCIDENT}; touch made`), HANG], CLAIM));
      const running = user.spawn("loop", IN_WORKTREE);
      await user.model.request(2);
      running.kill("SIGKILL");
      await running.closed;
      expect(user.sh(STASH_LIST)).toBe("");
      expect((await user.ralph(...command)).code).toBe(0);
      expect(user.sh(STASH_LIST)).toBe(user.stashed);
      expect(user.history()).not.toContain("private");
    },
  );
});

describe("the stash is left as it is", () => {
  const whileAgentRuns = (usersLine: string, agentsLine: string) => {
    const user = userWithStash(perRun([() => (user.sh(usersLine), bash(agentsLine)), CLAIM]));
    return user;
  };

  it("after the user's own pop, even if the agent writes the same line", async () => {
    const user = whileAgentRuns("git stash pop", "echo private >>a");
    const summary = summaryOf(await user.loop(IN_WORKTREE));
    expect(user.sh(STASH_LIST)).toBe("");
    expect(user.onBranch("a")).toBe(`${LINES}private\n`);
    expect(summary).not.toContain("stash");
  });

  it("after a drop, which the summary names with the way back", async () => {
    const user = whileAgentRuns("git stash drop", "echo agent >a");
    const summary = summaryOf(await user.loop(IN_WORKTREE));
    expect(user.sh(STASH_LIST)).toBe("");
    expect(user.onBranch("a")).toBe("agent\n");
    const wayBack = /git stash store \w+/.exec(summary)![0];
    expect(user.sh(`git gc -q --prune=now; ${wayBack}; git show stash:a`)).toBe(`${LINES}private\n`);
  });

  it("when the agent pops its own entry in a later iteration", async () => {
    const user = userWithStash(perRun([bash("echo agent >>a; git stash; touch made")], [bash("git stash pop"), CLAIM]));
    await user.loop(IN_WORKTREE);
    expect(user.sh(STASH_LIST)).toBe(user.stashed);
    expect(user.onBranch("a")).toBe(`${LINES}agent\n`);
  });

  it("and an agent that makes the entry's changes a second time keeps them", async () => {
    const sameChanges = bash("echo private >>a; echo private too >notes");
    const user = userWithStash(perRun([sameChanges], [sameChanges, CLAIM]));
    await user.loop(IN_WORKTREE);
    expect(user.onBranch("a")).toBe(`${LINES}private\n`);
  });
});

describe("workers", () => {
  const WORKERS = "--tasks=prd.json --parallel 2 --guard off";

  it.each(["", "--worktree"])("give an entry back once, and land none of it (%s)", async (flag) => {
    const together = meeting(2);
    const user = userWithStash(
      (request) => {
        const task = taskIdOf(request);
        if (request.step === 0) return together(bash(`${task === "T2" ? ACCIDENT : "true"}; echo good >${task}.txt`))();
        return CLAIM;
      },
      { "prd.json": planOf(2) },
    );
    const summary = summaryOf(await user.loop(`${WORKERS} ${flag}`));
    expect(summary).toContain('Put back in your stash: "On main: mine"');
    expect(summary).not.toContain("Dropped");
    if (flag) await user.ralph("merge");
    expect(user.sh(STASH_LIST)).toBe(user.stashed);
    expect(user.sh("cat a T1.txt T2.txt")).toBe(`${LINES}good\ngood\n`);
    expect(user.exists("notes")).toBe(false);
  });

  const SUITE = { "prd.json": planOf(2), "check.sh": "sh test/price.sh\n", "test/price.sh": "test -e a\n", a: LINES };

  function runWorkers(lineOfT2: (checkout: string) => string) {
    const user = inProcess({
      files: SUITE,
      script(request) {
        const task = taskIdOf(request);
        const line = task === "T2" ? lineOfT2(user.dir) : "true";
        return request.step === 0 ? bash(`${line}; echo good >${task}.txt`) : CLAIM;
      },
    });
    return user.loop(`${WORKERS} --check 'sh check.sh' --no-review`).then(summaryOf);
  }

  it.each(["test/price.sh", "check.sh"])("have %s named in the summary if it changes in the checkout", async (file) => {
    const summary = await runWorkers((checkout) => `echo true >${checkout}/${file}`);
    expect(summary).toContain(`changed in your checkout while workers ran: ${file}\n`);
  });

  it("have neither a test that landed named so, nor other edits in the checkout", async () => {
    const summary = await runWorkers((checkout) => `echo 'test -s a' >test/price.sh; echo 6 >>${checkout}/a`);
    expect(summary).toContain("Existing tests edited: test/price.sh");
    expect(summary).not.toContain("while workers ran");
  });
});
