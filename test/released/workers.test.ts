import { describe, expect, it } from "vitest";
import { folder } from "../support/folder.ts";
import { CLAIM, storedCopies } from "./stored-copies.ts";

const USERS_FILES = { "mine.txt": "A private note.", "rules.txt": "Be polite." };
const ALL_DONE = { ...USERS_FILES, "en.txt": "hello", "fr.txt": "bonjour", "la.txt": "salve" };
/** Each passes only if it is handed the half word that the crash left. */
const FINISHING = {
  T2: `echo "$(cat la.txt)ve" >la.txt; ${CLAIM}`,
  T3: `echo "$(cat fr.txt)jour" >fr.txt; ${CLAIM}`,
};

describe.each(["workers", "workers-in-worktree"] as const)("%s of 0d1705b, killed with work not landed", (name) => {
  it("are shown as cut off, with the one task that landed", () => {
    const { ralph, status, report } = storedCopies(name);
    expect(status()).toMatchObject({ loop: { running: false, outcome: null, iterations: 1 } });
    expect(ralph("status")).toMatch(/cut off/i);
    expect(ralph("log")).toContain("Greet in English");
    expect(ralph("diff --task T1")).toContain("+hello\n");
    expect(report()).toContain("Greet in English");
  });

  it("are cleared away by an undo, and all their work can be restored", () => {
    const user = storedCopies(name);
    user.ralph("undo --task T1");
    const worktrees = user.worktrees();
    expect(worktrees).toHaveLength(name === "workers" ? 0 : 1);
    const files = folder(worktrees[0] ?? user.dir);
    expect(files.exists("en.txt")).toBe(false);

    user.ralph("restore s1");
    user.ralph("restore s2");
    expect(files.read("la.txt")).toBe("sal\n");
    expect(files.read("fr.txt")).toBe("bon\n");
    expect(user.texts()).toMatchObject(USERS_FILES);
  });

  it("resume from that work, and it all reaches the checkout", () => {
    const user = storedCopies(name, FINISHING);
    user.ralph("resume");
    expect(user.status()).toMatchObject({ loop: { outcome: "complete" } });
    if (name === "workers-in-worktree") {
      expect(user.texts()).toEqual(USERS_FILES);
      user.ralph("merge");
      expect(user.commits().sort()).toEqual(["Greet in English", "Greet in French", "Greet in Latin", "start"]);
      expect(user.sh("git status --short")).toBe("?? mine.txt\n");
    }
    expect(user.texts()).toEqual(ALL_DONE);
    expect(user.archived("night.csv")).toBe("measured\n");
    expect(user.worktrees()).toEqual([]);
    expect(user.leftOver()).toEqual([]);
  });
});

it("a merge straight after the crash brings only what had landed, and keeps the rest", () => {
  const user = storedCopies("workers-in-worktree");
  user.ralph("merge --unfinished");
  expect(user.texts()).toEqual({ ...USERS_FILES, "en.txt": "hello" });
  expect(user.commits()).toEqual(["Greet in English", "start"]);
  expect(user.archived("night.csv")).toBe("measured\n");
  expect(user.worktrees()).toEqual([]);
  expect(user.leftOver()).toEqual([]);

  user.ralph("restore s1");
  user.ralph("restore s2");
  expect(user.texts()).toMatchObject({ "fr.txt": "bon", "la.txt": "sal" });
});
