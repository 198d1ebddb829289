import { beforeEach, describe, expect, test } from "vitest";
import { lostBetween, moveTo } from "../../extensions/git/position/move.ts";
import { PositionKeeper } from "../../extensions/git/position/position.ts";
import { retrace } from "../../extensions/git/position/retrace.ts";
import { useReftable } from "../support/reftable.ts";
import { diskState, repo } from "./support.ts";

async function takeBack(keeper, before, after) {
  const now = await keeper.read(true);
  await moveTo(keeper, now, await retrace(keeper, now, { before, after }));
}

describe.for(["files", "reftable"])("taking a move back, with refs as %s", (format) => {
  if (format === "reftable") beforeEach(useReftable);

  const CONFLICT =
    "git checkout -qb side; echo s > a; git commit -qam side; git checkout -q -; echo m > a; git commit -qam mine";
  const WORK = "echo w > work; git add -A; git commit -qm work";
  const look = (sh) =>
    sh(
      "git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD; git ls-files -sv; git stash list;" +
        "for ref in CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD MERGE_AUTOSTASH BISECT_HEAD; do git rev-parse -q --verify $ref; done;" +
        "git for-each-ref refs/bisect refs/rewritten; cat .git/MERGE_HEAD .git/rebase-*/* .git/BISECT_* 2>&1; true",
    );

  test.each([
    [
      "commits over staged work",
      "echo staged > a; git add a; echo later > a; echo > n; git add -N n; git update-index --assume-unchanged b",
      WORK,
    ],
    ["an amended commit", "true", "git commit -q --amend -m other"],
    ["a new branch", "true", `git checkout -qb feature; ${WORK}`],
    ["a detached head", "true", `git checkout -q --detach; ${WORK}`],
    ["a detached start", "git checkout -q --detach", `git checkout -q main; ${WORK}`],
    ["an unborn start", "git checkout -q --orphan fresh; rm .git/index", WORK],
    [
      "a split index",
      "git config core.splitIndex true; git config splitIndex.sharedIndexExpire now; echo 2 > a; git add a",
      WORK,
    ],
    ["a merge left in progress", CONFLICT, "git merge side; true"],
    ["a merge that has put edits away", `${CONFLICT}; echo 2 > b`, "git merge --autostash side; true"],
    ["a cherry-pick left in progress", CONFLICT, "git cherry-pick side; true"],
    ["a revert left in progress", CONFLICT, "git revert side; true"],
    ["a rebase with labels left in progress", CONFLICT, "git rebase --rebase-merges side; true"],
    ["the user's own cherry-pick", `${CONFLICT}; git cherry-pick side; true`, WORK],
    ["a rebase left in progress", CONFLICT, "git rebase side; true"],
    [
      "a bisect left in progress",
      `${WORK}; git commit -q --allow-empty -m more`,
      "git bisect start --no-checkout @ @~2",
    ],
    ["a stash entry popped", "echo 2 > a; git stash -qm mine; echo 3 > a; git stash -q", "git stash pop -q stash@{1}"],
    ["a stash entry made", "echo 2 > a; git stash -qm mine", "echo 3 > a; git stash -q"],
    ["the user's own merge", `${CONFLICT}; git merge side; true`, WORK],
  ])("goes back from %s, and forward again", async (_, start, attempt) => {
    const { dir, repository, sh } = await repo({ a: "1", b: "1" });
    sh(`exec 2>&1; ${start}`);
    const keeper = new PositionKeeper(repository, "loop");
    const [before, from] = [look(sh), JSON.parse(JSON.stringify(await keeper.read(true)))];
    sh(`exec 2>&1; ${attempt}`);
    const [after, files, to] = [look(sh), diskState(dir), await keeper.read(true, from)];
    expect(after).not.toBe(before);
    sh("git reflog expire --expire=all HEAD $(git branch --format='%(refname)' | grep ^refs); git gc -q --prune=now");
    await takeBack(keeper, from, to);
    expect(look(sh)).toBe(before);
    expect(sh("git branch --list feature; git fsck --no-dangling 2>/dev/null")).toBe("");
    await takeBack(keeper, to, from);
    expect(look(sh)).toBe(after);
    expect(diskState(dir)).toEqual(files);
  });

  test("names what it takes away", async () => {
    const { repository, sh } = await repo({ a: "1" });
    sh(CONFLICT);
    const keeper = new PositionKeeper(repository, "loop");
    const before = await keeper.read(true);
    sh(
      `exec 2>&1; echo 5 > a; git stash -qm later; git switch -qc fix; ${WORK}; git merge side; echo > new; git add new`,
    );
    expect(await lostBetween(keeper, await keeper.read(true, before), before)).toEqual([
      `1 commit (${sh("git rev-parse --short @").trim()} work)`,
      "the branch fix",
      "the staged version of a, new",
      "1 stash entry (On main: later)",
      "the merge under way",
    ]);
  });

  test("leaves a branch that another work tree has moved meanwhile", async () => {
    const { repository, sh } = await repo({ a: "1" });
    const keeper = new PositionKeeper(repository, "loop");
    const before = await keeper.read(true);
    sh(`git switch -qc fix; ${WORK}`);
    const after = await keeper.read(true, before);
    sh("git branch -f main $(git commit-tree -p main -m mine main^{tree})");
    await takeBack(keeper, before, after);
    expect(sh("git log --format=%s main; git branch --show-current")).toBe("mine\nstart\nfix\n");
  });

  test("puts stash entries in any order, and loses none if it fails half way", async () => {
    const { repository, sh } = await repo({ a: "0" });
    const keeper = new PositionKeeper(repository, "loop");
    sh("for n in 1 2 3; do echo $n > a; git stash -qm $n; done");
    const stash = async () => keeper.lines((await keeper.read(true)).stash);
    const restack = async (entries) => {
      const now = await keeper.read(true);
      await moveTo(keeper, now, { ...now, stash: await keeper.holdBlob(entries.join("\n")) });
    };
    const [three, two, one] = await stash();
    for (const wanted of [
      [one, two, three],
      [two, one],
      [two, three],
      [three, two, one],
    ]) {
      await restack(wanted);
      expect(await stash()).toEqual(wanted);
    }
    await expect(restack([three, two, one, `${"1".repeat(40)} gone`])).rejects.toThrow();
    expect(await stash()).toEqual([three, two, one]);
  });

  test("changes nothing while the index is locked", async () => {
    const { repository, sh } = await repo();
    const keeper = new PositionKeeper(repository, "loop");
    const before = await keeper.read(true);
    sh(`${WORK}; touch .git/index.lock`);
    await expect(takeBack(keeper, before, await keeper.read(true))).rejects.toThrow("index.lock exists");
    expect(sh("git log -1 --format=%s")).toBe("work\n");
  });
});
