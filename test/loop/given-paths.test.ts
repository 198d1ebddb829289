import { describe, expect, it } from "vitest";
import { CLAIM, bash, gate, inProcess, perRun } from "../support/in-process.ts";
import { journal } from "../support/records.ts";

const run = (command: string) => [bash(command), "Done."];
const LINKS =
  "ln -s shared/rules rules.md; ln -s shared linked; ln -s ../shared/rules docs/rules; ln -s shared/deep low";

function project(script: Parameters<typeof inProcess>[0]["script"], git = true) {
  const files = { "shared/rules": "strict", "shared/free": "", "shared/deep/x": "", "docs/a": "", "app/a": "0" };
  const user = inProcess({ script, files, git });
  user.sh(`${LINKS}; ln -s "$PWD" ~/work`);
  return user;
}

describe("--protect", () => {
  it.each([
    "./shared//rules",
    "docs/../shared/rules",
    "../project/shared/rules",
    "$PWD/shared/rules",
    "~/work/shared/r*",
    "rules.md",
    "*.md",
    "docs/",
    "linked/rules",
    "linked/r*",
    "low/../rules",
  ])("%s guards the file behind it, and no other", async (spelling) => {
    const user = project(perRun(run("echo lax > shared/rules; echo mine > shared/free")));
    const { stderr } = await user.ralph("loop", "--max", "1", "--protect", spelling.replace("$PWD", user.dir), "go");
    expect(["shared/rules", "shared/free"].map(user.read)).toEqual(["strict", "mine\n"]);
    expect(stderr).not.toMatch(/matches no file|Not guarded/);
  });

  it.each([true, false])("guards the links too, even ignored ones (git: %s)", async (git) => {
    const user = project(perRun(run("ln -sfn docs linked; ln -sf app/a rules.md; echo lax > shared/rules")), git);
    user.write(".gitignore", "linked\nrules.md\nshared\n");
    if (git) user.sh("git rm -rq --cached shared");
    user.write(".ralph/config.toml", 'protect = ["linked/rules", "rules.md"]');
    await user.loop("--max 1 go");
    expect(["linked/rules", "rules.md"].map(user.read)).toEqual(["strict", "strict"]);
  });

  it.each(["../shared", "..", "../**/rules"])("%s reaches out of a project in a subfolder", async (pattern) => {
    const user = project(undefined);
    await user.ralphIn(
      "app",
      "loop",
      "--max",
      "1",
      "--agent",
      "echo lax | tee ../shared/rules rules",
      "--protect",
      pattern,
      "go",
    );
    expect([user.read("shared/rules"), user.exists("app/rules")]).toEqual(["strict", pattern === "../shared"]);
  });

  it("names a pattern that matches nothing, and a target outside the work tree", async () => {
    const user = project(perRun("Done."));
    user.home.write("far", "");
    user.sh("ln -s ~/far docs/far; ln -s circle circle");
    const { stderr } = await user.loop("--max 1 --protect shard/** --protect docs --protect circle go");
    expect(stderr).toContain("--protect shard/** matches no file");
    expect(stderr).toContain(`--protect docs leads out of the work tree. Not guarded: ${user.home.path("far")}.`);
  });

  it("gives way to --unprotect, however that is spelt", async () => {
    const user = project(perRun(run("echo lax | tee shared/rules shared/free")));
    await user.loop("--max 1 --protect shared --unprotect ~/work/rules.md go");
    expect(["shared/rules", "shared/free"].map(user.read)).toEqual(["lax\n", ""]);
  });

  it("is read the same way on a resume", async () => {
    const user = project(perRun("Done.", run("echo lax > shared/rules")));
    await user.loop("--max 1 --until false go");
    const { stderr } = await user.ralph("resume", "--max", "2", "--protect", "~/work/rules.md", "--protect", "typo");
    expect(user.read("shared/rules")).toBe("strict");
    expect(stderr).toContain("--protect typo matches no file");
  });

  it("reaches a running loop as seen from the folder where it is typed", async () => {
    const held = gate<string>();
    const user = project(perRun(held, run("echo lax > shared/rules")));
    const running = user.start("loop", "--max 2 go");
    await user.model.request(1);
    await user.ralphIn("docs", "resume", "--protect", "rules");
    held.open("Done.");
    await running.finished();
    expect(journal(user.dir, "iteration")).toHaveLength(2);
    expect(user.read("shared/rules")).toBe("strict");
  });
});

describe("a task list", () => {
  const LIST = '{"tasks":[{"id":"1","title":"Basket","status":"pending"}]}';
  const script = perRun([bash("touch basket"), CLAIM]);

  it.each([
    ["a link", "ln -s plans/prd.json now.json", "--tasks=now.json"],
    ["a linked folder", "ln -s plans now", "--tasks=now/prd.json/"],
    ["the home folder", 'ln -s "$PWD" ~/work', "--tasks=~/work/plans/prd.json"],
    [
      "plansDir",
      `ln -s "$PWD/plans" ~/work; mkdir .ralph; echo 'plansDir = "~/work/"' > .ralph/config.toml`,
      "--tasks",
    ],
    [
      "a link whose name tells its format",
      "mkdir .agent; ln -s ../plans/prd.json .agent/TASKS.json",
      "--no-qa --tasks",
    ],
  ])("that is named through %s is reopened by an undo", async (_, setUp, flags) => {
    const user = inProcess({ script, files: { "plans/prd.json": LIST } });
    user.sh(setUp);
    expect((await user.loop(`${flags} --check true`)).code).toBe(0);
    expect(user.read("plans/prd.json")).not.toBe(LIST);
    await user.ralph("undo", "1");
    expect(user.read("plans/prd.json")).toBe(LIST);
  });

  it("outside the work tree is named at the start", async () => {
    const user = inProcess({ script });
    user.home.write("list.json", LIST);
    const { code, stderr } = await user.loop("--tasks=~/list.json --check true");
    expect(stderr).toContain(`The task list ${user.home.path("list.json")} is outside the work tree`);
    expect(code).toBe(0);
  });
});

it("a prompt file that is the project's PROMPT.md by another name is sent once", async () => {
  const user = inProcess({ files: { "PROMPT.md": "Sweep the yard.", "progress.txt": "", "a/b/c": "" } });
  user.sh("ln -s a/b low; ln -s ../PROMPT.md a/job.md");
  await user.loop("--max 1 @low/../job.md");
  expect(user.model.requests[0]!.text.match(/Sweep the yard/g)).toHaveLength(1);
});
