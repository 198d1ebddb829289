import { writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { folder } from "../support/folder.ts";
import { checkoutOf } from "../support/worktrees.ts";
import { CLAIM, storedCopies } from "./stored-copies.ts";

type User = ReturnType<typeof storedCopies>;

const USERS_FILES = { "mine.txt": "A private note.", "rules.txt": "Be polite.\nA private edit." };
const UNCOMMITTED = " M rules.txt\n?? mine.txt\n?? prd.json\n";
const ticks = ({ read }: User) => (JSON.parse(read("prd.json")) as { passes: boolean }[]).map(({ passes }) => passes);

function expectMerged(user: User, work: Record<string, string>): void {
  expect(user.texts()).toEqual({ ...USERS_FILES, ...work });
  expect(user.read(".env")).toBe("TOKEN=private-token\n");
  expect(user.sh("git status --short")).toBe(UNCOMMITTED);
  expect(user.sh("git log --patch --branches")).not.toContain("private");
  expect(user.archived("night.csv")).toBe("measured\n");
  expect(user.worktrees()).toEqual([]);
  expect(user.leftOver()).toEqual([]);
}

describe("an unmerged background loop of 0d1705b, with a parked task and the user's uncommitted files", () => {
  it("is shown, and the checkout is not written", () => {
    const user = storedCopies("background");
    const before = checkoutOf(user);
    expect(user.status()).toMatchObject({ loop: { running: false, outcome: "blocked", iterations: 3 } });
    expect(user.ralph("status")).toContain("ralph/prd");
    expect(user.ralph("status")).toContain("Classical or church Latin?");
    expect(user.ralph("log")).toContain("Greet in French");
    expect(user.ralph("diff --task T1")).toContain("+hello\n");

    const whole = user.ralph("diff --all");
    expect(whole).toContain("+bonjour\n");
    expect(whole).not.toContain("private");
    expect(user.report()).toContain("Greet in Latin");
    expect(checkoutOf(user)).toBe(before);
  });

  it("is undone and restored in its worktree", () => {
    const user = storedCopies("background");
    const worktree = folder(user.worktrees()[0]!);
    user.ralph("undo");
    expect(worktree.exists("fr.txt")).toBe(false);
    user.ralph("restore");
    expect(worktree.read("fr.txt")).toBe("bonjour\n");
    user.ralph("restore s1");
    expect(worktree.read("la.txt")).toBe("sal\n");
    expect(user.texts()).toEqual(USERS_FILES);
  });

  it("merges what is done only when told to, a commit for each task", () => {
    const user = storedCopies("background");
    user.ralph("merge", 2);
    expect(user.texts()).toEqual(USERS_FILES);
    user.ralph("merge --unfinished");
    expectMerged(user, { "en.txt": "hello", "fr.txt": "bonjour" });
    expect(ticks(user)).toEqual([true, false, true]);
    expect(user.commits()).toEqual(["Greet in French", "Greet in English", "start"]);
    expect(user.ralph("diff --task T3")).toContain("+bonjour\n");
  });

  it("merges without a task that was undone", () => {
    const user = storedCopies("background");
    user.ralph("undo --task T1");
    user.ralph("merge --unfinished");
    expectMerged(user, { "fr.txt": "bonjour" });
    expect(ticks(user)).toEqual([false, false, true]);
  });

  it("resumes the parked task with its answer and its work, and then merges", () => {
    const user = storedCopies("background", { T2: `sed -i.old s/sal/salve/ la.txt; rm la.txt.old; ${CLAIM}` });
    user.ralph("note --task T2 Cicero");
    user.ralph("resume");
    user.ralph("log --follow");
    expect(user.message("T2")).toContain("Cicero");
    expect(user.status()).toMatchObject({ loop: { outcome: "complete", iterations: 4 } });
    user.ralph("merge");
    expectMerged(user, { "en.txt": "hello", "fr.txt": "bonjour", "la.txt": "salve" });
    expect(ticks(user)).toEqual([true, true, true]);
    expect(user.commits()).toEqual(["Greet in Latin", "Greet in French", "Greet in English", "start"]);
  });

  it("opens a pull request that holds nothing of the user's", () => {
    const user = storedCopies("background");
    user.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    const standIn = `#!/bin/sh\n[ "$2" = create ] || exit 0\ncat >~/gh-body\necho https://example.com/pull/1`;
    writeFileSync(user.bin.path("gh"), standIn, { mode: 0o755 });
    const before = checkoutOf(user);

    expect(user.ralph("pr")).toContain("https://example.com/pull/1");
    expect(user.home.read("gh-body")).toContain("Greet in English");
    expect(user.sh("git -C ../remote diff --name-only main ralph/prd")).toBe("en.txt\nfr.txt\n");
    expect(user.sh("git -C ../remote cat-file --batch --batch-all-objects")).not.toContain("private");
    expect(checkoutOf(user)).toBe(before);
  });

  it("is discarded, and the command that it prints brings the work back", () => {
    const user = storedCopies("background");
    const before = checkoutOf(user);
    const said = user.ralph("discard");
    expect(user.worktrees()).toEqual([]);
    expect(user.leftOver()).toEqual([]);
    expect(user.sh("git branch")).toBe("* main\n");
    expect(checkoutOf(user)).toBe(before);
    expect(user.archived("night.csv")).toBe("measured\n");

    user.sh(/git branch .*/.exec(said)![0]);
    expect(user.sh("git show ralph/prd:en.txt ralph/prd:fr.txt")).toBe("hello\nbonjour\n");
  });
});
