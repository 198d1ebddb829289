import { describe, expect, it } from "vitest";
import { describeWithBrowser, freeUrl, html, serve } from "../qa/support.ts";
import { FLIGHTS_TEST, PACKAGE, flights } from "../support/flight-board.ts";
import { status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, type StageOptions, bash, perRun, stage, write } from "../support/stage.ts";
import { json, sectionOf, writeAll } from "../support/task-loops.ts";

const FLIGHTS = flights({ code: "RU1", gate: "B7" });
const uiTask = (id: string) => ({ id, action: `Build page ${id}`, tags: ["ui"] });

async function judgedProject(options: StageOptions) {
  const { url } = await serve({ "/": html("<main><h1>Departures</h1></main>") });
  const files = {
    ".ralph/config.toml": `[qa]\nurl = "${url}"\njudge = true\n`,
    ".agent/TASKS.json": json([uiTask("T1")]),
  };
  return stage({ files, ...options });
}

describeWithBrowser.each(PI_LINES)("the judge on the %s Pi", (line) => {
  it("can refuse a task, and its call counts toward the budget", async () => {
    const verdict = { text: "The heading is cut off.\nVERDICT: FAIL", usage: { input: 3_000_000, output: 0 } };
    const project = await judgedProject({ line, script: perRun([write("index.html", "1"), CLAIM], verdict) });
    const { code, stderr } = await project.headless("/ralph_mode --max-cost 2");
    expect([code, project.model.requests.length]).toEqual([3, 3]);
    expect(stderr).toMatch(/Limit reached after 1 iteration .* \$3\.0/);
    expect(await status(project)).toMatchObject({ loop: { modelCalls: 3 }, tasks: { done: 0 } });
    expect((await project.ralph("context")).stdout).toMatch(/rejected them:\s+The heading is cut off\./);
  });
});

describeWithBrowser("the judge", () => {
  it("is not called once the budget has run out, and the task is then unverified", async () => {
    const costlyClaim = { text: CLAIM, usage: { input: 3_000_000 } };
    const project = await judgedProject({ script: perRun([write("index.html", "1"), costlyClaim]) });
    const { stderr } = await project.headless("/ralph_mode --max-cost 2");
    expect(stderr).toMatch(/The budget has run out[^]*Unverified tasks: Build page T1/);
    expect(project.model.requests).toHaveLength(2);
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({
      verdict: "could-not-run",
      modelCalls: 0,
    });
  });

  it("is interrupted with its loop, which leaves the task open, and also serves /ralph qa", async () => {
    const project = await judgedProject({ script: perRun([write("index.html", "1"), CLAIM], HANG, "VERDICT: PASS") });
    const first = project.startHeadless("/ralph_mode");
    await project.model.run(2);
    first.kill("SIGINT");
    await first.finished();
    expect(await status(project)).toMatchObject({ loop: { outcome: "stopped" }, tasks: { done: 0 } });

    const { code, stdout, stderr } = await project.headless(
      `/ralph qa --url ${/http.*\d/.exec(project.read(".ralph/config.toml"))}`,
    );
    expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(/Browser: passed[^]*1 model call/)]);
  });
});

describeWithBrowser("the browser", () => {
  it("holds a task to its own pages and to those of finished tasks, not to later ones", async () => {
    const { url } = await serve({ "/": html("<main><h1>Departures</h1></main>") });
    const pages = [
      { path: "/", task: "T1", requires: [{ role: "heading", name: "Departures" }] },
      { path: "/later", task: "T3", requires: [{ role: "heading", name: "Arrivals" }] },
    ];
    const project = await stage({
      files: {
        ".agent/TASKS.json": json([{ ...uiTask("T1"), status: "complete" }, uiTask("T2"), uiTask("T3")]),
        ".agent/UI_SPEC.json": json({ app: { url }, pages }),
      },
      script: perRun([write("style.css", "p {}"), CLAIM]),
    });
    await project.headless("/ralph_mode --max 1");
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({
      task: { id: "T2" },
      verdict: "passed",
      screenshots: [expect.stringContaining("home"), expect.stringContaining("home")],
    });
  });
});

describe("QA in a loop", () => {
  it("cannot be switched off by the agent, and says when a layer could not run", async () => {
    const task = { id: "T1", action: "Add the flights" };
    const switchOff = json({ layers: { test_existence: false } });
    const project = await stage({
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
    const { code, stderr } = await project.headless("/ralph_mode");
    const told = sectionOf(project.model.runs()[1]!, "From the loop");
    expect(told).toMatch(/qa_config.json was put back[^]*flights.js changed and has no test/);
    expect([code, project.exists(".agent/qa_config.json")]).toEqual([0, false]);
    expect(stderr).toMatch(/"Tests pass" could not run: No test command[^]*Complete \(unverified\)/);
    expect(project.read(".agent/errors.log")).toMatch(/T1 Tests pass: could not run[^]*T1 Browser: could not run/);
  });

  it("still holds a task to the source that an earlier loop wrote for it", async () => {
    const project = await stage({
      files: { ...PACKAGE, ".agent/TASKS.json": json([{ id: "T1", action: "Add", verification: { command: "ls" } }]) },
      script: perRun([writeAll(FLIGHTS), "Half way."], CLAIM),
    });
    await project.headless("/ralph_mode --max 1");
    const { code } = await project.headless("/ralph_mode --max 1");
    expect([code, project.read(".agent/errors.log")]).toEqual([3, expect.stringContaining("flights.js changed and")]);
  });

  it("gates the claim of a loop with no task list", async () => {
    const project = await stage({
      files: PACKAGE,
      script: perRun([writeAll({ ...flights({ code: "RU1" }), ...FLIGHTS_TEST }), CLAIM], [writeAll(FLIGHTS), CLAIM]),
    });
    const { code, stderr } = await project.headless("/loop --qa Add the flights");
    expect(sectionOf(project.model.runs()[1]!, "From the loop")).toMatch(
      /"Tests pass" failed[^]*each flight has a gate/,
    );
    expect([code, stderr]).toEqual([0, expect.stringContaining("✓ Complete after 2 iterations")]);
  });

  it("asks before /ux_validation starts the app, and a no leaves the earlier report in place", async () => {
    const report = ".agent/UX_VALIDATION_REPORT.md";
    const project = await stage({
      files: {
        ".agent/UI_SPEC.json": json({ app: { start: "touch started", url: await freeUrl() }, pages: [{ path: "/" }] }),
        ".agent/BRAND_BOOK.md": "#000000\n",
        [report]: "Earlier.\n",
      },
    });
    const pi = project.rpc([], { onDialog: () => false });
    await pi.prompt("/ux_validation");
    expect((await pi.dialog("confirm")).message).toContain("touch started");
    await pi.notice(/./);
    await pi.quit();
    expect([project.exists("started"), project.read(report), project.model.requests]).toEqual([
      false,
      "Earlier.\n",
      [],
    ]);
  });
});
