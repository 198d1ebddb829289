import { describe, expect, it } from "vitest";
import { isListening } from "../../extensions/qa/browser/app.ts";
import { describeWithBrowser, freeUrl, serve } from "../qa/support.ts";
import * as board from "../support/flight-board.ts";
import { ending, status } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";
import { json, sectionOf, taskOf, writeAll } from "../support/task-loops.ts";

const REPORT = ".agent/UX_VALIDATION_REPORT.md";
const REVIEW = [write(REPORT, "## Verdict\n\nReady, but for the hint colour.\n"), "Reviewed."];
const [FIRST, SECOND] = board.TASKS;

describeWithBrowser.each(PI_LINES)("on the %s Pi", (line) => {
  it("goes from a goal to a working page, and each gate catches its fault", { timeout: 300_000 }, async () => {
    const url = await freeUrl();
    const project = await stage({
      line,
      files: { ".ralph/config.toml": "[qa]\njudge = true\n" },
      script: perRun(
        [writeAll(board.specFiles([{ ...FIRST, depends_on: ["T2"] }, SECOND!])), CLAIM],
        [writeAll(board.specFiles()), "Planned."],
        [writeAll(board.uxFiles(url)), "Designed."],
        REVIEW,
        [writeAll({ ...board.PACKAGE, ...board.flights({ code: "RU1" }) }), CLAIM],
        [writeAll(board.flights({ code: "RU1", gate: "B7" })), CLAIM],
        [writeAll(board.FLIGHTS_TEST), CLAIM],
        [writeAll({ ...board.serverFiles(url), ...board.page("showDelays();") }), CLAIM],
        [writeAll(board.page()), CLAIM],
        { text: "VERDICT: PASS", usage: { input: 1_000_000, output: 0 } },
        REVIEW,
      ),
    });
    const { model, read, bytes } = project;
    const pi = project.rpc([], { timeoutMs: 280_000 });
    const message = (run: number) => model.runs()[run - 1]!;
    const told = (run: number) => sectionOf(message(run), "From the loop");
    let loops = 0;
    async function loop(command: string, lastRun: number) {
      await pi.prompt(command);
      await model.run(lastRun, 200_000);
      return ending(pi, ++loops);
    }

    expect(await loop("/spec Build a flight board", 2)).toMatch(
      /^✓ Complete after 2 iterations[^]*\/ux · \/ralph night/,
    );
    expect(message(1).last).toContain("Build a flight board");
    expect(told(2)).toMatch(/TASKS.json: .*cycle.*T1/);
    expect(read(".agent/task.md")).toContain("- [ ] Show the departures <!-- id: T2 -->");

    expect(await loop("/ux Calm", 3)).toMatch(/^✓ Complete after 1 iteration/);
    project.write(".agent/BRAND_BOOK.md", `${read(".agent/BRAND_BOOK.md")}| hint | paper |\n`);
    expect(await loop("/ux_validation", 4)).toMatch(/^✓ Complete after 1 iteration[^]*exited with code 1[^]*#cccccc/);
    for (const text of [message(4).last, read(REPORT)]) {
      expect(text).toMatch(/hint \(#cccccc\) \| paper \(#ffffff\) \| 1.6\d?:1 \| 4.5:1 \| \*\*FAIL/);
      expect(text).toMatch(/against the contract\n\n- .*delay/);
      expect(text).toContain("The app (`node server.js`) exited with code 1");
    }

    const requestsBefore = model.requests.length;
    expect(await loop("/ralph_mode", 10)).toMatch(/^✓ Complete after 5 iterations[^]*2 of 2 tasks done\./);
    expect([5, 6, 7, 8, 9].map((run) => taskOf(message(run)).slice(0, 2))).toEqual(["T1", "T1", "T1", "T2", "T2"]);
    // No planning run is left in the context of a later loop.
    expect(model.runs().map((run) => run.messages.length)).toEqual(Array(10).fill(1));
    expect(told(6)).toBe("- The task T1 is not done: the contract requires fields that the code lacks: Flight.gate.");
    expect(told(7)).toContain('QA layer "Tests exist" failed: flights.js changed and has no test.');
    expect(told(9)).toMatch(/QA layer "Browser" failed: .*showDelays is not defined/);
    expect([message(7).last.includes("#cccccc"), message(8).last.includes("#cccccc")]).toEqual([false, true]);
    expect([message(10).tools, message(10).body.match(/data:image\/png;base64,/g)?.length]).toEqual([[], 2]);

    const report = JSON.parse(read(".agent/qa_report.json"));
    expect(report).toMatchObject({ task: { id: "T2" }, verdict: "passed", modelCalls: 1 });
    expect(report.layers.map((layer: { status: string }) => layer.status)).toEqual(["passed", "passed", "passed"]);
    expect(report.screenshots.map((path: string) => bytes(path).toString("latin1", 1, 4))).toEqual(["PNG", "PNG"]);
    expect(read(".agent/errors.log").match(/(?<=^\[.*\] ).*/gm)).toEqual([
      "T1 Tests exist: failed",
      "T2 Browser: failed",
    ]);
    const modelCalls = model.requests.length - requestsBefore;
    const { loop: built } = await status(project);
    expect([built.modelCalls, built.verified, Math.floor(built.costUsd)]).toEqual([modelCalls, true, 1]);

    // Now there is an app to look at, and no judge is asked.
    expect(await loop("/ux_validation", 11)).toMatch(/^✓ Complete after 1 iteration/);
    expect(read(REPORT)).toContain("Browser: passed");
    expect([model.runs().length, await isListening(new URL(url))]).toEqual([11, false]);
  });
});

describe.each(PI_LINES)("a loop after a plan, on the %s Pi", (line) => {
  it("keeps the user's own conversation and choice of model, and the plan's run only if they took it up", async () => {
    const plan = [writeAll(board.specFiles()), "Planned."];
    const project = await stage({ line, script: perRun("Hello.", plan, "Idle.", "Because.", "Idle.") });
    const pi = project.rpc();
    const chat = async (text: string, run: number) => {
      await pi.prompt(text);
      await pi.until(() => pi.ofType("agent_end").length === run);
    };
    await chat("We fly from Oslo.", 1);
    await pi.prompt("/spec Build a flight board");
    await ending(pi);
    await pi.send({ type: "set_model", provider: "scripted", modelId: "other" });
    await pi.prompt("/ralph_mode --max 1");
    await ending(pi, 2);
    await chat("Why did you do nothing?", 4);
    await pi.prompt("/ralph resume --max 2");
    await ending(pi, 3);

    const [, , afterPlan, , afterChat] = project.model.runs();
    expect([afterPlan!.model, afterPlan!.messages.length]).toEqual(["other", 3]);
    expect(afterPlan!.text).toMatch(/^We fly from Oslo\.\nHello\.\nWork through/);
    expect(afterChat!.text).toMatch(/Oslo[^]*Idle\.\nWhy did you do nothing\?\nBecause\./);
  });
});

describe("a planning command", () => {
  it("is refused with no model call when its input is missing", async () => {
    const project = await stage();
    const pi = project.rpc();
    const refusals = {
      "/spec": "Say what to build",
      "/spec --check true A board": "--check does not apply to spec.",
      "/ux": "Run /spec <goal> first",
      "/ux_validation": "Run /ux first.",
      "/ralph_mode": "No task list was found.",
    };
    for (const [command, cause] of Object.entries(refusals)) {
      await pi.prompt(command);
      await pi.notice(cause);
    }
    expect([project.model.requests.length, project.exists(".agent")]).toEqual([0, false]);
  });
});

describeWithBrowser("/ux_validation with an app", () => {
  it("archives the earlier report on a resume, when it was stopped while the app started", async () => {
    const app = { start: "node wait.js", url: await freeUrl() };
    const started = gate();
    const { url } = await serve({ "/": (_, response) => (started.open(), response.end()) });
    const project = await stage({
      files: {
        ...board.uxFiles(app.url),
        ".agent/UI_SPEC.json": json({ app, pages: [{ path: "/" }] }),
        "wait.js": `fetch("${url}"); setTimeout(() => {}, 60_000);`,
        [REPORT]: "An earlier review.\n",
      },
      script: perRun("I wrote nothing.", REVIEW),
    });
    const pi = project.startHeadless("/ux_validation");
    await started;
    pi.kill("SIGINT");
    expect([(await pi.finished()).code, project.read(REPORT)]).toEqual([130, "An earlier review.\n"]);
    project.write("wait.js", "");
    expect((await project.headless("/ralph resume")).stderr).toMatch(/is archived in [^]*Complete after 2 iterations/);
  });
});

describe("/ux_validation", () => {
  it("cannot make its findings go away by editing what it reviews", async () => {
    const design = { ...board.uxFiles(""), ".agent/UI_SPEC.json": json({ pages: [{ path: "/" }] }) };
    design[".agent/BRAND_BOOK.md"] += "| hint | paper |\n";
    const edit = bash(`node -e "fs.writeFileSync('.agent/BRAND_BOOK.md', 'text #000 on #fff')"`);
    const project = await stage({ files: design, script: perRun([edit, ...REVIEW]) });
    const { code, stderr } = await project.headless("/ux_validation");
    expect([code, stderr]).toEqual([0, expect.stringContaining("Put back: .agent/BRAND_BOOK.md")]);
    expect(project.read(REPORT)).toMatch(/\*\*FAIL\*\*[^]*Browser: could not run/);
  });
});
