// What a newcomer types by mistake, and what they could mistake a message for.
import { expect, it } from "vitest";
import { inProcess } from "../support/in-process.ts";
import { CLAIM, bash, perRun } from "../support/stage.ts";
import { doesItsTask, planOf } from "../support/worktrees.ts";

it.each([
  [["--until", "npm test", "Fix"], "as in: loop --until"],
  [["loop", "--until", "“npm", "test”", "--max", "1", "Fix"], "starts with a curly quote"],
  [["loop", "Fix", "--until=‘make’"], "starts with a curly quote"],
])("ralph %j is refused with the cause", async (words, cause) => {
  const { ralph, model } = inProcess({ script: () => CLAIM });
  expect(await ralph(...words)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(model.requests).toEqual([]);
});

it("a mistyped npm command is the failure that is shown", async () => {
  const { loop } = inProcess({ script: () => CLAIM });
  expect((await loop("--max 1 --until 'npm tset' Fix")).stderr).toContain('Last failure: Unknown command: "tset"');
});

it("an iteration that only falls short of the finish line is not shown as failing", async () => {
  const script = perRun([bash("touch a"), "One."], [bash("touch bad"), "Two."], [bash("mv bad b"), "Three."]);
  const { stderr } = await inProcess({ script }).loop("--until 'test -e b' --check 'test ! -e bad' Go");
  expect(stderr.match(/(?<=^Iteration \d\/10: )[^·]+(?= ·)/gm)).toEqual(["not yet", "FAIL", "pass"]);
});

it("undo points from a task's name to --task, and says what it removes and reopens", async () => {
  const { loop, ralph } = inProcess({ files: { "prd.json": planOf(1) }, script: doesItsTask });
  await loop("--tasks");
  for (const name of ["undo", "diff"]) expect((await ralph(name, "T1")).stderr).toContain("goes after --task");
  expect((await ralph("undo", "--task", "T1")).stdout).toMatch(/That removes T1.txt\.\nThe task is open again/);
});

it("status and merge repeat the way back to discarded work", async () => {
  const { loop, ralph, sh } = inProcess({ files: { "prd.json": planOf(1) }, script: doesItsTask });
  await loop("--tasks --worktree");
  await ralph("discard");
  const [command] = /git branch \S+ \w+/.exec((await ralph("status")).stdout)!;
  expect((await ralph("merge")).stderr).toContain(command);
  expect(sh(`${command} && git ls-tree --name-only ralph/prd`)).toContain("T1.txt");
});
