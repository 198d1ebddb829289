import { expect, it } from "vitest";
import { ADD_A_PERSON, describeWithBrowser, html, peoplePage, serve } from "../../qa/support.ts";
import { CLAIM, type InProcessOptions, inProcess, perRun, write } from "../../support/in-process.ts";
import { json } from "../../support/task-loops.ts";

const uiTask = (id: string) => ({ id, action: `Build page ${id}`, tags: ["ui"] });

async function judgedProject(options: InProcessOptions) {
  const { url } = await serve({ "/": html("<main><h1>Departures</h1></main>") });
  const files = {
    ".ralph/config.toml": `[qa]\nurl = "${url}"\njudge = true\n`,
    ".agent/TASKS.json": json([uiTask("T1")]),
  };
  return inProcess({ files, ...options });
}

describeWithBrowser("the judge", () => {
  it("is not called once the budget has run out, and the task is then unverified", async () => {
    const costlyClaim = { text: CLAIM, usage: { input: 3_000_000 } };
    const project = await judgedProject({ script: perRun([write("index.html", "1"), costlyClaim]) });
    const { stderr } = await project.loop("--tasks --max-cost 2");
    expect(stderr).toMatch(/The budget has run out[^]*Build page T1 +not tested: a layer of QA could not run/);
    expect(project.model.requests).toHaveLength(2);
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({
      verdict: "could-not-run",
      modelCalls: 0,
    });
  });

  it("waits out its provider's limit, and is asked again", async () => {
    const limit = { status: 429, error: "Usage limit reached. Try again in 3h." };
    const project = await judgedProject({ script: perRun([write("index.html", "1"), CLAIM], limit, "Verdict: pass") });
    const { code, stderr } = await project.loop("--tasks --max 1");
    expect([code, project.clock.passed()], stderr).toEqual([0, 3 * 3_600_000]);
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({ verdict: "passed" });
  });
});

describeWithBrowser("the browser", () => {
  it("refuses a task whose flow fails, tells the agent the step, and shows its screenshot in the report", async () => {
    const { url } = await serve({
      "/": (_, response) => response.writeHead(200, { "content-type": "text/html" }).end(project.read("index.html")),
    });
    const project = inProcess({
      files: {
        ".agent/TASKS.json": json([uiTask("T1")]),
        ".agent/UI_SPEC.json": json({ app: { url }, flows: [{ ...ADD_A_PERSON, task: "T1" }] }),
      },
      script: perRun(
        [write("index.html", peoplePage("missing()")), CLAIM],
        [write("index.html", peoplePage("add()")), CLAIM],
      ),
    });
    const { code, stderr } = await project.loop("--tasks --max 2");
    expect([code, stderr]).toEqual([0, expect.stringContaining("Played 1 flow: Add a person")]);
    expect(stderr).toMatch(/Verified +T1 .*"Add a person" failed before/);
    const told = /step 2 \(click button "Add person"\): the page threw.*\s+Screenshot: (\S+)/.exec(
      project.model.runs()[1]!.last,
    );
    await project.ralph("report", "--output", "report.html");
    expect(project.read("report.html")).toContain(project.bytes(told![1]!).toString("base64"));
  });

  it("holds a task to its own pages and to those of finished tasks, not to later ones", async () => {
    const { url } = await serve({ "/": html("<main><h1>Departures</h1></main>") });
    const pages = [
      { path: "/", task: "T1", requires: [{ role: "heading", name: "Departures" }] },
      { path: "/later", task: "T3", requires: [{ role: "heading", name: "Arrivals" }] },
    ];
    const project = inProcess({
      files: {
        ".agent/TASKS.json": json([{ ...uiTask("T1"), status: "complete" }, uiTask("T2"), uiTask("T3")]),
        ".agent/UI_SPEC.json": json({ app: { url }, pages }),
      },
      script: perRun([write("style.css", "p {}"), CLAIM]),
    });
    await project.loop("--tasks --max 1");
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({
      task: { id: "T2" },
      verdict: "passed",
      screenshots: [expect.stringContaining("home"), expect.stringContaining("home")],
    });
  });
});
