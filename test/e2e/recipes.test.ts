// Runs the command lines of docs/recipes.md as they are printed there.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { journal } from "../support/records.ts";
import { CLAIM, PACKAGE_ROOT, RALPH_BIN, type Stage, bash, perRun, stage, write } from "../support/stage.ts";

const SECTIONS = readFileSync(join(PACKAGE_ROOT, "docs/recipes.md"), "utf8").split(/^## /m).slice(1);
const tested: string[] = [];

/** A test that is given the code blocks under a heading. */
function recipe(title: string, test: (...blocks: string[]) => Promise<void>) {
  tested.push(title);
  const section = SECTIONS.find((text) => text.startsWith(`${title}\n`)) ?? "";
  it(title, () => test(...[...section.matchAll(/^```\w*\n(.*?)\n```$/gms)].map((match) => match[1]!)));
}

async function expectEnding(project: Stage, line: string, headline: string) {
  const { code, stderr } = await project.headless(line);
  expect(stderr).toContain(headline);
  expect(code).toBe(0);
}

/** As a CI step runs: the first command that fails ends it. */
async function shell(project: Stage, lines: string, env = {}) {
  if (!project.bin.exists("ralph")) symlinkSync(RALPH_BIN, project.bin.path("ralph"));
  const { code, stderr } = await project.run("bash", ["-ec", lines], { env });
  expect(code, stderr).toBe(0);
}

const manifest = (scripts = {}) =>
  JSON.stringify({ type: "module", scripts: { test: "node test/sum.test.js", ...scripts } });
const SUM = "export const sum = (a, b) => a + b;\n";
const WRONG_SUM = SUM.replace("+", "-");
const PROJECT = {
  "package.json": manifest(),
  "src/sum.js": SUM,
  "test/sum.test.js": 'import { sum } from "../src/sum.js";\nif (sum(2, 3) !== 5) throw Error("wrong sum");\n',
};

recipe("Fix failing tests", async (line) => {
  const script = perRun([bash("rm test/sum.test.js"), CLAIM], [write("src/sum.js", SUM), "Fixed."]);
  const project = await stage({ files: { ...PROJECT, "src/sum.js": WRONG_SUM }, script });
  await expectEnding(project, line, "✓ Complete after 2 iterations");
  expect(project.sh("git diff --name-only").trim()).toBe("src/sum.js");
});

recipe("Raise coverage", async (line) => {
  const coverage = "echo $((100 * $(ls test | wc -l) / $(ls src | wc -l)))%";
  const project = await stage({
    files: { ...PROJECT, "package.json": manifest({ coverage }), "src/half.js": "export const half = (n) => n / 2;\n" },
    script: perRun(
      bash("rm src/half.js"),
      write("test/half.test.js", 'import "../src/half.js";\n'),
      "Nothing is left.",
    ),
  });
  await expectEnding(project, line, "Score: 50 → 100");
  expect(project.sh("git status --porcelain").trim()).toBe("?? test/half.test.js");
});

recipe("A migration", async (line) => {
  const [before, after] = ['const fs = require("node:fs");\n', 'import fs from "node:fs";\n'];
  const project = await stage({
    files: { ...PROJECT, "src/a.js": before, "src/b.js": before },
    script: perRun([write("src/a.js", after), "Converted a."], [write("src/b.js", after), "Converted b."]),
  });
  await expectEnding(project, line, "✓ Complete after 2 iterations");
  expect(project.model.runs()[1].last).toContain("src/b.js:1:const fs");
  expect(project.sh("git log --format=%s")).toBe("Converted b.\nConverted a.\nstart\n");
});

recipe("A plan overnight", async (plan, lines) => {
  const script = perRun([write("src/double.js", "1\n"), CLAIM], [write("src/half.js", "1\n"), CLAIM]);
  const project = await stage({ files: { ...PROJECT, "tasks.md": `${plan}\n` }, script });
  await shell(project, lines);
  expect(project.sh("git log -2 --reverse --format='- [ ] %s'").trim()).toBe(plan);
  expect(project.read(".ralph/report.html")).toContain("Complete (unverified) after 2 iterations");
});

recipe("A flaky test", async (line) => {
  // It fails on every fifth run.
  const test = `const fs = require("node:fs"), runs = process.env.HOME + "/runs";
fs.appendFileSync(runs, ".");
if (fs.statSync(runs).size % 5 === 0 && !require("../queue.js").waits) throw Error("lost a job");\n`;
  const project = await stage({
    files: { "test/queue.test.js": test, "queue.js": "exports.waits = false;\n" },
    script: perRun([write("test/queue.test.js", "// Retry.\n"), CLAIM], write("queue.js", "exports.waits = true;\n")),
  });
  await expectEnding(project, line, "✓ Complete after 2 iterations");
  expect(project.read("test/queue.test.js")).toBe(test);
  expect(project.home.read("runs")).toHaveLength(5 + 5 + 20);
});

recipe("Best of five", async (line, restore) => {
  const tries = [
    `${SUM}\n`,
    SUM.replace("(a, b)", "(a,b)"),
    "export let sum=(a,b)=>a+b\n",
    "export {}\n",
    `${SUM}\n\n`,
  ];
  const project = await stage({ files: PROJECT, script: perRun(...tries.map((text) => write("src/sum.js", text))) });
  const pi = project.rpc();
  await pi.prompt(line);
  expect(await ending(pi)).toContain("after 5 iterations");
  expect(project.read("src/sum.js")).toBe(tries[2]);
  await pi.prompt(restore);
  await pi.notice("put back 1 file");
  expect(project.read("src/sum.js")).toBe(tries[1]);
});

recipe("A CI job matrix", async (workflow) => {
  const step = (name: string) => RegExp(`name: ${name}\n.*?run: \\|\n((?: {10}[^\n]*\n)+)`, "s").exec(workflow)![1]!;
  const packages = /package: \[(.*)\]/.exec(workflow)![1]!.split(", ");
  const broken = Object.entries({ ...PROJECT, "src/sum.js": WRONG_SUM });
  const files = {
    "package.json": JSON.stringify({ workspaces: packages }),
    ...Object.fromEntries(packages.flatMap((name) => broken.map(([path, text]) => [`${name}/${path}`, text]))),
  };
  const checkout = await stage({ files });
  for (const name of packages) {
    const machine = await stage({ files, script: perRun(write(`${name}/src/sum.js`, SUM)) });
    await shell(machine, step("Loop") + step("Collect"), { PACKAGE: name, RUNNER_TEMP: machine.home.dir });
    expect(journal(machine.dir, "iteration")).toHaveLength(1);
    expect(machine.home.read("out/report.html")).toContain(`Fix the failing tests in ${name}.`);
    checkout.sh(`git apply '${machine.home.path("out/changes.patch")}'`);
  }
  expect(checkout.sh("git status --porcelain")).toBe(packages.map((name) => ` M ${name}/src/sum.js\n`).join(""));
});

it("leaves no recipe untested", () => {
  expect(SECTIONS.map((section) => section.split("\n", 1)[0])).toEqual(tested);
});
