import { describe, expect, it } from "vitest";
import { storedProject } from "./stored-project.ts";

const UNTOUCHED = { "mine.txt": "Not committed.", "rules.txt": "Be polite." };
const AS_STORED = { ...UNTOUCHED, "en.txt": "hello", "fr.txt": "bonj" };
const CLAIM = "echo '<promise>COMPLETE</promise>'";

describe("a task loop stored by 0.1.0", () => {
  it("has a status, which passes over the failed task", () => {
    const { ralph, status } = storedProject("tasks");
    expect(ralph("status").split("\n").filter(Boolean).slice(0, 6)).toEqual([
      "■ Stopped after 9 iterations · 3s · 1 verified",
      "1 of 4 tasks done · Stopped on request.",
      expect.stringMatching(/^Needs you +T2 .* failed: Stuck/),
      expect.stringMatching(/^Verified +T1 .* by /),
      "Run 2 · 1 strike",
      "Next task: T3 Greet in French",
    ]);
    expect(status()).toMatchObject({
      runId: 2,
      strikes: 1,
      loop: { running: false, outcome: "stopped", verified: false, iterations: 9, maxIterations: 20, elapsedMs: 2582 },
      tasks: { file: "prd.json", total: 4, done: 1, next: { id: "T3" }, blocked: null },
    });
  });

  it("shows its iterations, saves, strikes and patches", () => {
    const { ralph, report } = storedProject("tasks");
    const log = ralph("log");
    expect(log).toMatch(/^1 +pass .* Greet in English {2}\(task done\)$/m);
    expect(log).toMatch(/^8 +pass .* Greet in Latin {2}\(strike 3: no file changed\)$/m);
    expect(log).toMatch(/^9 +pass .* Greet in French {2}\(strike 1: rules.txt had to be put back\)$/m);
    expect(log).toContain("s1  before the cut-off iteration 1: en.txt");
    expect(log).toContain('s2  before failing the task "Greet in Latin": la.txt');
    expect(log).toContain("s3  before protection in iteration 9: rules.txt");
    expect(ralph("history")).toContain("New run_id=2  HARD RESET: no file changed");
    expect(ralph("diff 1")).toContain("-hel\n+hello\n");
    expect(ralph("diff 2")).toContain("+hola\n");

    const page = report();
    for (const words of ["Stopped after 9 iterations", "Stuck after 7 iterations", "Use lower case.", "hola"])
      expect(page).toContain(words);
  });

  it("is undone to before its cut-off iteration, and restored", () => {
    const { ralph, texts, sh } = storedProject("tasks");
    expect(ralph("undo 1")).toContain("put back 4 files: en.txt, fr.txt, prd.json, progress.txt");
    expect(texts()).toEqual(UNTOUCHED);
    expect(sh("git status --porcelain")).toBe("?? mine.txt\n");
    ralph("restore");
    expect(texts()).toEqual(AS_STORED);
  });

  it("gives back the failed task's work and the change that was put back", () => {
    const { ralph, texts } = storedProject("tasks");
    ralph("restore s2");
    expect(texts()).toEqual({ ...AS_STORED, "la.txt": "hola" });
    ralph("restore s3");
    expect(texts()).toEqual({ ...AS_STORED, "la.txt": "hola", "rules.txt": "Be rude." });
  });

  it("resumes to its end, with its note, its strike and its protected file", () => {
    const { ralph, texts, status, message } = storedProject("tasks", [
      `echo salve >la.txt; ${CLAIM}`,
      "echo 'Be rude.' >rules.txt; echo bonjour >fr.txt",
      CLAIM,
      `echo hallo >de.txt; ${CLAIM}`,
    ]);
    expect(ralph("resume")).toContain("4 of 4 tasks done; test -f rules.txt passes.");
    for (const words of ["T2: Greet in Latin", "- Use lower case.", "Strike 1 of 3", "rules.txt had to be put back"])
      expect(message(1)).toContain(words);
    expect(texts()).toEqual({ ...AS_STORED, "la.txt": "salve", "fr.txt": "bonjour", "de.txt": "hallo" });
    expect(status()).toMatchObject({
      runId: 2,
      strikes: 0,
      loop: {
        outcome: "complete",
        verified: false,
        iterations: 13,
        // T1 stays as it was recorded, though its command proves as little as that of T4.
        results: ["verified", "verified", "verified", "untested"].map((status) => ({ status })),
      },
      tasks: { done: 4, next: null },
    });

    ralph("undo 1");
    expect(texts()).toEqual(UNTOUCHED);
  });
});
