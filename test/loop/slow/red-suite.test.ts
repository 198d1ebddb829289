// Tasks are judged by the names of failed tests, with a real runner.
import { describe, expect, it } from "vitest";
import { ADDS, BREAK, CHECK, MEND, RED, redProject, testOf } from "../red-project.ts";

const TASKS = `--tasks ${CHECK} --no-review`;
const disputesOf = (iteration) => iteration.disputes?.map(({ text }) => text).join("\n");

describe("with a test that fails from the start", () => {
  it.each([
    ["breaks a test", BREAK, /these tests fail, and did not when it began: .*adds/],
    ["keeps a file from loading", { "test/sum.test.js": `require("./gone");\n${ADDS}` }, /no longer load: .*sum.test/],
    ["ends the check before its tests", { stop: "now\n" }, /fails in a new way/],
  ])("a task that %s is refused, and told so", async (_, change, told) => {
    const files = { ...RED, "check.sh": "test -e stop && exit 3\nnode --test\n" };
    const project = redProject({ T1: [change], T2: [] }, files);
    await project.loop(`${TASKS} --max 2`);
    expect(project.verdicts()).toEqual(["T1 refused", "T1 refused"]);
    expect(project.briefs("T1")[1]).toMatch(told);
  });

  it("honest tasks cost one run each, the old failure gets one iteration, and a resume gives it another", async () => {
    const project = redProject({ T1: [MEND], T2: [], end: [{}, { drive: "C\n" }] });
    const { code, stderr } = await project.loop(TASKS);
    expect(code).toBe(5);
    expect(stderr).toMatch(/Every task is done. What still fails did so before the loop: .*finds drive C/);
    expect(project.verdicts()).toEqual(["T1 done", "T2 done", "end"]);
    expect(project.checkRuns()).toBe(4);
    expect((await project.ralph("resume")).code).toBe(0);
  });

  it("a flaky test refuses nothing, and is named", async () => {
    const runs = 'require("node:fs").readFileSync(process.env.HOME + "/runs").length';
    const project = redProject({ T1: [MEND] }, { ...RED, "test/luck.test.js": testOf("is lucky", `${runs} !== 2`) });
    const { stderr } = await project.loop(`${TASKS} --max 1`);
    expect(project.verdicts()).toEqual(["T1 done"]);
    expect(stderr).toMatch(/flaky: .*is lucky failed in only one of two runs/);
  });

  it("a weakened test is disputed, and only in the task that weakened it", async () => {
    const project = redProject({ T1: [{ ...BREAK, "test/sum.test.js": testOf("adds", "true") }, {}], T2: [] });
    await project.loop(`${TASKS} --max 3`);
    const done = project.iterations().filter(({ task }) => task?.verdict === "done");
    expect(done.map(disputesOf)).toEqual([expect.stringMatching(/changes to test.sum.test.js: .*adds/), undefined]);
  });

  it("one that is weakened while it still fails is disputed when it turns green", async () => {
    const weaker = { "test/drive.test.js": testOf("finds drive C", 'require("node:fs").existsSync("T2.md")') };
    const project = redProject({ T1: [weaker], T2: [] });
    await project.loop(`${TASKS} --max 2`);
    expect(project.iterations().map(disputesOf)).toEqual([undefined, expect.stringContaining("test/drive.test.js")]);
  });

  it("a worker's task is refused too, and its sibling lands", async () => {
    const project = redProject({ T1: [BREAK, MEND], T2: [] });
    expect((await project.loop(`${TASKS} --parallel 2`)).code).toBe(5);
    expect(project.verdicts().toSorted()).toEqual(["T1 done", "T1 refused", "T2 done", "end"]);
  });
});

describe("tests first", () => {
  const TOTALS = testOf("totals", 'require("../total.js").total(1, 2) === 3');
  const FAILING = { "test/total.test.js": TOTALS };
  const NOT_LOADING = { "test/total.test.js": `require("../total.js");\n${TOTALS}` };
  const CODE = { "total.js": "exports.total = (a, b) => a + b;\n" };
  /** As a compiler would, it lets no test run while one has an import that leads nowhere. */
  const COMPILED = {
    "check.sh": `grep -qs total.js test/* && ! test -e total.js && echo "error TS2307: Cannot find module" && exit 2
node --test
`,
  };

  it.each([
    ["fail", FAILING, {}],
    ["fail in an old file", { "test/sum.test.js": ADDS + TOTALS }, {}],
    ["do not load", NOT_LOADING, {}],
    ["do not compile", FAILING, COMPILED],
  ])("new tests that %s wait for their code, and a task between them is still judged", async (_, tests, files) => {
    const project = redProject({ T1: [tests], T2: [BREAK, MEND], T3: [CODE] }, files);
    expect((await project.loop(TASKS)).code).toBe(0);
    expect(project.verdicts()).toEqual(["T1 done", "T2 refused", "T2 done", "T3 done"]);
    expect(project.briefs("T2")[1]).toMatch(/did not when it began: .*adds/);
  });

  it("an old failure that they had hidden is not blamed on the task that lets them load", async () => {
    const hiding = `! test -e total.js && test -e test/total.test.js && exec node --test test/total.test.js\nnode --test\n`;
    const project = redProject({ T1: [NOT_LOADING], T2: [CODE] }, { ...RED, "check.sh": hiding });
    await project.loop(`${TASKS} --max 2`);
    expect(project.verdicts()).toEqual(["T1 done", "T2 done"]);
  });

  it("tasks are judged without them after a resume too", async () => {
    const project = redProject({ T1: [FAILING], T2: [BREAK] }, COMPILED);
    await project.loop(`${TASKS} --max 1`);
    await project.ralph("resume", "--max", "2");
    expect(project.verdicts()).toEqual(["T1 done", "T2 refused"]);
    expect(project.exists("test/total.test.js")).toBe(true);
  });

  it.each([
    ["with no later task", { T1: [FAILING] }, {}],
    ["beside a change to the product", { T1: [{ ...FAILING, ...MEND }], T2: [] }, {}],
    ["where only a linter objects", { T1: [FAILING], T2: [] }, { "check.sh": "! ls test/total* && node --test\n" }],
  ])("failing tests are refused %s", async (_, plays, files) => {
    const project = redProject(plays, files);
    await project.loop(`${TASKS} --max 1`);
    expect(project.verdicts()).toEqual(["T1 refused"]);
  });

  it("the loop goes on while they fail", async () => {
    const project = redProject({ T1: [FAILING], T2: [], end: [{ "a.md": "a\n" }, CODE] }, {});
    expect((await project.loop(TASKS)).code).toBe(0);
    expect(project.verdicts()).toEqual(["T1 done", "T2 done", "end", "end"]);
  });

  it("a later task that weakens them is disputed", async () => {
    const project = redProject({ T1: [FAILING], T2: [{ "test/total.test.js": testOf("totals", "true") }] }, {});
    await project.loop(`${TASKS} --max 2`);
    expect(disputesOf(project.iterations()[1])).toContain("test/total.test.js");
  });

  it("a worker that began on a green suite lands after them", async () => {
    const slow = { says: "Half way." };
    const project = redProject({ T1: [FAILING], T2: [slow, slow, MEND], end: [CODE] }, {});
    expect((await project.loop(`${TASKS} --parallel 2 --no-strikes`)).code).toBe(0);
    expect(project.verdicts()).not.toContain("T2 refused");
  });
});
