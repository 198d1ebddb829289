import { describe, expect, it } from "vitest";
import { gate, inProcess, perRun } from "../support/in-process.ts";
import { status } from "../support/loops.ts";

const withNotes = (...notes) =>
  `job\n\n---\n\n## Notes from the user\n\n${notes.map((note) => `- ${note}`).join("\n")}`;

describe("steering", () => {
  it("note, pause, resume and stop reach a loop in another process, also from a subfolder", async () => {
    const [first, second, third] = [gate<string>(), gate<string>(), gate<string>()];
    const { spawn, ralph, ralphIn, model, sh } = inProcess({
      files: { "sub/a.txt": "a" },
      script: perRun(first, second, third),
    });
    const inSub = (...args) => ralphIn("sub", ...args);
    const running = spawn("loop", "--max 2 job");
    await model.run(1);
    await inSub("note", "Use $HOME, `tabs` and --force.");
    await inSub("pause");
    first.open("One.");
    await running.printed("Paused");
    expect(await status({ ralph })).toMatchObject({ paused: true, loop: { running: true, iterations: 1 } });
    expect((await inSub("note")).stdout).toBe("1. Use $HOME, `tabs` and --force.\n");
    expect(model.requests).toHaveLength(1);

    expect((await inSub("resume", "--max", "9")).stdout).toBe("The loop goes on. It takes the new limits.\n");
    await model.run(2);
    await ralph("note", "--clear", "Be brief.");
    second.open("Two.");
    await model.run(3);
    await inSub("stop");
    third.open("Three.");

    const { code, stderr } = await running.finished();
    expect(code).toBe(130);
    expect(stderr).toMatch(/Iteration 3\/9[^]*Stopped after 3 iterations.*\n {2}Stopped on request/);
    expect(model.requests.map(({ text }) => text)).toEqual([
      "job",
      withNotes("Use $HOME, `tabs` and --force."),
      withNotes("Be brief."),
    ]);
    expect(sh("git status --porcelain")).toBe("");
  });
});
