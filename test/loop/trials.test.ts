import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, inProcess, perRun } from "../support/in-process.ts";

const runs = (...commands: string[]) =>
  perRun(...commands.map((command, index) => [bash(command), `Try ${index + 1}.`]));
const files = { score: "5\n", "mine.txt": "mine\n" };
const COMMIT = "git add -A; git commit -qm";

describe("attempts", () => {
  it("each start from the same files, commit and message, and the best stays", async () => {
    const look = "(ls; cat score; git rev-parse HEAD; git status -s) | cksum";
    const script = runs(
      `${look}; echo 7 > score; touch first; ${COMMIT} first`,
      `${look}; echo 9 > score; touch second; git add second; git commit -qm second second`,
      `${look}; echo 99 > score; touch broken`,
      `${look}; echo 9 > score; seq 50 > long`,
    );
    const user = inProcess({ files, script });
    user.sh("echo staged >> mine.txt; git add mine.txt; echo unstaged >> mine.txt");
    const { code, stderr } = await user.loop("--attempts 4 --check 'test ! -e broken' --score 'cat score' job");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Attempt 2 is the best of 4");
    expect(new Set(user.model.runs().map(({ text }) => text)).size).toBe(1);
    expect(new Set(user.model.requests.filter(({ step }) => step === 1).map(({ last }) => last)).size).toBe(1);
    expect(user.sh("ls; git log --format=%s; git status -s")).toBe(
      "mine.txt\nscore\nsecond\nsecond\nstart\nMM mine.txt\n M score\n",
    );
    expect(user.sh("git log --format=%s --glob=refs/ralph")).toContain("first\n");

    await user.ralph("restore", "1");
    expect(user.sh("ls; cat score")).toBe("first\nmine.txt\nscore\n7\n");
  });

  it("are not cut short by a claim, and headless the last stays", async () => {
    const { loop, sh } = inProcess({ script: perRun([({ run }) => bash(`touch ${run}`), CLAIM]) });
    expect((await loop("--attempts 3 job")).code).toBe(0);
    expect(sh("ls")).toBe("3\n");
  });

  it("end with the first pass of --until, and leave the starting files when none passes", async () => {
    const { loop, sh, model } = inProcess({ script: runs("touch a", "touch b", "touch c", "touch done") });
    const failed = await loop("--attempts 2 --until 'test -e done' job");
    expect([failed.code, sh("ls")]).toEqual([3, ""]);
    const passed = await loop("--attempts 5 --until 'test -e done' job");
    expect([passed.code, sh("ls"), model.runs().length]).toEqual([0, "done\n", 4]);
  });

  it("leave the best so far when interrupted, and go on from the starting files after a resume", async () => {
    const script = perRun(
      [bash("echo 7 > score; touch a")],
      [bash("touch b"), HANG],
      [bash("ls"), bash("echo 8 > score")],
    );
    const user = inProcess({ files, script });
    const running = user.start("loop", "--attempts 3 --score 'cat score' job");
    await user.model.request(({ run, step }) => run === 2 && step === 1);
    running.interrupt();
    expect((await running.finished()).code).toBe(130);
    expect(user.sh("ls; cat score")).toBe("a\nmine.txt\nscore\n7\n");
    expect((await user.ralph("resume")).code).toBe(0);
    expect((await user.model.request(({ run, step }) => run === 3 && step === 1)).last.trim()).toBe("mine.txt\nscore");
    expect(user.sh("ls; cat score")).toBe("mine.txt\nscore\n8\n");
  });

  it.each(["--attempts 2", "--score true", "--commit"])("%s is refused outside git", async (flag) => {
    const { code, stderr } = await inProcess({ git: false }).loop(`${flag} job`);
    expect([code, stderr]).toEqual([2, expect.stringContaining("needs a git repository")]);
  });
});

describe("a ratchet", () => {
  it("keeps only sound work that beats the score, and tells what was tried", async () => {
    const script = runs(
      "echo 4 > score",
      `echo 6 > score; touch worse; ${COMMIT} worse`,
      "echo 1 > score; touch broken",
      "echo 4.0 > score",
      "echo 3 > score",
    );
    const { loop, sh, model } = inProcess({ files, script });
    const { code, stderr } = await loop(
      "--max 5 --score 'echo took $(cat score) ms' --minimize --check 'test ! -e broken' job",
    );
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/2 of 5 iterations improved the score[^]*Score: 5 → 3/);
    expect(sh("ls; cat score; git log --format=%s")).toBe("mine.txt\nscore\n3\nstart\n");
    expect(model.runs()[2].text).toMatch(/Put back, score 6: Try 2\.\n- Kept, score 4: Try 1\.[^]*score to beat is 4/);
  });

  it("is not cut short by a claim, and says when the command gives no score", async () => {
    const { loop, sh } = inProcess({ script: perRun([bash("touch a"), CLAIM]) });
    const { stderr } = await loop("--max 2 --score 'echo fast' job");
    expect(stderr).toMatch(/it printed no number[^]*Finished after 2 iterations/);
    expect(sh("ls")).toBe("");
  });
});

describe("--commit", () => {
  it("commits green iterations, and nothing that the user had uncommitted", async () => {
    const script = perRun(
      [bash("touch a; echo agent >> shared.txt"), "Add a; $(touch injected)"],
      [bash("touch b broken"), "Add b."],
      [bash("rm broken"), `Mend the build.\n${CLAIM}`],
    );
    const { loop, sh } = inProcess({ files: { ...files, "shared.txt": "" }, script });
    sh("echo edit | tee -a mine.txt shared.txt untracked.txt staged.txt; git add staged.txt");
    const { code, stderr } = await loop("--commit --check 'test ! -e broken' job");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("you had uncommitted changes there too: shared.txt");
    expect(sh("git log -2 --format=%s --name-only")).toBe("Mend the build.\n\nb\nAdd a; $(touch injected)\n\na\n");
    expect(sh("git status -s")).toBe(" M mine.txt\n M shared.txt\nA  staged.txt\n?? untracked.txt\n");
  });

  it("goes on when a git hook refuses", async () => {
    const { loop, sh } = inProcess({ script: perRun([bash("touch a"), CLAIM]) });
    sh("printf '#!/bin/sh\\necho lint failed; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    const { code, stderr } = await loop("--commit job");
    expect([code, stderr]).toEqual([0, expect.stringMatching(/Could not commit: .*lint failed/)]);
    expect(sh("git status -s")).toBe("?? a\n");
  });
});
