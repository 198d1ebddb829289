import { basename } from "node:path";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { PROTOCOL_COMMANDS } from "../../extensions/commands/protocol.ts";
import { readConfig } from "../../extensions/config/config-file.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { listArchives } from "../../extensions/state/protocol/archive.ts";
import { peer, peerProject } from "../state/protocol/peer.ts";
import { scratch } from "../support/scratch.ts";

async function ralph(project: string, name: string, text = "", options = {}) {
  const lines: string[] = [];
  const print = (line: string) => lines.push(line);
  const host = { project, prefix: "ralph", print, warn: print };
  const command = PROTOCOL_COMMANDS.find((each) => each.name === name)!;
  const code = (await command.run({ args: text ? [text] : [], text, options }, host)) ?? 0;
  return { code, output: lines.join("\n") };
}

const LESSONS = "- a lesson\n".repeat(250);

describe("init", () => {
  test("writes the files with no open task, no setting and no record that git shows", async () => {
    const { dir, read, sh } = scratch({}, { git: true });
    await ralph(dir, "init", "", { name: "Shop {{vision}}", vision: "Sell $& tea", idea: "No tea" });
    expect(sh("git ls-files --others --exclude-standard").trim().split("\n")).toEqual([
      ".ralph/config.toml",
      "IDEA.md",
      "PRD.md",
      "PROMPT.md",
      "confucius.md",
      "progress.txt",
      "tasks.md",
    ]);
    expect(read("confucius.md")).toContain("# Shop {{vision}}: state\n\n## North Star\nSell $& tea\n");
    expect(read("IDEA.md")).toContain("## Problem\nNo tea\n");
    expect(read("tasks.md")).not.toContain("[ ]");
    expect(parse(read(".ralph/config.toml"))).toEqual({});
    expect(JSON.parse(read(".ralph/strikes.json"))).toMatchObject({ runId: 1, strikes: 0 });
  });

  test("the config's comments give the true defaults, and examples that work", async () => {
    const { dir, read, write } = scratch();
    const defaults = readConfig(dir);
    await ralph(dir, "init");
    const uncommented = read(".ralph/config.toml").replace(/^# (?=\w+ = |\[)/gm, "");
    write(".ralph/config.toml", uncommented.split("These are examples")[0]!);
    expect(readConfig(dir)).toEqual(defaults);
    write(".ralph/config.toml", uncommented);
    expect(readConfig(dir)).toMatchObject({ settings: { checks: ["npm test"], maxCost: 5 }, warnings: [] });
  });

  test("overwrites nothing", async () => {
    const files = { "PRD.md": "mine", "tasks.md": "", ".ralph/config.toml": "# mine", ".ralph/strikes.json": "broken" };
    const { dir, read } = scratch(files);
    expect((await ralph(dir, "init")).output).toMatch(/Created IDEA.md\nKept PRD.md/);
    expect(Object.keys(files).map(read)).toEqual(Object.values(files));
  });

  test("--plans writes the other layout", async () => {
    const { dir, read, exists } = scratch();
    await ralph(dir, "init", "", { plans: true, vision: "Sell tea" });
    expect(JSON.parse(read(".plans/prd.json"))).toEqual([]);
    expect(read(".plans/PROMPT.md")).toMatch(/\.plans\/prd.json[^]*## Goal\nSell tea\n$/);
    expect((await ralph(dir, "progress", "began")).output).toBe("Added to .plans/progress.txt: began");
    expect(exists("confucius.md")).toBe(false);
  });

  test("a file in the way of a folder is named", async () => {
    await expect(ralph(scratch({ ".plans": "" }).dir, "init", "", { plans: true })).rejects.toThrow(
      "folder of .plans/prd.json",
    );
  });
});

test.each([
  ["task", "x", {}, "This project has no tasks.md. ralph init creates it."],
  ["idea", "", {}, "This project has no IDEA.md. ralph init creates it."],
  ["trim", "", {}, "This project has no confucius.md. ralph init creates it."],
  ["idea", "", { problem: "fine", user: " " }, "--user needs some text."],
  ["progress", " ", {}, "Say what happened: ralph progress TEXT."],
  ["commit", "", { message: "" }, "--message needs some text."],
  ["commit", "", {}, "This project is not in a git repository."],
])("%s %j %j is refused and writes nothing", async (name, text, options, message) => {
  const { dir, sh } = scratch();
  await expect(ralph(dir, name, text, options)).rejects.toEqual(new Refusal(message));
  expect(sh("ls -A")).toBe("");
});

test("progress and idea create the one file that they write to", async () => {
  const { dir, read } = scratch();
  await ralph(dir, "progress", "green", { task: "T1", action: "fixed" });
  await ralph(dir, "idea", "", { user: "bakers" });
  expect(read("progress.txt")).toMatch(/Z \| T1 \| fixed \| green \| - \| -\n$/);
  expect((await ralph(dir, "idea")).output).toContain("## User\nbakers\n");
});

test("archive sums up a run with many logs", async () => {
  expect((await ralph(scratch().dir, "archive")).output).toBe("Nothing has been archived.");
  const logs = Array.from({ length: 11 }, (_, n) => [`.ralph/archive/run-1/${n}.log`, ""]);
  const { dir } = scratch({ ...Object.fromEntries(logs), ".ralph/archive/run-2/a.log": "" });
  expect((await ralph(dir, "archive")).output).toBe(".ralph/archive/run-1/ (11 files)\n.ralph/archive/run-2/a.log");
});

describe("commit", () => {
  const files = { "a.js": "1", "progress.txt": "", "confucius.md": "", "tasks.md": "" };

  test("refuses code without state, then takes the message as text", async () => {
    const { dir, write, sh, exists } = scratch(files, { git: true });
    write("a.js", "2");
    write("docs/progress.txt", "not the log");
    expect(await ralph(dir, "commit", "", { message: "x" })).toMatchObject({
      code: 1,
      output: expect.stringContaining("a.js"),
    });
    expect(sh("git rev-list --count HEAD; git diff --cached --name-only")).toBe("1\n");

    await ralph(dir, "progress", "changed a");
    const message = '--amend "$(touch made)" `touch made`';
    const { code, output } = await ralph(dir, "commit", "", { message });
    expect([code, output]).toEqual([0, expect.stringContaining("confucius.md did not change")]);
    expect(sh("git log --format=%s; git status --porcelain")).toBe(`${message}\nstart\n`);
    expect(exists("made")).toBe(false);
    expect((await ralph(dir, "commit")).output).toBe("Nothing to commit.");
  });

  test("state alone may be committed, and nothing outside the project is", async () => {
    const { path, write, sh } = scratch(
      { "app/tasks.md": "", "app/progress.txt": "", "app2/b.js": "1" },
      { git: true },
    );
    write("app/tasks.md", "- [ ] a");
    write("app2/b.js", "2");
    sh("git add app2");
    expect((await ralph(path("app"), "commit")).code).toBe(0);
    expect(sh("git status --porcelain")).toBe("M  app2/b.js\n");
  });

  test("git's own failure is shown", async () => {
    const { dir, write, sh } = scratch(files, { git: true });
    write("progress.txt", "row");
    sh("git config commit.gpgsign true && git config gpg.program false");
    expect(await ralph(dir, "commit")).toEqual({ code: 1, output: expect.stringMatching(/^Not committed: [^]*gpg/) });
  });
});

describe("with the real Ralph Protocol", () => {
  test("its project works here, and there afterwards", async () => {
    const { dir, read, write } = peerProject({ git: true });
    peer(dir, "task", "their task");
    const before = { tasks: read("tasks.md"), progress: read("progress.txt") };
    expect((await ralph(dir, "init")).output.match(/Created .*/g)).toEqual(["Created .ralph/config.toml"]);
    expect((await ralph(dir, "task", "our task")).output).toBe("Current task: our task\nIt was: their task");
    await ralph(dir, "progress", "our note");
    await ralph(dir, "idea", "", { problem: "our problem" });
    write("confucius.md", read("confucius.md").replace("\n## Current Task", `${LESSONS}$&`));
    expect((await ralph(dir, "trim")).output).toMatch(/from 2\d\d to 150 lines/);
    expect((await ralph(dir, "commit", "", { message: "ours" })).code).toBe(0);
    expect(read("tasks.md")).toBe(before.tasks.replace("their task", "our task"));
    expect(read("progress.txt").startsWith(`${before.progress}\n`)).toBe(true);

    peer(dir, "idea", "--user", "their user");
    peer(dir, "progress", "their note");
    expect(peer(dir, "status")).toMatch(/Current Task: our task[^]*151\/200/);
    expect(peer(dir, "context")).toMatch(/our problem[^]*their user[^]*our note.*\n+.*their note/);
    expect(peer(dir, "archive")).toContain(basename(listArchives(dir)[0]!));
  });

  test("our project works there, and here afterwards", async () => {
    const { dir, read, write } = scratch();
    await ralph(dir, "init");
    peer(dir, "task", "their task");
    peer(dir, "idea", "--problem", "P", "--user", "U", "--outcome", "O");
    write("confucius.md", read("confucius.md") + LESSONS);
    peer(dir, "trim");
    expect(peer(dir, "status")).not.toContain("❌");
    expect((await ralph(dir, "task")).output).toBe("their task");
    expect((await ralph(dir, "idea")).output).toMatch(/## Problem\nP\n\n## User\nU\n\n## Outcome\nO$/);
    expect((await ralph(dir, "archive")).output).toMatch(/^\.ralph\/archive\/confucius_\d+\.md$/);
  });
});
