import { describe, expect, it } from "vitest";
import { describeWithBrowser, freeUrl, html, serve } from "../qa/support.ts";
import { status } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, type StageOptions, perRun, stage, write } from "../support/stage.ts";
import { json } from "../support/task-loops.ts";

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

describe("QA in a loop", () => {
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
