import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun } from "../support/in-process.ts";

const results = (model) => model.requests.filter(({ step }) => step > 0).map(({ last }) => last);

describe("the guard", () => {
  it("follows the config and --guard", async () => {
    const config = { ".ralph/config.toml": 'allow = ["git reset --hard"]\ndeny = ["touch"]\n' };
    const steps = [bash("git reset --hard"), bash("touch a"), bash("whoami"), CLAIM];
    const { loop, model } = inProcess({ files: config, script: perRun(steps) });
    for (const flag of ["", "--guard strict", "--guard off"]) await loop(`${flag} job`);
    expect(results(model).map((result) => /blocked/i.test(result))).toEqual([
      ...[false, true, false],
      ...[false, true, true],
      ...[false, false, false],
    ]);
  });

  it("keeps a worker out of both the loop's worktree and the checkout, and its reviewer too", async () => {
    const treesOnBranches = () => user.sh("git for-each-ref --format='%(worktreepath)' refs/heads");
    const user = inProcess({
      files: { "tasks.md": "- [ ] Greet\n" },
      script({ step, text }) {
        const trespasses = treesOnBranches()
          .trim()
          .split("\n")
          .map((top) => bash(`touch ${top}/stray`));
        const closing = text.startsWith("You are the reviewer") ? "<verdict>PASS</verdict>" : CLAIM;
        return [...trespasses, bash("echo hello >greeting")][step] ?? closing;
      },
    });
    await user.loop("--worktree --parallel 2 --tasks --review --max 1");
    const refusals = results(user.model).filter((result) => result.includes("rule checkout-write"));
    expect(refusals).toHaveLength(4);
    expect(user.sh(`find . "$HOME" -name stray`)).toBe("");
  });

  it("cannot see into a script, yet the journal outlives one that deletes .ralph", async () => {
    const script = perRun([bash("touch a")], [bash("sh clean.sh; touch b")], CLAIM);
    const { loop, ralph } = inProcess({ files: { "clean.sh": "rm -rf .ralph\n" }, script });
    expect((await loop("--check true job")).code).toBe(0);
    expect((await ralph("log")).stdout).toContain("Complete (unverified) after 3 iterations");
    expect((await ralph("diff", "1")).stdout).toContain("b/a");
  });
});
