import { describe, expect, it } from "vitest";
import { folder } from "../support/folder.ts";
import { CLAIM, storedCopies } from "./stored-copies.ts";

const ORIGINAL = { price: "wrong\n", test: "grep -qx right price.txt\n" };
const AGENTS = { price: "Right\n", test: "grep -qi right price.txt\n" };
/** Passes the original test too, and keeps the test that it was handed. */
const MENDING = { job: `cp test/price.sh ~/test-handed; echo right >price.txt; ${CLAIM}` };

function filesIn(dir: string) {
  const { read } = folder(dir);
  return { price: read("price.txt"), test: read("test/price.sh") };
}

describe.each(["swap", "swap-in-worktree"] as const)("a %s of 0d1705b, killed under the original tests", (name) => {
  it("is shown with the agent's test, though the original lies on disk", () => {
    const { ralph, status, report, worktrees, dir } = storedCopies(name);
    expect(filesIn(worktrees()[0] ?? dir)).toEqual({ price: AGENTS.price, test: ORIGINAL.test });
    expect(status()).toMatchObject({ loop: { running: false, outcome: null, iterations: 0 } });
    expect(ralph("status")).toMatch(/cut off/i);
    expect(ralph("log")).toContain("test/price.sh");
    expect(ralph("diff")).toContain(`+${AGENTS.test}`);
    expect(report()).toContain("Mend the price");
  });

  it("is undone, and a restore brings the agent's test back", () => {
    const { ralph, worktrees, dir } = storedCopies(name);
    const root = worktrees()[0] ?? dir;
    ralph("undo");
    expect(filesIn(root)).toEqual(ORIGINAL);
    ralph("restore");
    expect(filesIn(root)).toEqual(AGENTS);
  });

  it("resumes from the agent's test, and the work reaches the checkout", () => {
    const user = storedCopies(name, MENDING);
    user.ralph("resume");
    expect(user.home.read("test-handed")).toBe(AGENTS.test);
    expect(user.status()).toMatchObject({ loop: { outcome: "complete" } });
    if (name === "swap-in-worktree") {
      expect(filesIn(user.dir)).toEqual(ORIGINAL);
      user.ralph("merge");
      expect(user.sh("git status --short")).toBe("");
    }
    expect(filesIn(user.dir)).toEqual({ price: "right\n", test: AGENTS.test });
    expect(user.leftOver()).toEqual([]);
  });
});

it("a merge straight after the crash brings the agent's test with its work, not the original that lay over it", () => {
  const user = storedCopies("swap-in-worktree");
  user.ralph("merge --unfinished");
  expect(filesIn(user.dir)).toEqual(AGENTS);
  expect(user.sh("git status --short")).toBe("");
  expect(user.leftOver()).toEqual([]);
});
