import { describe, expect, it } from "vitest";
import { SUBCOMMANDS } from "../../extensions/commands/table.ts";
import { flagOptions } from "../../extensions/config/options.ts";
import { complete } from "../../extensions/pi/slash/completion.ts";
import { inProcess } from "../support/in-process.ts";
import { doesItsTask, planOf, taskIdOf } from "../support/worktrees.ts";

const linesOf = async (...words) => (await inProcess().ralph("help", ...words)).stdout.trimEnd().split("\n");
const firstWords = (lines) => lines.flatMap((line) => /^ {2}([\w-]+)\S*( \S+)? {2}/.exec(line)?.[1] ?? []);

describe("help", () => {
  it("on the loop leads with an example and five flags, and the rest follow in groups", async () => {
    const lines = await linesOf("loop");
    const first = lines.slice(0, lines.indexOf("Judging the work:"));
    expect(first.length).toBeLessThan(24);
    expect(first).toContainEqual(expect.stringMatching(/^ {2}ralph loop --until/));
    expect(firstWords(first)).toEqual(["--until", "--tasks", "--max", "--max-cost", "--background"]);
    expect(firstWords(lines)).toEqual(flagOptions(true).map(({ flags }) => flags[0]));
  });

  it("lists each subcommand once, by when it is used", async () => {
    const lines = await linesOf();
    expect(firstWords(lines)).toEqual(SUBCOMMANDS.map(({ name }) => name));
    expect(lines.filter((line) => line.endsWith(":")).slice(0, 3)).toEqual([
      "To start:",
      "While it runs:",
      "Afterwards:",
    ]);
  });

  it.each([[[]], [["loop"]]])("fits 80 columns: %j", async (words) => {
    expect((await linesOf(...words)).filter((line) => line.length > 80)).toEqual([]);
  });
});

it("completion knows the loops and their tasks", async () => {
  const user = inProcess({
    files: { "prd.json": planOf(3, { T2: { dependsOn: ["T3"] } }) },
    script: (request) => (taskIdOf(request) === "T3" ? "Which?\n<promise>BLOCKED</promise>" : doesItsTask(request)),
  });
  const offers = async (name, typed) => (await complete(name, typed, user.dir))?.map(({ value }) => value);
  expect(await offers("ralph", "skip ")).toEqual(["skip T1 ", "skip T2 ", "skip T3 "]);
  await user.loop("--tasks --worktree");
  for (const [name, typed, values] of [
    ["ralph", "mer", ["merge"]],
    ["ralph", "help di", ["diff", "discard"]],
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
