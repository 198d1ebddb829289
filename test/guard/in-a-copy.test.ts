import { symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { explain, judgeFileWrite, judgeLine } from "../../extensions/guard/guard.ts";
import { folder } from "../support/folder.ts";
import { scratch } from "../support/scratch.ts";
import { IN_A_COPY, ORDINARY } from "./lines.ts";
import { misjudged, project, ruleOf } from "./project.ts";

/** The layout that in-a-copy.txt describes. It lies in the temp folder, where the guard lets most things be deleted. */
function copyOfProject() {
  const outside = scratch();
  const checkout = folder(outside.path("home/project"), { "README.md": "", "src/app.ts": "" }, { git: true });
  const sibling = folder(outside.path("home/beside"), { "src/a.ts": "" }, { git: true });
  const [copy, other] = [outside.path("copies/project"), outside.path("other")];
  checkout.sh(`git branch docs && git worktree add -q --detach ${other} && git worktree add -q -b loop ${copy}`);
  folder(copy).sh("git switch -q -c made && git switch -q loop");
  symlinkSync(checkout.dir, `${copy}/home`);
  symlinkSync(sibling.dir, outside.path("copies/beside"));
  vi.stubEnv("HOME", outside.path("home"));

  const copyOf = { checkouts: [checkout.dir], branch: "loop" };
  const policy = (changes = {}) => ({ level: "standard", project: copy, allow: [], deny: [], copyOf, ...changes });
  const names = { CHECKOUT: checkout.dir, COPY: copy, OTHER: other };
  const spelt = (text) => text.replace(/CHECKOUT|COPY|OTHER/g, (name) => names[name]);
  const ruleFor = (line, changes = {}) => ruleOf(judgeLine(spelt(line), policy(changes)));
  return { checkout, copy, policy, spelt, ruleFor };
}

describe("the shell in a copy", () => {
  test.each(IN_A_COPY)("gives the verdict %s", (rule, lines) => {
    expect(misjudged(lines, rule, copyOfProject().ruleFor)).toEqual([]);
  });

  test("allows all ordinary work that does not use git", () => {
    const { ruleFor } = project();
    const copyOf = { checkouts: [scratch().dir] };
    const lines = ORDINARY.flatMap(([, section]) => section).filter((line) => !/\bgit /.test(line));
    expect(misjudged(lines, "allowed", (line) => ruleFor(line, { copyOf }))).toEqual([]);
  });

  test("has rules that do not hold for a loop in the checkout", () => {
    const { ruleFor, checkout } = copyOfProject();
    const lines = ["git stash", "git switch docs", "git tag v1", "git config user.name T", "touch OTHER/a"];
    const inCheckout = { project: checkout.dir, copyOf: undefined };
    expect(misjudged(lines, "allowed", (line) => ruleFor(line, inCheckout))).toEqual([]);
  });

  test("does not let a worker have the loop's branch", () => {
    const { ruleFor, checkout, copy, spelt } = copyOfProject();
    const asWorker = { project: spelt("OTHER"), copyOf: { checkouts: [checkout.dir, copy] } };
    expect(ruleFor("git switch loop", asWorker)).toBe("git-shared-branch");
  });

  test("does not take an old branch for the agent's because a script once switched to it", () => {
    const { ruleFor, checkout, copy } = copyOfProject();
    checkout.sh("GIT_COMMITTER_DATE='2001-01-01 12:00' git branch old");
    folder(copy).sh("git switch -q old && git switch -q loop");
    expect(ruleFor("git branch -d old")).toBe("git-shared-branch");
  });

  test("follows `allow`", () => {
    const { ruleFor } = copyOfProject();
    expect(ruleFor("git tag v1", { allow: ["git tag"] })).toBe("allowed");
    expect(ruleFor("touch CHECKOUT/a", { allow: ["checkout-write"] })).toBe("allowed");
  });

  test.each([
    ["sed -i s/a/b/ ~/project/src/app.ts", "Use COPY/src/app.ts instead."],
    ["cd CHECKOUT/src && make", "Use COPY/src instead."],
    ["git --git-dir=CHECKOUT/.git commit", "Use COPY instead."],
    ["git stash", "`git restore FILE`"],
    ["git config user.name T", "`git -c user.name=NAME commit`"],
  ])("answers `%s` with the way to do it", (line, advice) => {
    const { policy, spelt } = copyOfProject();
    expect(explain(judgeLine(spelt(line), policy()))).toContain(spelt(advice));
  });
});

describe("the write and edit tools in a copy", () => {
  test.each([
    ["checkout-write", ["CHECKOUT/new/a.ts", "home/a", "../../home/project/a", "OTHER/a"]],
    ["git-shared-setup", ["CHECKOUT/.git/config", "home/.git/hooks/pre-commit"]],
    ["allowed", ["src/app.ts", "COPY/a", "../beside/a", "CHECKOUT-notes.md", "/tmp/a"]],
  ])("give the verdict %s", (rule, paths) => {
    const { policy, spelt } = copyOfProject();
    expect(misjudged(paths, rule, (path) => ruleOf(judgeFileWrite(spelt(path), policy())))).toEqual([]);
  });

  test("name the file in the copy", () => {
    const { policy, checkout, copy } = copyOfProject();
    const verdict = judgeFileWrite(checkout.path("src/app.ts"), policy());
    expect(explain(verdict)).toContain(`Use ${copy}/src/app.ts instead.`);
  });
});
