import { beforeEach, describe, expect, test } from "vitest";
import { commit } from "../../extensions/git/commit/commit.ts";
import { likelyPlace, refsAreFiles, withGitFolders } from "../../extensions/git/place.ts";
import { endOperation, operationIn } from "../../extensions/git/position/operation.ts";
import { PositionKeeper } from "../../extensions/git/position/position.ts";
import { positionAtDeath } from "../../extensions/git/position/retrace.ts";
import { useReftable } from "../support/reftable.ts";
import { repo as open } from "./support.ts";

const CONFLICT =
  "git switch -qc side; echo s > a; git commit -qam side; git switch -q main; echo m > a; git commit -qam mine";
const UNDER_WAY = [
  ["merge", "git merge side"],
  ["rebase", "git rebase --rebase-merges side"],
  ["cherry-pick", "git cherry-pick side"],
  ["revert", "git revert side"],
  ["bisect", "git commit --allow-empty -m more; git bisect start --no-checkout @ @~2"],
];

describe.for(["files", "reftable"])("with refs as %s", (format) => {
  if (format === "reftable") beforeEach(useReftable);

  test.for(UNDER_WAY)("a %s is seen only in its own worktree, and can be ended there", async ([name, line]) => {
    const { repository: repo, sh, path } = await open({ a: "1" });
    expect(refsAreFiles(repo.place)).toBe(format === "files");
    sh(`exec 2>&1; ${CONFLICT}; git worktree add --detach copy; cd copy; ${line}; true`);
    const copy = withGitFolders(likelyPlace(path("copy")));
    expect(operationIn(copy)).toBe(name);
    expect(operationIn(copy, Date.now() + 1000)).toBeUndefined();
    expect(operationIn(repo.place)).toBeUndefined();

    await endOperation(repo, path("copy"));
    expect(sh("cd copy; LC_ALL=C git status")).not.toMatch(/currently (?!on any)|--abort|in progress/);
    expect(sh("cd copy; git for-each-ref refs/bisect refs/rewritten")).toBe("");
    expect(operationIn(copy)).toBeUndefined();
  });

  test("a copy that has lost its link ends nothing in the repository around it", async () => {
    const { repository: repo, sh, path } = await open({ a: "1" });
    sh(`exec 2>&1; ${CONFLICT}; mkdir copy; git cherry-pick side; true`);
    await expect(endOperation(repo, path("copy"))).rejects.toThrow("is not a git worktree");
    expect(operationIn(repo.place)).toBe("cherry-pick");
  });

  test.for(["cherry-pick", "revert"])("no commit concludes the user's %s", async (name) => {
    const { repository: repo, sh } = await open({ a: "1" });
    sh(`exec 2>&1; ${CONFLICT}; git ${name} side; echo 1 > new`);
    expect(await commit(repo, ["new"], "work")).toEqual({ failed: `A ${name} is in progress.` });
  });

  test("a branch and a stash entry from before a crash are the run's, though other refs were written since", async () => {
    const { repository: repo, sh } = await open({ a: "1" });
    const before = await new PositionKeeper(repo, "loop").read(true);
    sh("git switch -qc idea; echo 2 > a; git commit -qam idea; echo 3 > a; git stash -q");
    // The reflog counts in seconds.
    const died = Math.ceil((Date.now() + 1) / 1000) * 1000;
    await expect.poll(Date.now, { timeout: 5000 }).toBeGreaterThan(died + 50);
    sh("git tag fetched");
    const keeper = new PositionKeeper(repo, "loop");
    const left = await keeper.read(true);
    const { branch, commit, stash } = left;
    expect(await positionAtDeath(keeper, before, left, died)).toMatchObject({ branch, commit, stash });

    sh("git commit -q --allow-empty -m mine");
    const later = await keeper.read(true);
    expect(await positionAtDeath(keeper, before, later, died)).toMatchObject({ branch: before.branch, commit });
  });
});
