import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { isListening } from "../../extensions/qa/browser/app.ts";
import { inspectApp } from "../../extensions/qa/browser/browser.ts";
import { readOpinion } from "../../extensions/qa/browser/model-opinion.ts";
import { scratch } from "../support/scratch.ts";
import { describeWithBrowser, freeUrl, html, serve, task } from "./support.ts";

const PAGE = html("<h1>Flights</h1>");
const inspect = (project, settings, more = {}) =>
  inspectApp({ project: project.dir, settings, outputDir: "out", ...more });

/** A project whose app.cjs answers with `handler`. */
async function app(handler = "response.end(page)") {
  const url = await freeUrl();
  const project = scratch({
    "app.cjs": `const page = ${JSON.stringify(PAGE)}; let requests = 0;
      require("node:http").createServer((request, response) => { requests++; response.setHeader("content-type", "text/html"); ${handler} })
        .listen(${new URL(url).port}, "127.0.0.1", () => console.log("listening"));`,
  });
  return { project, url, start: "node app.cjs & wait", isUp: () => isListening(new URL(url)) };
}

describeWithBrowser("the app", () => {
  it("is started from the UI spec, waited for while it warms up, and stopped with its children", async () => {
    const { project, url, start, isUp } = await app(
      "response.statusCode = requests < 4 ? 503 : 200; response.end(page)",
    );
    project.write(".agent/UI_SPEC.json", JSON.stringify({ app: { start, url }, pages: [{ path: "/" }] }));
    expect((await inspect(project, {})).layer).toMatchObject({ status: "passed", findings: [] });
    expect(project.read("out/app.log")).toBe("listening\n");
    expect(await isUp()).toBe(false);
  });

  it("fails with its output when it exits", async () => {
    const { layer } = await inspect(scratch(), { url: await freeUrl(), start: "echo no $((6 * 7)) >&2; exit 3" });
    expect(layer).toMatchObject({
      status: "failed",
      findings: [expect.stringMatching(/exited with code 3.*\n```\nno 42\n```$/)],
    });
  });

  it("fails with its output, and is stopped, when it never answers", async () => {
    const { project, url, start, isUp } = await app("");
    const { layer } = await inspect(project, { url, start }, { limits: { startMs: 3000 } });
    expect(layer).toMatchObject({
      status: "failed",
      findings: [expect.stringMatching(/did not answer at .* within 3 s[^]*listening/)],
    });
    expect(await isUp()).toBe(false);
  });

  it("fails with its output when the browser's visit crashes it", async () => {
    const { project, url } = await app('if (requests > 1) throw new Error("bad row"); response.end(page)');
    const { layer } = await inspect(project, { url, start: "node app.cjs" });
    expect(layer.status).toBe("failed");
    expect(layer.findings[0]).toMatch(/exited with code 1[^]*Error: bad row/);
  });

  it.each([
    ["it starts", 'fs.writeFileSync("seen", "")'],
    ["the browser waits for it", 'if (requests === 1) response.end(page); else fs.writeFileSync("seen", "")'],
  ])("is stopped by an abort while %s", async (_, handler) => {
    const { project, url, start, isUp } = await app(`const fs = require("node:fs"); ${handler}`);
    const controller = new AbortController();
    const inspection = inspect(project, { url, start }, { signal: controller.signal });
    await expect.poll(() => project.exists("seen"), { timeout: 60_000 }).toBe(true);
    controller.abort();
    expect((await inspection).layer).toMatchObject({
      status: "could-not-run",
      findings: ["The browser check was interrupted."],
    });
    expect(await isUp()).toBe(false);
  });

  it("is not started when something else holds its port, or the guard refuses", async () => {
    const project = scratch();
    const held = await inspect(project, { url: (await serve({ "/": PAGE })).url, start: "touch ran" });
    expect(held.layer).toMatchObject({
      status: "could-not-run",
      findings: [expect.stringContaining("Something else already listens")],
    });
    const refused = await inspect(
      project,
      { url: await freeUrl(), start: "touch ran" },
      { mayRun: () => "it is denied" },
    );
    expect(refused.layer).toMatchObject({
      status: "could-not-run",
      findings: ["`touch ran` may not run: it is denied"],
    });
    expect(project.exists("ran")).toBe(false);
  });

  it("may be a file", async () => {
    const project = scratch({ "my site/index.html": html('<h1>Flights</h1><script src="gone.js"></script>') });
    const { layer } = await inspect(project, { url: pathToFileURL(project.path("my site/index.html")).href });
    expect(layer.findings).toEqual([expect.stringMatching(/gone.js \(net::ERR_FILE_NOT_FOUND\)/)]);
  });

  it("is not blamed for a page that a later task may build", async () => {
    const { url } = await serve({ "/": PAGE });
    const project = scratch({ ".agent/UI_SPEC.json": JSON.stringify({ pages: [{ path: "/" }, { path: "/saved" }] }) });
    const tasks = [task("1", { tags: ["ui"] }), task("2", { tags: ["ui"] })];
    const { layer, screenshots } = await inspect(project, { url }, { task: tasks[0], tasks });
    expect([layer.status, screenshots.length]).toEqual(["passed", 2]);
  });

  it("cannot be checked when nothing serves it", async () => {
    const { layer } = await inspect(scratch(), { url: await freeUrl() });
    expect(layer).toMatchObject({
      status: "could-not-run",
      findings: [expect.stringMatching(/^Nothing answers at .*set `start`/)],
    });
  });
});

describe("what is missing is named", () => {
  it.each([
    [{}, {}, /address is not known. Set `url`/],
    [{ url: "localhost:3000" }, {}, /must be a whole address/],
    [{ url: "file:///page.html", browser: "no-such-browser" }, {}, /"no-such-browser" was not found. Install Chromium/],
    [
      {},
      { ".agent/UI_SPEC.json": '{ "app": { "url": "file:///page.html" }, "pages": [] }' },
      /app.url must be an address on this machine/,
    ],
    [{}, { ".agent/UI_SPEC.json": "{ pages" }, /UI_SPEC.json:1: not valid JSON/],
  ])("%j %j", async (settings, files, finding) => {
    expect((await inspect(scratch(files), settings)).layer).toMatchObject({
      status: "could-not-run",
      findings: [expect.stringMatching(finding)],
    });
  });
});

describeWithBrowser("the judge", () => {
  async function judged(page, answer, judge = true) {
    const calls = [];
    const ask = async (prompt, images) => (calls.push({ prompt, images }), answer());
    const project = scratch({ ".agent/BRAND_BOOK.md": "Sky blue" });
    return {
      calls,
      project,
      ...(await inspect(project, { url: (await serve({ "/": page })).url, judge }, { judge: ask, task: task("T1") })),
    };
  }

  it("sees every screenshot in one call, and its reasons are handed on", async () => {
    const { layer, calls, modelCalls, screenshots, project } = await judged(
      PAGE,
      () => "The heading is cut off.\nVERDICT: FAIL",
    );
    expect(layer).toMatchObject({ status: "failed", findings: [expect.stringMatching(/:\nThe heading is cut off.$/)] });
    expect([calls.length, modelCalls]).toEqual([1, 1]);
    expect(calls[0].prompt).toMatch(/1\. \/ at phone width[^]*Do T1[^]*Sky blue/);
    expect(calls[0].images).toEqual(
      screenshots.map((path) => ({ data: project.bytes(path).toString("base64"), mimeType: "image/png" })),
    );
  });

  it("has not passed the page when it throws", async () => {
    const { layer, modelCalls } = await judged(PAGE, () => Promise.reject(new Error("429")));
    expect([layer.status, layer.findings, modelCalls]).toEqual([
      "could-not-run",
      ["The rules passed, but the judge failed: 429"],
      1,
    ]);
  });

  it("costs nothing when it is off or a rule has failed", async () => {
    expect((await judged(PAGE, () => "VERDICT: PASS", false)).calls).toEqual([]);
    expect((await judged(html("<button></button>"), () => "VERDICT: PASS")).calls).toEqual([]);
  });
});

it.each([
  ["Fine.\nVERDICT: PASS", "passed"],
  ["**Verdict:** pass.\r\n", "passed"],
  ["`VERDICT: FAIL`\nIt overlaps.", "failed"],
  ["Looks good to me", "could-not-run"],
  ["", "could-not-run"],
  ["I cannot say VERDICT: PASS without images", "could-not-run"],
  ["VERDICT: PASS\nVERDICT: FAIL", "could-not-run"],
])("the answer %j is %s", (answer, status) => expect(readOpinion(answer).status).toBe(status));
