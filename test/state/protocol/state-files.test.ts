import { expect, test } from "vitest";
import { initProtocol } from "../../../extensions/state/protocol/init.ts";
import { hasStateFiles, isStateFile, projectPrompt } from "../../../extensions/state/protocol/layout.ts";
import { withoutPlaceholders } from "../../../extensions/state/protocol/placeholders.ts";
import { resetDocuments, stateFilesBrief } from "../../../extensions/state/protocol/state-files.ts";
import { MAX_FILE_BYTES } from "../../../extensions/system/files.ts";
import { scratch } from "../../support/scratch.ts";
import { peerProject } from "./peer.ts";

const briefOf = (dir: string, options = {}) => stateFilesBrief(dir, ".plans", { omit: [], ...options });
const filled = (fill: (name: string) => string) =>
  scratch({
    ...Object.fromEntries(
      ["PROMPT.md", "IDEA.md", "PRD.md", "confucius.md", "progress.txt"].map((name) => [name, fill(name)]),
    ),
    "tasks.md": `## Current Task\n${fill("tasks.md")}`,
  });

test.each([
  [["PRD.md", "tasks.md", "PROMPT.md"], false],
  [["progress.txt"], false],
  [[".plans/notes.md"], false],
  [["confucius.md/inner"], false],
  [["confucius.md"], true],
  [["progress.txt", "PRD.md"], true],
  [[".plans/prd.json"], true],
])("%j are state files: %s", (files, expected) => {
  const { dir } = scratch(Object.fromEntries(files.map((file) => [file, "text"])));
  expect(hasStateFiles(dir, ".plans")).toBe(expected);
  expect(Object.values(briefOf(dir)).join("") !== "").toBe(expected);
});

test.each([
  ["progress.txt", ".plans", true],
  [".agent/task.md", ".plans", true],
  ["docs/prd.json", "./docs/", true],
  ["docs/guide.md", "docs", false],
  ["src/a.ts", ".", false],
  ["src/tasks.md", ".plans", false],
])("%s with plans in %s is bookkeeping: %s", (path, plansDir, expected) => {
  expect(isStateFile(path, plansDir)).toBe(expected);
});

test("the prompt of the layout in use wins over a stray one", () => {
  const { dir, write } = scratch({ "PROMPT.md": "a", ".plans/PROMPT.md": "b" });
  expect(projectPrompt(dir, ".plans")).toBe(".plans/PROMPT.md");
  write("confucius.md", "");
  expect(projectPrompt(dir, ".plans")).toBe("PROMPT.md");
});

test("the steady part stays the same while the rest changes", () => {
  const { dir, write } = filled((name) => `text of ${name}`);
  const before = briefOf(dir);
  expect(before.steady).toMatch(/outrank[^]*of PROMPT.md[^]*of IDEA.md[^]*of PRD.md/);
  expect(before.changing).toMatch(/of confucius.md[^]*text of tasks.md[^]*text of progress.txt/);
  write("progress.txt", `oldest\n${"row\n".repeat(50_000)}newest`);
  write("confucius.md", "more\n".repeat(5000));
  const after = briefOf(dir, { tasksFile: "prd.json" });
  expect(after.steady).toBe(before.steady);
  expect(after.changing).toMatch(/Read the file for the rest[^]*comes first[^]*row\nnewest/);
  expect(after.changing).not.toContain("oldest");
});

test("a file that the message holds is left out, however its path is spelt", () => {
  const { dir, path } = filled((name) => `text of ${name}`);
  expect(briefOf(dir, { omit: [path("PROMPT.md"), "./PRD.md"] }).steady.match(/text of .*/g)).toEqual([
    "text of IDEA.md",
  ]);
});

test.each(["word ", "語\n", "`"])("files full of %j stay within the budget", (unit) => {
  const { dir } = filled(() => unit.repeat(60_000 / unit.length));
  const { steady, changing } = briefOf(dir, { tasksFile: "prd.json" });
  expect(`${steady}\n${changing}`.match(/^## /gm)).toHaveLength(7);
  expect(Buffer.byteLength(steady + changing)).toBeLessThanOrEqual(24_000);
  expect(Buffer.byteLength(resetDocuments(dir))).toBeLessThanOrEqual(15_000);
});

test("a reset's documents are the PRD and the state document alone", () => {
  expect(resetDocuments(scratch().dir)).toBe("");
  const { dir } = filled((name) => `text of ${name}`);
  expect(resetDocuments(dir).match(/text of .*/g)).toEqual(["text of PRD.md", "text of confucius.md"]);
});

test("a file that cannot be read is named, and the rest is given", () => {
  const { dir } = scratch({ "confucius.md": "state", "PRD.md": Buffer.alloc(MAX_FILE_BYTES + 1) });
  expect(resetDocuments(dir)).toMatch(/could not be read: .*PRD.md is over the limit[^]*state/);
});

test("unfilled templates, ours and Ralph Protocol's, add nothing", () => {
  const ours = scratch();
  initProtocol(ours.dir, {});
  for (const { dir } of [ours, peerProject()]) {
    const brief = Object.values(briefOf(dir, { omit: ["PROMPT.md"] })).join("\n");
    expect(brief).not.toMatch(/\[|## (IDEA.md|PRD.md|North Star|The current task)/);
  }
});

test("real content in brackets is no placeholder", () => {
  const text =
    "## Stack\n- Stack: [go, redis]\n[Build a fast CLI]\n- [ ] Task 1: parse [x]\n[a link](b)\n\n```\n[None]\n```";
  expect(withoutPlaceholders(`## Empty\n[None]\n\n${text}`)).toBe(text);
});
