import { describe, expect, it } from "vitest";
import { FLIGHTS_TEST, PACKAGE, flights } from "../support/flight-board.ts";
import { CLAIM, bash, inProcess, perRun } from "../support/in-process.ts";
import { json, sectionOf, writeAll } from "../support/task-loops.ts";

const FLIGHTS = flights({ code: "RU1", gate: "B7" });

describe("QA in a loop", () => {
  it("cannot be switched off by the agent, and says when a layer could not run", async () => {
    const task = { id: "T1", action: "Add the flights" };
    const switchOff = json({ layers: { test_existence: false } });
    const project = inProcess({
      files: { ".agent/TASKS.json": json([{ ...task, tags: ["ui"] }]), "off.json": switchOff },
      script: perRun(
        [
          writeAll({ ...FLIGHTS, ".agent/TASKS.json": json([task]) }),
          bash("node -e \"fs.copyFileSync('off.json', '.agent/qa_config.json')\""),
          CLAIM,
        ],
        [writeAll(FLIGHTS_TEST), CLAIM],
      ),
    });
    const { code, stderr } = await project.loop("--tasks");
    const told = sectionOf(project.model.runs()[1]!, "From the loop");
    expect(told).toMatch(/qa_config.json was put back[^]*flights.js changed and has no test/);
    expect([code, project.exists(".agent/qa_config.json")]).toEqual([0, false]);
    expect(stderr).toMatch(/"Tests pass" could not run: No test command[^]*Complete \(unverified\)/);
    expect(project.read(".agent/errors.log")).toMatch(/T1 Tests pass: could not run[^]*T1 Browser: could not run/);
  });

  it("still holds a task to the source that an earlier loop wrote for it", async () => {
    const project = inProcess({
      files: { ...PACKAGE, ".agent/TASKS.json": json([{ id: "T1", action: "Add", verification: { command: "ls" } }]) },
      script: perRun([writeAll(FLIGHTS), "Half way."], CLAIM),
    });
    await project.loop("--tasks --max 1");
    const { code } = await project.loop("--tasks --max 1");
    expect([code, project.read(".agent/errors.log")]).toEqual([3, expect.stringContaining("flights.js changed and")]);
  });

  it("gates the claim of a loop with no task list", async () => {
    const project = inProcess({
      files: PACKAGE,
      script: perRun([writeAll({ ...flights({ code: "RU1" }), ...FLIGHTS_TEST }), CLAIM], [writeAll(FLIGHTS), CLAIM]),
    });
    const { code, stderr } = await project.loop("--qa Add the flights");
    expect(sectionOf(project.model.runs()[1]!, "From the loop")).toMatch(
      /"Tests pass" failed[^]*each flight has a gate/,
    );
    expect([code, stderr]).toEqual([0, expect.stringContaining("✓ Complete after 2 iterations")]);
  });
});
