import { statSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { storedProject } from "./stored-project.ts";

const AS_STORED = { "half.txt": "half", "score.txt": "99" };
const LAST_TWO = ["echo 30 >score.txt", "echo 25 >score.txt"];

describe("a ratchet of 0.1.0 that was killed in its third iteration", () => {
  it("is shown as cut off, despite the lock that it left", () => {
    const { ralph, status, report } = storedProject("ratchet");
    expect(ralph("status")).toContain("■ Cut off after 2 iterations");
    expect(status()).toMatchObject({ loop: { running: false, outcome: null, iterations: 2, maxIterations: 4 } });

    const log = ralph("log");
    expect(log).toContain("Raised it.  (score 20)");
    expect(log).toContain("Lowered it.  (score 15; set aside)");
    expect(log).toContain("Iteration 3 was cut off after changing half.txt, score.txt.");
    expect(ralph("diff")).toContain("-20\n+99\n");
    expect(ralph("diff 2")).toContain("-20\n+15\n");

    const page = report();
    for (const words of ["Cut off after 2 iterations", "Iteration 1: 20, kept", "Iteration 2: 15, set aside"])
      expect(page).toContain(words);
  });

  it("is undone and restored, with the commits left alone", () => {
    const { ralph, texts, commits } = storedProject("ratchet");
    expect(ralph("undo")).toContain("undo 3: put back 2 files: half.txt, score.txt");
    expect(texts()).toEqual({ "score.txt": "20" });
    ralph("restore");
    expect(texts()).toEqual(AS_STORED);
    ralph("undo 1");
    expect(texts()).toEqual({ "score.txt": "10" });
    ralph("restore s1");
    expect(texts()).toEqual({ "score.txt": "15", "worse.txt": "worse" });
    expect(commits()).toEqual(["Reach 99", "Reach 20", "start"]);
  });

  it("resumes to its end, without the cut-off iteration's files and commit", () => {
    const { ralph, texts, commits, status, message } = storedProject("ratchet", LAST_TWO);
    const said = ralph("resume");
    expect(said).toContain("half.txt, score.txt; 1 commit (4232657 Reach 99). To get it back: ralph restore s2");
    expect(said).toContain("Score: 10 → 30");
    expect(message(1)).toContain("- Put back, score 15: Lowered it.\n- Kept, score 20: Raised it.");
    expect(message(1)).toContain("The score to beat is 20.");
    expect(texts()).toEqual({ "score.txt": "30" });
    expect(commits()).toEqual(["Reach 20", "start"]);
    expect(status()).toMatchObject({ loop: { outcome: "finished", iterations: 4 } });

    ralph("restore s2");
    expect(texts()).toEqual(AS_STORED);
  });

  it("leaves a file from after the crash to the user", async () => {
    const { ralph, texts, write, path, diedAt } = storedProject("ratchet", LAST_TWO);
    await vi.waitFor(() => {
      write("mine.txt", "mine");
      expect(statSync(path("mine.txt")).ctimeMs).toBeGreaterThan(diedAt);
    });
    expect(ralph("log")).toContain("Iteration 3 was cut off after changing half.txt, score.txt.");
    ralph("resume");
    expect(texts()).toEqual({ "mine.txt": "mine", "score.txt": "30" });
  });
});
