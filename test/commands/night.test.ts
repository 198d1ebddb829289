import { describe, expect, it } from "vitest";
import { awaitFirstChecks } from "../../extensions/commands/starting/first-checks.ts";
import type { Host } from "../../extensions/commands/subcommand.ts";
import { readLastLoop } from "../../extensions/state/journal.ts";
import * as board from "../support/flight-board.ts";
import { inProcess, perRun } from "../support/in-process.ts";
import { writeAll } from "../support/task-loops.ts";
import { loopsOf } from "../support/worktrees.ts";

const listOf = (tasks: number) => Array.from({ length: tasks }, (_, at) => `- [ ] T${at + 1} Do it\n`).join("");
const MAKEFILE = { Makefile: "test:\n\ttrue\n" };
const ASKS = "Which?\n<promise>BLOCKED</promise>";

/** With nobody to ask, it shows its lines and starts nothing. */
async function shown(files: Record<string, string>, ...words: string[]) {
  const user = inProcess({ files });
  const { code, stdout, stderr } = await user.ralph("night", ...words);
  expect(stderr).toBe("Nobody is here to ask. With --yes, it starts that.\n");
  expect(code).toBe(2);
  expect(user.model.requests).toEqual([]);
  return stdout.trimEnd().split("\n");
}

describe("night", () => {
  it("sizes its guesses to the open tasks", async () => {
    expect(await shown({ ...MAKEFILE, "tasks.md": `- [x] Old\n${listOf(12)}` })).toEqual([
      "Tasks    tasks.md, 12 open tasks",
      "Check    make test",
      "Cap      36 iterations",
      "Budget   $24.00",
      "Review   every task is reviewed",
      "Where    in the background, in a copy",
      "Sandbox  on",
    ]);
  });

  it("lets the config win over guesses, even with a default's value, and flags over both", async () => {
    const config = 'maxIterations = 10\nmaxCost = 3\nreview = false\nchecks = ["make lint"]\n';
    const files = { ...MAKEFILE, "tasks.md": listOf(12), ".ralph/config.toml": config };
    expect(await shown(files, "--max-cost", "7", "--worktree")).toEqual([
      "Tasks    tasks.md, 12 open tasks",
      "Check    make lint",
      "Cap      10 iterations",
      "Budget   $7.00",
      "Review   off",
      "Where    in a copy, until you quit",
      "Sandbox  on",
    ]);
  });

  it("passes over a finished list, and says that there is no test command", async () => {
    const lines = await shown({ "tasks.md": "- [x] Old\n", "specs/csv/tasks.md": listOf(1) });
    expect(lines[0]).toBe("Tasks    specs/csv/tasks.md, 1 open task");
    expect(lines.at(-1)).toContain("There is no test command, so no task can be verified.");
  });

  it.each([
    [{}, [], "No task list was found. Say what to build, as in: ralph night Add a CSV export."],
    [{ "tasks.md": "- [x] Old\n" }, [], "tasks.md has no open task."],
    [{ "tasks.md": "- [x] Old\n" }, ["--tasks=tasks.md"], "tasks.md has no open task."],
    [{ "tasks.md": listOf(1), "TODO.md": listOf(2) }, [], "2 lists have open tasks: tasks.md, TODO.md."],
    [{ "tasks.md": listOf(1) }, ["--tasks=tasks.md", "Build", "it"], "does not go with --tasks=FILE"],
    [{}, ["--attempts", "2", "Build", "it"], "--attempts does not apply to night."],
  ])("is refused with %j and %j", async (files, words, message) => {
    const user = inProcess({ files });
    const { code, stderr } = await user.ralph("night", "--yes", ...words);
    expect(stderr).toContain(message);
    expect(code).toBe(2);
    expect(user.model.requests).toEqual([]);
  });

  it("outside git, pays for no plan and names the line that works there", async () => {
    const user = inProcess({ git: false });
    const { code, stderr } = await user.ralph("night", "--yes", "--max-cost", "3", "Build", "it");
    expect(stderr).toContain("This is not a git repository");
    expect(stderr).toContain("ralph loop --tasks --max-cost 3");
    expect(code).toBe(2);
    expect(user.model.requests).toEqual([]);
  });

  it("prints the line that it runs, and starts no second night on a list that is not merged", async () => {
    const user = inProcess({ files: { ...MAKEFILE, "tasks.md": listOf(1) }, script: () => ASKS });
    const first = await user.ralph("night", "--yes");
    expect(first.stdout).toContain(
      'ralph loop --tasks=tasks.md --max 10 --max-cost 5 --background --check "make test" --review --sandbox\n',
    );

    const second = await user.ralph("night", "--yes");
    expect(second.stderr).toContain("The loop ralph/tasks is not merged, and has worked on tasks.md.");
    expect(second.code).toBe(2);
    expect(await loopsOf(user)).toHaveLength(1);
  });

  it("names a task that was dropped from the last loop, since it would be taken up again", async () => {
    const user = inProcess({ files: { "tasks.md": listOf(2) }, script: () => ASKS });
    await user.ralph("skip", "T2");
    await user.loop("--tasks");
    expect((await user.ralph("night")).stdout).toContain("You dropped T2 Do it last time.");
    user.write("tasks.md", "- [ ] T2 Something else\n");
    expect((await user.ralph("night")).stdout).not.toContain("dropped");
  });

  it("writes the plan for a goal, whose own --yes stays in it, and works on that plan", async () => {
    const script = perRun([writeAll(board.specFiles([board.TASKS[0]!])), "Planned."], ASKS);
    const user = inProcess({ files: { "tasks.md": listOf(1) }, script });
    const { stdout } = await user.start("night", "--yes Give the board a --yes flag").finished();
    expect(user.model.runs()[0]!.text).toContain("Give the board a --yes flag");
    expect(stdout).toContain("ralph loop --tasks=.agent/TASKS.json");
    expect(user.model.runs()[1]!.text).toContain("Add the flights");
  });

  it("starts no night when the plan ends on a question", async () => {
    const user = inProcess({ script: () => ASKS });
    const { code, stderr } = await user.ralph("night", "--yes", "--max", "40", "Build", "it");
    expect(stderr).toContain("the night has not started. Once it is, type: ralph night --max 40");
    expect(code).toBe(5);
    expect(readLastLoop(user.dir)!.mode).toBe("plan");
    expect(await loopsOf(user)).toEqual([]);
  });
});

it("a start stops waiting for first checks that are slow, and says where their result will be", async () => {
  const user = inProcess({ files: { "tasks.md": listOf(1) } });
  await user.start("loop", "--tasks --check 'sleep 600'").printed("Loop started");
  const printed: string[] = [];
  const host = {
    prefix: "ralph",
    print: (text: string) => void printed.push(text),
    signal: new AbortController().signal,
  };
  await awaitFirstChecks(host as Host, user.dir, readLastLoop(user.dir)!.id, 1);
  expect(printed).toEqual([
    "Running the first checks…",
    "The first checks are still running. ralph status will say how they went.",
  ]);
});

it("triage prints the status where there are no dialogs", async () => {
  const user = inProcess({ files: { "tasks.md": listOf(1) }, script: () => ASKS });
  await user.loop("--tasks");
  const { stdout } = await user.ralph("triage");
  expect(stdout).toContain("Needs you");
  expect(stdout).toBe((await user.ralph("status")).stdout);
});
