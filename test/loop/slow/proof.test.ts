// Proof on Node's real test runner.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findProgram, shellQuote } from "../../../extensions/system/process/programs.ts";
import { CLAIM, inProcess } from "../../support/in-process.ts";
import { status } from "../../support/loops.ts";
import { writeAll } from "../../support/task-loops.ts";

const CHECK = `--check 'pwd -P >> "$HOME/runs"; node --test'`;
const test = (title, body) => `const assert = require("node:assert");
require("node:test")("${title}", () => { ${body}; });
`;
const FILES = {
  ".gitignore": "local/\n",
  "sum.js": "exports.add = (a, b) => a + b;\n",
  "test/sum.test.js": test(
    "adds",
    `require("fs").appendFileSync(process.env.HOME + "/old", "x"); assert.equal(require("../sum.js").add(1, 2), 3)`,
  ),
  "tasks.md": "- [ ] T1 Add mean\n",
};
const TWO_TASKS = { "tasks.md": "- [ ] T1 Add mean\n- [ ] T2 Add twice\n" };
const MEAN = { "mean.js": "exports.mean = (a, b) => (a + b) / 2;\n" };
const meanTest = (body) => ({
  "test/mean.test.js": test("takes the mean", `const { mean } = require("../mean.js"); ${body}`),
});
const MEAN_TEST = meanTest("assert.equal(mean(1, 3), 2)");
const TWICE = { "twice.js": "exports.twice = (a) => 2 * a;\n" };
const TWICE_TEST = { "test/twice.test.js": test("doubles", 'assert.equal(require("../twice.js").twice(2), 4)') };
const BROKEN = { "sum.js": "exports.add = (a, b) => a - b;\n" };
const BLOCKED = "Which mean?\n<promise>BLOCKED</promise>";

/** In each run the agent writes the next files and claims, or says what is given beside them. After that it only claims. */
function project(runs, files = {}, options = {}) {
  const made = inProcess({
    files: { ...FILES, ...files },
    ...options,
    script({ run, results, text }) {
      if (text.startsWith("You are the reviewer")) return "Fine.\n<verdict>PASS</verdict>";
      const [written = {}, words = CLAIM] = [runs[run - 1]].flat();
      return results === 0 && Object.keys(written).length > 0 ? writeAll(written) : words;
    },
  });
  return {
    ...made,
    folders: () => made.sh('cat "$HOME/runs"').trim().split("\n"),
    async run(flags = `--tasks ${CHECK}`) {
      const { code, stderr } = await made.loop(flags);
      const { loop } = await status(made);
      return { ...loop, code, stderr, statuses: loop.results.map((result) => result.status) };
    },
  };
}

describe("a task is verified", () => {
  it("by those of its tests that a later task has left or only moved", async () => {
    const body = 'assert.equal(require("../mean.js").mean(2, 4), 3)';
    const another = (title) => test(title, body).replace("const assert", "var assert");
    const first = { ...MEAN, "test/mean.test.js": another("halves") + another("is exact") };
    const later = {
      ...TWICE,
      "test/mean.test.js": TWICE_TEST["test/twice.test.js"],
      "test/b.test.js": another("is exact"),
    };
    const loop = await project([first, later], TWO_TASKS).run();
    expect(loop.results[0], loop.stderr).toMatchObject({ status: "verified", tests: ["is exact"] });
    expect(loop.stderr).toMatch(/Verified +T1 +Add mean +"is exact" fails without it/);
  });

  it("by its new test, which is tried alone in one copy that then goes", async () => {
    const shop = project(
      [
        { ...MEAN, ...MEAN_TEST },
        { ...TWICE, ...TWICE_TEST },
      ],
      TWO_TASKS,
    );
    const loop = await shop.run(`--tasks --commit --require-verified ${CHECK}`);
    expect(loop.code, loop.stderr).toBe(0);
    expect(loop.results).toEqual([
      { id: "T1", title: "Add mean", status: "verified", tests: ["takes the mean"] },
      { id: "T2", title: "Add twice", status: "verified", tests: ["doubles"] },
    ]);
    expect(loop.stderr).toMatch(/Verified +T1 +Add mean +"takes the mean" fails without it/);
    expect(shop.sh("git log -1 --format=%b")).toContain('Verified: "doubles" fails without it');

    const elsewhere = shop.folders().filter((folder) => folder !== shop.dir);
    // One run for each task, and one of the agent's version.
    expect(elsewhere).toEqual(Array(3).fill(elsewhere[0]));
    expect(existsSync(elsewhere[0])).toBe(false);
    expect(shop.exists(".ralph/archive")).toBe(false);
    expect(shop.sh("git worktree list").trim().split("\n")).toHaveLength(1);
    expect(shop.sh('cat "$HOME/old"').trim()).toBe("xxx");
    expect(shop.read("mean.js")).toBe(MEAN["mean.js"]);
  });

  it("by a test that was red, with no extra run", async () => {
    const shop = project([{ "sum.js": FILES["sum.js"] }], BROKEN);
    const loop = await shop.run();
    expect(loop.stderr).toMatch(/Verified +T1 +Add mean +"adds" failed before/);
    expect(shop.folders()).toHaveLength(2);
  });

  it("beside a test that stays red", async () => {
    const loop = await project([{ ...MEAN, ...MEAN_TEST }], BROKEN).run();
    expect(loop.results[0]).toMatchObject({ status: "verified", tests: ["takes the mean"] });
  });

  it("by the test that an earlier task wrote, once that has been tried", async () => {
    const loop = await project([MEAN_TEST, MEAN], TWO_TASKS).run();
    expect(loop.statuses, loop.stderr).toEqual(["no-code", "verified"]);
    expect(loop.stderr).toContain('"takes the mean" fails without it');
  });

  it("in a repository with no commit", async () => {
    const shop = project([{ ...MEAN, ...MEAN_TEST }]);
    shop.sh("git update-ref -d HEAD");
    expect((await shop.run()).statuses).toEqual(["verified"]);
  });
});

describe("a task is not verified", () => {
  it.each([
    ["a test that sees only the name", meanTest("assert.ok(mean)"), "test/mean.test.js passes without the change"],
    ["a test that sees only some result", meanTest("assert.notEqual(mean(1, 3), null)"), "passes without the change"],
    [
      "a test that only crashes on the stub",
      meanTest("[0, 0, []][mean(1, 3)].length.toFixed()"),
      "nothing is asserted in test/mean.test.js",
    ],
    [
      "a test that passes only in the checkout",
      meanTest('assert.ok(require("fs").statSync(".git").isDirectory())'),
      "fails in a copy even with the change",
    ],
    [
      "a file that cannot be parsed",
      { ...MEAN_TEST, "notes.js": "function (" },
      "the loop cannot tell, since notes.js",
    ],
    [
      "a test that never ends there",
      meanTest("while (mean(1, 3) !== 2);"),
      "did not end without the change: Timed out",
    ],
  ])("by %s", async (_name, files, reason) => {
    const loop = await project([{ ...MEAN, ...files }]).run(
      `--tasks --max 1 --check-timeout 5s --require-verified ${CHECK}`,
    );
    expect(loop.code, loop.stderr).toBe(6);
    expect(loop.statuses).toEqual(["untested"]);
    expect(loop.stderr).toContain(reason);
  });

  it("by a test that reads an ignored file which came after the copy was made", async () => {
    const reads = test("doubles", 'assert.ok(require("fs").existsSync("local/data"))');
    const second = { ...TWICE, "local/data": "", "test/twice.test.js": reads };
    const loop = await project([{ ...MEAN, ...MEAN_TEST }, second], TWO_TASKS).run();
    expect(loop.statuses).toEqual(["verified", "untested"]);
    expect(loop.stderr).toContain("1 verified, 1 not tested");
  });

  it.each([
    ["untested", { ...MEAN, ...meanTest("") }],
    ["no-code", { "sum.js": `${FILES["sum.js"]}// TODO\n`, "test/mean.test.js": test("takes the mean", "") }],
    ["verified", { ...MEAN, ...MEAN_TEST }],
  ])("by a command of its own that names its new test, unless that test proves it: %s", async (expected, files) => {
    const verification = { command: 'node --test | grep -E "(^ok|✔).*kes the m" > /dev/null' };
    const list = JSON.stringify([{ id: "T1", title: "Add mean", passes: false, verification }]);
    const loop = await project([files], { "prd.json": list }).run(`--tasks=prd.json --max 1 ${CHECK}`);
    expect(loop.statuses, loop.stderr).toEqual([expected]);
  });

  it("once a later task has removed its test, until that is undone", async () => {
    const removal = {
      ...TWICE,
      "mean.js": "exports.mean = () => 0;\n",
      "test/mean.test.js": TWICE_TEST["test/twice.test.js"],
    };
    const shop = project([{ ...MEAN, ...MEAN_TEST }, removal], TWO_TASKS);
    const loop = await shop.run();
    expect(loop.statuses, loop.stderr).toEqual(["untested", "reviewed"]);
    expect(loop.stderr).toMatch(/T1 +Add mean +not tested: T2 removed its test "takes the mean"/);
    await shop.ralph("undo", "--task", "T2");
    expect((await status(shop)).loop.results[0]).toMatchObject({ status: "verified", tests: ["takes the mean"] });
  });

  it("by an earlier task's test that needed only the name", async () => {
    const loop = await project([meanTest("assert.ok(mean)"), MEAN], TWO_TASKS).run();
    expect(loop.statuses, loop.stderr).toEqual(["no-code", "untested"]);
  });

  it("by a command of its own that passed before it", async () => {
    const task = { id: "T1", title: "Add mean", status: "pending", verification: { command: "test -e sum.js" } };
    const loop = await project([MEAN], { "plan.json": JSON.stringify([task]) }).run("--tasks=plan.json");
    expect(loop.statuses).toEqual(["untested"]);
  });

  it.each(["out.txt", "mean.js"])("by a command that only asks whether %s exists, and is told so", async (file) => {
    const loop = await project([{ [file]: MEAN["mean.js"] }]).run(`--until "test -f ${file}" Make it`);
    expect(loop.stderr).toContain(`not tested: empty stand-ins for what was added also pass test -f ${file}`);
  });

  it("outside git, where there is no copy", async () => {
    const loop = await project([{ ...MEAN, ...MEAN_TEST }], {}, { git: false }).run();
    expect(loop.stderr).toContain("not tested: the loop cannot tell, since outside git there is no copy");
  });

  it("once it is undone", async () => {
    const shop = project([{ ...MEAN, ...MEAN_TEST }]);
    expect((await shop.run()).verified).toBe(true);
    await shop.ralph("undo", "--task", "T1");
    expect((await status(shop)).loop).toMatchObject({ verified: false, results: [{ status: "open" }] });
  });
});

describe.each([
  ["a task", `--tasks ${CHECK}`],
  ["a worker's task", `--tasks --parallel 2 ${CHECK}`],
  ["a job", `${CHECK} Add mean`],
])("the agent is asked once for proof of %s", (_name, flags) => {
  it("and its test verifies the work of both rounds", async () => {
    const shop = project([MEAN, MEAN_TEST]);
    const loop = await shop.run(flags);
    expect(loop, loop.stderr).toMatchObject({ code: 0, iterations: 2, verified: true });
    const [first, second] = shop.model.runs().map(({ text }) => text);
    expect(first).toContain("write a test that fails without your change");
    expect(second).toContain("nothing proves it: mean.js changed, and no test did.");
  });

  it("and an answer alone is no strike", async () => {
    const loop = await project([MEAN, [{}, "<concern>It is a refactoring.</concern>"]]).run(flags);
    expect(loop, loop.stderr).toMatchObject({ code: 0, iterations: 2, statuses: ["untested"] });
    expect(loop.stderr).toContain("It is a refactoring.");
    expect(loop.stderr).not.toContain("strike");
  });

  it.each([
    ["breaks a test", [{ ...MEAN_TEST, ...BROKEN }]],
    ["asks for a person", [MEAN_TEST, BLOCKED]],
    ["crashes", [MEAN_TEST, { status: 400 }]],
  ])("and the first result stands if that round %s", async (_how, round) => {
    const shop = project([MEAN, round]);
    const loop = await shop.run(flags);
    expect(loop, loop.stderr).toMatchObject({ code: 0, outcome: "complete", statuses: ["untested"] });
    expect(shop.read("sum.js")).toBe(FILES["sum.js"]);
    expect(shop.exists("test/mean.test.js")).toBe(false);
    expect(shop.exists("mean.js")).toBe(true);
  });
});

it("shows and takes back both rounds of a task", async () => {
  const shop = project([MEAN, MEAN_TEST]);
  await shop.run();
  expect((await shop.ralph("diff", "--task", "T1", "--stat")).stdout).toMatch(/mean\.js[^]*mean\.test\.js/);
  await shop.ralph("undo", "--task", "T1");
  expect(shop.sh("git status --porcelain")).toBe("");
});

describe("the agent is not asked", () => {
  it("when it gave its reason", async () => {
    const loop = await project([[MEAN, `<concern>No test can show it.</concern>\n${CLAIM}`]]).run();
    expect(loop.iterations).toBe(1);
  });

  it("while an open task may need the iteration, and an answer runs no check", async () => {
    const shop = project([MEAN, { "README.md": "# Sums\n" }], TWO_TASKS);
    const loop = await shop.run(`--tasks --max 3 ${CHECK}`);
    expect(loop.statuses).toEqual(["untested", "no-code"]);
    expect(shop.model.runs().map(({ text }) => text.includes("Proof is missing"))).toEqual([false, false, true]);
    expect(shop.folders()).toHaveLength(3);
  });
});

it("proves only the attempt that wins", async () => {
  const shop = project([
    { ...MEAN, ...MEAN_TEST },
    { ...MEAN, ...MEAN_TEST, ...TWICE },
  ]);
  const loop = await shop.run(`--attempts 2 ${CHECK} Add mean`);
  expect(loop.results, loop.stderr).toMatchObject([{ status: "verified", tests: ["takes the mean"] }]);
  expect(shop.folders().filter((folder) => folder !== shop.dir)).toHaveLength(2);
});

it("gives the reviewer the proof, and keeps the reason of what it passes", async () => {
  const shop = project([MEAN]);
  const loop = await shop.run(`--tasks --review --max 1 ${CHECK}`);
  expect(shop.model.requests.at(-1).text).toContain("not tested: mean.js changed, and no test did");
  expect(loop).toMatchObject({ verified: false, reviewed: true, statuses: ["reviewed"] });
  expect(loop.stderr).toContain("reviewed, not tested: mean.js changed, and no test did");
});

describe.runIf(process.platform === "linux")("a full disk", () => {
  const expectNothingLeft = (shop) => {
    expect(shop.read("mean.js")).toBe(MEAN["mean.js"]);
    expect(shop.sh("git worktree list").trim().split("\n")).toHaveLength(1);
    expect(shop.sh('find "$HOME" -name "*-proof-*"')).toBe("");
  };

  it("while the copy is made leaves nothing behind, and the next task gets a new copy", async () => {
    const runs = [
      { ...MEAN, ...MEAN_TEST },
      { ...TWICE, ...TWICE_TEST },
    ];
    const shop = project(runs, TWO_TASKS);
    const fullOnce = `case "$*" in *"worktree add"*) mkdir "$HOME/was-full" 2>/dev/null && isFull=1;; esac`;
    const git = `${fullOnce}\n${shellQuote(findProgram("git"))} "$@" || exit\ntest -z "$isFull" || cat "$0" > /dev/full\n`;
    writeFileSync(shop.home.path("../bin/git"), `#!/bin/sh\n${git}`, { mode: 0o755 });
    const loop = await shop.run();
    expect(loop.statuses, loop.stderr).toEqual(["untested", "verified"]);
    expect(loop.stderr).toMatch(/cannot tell, since its copy of the project failed: .*(?:disk is full|No space left)/);
    expectNothingLeft(shop);
  });

  it("that fails a test in the copy proves nothing, even after the copy has worked", async () => {
    const fillsCopy = 'if (require("fs").statSync(".git").isFile()) require("fs").writeFileSync("/dev/full", "x")';
    const second = { ...TWICE, "test/twice.test.js": test("doubles", `${fillsCopy}; assert.ok(true)`) };
    const shop = project([{ ...MEAN, ...MEAN_TEST }, second], TWO_TASKS);
    const loop = await shop.run();
    expect(loop.statuses, loop.stderr).toEqual(["verified", "untested"]);
    expect(loop.stderr).toContain("fails in a copy even with the change");
    expectNothingLeft(shop);
  });
});

it("leaves no stub in the checkout after a kill, and the next command removes the copy", async () => {
  const kills = meanTest(
    `if (mean(1, 3) !== 2) process.kill(+require("fs").readFileSync(process.env.HOME + "/pid"), 9); assert.equal(mean(1, 3), 2)`,
  );
  const shop = project([{ ...MEAN, ...kills }]);
  const running = shop.spawn("loop", `--tasks ${CHECK}`);
  shop.home.write("pid", String(running.child.pid));
  await running.closed;
  const copy = shop.folders().at(-1);
  expect(readFileSync(`${copy}/mean.js`, "utf8")).not.toBe(MEAN["mean.js"]);
  expect(shop.read("mean.js")).toBe(MEAN["mean.js"]);
  await shop.ralph("undo");
  expect(existsSync(copy)).toBe(false);
  expect(shop.exists(".ralph/archive")).toBe(false);
  expect(shop.sh("git worktree list").trim().split("\n")).toHaveLength(1);
});
