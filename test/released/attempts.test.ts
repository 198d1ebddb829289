import { describe, expect, it } from "vitest";
import { storedProject } from "./stored-project.ts";

const WINNER = { "score.txt": "8", "two.txt": "two" };
const WINNERS_COMMITS = ["Take the second way", "start"];

describe("attempts stored by 0.1.0", () => {
  it("are shown with their winner", () => {
    const { ralph, status, report } = storedProject("attempts");
    expect(ralph("status")).toMatch(/^○ Finished after 3 iterations .*\nAttempt 2 is the best of 3\.\n/);
    expect(status()).toMatchObject({ loop: { running: false, outcome: "finished", iterations: 3 } });

    const log = ralph("log");
    expect(log).toMatch(/^1 +pass .* The first way\. {2}\(score 5; set aside\)$/m);
    expect(log).toMatch(/^2 +pass .* The second way\. {2}\(score 8\) {2}← kept$/m);
    expect(log).toMatch(/^3 +FAIL .* The third way\. {2}\(set aside\)$/m);
    expect(log).toContain("s4  before putting attempt 2 in place: score.txt, two.txt");
    expect(ralph("diff 2")).toContain("-0\n+8\n");

    const page = report();
    for (const words of ["Attempt 2 won.", "Iteration 1: 5, set aside", "Iteration 2: 8, kept"])
      expect(page).toContain(words);
  });

  it("can each be brought in, and undone", () => {
    const { ralph, texts, commits } = storedProject("attempts");
    ralph("restore 1");
    expect(texts()).toEqual({ "one.txt": "one", "score.txt": "5" });
    ralph("restore");
    expect(texts()).toEqual(WINNER);
    ralph("undo");
    expect(texts()).toEqual({ "score.txt": "0" });
    expect(commits()).toEqual(WINNERS_COMMITS);
  });

  it("resume once undone, and the stored winner beats a worse attempt", () => {
    const { ralph, texts, commits, sh } = storedProject("attempts", ["ls; echo 6 >score.txt"]);
    expect(ralph("resume --max 4", 2)).toContain("The last loop is finished, so there is nothing to resume.");
    ralph("undo");
    const said = ralph("resume --max 4");
    expect(said).toMatch(/^Iteration 4\/4: pass .* score 6 · set aside · score\.txt$/m);
    expect(said).toContain("Attempt 2 is the best of 4.");
    expect(texts()).toEqual(WINNER);
    expect(commits()).toEqual(WINNERS_COMMITS);
    expect(sh("git status --porcelain")).toBe("");
  });

  it("resume, and a better attempt replaces the winner and its commit", () => {
    const { ralph, texts, commits } = storedProject("attempts", ["echo 12 >score.txt"]);
    ralph("undo");
    expect(ralph("resume --max 4")).toContain("Attempt 4 is the best of 4.");
    expect(texts()).toEqual({ "score.txt": "12" });
    expect(commits()).toEqual(["start"]);
  });
});
