import { stringify } from "smol-toml";
import { expect, it } from "vitest";
import { qa } from "../../extensions/commands/qa.ts";
import { writeWhole } from "../../extensions/system/files.ts";
import { describeWithBrowser, freeUrl, html, serve } from "../qa/support.ts";
import { scratch } from "../support/scratch.ts";

async function run(project, settings = {}, options = {}, judge = undefined) {
  const lines = [];
  const print = (line) => lines.push(line);
  writeWhole(`${project}/.ralph/config.toml`, stringify({ qa: settings }));
  const host = { project, print, judge, signal: new AbortController().signal };
  return { code: await qa.run({ args: [], text: "", options }, host), output: lines.join("\n") };
}

it("judges the uncommitted source of its own folder in a repository", async () => {
  const repo = scratch({ "app/old.js": "1" }, { git: true });
  repo.write("other/elsewhere.js", "1");
  repo.write("app/src/cart.js", "1");
  const untested = await run(repo.path("app"), { test: "echo ok" });
  expect(untested.code).toBe(1);
  expect(untested.output.match(/\S+(?= changed and has no test)/g)).toEqual(["src/cart.js"]);

  repo.write("app/src/cart.test.js", "1");
  const tested = await run(repo.path("app"), { test: "echo ok" });
  expect(tested).toEqual({
    code: 0,
    output: expect.stringContaining("Running: echo ok\nTests exist: passed\nTests pass: passed"),
  });
  expect(repo.sh("git status --porcelain -uall")).not.toMatch(/\.ralph(?!\/config\.toml)/);
});

it("takes every file as new outside git", async () => {
  expect(await run(scratch({ "cart.py": "1" }).dir)).toMatchObject({
    code: 1,
    output: expect.stringContaining("cart.py changed"),
  });
});

it("exits 2 when there is no test command", async () => {
  expect(await run(scratch().dir)).toMatchObject({
    code: 2,
    output: expect.stringContaining("Tests pass: could not run"),
  });
});

it("refuses a bad address, a broken config, and a run that checks nothing", async () => {
  const project = scratch({ ".agent/qa_config.json": "{" });
  await expect(run(project.dir, {}, { url: "localhost:3000" })).rejects.toThrow(
    '--url must be a whole address such as http://localhost:3000, not "localhost:3000".',
  );
  await expect(run(project.dir)).rejects.toThrow("qa_config.json:1");
  expect(project.exists(".agent/qa_report.json")).toBe(false);
  project.write(".agent/qa_config.json", '{ "layers": { "test_execution": false } }');
  await expect(run(project.dir)).rejects.toThrow("nothing was checked");
});

describeWithBrowser("with --url", () => {
  it("exits 0, 1 or 2, and runs no tests", async () => {
    const project = scratch({ "untested.js": "1" });
    const { url } = await serve({ "/": html("<h1>Hi</h1>"), "/bad": html("<h1>Hi</h1><script>oops()</script>") });
    expect(await run(project.dir, { start: "exit 1" }, { url })).toEqual({
      code: 0,
      output: expect.stringMatching(/^Browser: passed\n- Pages were only loaded: .*\n2 screenshots in /),
    });
    expect(await run(project.dir, {}, { url: `${url}/bad` })).toMatchObject({
      code: 1,
      output: expect.stringContaining("oops is not defined"),
    });
    expect(JSON.parse(project.read(".agent/qa_report.json")).verdict).toBe("failed");
    expect((await run(project.dir, {}, { url: await freeUrl() })).code).toBe(2);
  });

  it("asks the host's judge, and does not pass without one", async () => {
    const { url } = await serve({ "/": html("<h1>Hi</h1>") });
    const judged = await run(scratch().dir, { judge: true }, { url }, async () => "VERDICT: PASS");
    expect(judged).toMatchObject({ code: 0, output: expect.stringContaining("1 model call") });
    expect(await run(scratch().dir, { judge: true }, { url })).toMatchObject({
      code: 2,
      output: expect.stringContaining("there is no model here"),
    });
  });
});
