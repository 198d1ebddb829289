import { describe, expect, it } from "vitest";
import { SUBCOMMANDS } from "../../extensions/commands/table.ts";
import { flagOptions } from "../../extensions/config/options.ts";
import { complete } from "../../extensions/pi/slash/completion.ts";
import { inProcess } from "../support/in-process.ts";
import { CLAIM, bash, gate, perRun } from "../support/stage.ts";
import { doesItsTask, planOf, taskIdOf } from "../support/worktrees.ts";

const linesOf = async (...words) => (await inProcess().ralph("help", ...words)).stdout.trimEnd().split("\n");
const firstWords = (lines) => lines.flatMap((line) => /^ {2}([\w-]+)\S*( \S+)? {2}/.exec(line)?.[1] ?? []);
const offersIn = (project) => async (name, typed) => (await complete(name, typed, project))?.map(({ value }) => value);

describe("help", () => {
  it("on the loop leads with an example and five flags, and the rest follow in groups", async () => {
    const lines = await linesOf("loop");
    const first = lines.slice(0, lines.indexOf("Judging the work:"));
    expect(first.length).toBeLessThan(24);
    expect(first).toContainEqual(expect.stringMatching(/^ {2}ralph loop --until/));
    expect(firstWords(first)).toEqual(["--until", "--tasks", "--max", "--max-cost", "--background"]);
    expect(firstWords(lines)).toEqual(flagOptions(true).map(({ flags }) => flags[0]));
  });

  it("has a night's subcommands on one screen, and points to the rest", async () => {
    const lines = await linesOf();
    expect(lines.length).toBeLessThan(24);
    expect(firstWords(lines)).toEqual(expect.arrayContaining(["night", "status", "triage", "note", "add", "merge"]));
    expect(lines.at(-1)).toContain("ralph help --all");
  });

  it("--all lists each subcommand once, by when it is used", async () => {
    const lines = await linesOf("--all");
    expect(firstWords(lines)).toEqual(SUBCOMMANDS.map(({ name }) => name));
    expect(lines.filter((line) => line.endsWith(":")).slice(0, 3)).toEqual([
      "To start:",
      "While it runs:",
      "Afterwards:",
    ]);
  });

  it.each([[[]], [["--all"]], [["loop"]]])("fits 80 columns: %j", async (words) => {
    expect((await linesOf(...words)).filter((line) => line.length > 80)).toEqual([]);
  });
});

it("completion knows the loops and their tasks", async () => {
  const user = inProcess({
    files: { "prd.json": planOf(3, { T2: { dependsOn: ["T3"] } }) },
    script: (request) => (taskIdOf(request) === "T3" ? "Which?\n<promise>BLOCKED</promise>" : doesItsTask(request)),
  });
  const offers = offersIn(user.dir);
  expect(await offers("ralph", "skip ")).toEqual(["skip T1 ", "skip T2 ", "skip T3 "]);
  await user.loop("--tasks --worktree");
  for (const [name, typed, values] of [
    ["ralph", "mer", ["merge"]],
    ["ralph", "help di", ["diff", "discard"]],
    ["ralph", "help --", ["--all"]],
    ["ralph", "ni", ["night"]],
    ["ralph", "night --y", ["--yes"]],
    ["ralph", "night --max-c", ["--max-cost"]],
    ["ralph", "night --att", undefined],
    ["ralph", "triage --loop r", ["ralph/prd"]],
    ["ralph", "add --", ["--loop"]],
    ["ralph", "add Support --l", undefined],
    ["ralph", 'note --task "Task 1" --l', ["--loop"]],
    ["ralph", "note Explain --task ", undefined],
    ["ralph", "transcript --", ["--task", "--loop"]],
    ["ralph", "transcript --task ", ["T1", "T3"]],
    ["ralph", "transcript --loop prd ", ["2", "1"]],
    ["ralph", "transcript --task T1 ", undefined],
    ["ralph", "merge --", ["--unfinished", "--loop"]],
    ["ralph", "merge --loop ", ["ralph/prd"]],
    ["ralph", "resume --lo", ["--loop"]],
    ["ralph", "note --task ", ["T3", "T2", "T1"]],
    ["ralph", "skip --loop ralph/prd t", ["T3", "T2"]],
    ["ralph", "undo --task ", ["T1", "T3"]],
    ["ralph", "note --task T3", undefined],
    ["ralph", "diff --loop gone --task ", undefined],
    ["loop", "--pa", ["--parallel"]],
    ["loop", "resume --unt", undefined],
    ["loop", "Explain --loop ", undefined],
    ["ralph_mode", "--back", ["--background"]],
  ])
    expect(await offers(name, typed), typed).toEqual(values?.map((value) => typed.replace(/\S*$/, `${value} `)));
  await user.ralph("discard");
  expect([await offers("ralph", "merge --loop "), await offers("ralph", "log --loop ")]).toEqual([
    undefined,
    [expect.stringMatching(/--loop \d{8}-/)],
  ]);
});

it("completion offers restore the ids that it takes", async () => {
  const user = inProcess({ script: perRun([bash("touch a"), "One."], [bash("touch b"), CLAIM]) });
  expect(await complete("ralph", "restore ", user.dir)).toBeNull();
  await user.loop("Go");
  await user.ralph("undo");
  expect(await complete("ralph", "restore ", user.dir)).toEqual([
    { value: "restore s1 ", label: "s1", description: "before undo 2: b" },
    { value: "restore 2 ", label: "2", description: "b" },
    { value: "restore 1 ", label: "1", description: "a" },
  ]);
  expect(await complete("ralph", "restore s1 ", user.dir)).toBeNull();
});

it("completion offers restore the attempts before the saves that hold them", async () => {
  const user = inProcess({ script: perRun([bash("touch a"), CLAIM], [bash("touch b"), CLAIM]) });
  await user.loop("--attempts 2 --score 'ls | wc -l' Go");
  const labels = (await complete("ralph", "restore ", user.dir))!.map(({ label }) => label);
  expect(labels.slice(0, 2)).toEqual(["2", "1"]);
  expect(labels).toContain("s1");
});

it("completion offers transcript the task that is under way", async () => {
  const reply = gate();
  const user = inProcess({ files: { "prd.json": planOf(1) }, script: perRun(reply) });
  const loop = user.loop("--tasks --max 1");
  await user.model.run(1);
  const offered = await offersIn(user.dir)("ralph", "transcript --task ");
  reply.open("Not yet.");
  await loop;
  expect(offered).toEqual(["transcript --task T1 "]);
});
