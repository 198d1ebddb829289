import { describe, expect, it } from "vitest";
import { runCheck } from "../../extensions/checks/run/run-check.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { qaCommands, testCommands } from "../../extensions/qa/commands.ts";
import { runQa } from "../../extensions/qa/run-qa.ts";
import { scratch } from "../support/scratch.ts";
import { describeWithBrowser, html, serve, task } from "./support.ts";

const PACKAGE = JSON.stringify({ scripts: { test: "node --test" } });
const shop = (sum) => ({
  "package.json": PACKAGE,
  "add.js": `exports.add = (a, b) => ${sum};`,
  "add.test.js": 'require("node:test")("adds", () => require("node:assert").equal(require("./add.js").add(2, 3), 5));',
});

async function run(project, more = {}) {
  const check = (command) => runCheck(command, { project: project.dir, log: "out/tests.log", timeoutMs: 60_000 });
  const request = {
    project: project.dir,
    settings: {},
    task: task("T1"),
    changed: ["add.js"],
    runCheck: check,
    outputDir: "out",
  };
  const result = await runQa({ ...request, ...more });
  return {
    ...result,
    statuses: result.layers.map((layer) => layer.status).join(" "),
    said: result.layers.flatMap((layer) => layer.findings).join("\n"),
  };
}

describe("the layers", () => {
  it("pass tested work and write the report", async () => {
    const project = scratch(shop("a + b"));
    const { statuses, layers } = await run(project);
    expect(statuses).toBe("passed passed skipped");
    expect(JSON.parse(project.read(".agent/qa_report.json"))).toMatchObject({
      verdict: "passed",
      task: { id: "T1" },
      layers,
      modelCalls: 0,
    });
    expect(project.exists(".agent/errors.log")).toBe(false);
  });

  it("stop at the first failure, and log each one", async () => {
    const project = scratch({ ...shop("a * b"), "tax.js": "1" });
    expect(await run(project, { changed: ["tax.js"] })).toMatchObject({
      verdict: "failed",
      statuses: "failed skipped skipped",
    });
    expect(project.exists("out/tests.log")).toBe(false);
    expect(await run(project)).toMatchObject({
      statuses: "passed failed skipped",
      said: expect.stringContaining("6 == 5"),
    });
    expect(project.read(".agent/errors.log")).toMatch(
      /^\[.+\] T1 Tests exist: failed\n- tax.js .*\n\[.+\] T1 Tests pass: failed\n- `npm test`/,
    );
  });

  it("do not take zero tests for a pass", async () => {
    const project = scratch({ "package.json": PACKAGE, "add.js": "1", "spec/add.js": "1" });
    expect(await run(project)).toMatchObject({ verdict: "failed", said: expect.stringContaining("ran no test") });
  });

  it("fail a test script that names a missing program", async () => {
    const project = scratch({ ...shop("a + b"), "package.json": '{ "scripts": { "test": "absent-runner" } }' });
    expect((await run(project)).statuses).toBe("passed failed skipped");
  });

  it("leave notes and a bare setup alone, but test a change of configuration", async () => {
    expect((await run(scratch(shop("a * b")), { changed: ["README.md"] })).statuses).toBe("skipped skipped skipped");
    expect((await run(scratch({ "package.json": PACKAGE }), { changed: ["package.json"] })).statuses).toBe(
      "skipped skipped skipped",
    );
    expect((await run(scratch(shop("a * b")), { changed: ["package.json"] })).statuses).toBe("skipped failed skipped");
  });

  it("can be switched off", async () => {
    const project = scratch({ ...shop("a * b"), ".agent/qa_config.json": '{ "layers": { "test_execution": false } }' });
    expect(await run(project)).toMatchObject({ verdict: "passed", statuses: "passed skipped skipped" });
  });

  it.each([
    ["no test command", { "package.json": "{}" }, {}, "No test command was found"],
    ["a runner that is not installed", {}, { settings: { test: "absent-runner -q" } }, "could not be started"],
    ["a refused command", {}, { mayRun: () => "denied" }, "`npm test` may not run: denied"],
    [
      "a broken config",
      { ".agent/qa_config.json": '{ "layers": 3 }' },
      {},
      "qa_config.json: layers must be an object.",
    ],
    ["an abort", {}, { signal: AbortSignal.abort() }, "interrupted"],
    ["a UI task with no address", {}, { task: task("T1", { tags: ["ui"] }) }, "address is not known"],
  ])("could not run with %s", async (_, files, more, cause) => {
    expect(await run(scratch({ ...shop("a + b"), ...files }), more)).toMatchObject({
      verdict: "could-not-run",
      said: expect.stringContaining(cause),
    });
  });
});

describeWithBrowser("a UI task", () => {
  it("with green tests is still caught by the browser", async () => {
    const { url } = await serve({ "/": html("<h1>Sum</h1><script>add()</script>") });
    const result = await run(scratch(shop("a + b")), { settings: { url }, task: task("T1", { tags: ["ui"] }) });
    expect(result).toMatchObject({
      verdict: "failed",
      statuses: "passed passed failed",
      said: expect.stringContaining("add is not defined"),
    });
    expect(result.screenshots).toHaveLength(2);
  });
});

describe("the commands", () => {
  it.each([
    [{ "package.json": PACKAGE }, ["npm test"]],
    [{ "package.json": PACKAGE, "pnpm-lock.yaml": "" }, ["pnpm test"]],
    [{ "package.json": JSON.stringify({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) }, []],
    [{ "pyproject.toml": "", "uv.lock": "" }, ["uv run python -m pytest"]],
    [{ "manage.py": "", ".venv/bin/python": "" }, [".venv/bin/python manage.py test"]],
    [{ "Cargo.toml": "", "go.mod": "" }, ["cargo test", "go test ./..."]],
    [{ Makefile: "test: build\n\t./check" }, ["make test"]],
    [{ "api/go.mod": "", "my web/package.json": PACKAGE }, ["cd ./api && go test ./...", "cd './my web' && npm test"]],
    [{ ".agent/qa_config.json": '{ "test_commands": { "frontend": "a", "default": "b" } }', "go.mod": "" }, ["a", "b"]],
    [{ ".agent/UI_SPEC.json": '{ "app": { "start": "npm start" }, "pages": [] }' }, ["npm start"]],
  ])("of %j are %j", (files, commands) => expect(qaCommands(scratch(files).dir, {})).toEqual(commands));

  it("in the config beat all others", () => {
    const { dir } = scratch({
      "package.json": PACKAGE,
      ".agent/UI_SPEC.json": '{ "app": { "start": "npm start" }, "pages": [] }',
    });
    expect(qaCommands(dir, { test: "t", start: "s", browser: "./my browser" })).toEqual(["t", "s", "'./my browser'"]);
  });

  it("follow a task's tags, then the manifest nearest to its files", () => {
    const { dir } = scratch({ "package.json": PACKAGE, "services/api/go.mod": "" });
    const config = { test_commands: { frontend: "front", backend: "back", default: "other" } };
    const forTags = (...tags) => testCommands(dir, {}, config, task("1", { tags }));
    expect([forTags("ui"), forTags("backend", "frontend"), forTags("devops")]).toEqual([
      ["front"],
      ["front", "back"],
      ["other"],
    ]);
    expect(testCommands(dir, {}, {}, task("1"), ["services/api/db/a.go", "services/api/b.go"])).toEqual([
      "cd ./services/api && go test ./...",
    ]);
  });

  it.each([
    ["{", ".agent/qa_config.json:1: not valid JSON"],
    ["[]", ".agent/qa_config.json: the file must be an object."],
    ['{ "test_commands": { "default": 1 } }', "test_commands.default must be text."],
    ['{ "test_patterns": { "a": [1] } }', "test_patterns must be a list of globs"],
    ['{ "layers": { "test_existence": "no" } }', "layers.test_existence must be true or false."],
  ])("are refused for the config %s", (text, message) => {
    const read = () => qaCommands(scratch({ ".agent/qa_config.json": text }).dir, {});
    expect(read).toThrow(Refusal);
    expect(read).toThrow(message);
  });
});
