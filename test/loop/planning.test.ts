import { describe, expect, it } from "vitest";
import { accountOf } from "../../extensions/report/account.ts";
import { nextSteps } from "../../extensions/report/text/summary.ts";
import { readLastLoop } from "../../extensions/state/journal.ts";
import * as board from "../support/flight-board.ts";
import { CLAIM, inProcess, perRun } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { writeAll } from "../support/task-loops.ts";

const [FIRST] = board.TASKS;

describe("ralph spec", () => {
  it("archives the earlier plan, asks what it cannot know, and goes on with the answer", async () => {
    const earlier = board.specFiles([{ ...FIRST, action: "An older idea" }]);
    const project = inProcess({
      files: { ...earlier, ...board.uxFiles("http://127.0.0.1:4173") },
      script: perRun("Which airport?\n<promise>BLOCKED</promise>", [writeAll(board.specFiles()), "Planned."]),
    });
    const { model, ralph, read } = project;
    const asked = await ralph("spec", "Show $HOME's `flights`");
    expect([asked.code, asked.stderr]).toEqual([5, expect.stringContaining("needs a person: Which airport?")]);
    expect(model.runs()[0]!.last).toContain("\nShow $HOME's `flights`\n");
    const folder = /moved to `(.*)\/`/.exec(model.runs()[0]!.last)![1];
    expect(asked.stderr).toContain(`The earlier plan is archived in ${folder}.`);
    expect(asked.stderr).toContain(".agent/UI_SPEC.json was written for the earlier plan");
    expect(read(`${folder}/TASKS.json`)).toBe(earlier[".agent/TASKS.json"]);

    await ralph("note", "Oslo");
    const next = await ralph("context");
    const resumed = await ralph("resume");
    expect(model.runs()[1]!.last).toMatch(/moved to `[^]*- Asked: .*\n {2}Answer: Oslo/);
    expect(next.stdout).toBe(`${model.runs()[1]!.last}\n`);
    expect([resumed.code, resumed.stderr]).toEqual([0, expect.stringContaining("ralph night")]);
    expect((await status(project)).tasks).toMatchObject({ total: 2, next: { id: "T1" } });
  });

  it.each([
    [board.TASKS, "2 tasks", "/ux · /ralph night"],
    [[FIRST!], "1 task", "/ralph night"],
  ])("ends with a summary of its plan, and suggests /ux only for a UI", async (tasks, amount, next) => {
    const project = inProcess({ script: perRun([writeAll(board.specFiles(tasks)), "Planned."]) });
    const { stderr } = await project.ralph("spec", "Build a flight board");
    expect(stderr).toContain(`Flight board: ${amount} in .agent/TASKS.json\n  - T1 Add the flights\n`);
    expect(nextSteps(accountOf(readLastLoop(project.dir)!, { prefix: "/ralph" }))).toBe(next);
  });

  it("ends after three iterations of a bad plan, whatever the agent claims, and runs no check or hook", async () => {
    const project = inProcess({
      files: { ".ralph/config.toml": 'checks = ["touch ran"]\n[hooks]\nralph_start = "touch ran"\n' },
      script: perRun([writeAll(board.specFiles([{ ...FIRST, verification: { command: "true" } }])), CLAIM]),
    });
    const { code, stderr } = await project.ralph("spec", "Build a flight board");
    expect([code, project.model.runs().length, project.exists("ran")]).toEqual([3, 3, false]);
    expect(stderr).toContain("task T1: verification.command cannot fail");
  });
});
