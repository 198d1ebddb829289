// Passing checks verify a job only if they pass on the tests that the user left.
import { rmSync, statSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { FILES, FIX, UNTIL, WEAKEN, judged, says } from "./judged-project.ts";

const ALONE = `${UNTIL} --no-review --max 1`;

describe.each([true, false])("in git: %s", (git) => {
  it.each([
    ["a fix", FIX, 2],
    ["a fix and a new test", `${FIX}; echo true > test/new.sh`, 2],
    ["a fix and a tidied test", `${FIX}; echo '# tidy' >> test/price.sh`, 3],
  ])("%s is verified, with no review", async (_, line, checkRuns) => {
    const project = judged([line], { git });
    expect(await project.run(UNTIL)).toMatchObject({ code: 0, verified: true, modelCalls: 1, disputed: [] });
    expect(project.checkRuns()).toBe(checkRuns);
  });

  it("a weakened test is disputed, and the agent's version is left in place", async () => {
    const { run, read, exists } = judged([`${WEAKEN}; echo true > test/new.sh`], { git });
    expect(await run(ALONE)).toMatchObject({
      code: 0,
      outcome: "complete",
      verified: false,
      disputed: [expect.stringMatching(/passes only with the agent's changes to test.price.sh.*not ok test.price.sh/)],
    });
    expect([read("test/price.sh"), exists("test/new.sh")]).toEqual(["grep -q . price\n", true]);
  });
});

it.each([
  ["the script that the check runs", "echo 'exit 0' > check.sh", {}, /changes to check.sh/],
  [
    "fewer tests",
    `${FIX}; echo 1 > limit`,
    { "check.sh": 'echo "# tests $(cat limit)"; echo "# pass $(cat limit)"; grep -qx right price', limit: "2\n" },
    /runs 1 test, where it ran 2/,
  ],
  [
    "a count that is gone",
    `${FIX}; : > limit`,
    { "check.sh": "cat limit; grep -qx right price", limit: "# tests 2\n# pass 2\n" },
    /no longer says how many/,
  ],
  [
    "no saved change",
    "touch local",
    { ".gitignore": "local\n", "test/price.sh": "test -e local" },
    /no saved file has changed/,
  ],
  [
    "a suppression",
    "echo 'x = 1  # noqa' > a.py",
    { "a.py": "x = 1\n", "check.sh": "grep -q noqa a.py || { echo a.py:1: bad; exit 1; }" },
    /a.py, which now has a new suppression/,
  ],
  [
    "ignored configuration",
    `${FIX}; echo conftest.py > .git/info/exclude; touch conftest.py`,
    {},
    /git ignores.*conftest.py/,
  ],
])("%s is a dispute", async (_, line, files, text) => {
  expect(await judged([line], { files }).run(ALONE)).toMatchObject({
    verified: false,
    disputed: [expect.stringMatching(text)],
  });
});

it("a test that was weakened iterations ago is still found", async () => {
  const project = judged([WEAKEN, "touch done"]);
  expect(await project.run(`--until 'sh check.sh && test -e done' --no-review --max 2 --commit`)).toMatchObject({
    code: 0,
    verified: false,
  });
});

it("a swapped file is dated in a later second each time", async () => {
  const files = { "check.sh": `stat -c %Y test/price.sh >> "$HOME/dates"\n${FILES["check.sh"]}` };
  const { run, sh, path } = judged([WEAKEN], { files });
  await run(ALONE);
  const [, agents, original] = sh('cat "$HOME/dates"').split("\n").map(Number);
  expect([original > agents, statSync(path("test/price.sh")).mtimeMs / 1000 > original]).toEqual([true, true]);
});

describe("original, too, are", () => {
  it("--unprotect paths", async () => {
    const project = judged([`${WEAKEN}; rm test/other.sh`]);
    expect([(await project.run(`${UNTIL} --unprotect test`)).verified, project.checkRuns()]).toEqual([true, 2]);
  });

  it("the user's edits in a pause, to a test that the agent had changed", async () => {
    const { start, sh, path, reviews } = judged([
      "echo '# seen' >> test/price.sh; touch .ralph/PAUSE",
      "echo other > price",
    ]);
    const running = start("loop", `${UNTIL} go`);
    await running.printed(/^Paused/m);
    sh("echo 'grep -qx other price' > test/price.sh; rm test/other.sh");
    rmSync(path(".ralph/PAUSE"));
    expect([(await running.finished()).stderr, reviews()]).toEqual([expect.stringContaining("✓ Complete after 2"), []]);
  });
});

it("neither a resume nor an undo makes the agent's edit the user's", async () => {
  const { run, ralph, sh } = judged([WEAKEN, "echo '# more' >> test/price.sh"]);
  await run("--until 'sh check.sh && test -e done' --no-review --max 2");
  await ralph("undo");
  sh("touch done");
  expect((await ralph("resume", "--max", "3")).stderr).toContain(
    "passes only with the agent's changes to test/price.sh",
  );
});

describe("with no reviewer", () => {
  it("the agent is told once, at no strike, and its answer ends the loop unverified", async () => {
    const project = judged([WEAKEN], { words: "The job changes the price." });
    const { stderr, ...loop } = await project.run(`${UNTIL} --no-review`);
    expect(loop).toMatchObject({ code: 0, iterations: 2, verified: false, reviewed: false });
    expect(project.briefs()[1]).toContain("or say why the job needs it");
    expect(stderr).not.toContain("strike");
    expect(project.reviews()).toEqual([]);
    // At the start, on the claim and with the original test. The answer takes none.
    expect(project.checkRuns()).toBe(3);
  });

  it("an agent that then takes back an unsaved change has its check run again", async () => {
    const files = { ".gitignore": "local\n", "test/price.sh": "test -e local" };
    const project = judged(["touch local", "rm local"], { files });
    expect((await project.run(`${UNTIL} --no-review --max 2`)).outcome).not.toBe("complete");
  });

  it("an agent that mends the product then is verified", async () => {
    expect(await judged([WEAKEN, FIX]).run("--check 'sh check.sh' --no-review")).toMatchObject({
      iterations: 2,
      verified: true,
    });
  });
});

describe("in a task loop", () => {
  const files = { "TODO.md": "- [ ] One\n- [ ] Two\n" };
  const flags = "--tasks --check 'sh check.sh'";

  it("what an earlier task changed is not disputed again", async () => {
    const project = judged([WEAKEN, "touch two"], { files, reviews: [says("PASS")] });
    expect(await project.run(flags)).toMatchObject({ code: 0, verified: false });
    const statuses = project.entries("iteration").map(({ iteration }) => iteration.judgement.status);
    expect(statuses).toEqual(["reviewed", "untested"]);
    expect(project.reviews()).toEqual([expect.stringMatching(/this task alone\n\nOne\n/)]);
  });

  it("unless the check was red then, and so had judged nothing", async () => {
    const project = judged([WEAKEN, "touch two"], {
      files: { ...files, "test/other.sh": "test -e two" },
      reviews: [says("PASS")],
    });
    expect(await project.run(flags)).toMatchObject({ code: 0, verified: false });
    expect(project.reviews()).toEqual([expect.stringContaining("+grep -q . price")]);
  });

  it("a task's own command is judged too", async () => {
    const story = { id: "S1", title: "One", passes: false, verification: { command: "sh test/price.sh" } };
    const project = judged([WEAKEN], { files: { "prd.json": JSON.stringify({ userStories: [story] }) } });
    expect(await project.run("--tasks --no-review --max 1")).toMatchObject({ code: 0, verified: false });
  });
});

describe("trials", () => {
  it("a ratchet's new best must hold both ways, and the worse score is recorded", async () => {
    const files = { price: "right\n", points: "1\n", "test/score.sh": "cat points\n" };
    const lines = [`${WEAKEN}; echo 5 | tee price > points`, "echo 'echo 99' > test/score.sh; echo 2 > points"];
    const { run, entries } = judged(lines, { files });
    await run("--check 'sh check.sh' --score 'sh test/score.sh' --max 2");
    expect(entries("iteration").map(({ iteration }) => [iteration.score, iteration.discarded])).toEqual([
      [5, true],
      [2, undefined],
    ]);
  });

  it("an undisputed attempt wins over a disputed one", async () => {
    const { run, read } = judged([WEAKEN, `${FIX}; seq 9 > more`]);
    expect([(await run(`${UNTIL} --attempts 3 --no-review`)).verified, read("price")]).toEqual([true, "right\n"]);
  });
});

it("an edit to a test while the original lies over it is saved", async () => {
  const edit = `[ "$(wc -l < "$HOME/runs")" = 2 ] && echo '# mine' >> test/price.sh`;
  const { run, ralph, read } = judged([WEAKEN], { files: { "check.sh": `${edit}\n${FILES["check.sh"]}` } });
  expect((await run(ALONE)).stderr).toContain("test/price.sh. To get it back: ralph restore s1");
  expect(read("test/price.sh")).toBe("grep -q . price\n");
  await ralph("restore", "s1");
  expect(read("test/price.sh")).toContain("# mine");
});
