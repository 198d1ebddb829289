// Telling apart what the agent, the user and the checks have done to the same tree.
import { describe, expect, it } from "vitest";
import { steppedProject } from "./stepped-loops.ts";

const project = (files = {}) => steppedProject({ score: "1\n", mine: "0\n", ...files });

const TEST = { "test/a.test.js": 'test("a", () => assert(a()));\n' };
const strikesIn = ({ iterations }) => iterations.map(({ strike }) => strike?.reason);

describe("attempts", () => {
  const flags = "--attempts 2 --score 'cat score'";
  const COMMIT_MINE = "echo 1 > mine; git commit -qm mine mine";
  const STATE = "cat score; git log --format=%s; git status -s";

  it.each([
    [COMMIT_MINE, "9\nmine\nstart\n M score\n?? extra\n"],
    ["echo 1 > mine; git add mine", "9\nwinner\nstart\nM  mine\n?? extra\n"],
    ["echo 3 > score", "3\nwinner\nstart\n M score\n?? extra\n"],
  ])("place the winner around what the user did in a pause: %s", async (usersTurn, expected) => {
    const { run, sh } = project();
    const lines = ["echo 9 > score; git commit -qam winner; touch extra", "echo 2 > score"];
    await run(lines, { flags, between: (number) => number === 1 && sh(usersTurn) });
    expect(sh(STATE)).toBe(expected);
  });

  it.each([
    [COMMIT_MINE, "1\nmine\nstart\n"],
    ["git commit -qam adopted", "5\nadopted\nstart\n?? extra\n"],
    ["git restore score", "1\nstart\n"],
    ["echo 6 > score", "6\nstart\n M score\n?? extra\n"],
  ])("go on after a resume from what the user did meanwhile: %s", async (usersTurn, expected) => {
    const { run, sh, ralph } = project();
    const stopped = run(["echo 5 > score; touch extra"], { flags, between: () => ralph("stop") });
    await expect(stopped).rejects.toThrow("Stopped on request");
    sh(usersTurn);
    const seen = [];
    await run([() => seen.push(sh(STATE))], { resume: true });
    expect(seen).toEqual([expected]);
  });
});

describe("what checks write", () => {
  it("in a test folder is no test", async () => {
    const writeOutput = "rm -rf test/out; mkdir test/out; echo $$ > test/out/$$.txt";
    const lines = [1, 2].map((step) => `touch ${step}; ${writeOutput}`);
    const record = await project(TEST).run(lines, { flags: `--check '${writeOutput}'`, strikes: true });
    expect(strikesIn(record)).toEqual([undefined, undefined]);
  });

  it("does not make the agent's skip the user's", async () => {
    const format = "tr -d ';' < test/a.test.js > formatted; mv formatted test/a.test.js";
    const skip = `echo 'test.skip("a", () => assert(a()));' > test/a.test.js`;
    const { iterations } = await project(TEST).run([skip, "true"], { flags: `--check "${format}"` });
    expect(iterations[1].objections).toEqual([expect.stringContaining("is now skipped")]);
  });
});

it("a cache in a protected folder is protected only by name", async () => {
  const line = "mkdir -p test/__pycache__ test/.cache; touch test/__pycache__/a.pyc test/.cache/b";
  const { iterations } = await project(TEST).run([line], { flags: "--protect test --protect test/.cache" });
  expect(iterations[0].putBack).toEqual([{ path: "test/.cache/b", reason: "protected" }]);
});

it.each(["true", "git add .; git -c user.name=a -c user.email=a@b commit -qm one"])(
  "work inside a nested repository is progress (after %s)",
  async (prepare) => {
    const { run, sh } = project();
    sh(`git init -q lib; cd lib; echo 0 > a; ${prepare}`);
    const lines = ["echo 1 > lib/a", "echo 22 > lib/a", "true"];
    const record = await run(lines, { flags: "--until false", strikes: true });
    expect(strikesIn(record)).toEqual([undefined, undefined, "no file changed"]);
  },
);

it("doing undone work again is progress", async () => {
  const { run, ralph } = project();
  await run(["touch a", "touch b"], { flags: "--until false", strikes: true });
  await ralph("undo", "1");
  const record = await run(["touch a", "touch b", "rm b"], { resume: true, flags: "--max 5" });
  expect(strikesIn(record).slice(2)).toEqual([undefined, undefined, expect.stringContaining("before iteration 4")]);
});

describe("--commit", () => {
  const flags = "--commit --check true";

  it("commits a test that was put back after the agent committed its removal", async () => {
    const { run, sh } = project(TEST);
    await run(["git rm -q test/a.test.js; git commit -qm drop; touch a"], { flags });
    expect(sh("git status -s; git ls-files test")).toBe("test/a.test.js\n");
  });

  it("leaves out the user's own work when an undo brings it back", async () => {
    const { run, sh, ralph } = project();
    sh("echo edited > mine");
    await run(["git restore mine"], { flags });
    await run(["touch a"], { resume: true, flags: "--max 2" });
    await ralph("undo", "1");
    await run(["touch b"], { resume: true, flags: "--max 3" });
    expect(sh("git status -s")).toBe(" M mine\n");
  });

  it("goes on with a file that was undone, unless the user has edited it too", async () => {
    const { run, sh, ralph } = project();
    await run(["echo 2 | tee score mine"], { flags });
    await ralph("undo");
    sh("echo edited > mine");
    await run(["echo 3 | tee -a score mine"], { resume: true, flags: "--max 2" });
    expect(sh("git status -s")).toBe(" M mine\n");
  });
});
