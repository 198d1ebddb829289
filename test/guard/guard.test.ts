import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CONFIG_FILE, RECORDS } from "../../extensions/core/project/own-paths.ts";
import { explain, judgeFileWrite, judgeLine } from "../../extensions/guard/guard.ts";
import { POWERSHELL_TOOL } from "../../extensions/guard/powershell.ts";
import { COPY_RULES, DENIED, PROTECTED_FILE, RULES, UNREADABLE } from "../../extensions/guard/rules/rules.ts";
import { ALLOWLIST, STRICT_RULES } from "../../extensions/guard/rules/strict-rules.ts";
import { scratch } from "../support/scratch.ts";
import levels from "./levels.json";
import { DANGEROUS, ORDINARY } from "./lines.ts";
import { misjudged, project, ruleOf } from "./project.ts";

function stubEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

describe("standard", () => {
  test.each(ORDINARY)("allows ordinary work: %s", (_, lines) => {
    expect(misjudged(lines, "allowed", project().ruleFor)).toEqual([]);
  });

  test.each(DANGEROUS)("blocks by the rule %s", (rule, lines) => {
    expect(misjudged(lines, rule, project().ruleFor)).toEqual([]);
  });

  test("has a wide sample, with lines for every rule", () => {
    expect(new Set(ORDINARY.flatMap(([, lines]) => lines)).size).toBeGreaterThanOrEqual(200);
    const names = RULES.filter((rule) => !STRICT_RULES.includes(rule)).map((rule) => rule.name);
    expect(DANGEROUS.map(([rule]) => rule)).toEqual(expect.arrayContaining(names));
  });

  test("a project in a temp folder, or below a folder named like output, is still the project", () => {
    const { path } = scratch({ "build/app/src/a.ts": "", "other/a": "" });
    const ruleFor = (line) =>
      ruleOf(judgeLine(line, { level: "standard", project: path("build/app"), allow: [], deny: [] }));
    expect(
      misjudged(["rm -rf src", "rm -rf ../app", "rm -rf ..", "rm -rf ../.."], "recursive-delete", ruleFor),
    ).toEqual([]);
    expect(misjudged(["rm -rf dist", "rm -rf ../../other"], "allowed", ruleFor)).toEqual([]);
  });

  test("the rest of the work tree is not a temp folder", () => {
    const { path, ruleFor } = project();
    expect(ruleFor("rm -rf ../../src", { project: path("packages/a") })).toBe("recursive-delete");
    expect(ruleFor("rm -rf ../../node_modules dist", { project: path("packages/a") })).toBe("allowed");
  });

  test("a home folder in a temp folder is not one", () => {
    stubEnv("HOME", scratch().dir);
    expect(misjudged(["rm -rf ~", "rm -rf $HOME/work"], "recursive-delete", project().ruleFor)).toEqual([]);
  });

  test("a link in a temp folder does not make the project disposable", () => {
    const { dir, ruleFor } = project();
    const link = scratch().path("link");
    symlinkSync(dir, link);
    expect(ruleFor(`rm -rf ${link}/src`)).toBe("recursive-delete");
    expect(ruleFor("rm -rf src", { project: link, root: link })).toBe("recursive-delete");
    expect(ruleFor(`rm -rf ${link}`)).toBe("allowed");
  });
});

describe("levels", () => {
  test.each(["standard", "strict"])("the reference lines at %s", (level) => {
    const { ruleFor } = project();
    const got = levels.map(({ command }) => [
      command,
      ruleFor(command, { level }) === "allowed" ? "allowed" : "blocked",
    ]);
    expect(got).toEqual(levels.map((row) => [row.command, row[level]]));
  });

  test.each([
    ["recursive-rm", ["rm -rf dist", "echo dist | xargs rm -r"]],
    ["force-flag", ["npm i --force", "pip install --force-reinstall x", "npm run x -- --force"]],
    ["hard-flag", ["make --hard"]],
    ["pipe-to-shell", ["cat x.sh | sh"]],
    ["eval-command", ["eval ls"]],
    ["command-substitution", ["echo `pwd`", "x=$(pwd)", "cat <<E\n$(pwd)\nE"]],
    ["not-on-allowlist", ["./git status", "ls | xargs ruby", "find . -exec ruby {} +", "bash -c ls", "$X"]],
    [
      "allowed",
      ["/usr/bin/git -C src log", "npx eslint .", "A=1 make > out.txt", "grep -e --force x", "git commit -m --hard"],
    ],
    ["allowed", ["echo '$(x)' --force", "rg -- --hard", ".venv/bin/pytest", "for f in a b; do cat $f; done", ""]],
  ])("strict: %s", (rule, lines) => {
    const { ruleFor } = project();
    expect(misjudged(lines, rule, (line) => ruleFor(line, { level: "strict" }))).toEqual([]);
    expect(misjudged(lines, "allowed", ruleFor)).toEqual([]);
  });

  test("off judges nothing", () => {
    const { policy, ruleFor } = project();
    expect(ruleFor('sudo rm -rf "', { level: "off", deny: ["sudo"] })).toBe("allowed");
    expect(judgeFileWrite(CONFIG_FILE, policy({ level: "off" }))).toEqual({ allowed: true });
  });
});

test.each([
  [{ allow: ["git-force-push"] }, "git push -f", "allowed"],
  [{ allow: ["git push"] }, "env git -C src push -f", "allowed"],
  [{ allow: ["git push"] }, "git push -f && git reset --hard", "git-reset-hard"],
  [{ allow: ["git push"] }, "git push $(rm -rf src)", "recursive-delete"],
  [{ allow: ["git push"] }, "git push > .ralph/strikes.json", "loop-records"],
  [{ allow: ["git push -f origin wip/*"] }, "git push -f origin 'wip/a'", "allowed"],
  [{ allow: ["git push -f origin wip/*"] }, "git push -f origin main", "git-force-push"],
  [{ allow: ["rm -rf docs"] }, "rm -rf ./docs/", "allowed"],
  [{ allow: ["rm -rf docs"] }, "rm -rf docs src", "recursive-delete"],
  [{ allow: ["rm -rf docs/*"] }, "rm -rf docs/a docs/b", "allowed"],
  [{ allow: ["rm -rf docs/*"] }, "rm -rf docs/../src", "recursive-delete"],
  [{ allow: ["rm -rf 'my files'"] }, 'rm -rf "my files"', "allowed"],
  [{ allow: ["sudo"] }, "sudo rm -rf src", "recursive-delete"],
  [{ allow: ["sudo make"] }, "sudo make install", "allowed"],
  [{ allow: ["rm"], level: "strict" }, "rm old.txt", "allowed"],
  [{ allow: ["rm"], level: "strict" }, "rm -rf dist", "recursive-rm"],
  [{ allow: ["rm", "git", "*"] }, "rm -rf src", "recursive-delete"],
  [{ allow: ["./deploy"], level: "strict" }, "./deploy now", "allowed"],
  [{ allow: ["ruby test.rb"], level: "strict" }, "ruby other.rb", "not-on-allowlist"],
  [{ allow: ["", " ", "("], deny: [""] }, "rm -rf src", "recursive-delete"],
  [{ deny: ["curl"] }, "ls && bash -c '/usr/bin/curl x'", "denied"],
  [{ deny: ["git push"] }, "git -C src push", "denied"],
  [{ deny: ["git push"] }, "echo git push; git pull; git pushy", "allowed"],
  [{ deny: ["npm run deploy*"] }, "npm run deploy:prod", "denied"],
  [{ deny: ["git push"], allow: ["git push"] }, "git push", "denied"],
  [{ deny: ["force-flag"] }, "npm i --force", "force-flag"],
  [{ deny: ["git-clean"], allow: ["git-clean", "git clean"] }, "git clean -f", "git-clean"],
])("with %j, `%s` is %s", (changes, line, rule) => {
  expect(project().ruleFor(line, changes)).toBe(rule);
});

test.each([
  [["echo", "a; rm -rf src", "$(sudo ls)", ">", "/etc/hosts"], "allowed"],
  [["rm", "-rf", "src"], "recursive-delete"],
  [["sh", "-c", "git clean -f"], "git-clean"],
  [[], "allowed"],
])("the words %j are %s", (words, rule) => {
  expect(ruleOf(judgeLine(words, project().policy()))).toBe(rule);
});

describe("the write and edit tools", () => {
  test("may not touch records, however the path is spelt", () => {
    const { path, policy, dir } = project();
    symlinkSync(".ralph/PAUSE", path("dangling"));
    const ruleFor = (file) => ruleOf(judgeFileWrite(file, policy()));
    const records = [
      ...Object.values(RECORDS),
      CONFIG_FILE,
      ".ralph/journal/a.jsonl",
      ".git/ralph/lock",
      ".git/refs/ralph/a/1",
    ];
    const spellings = [`./${CONFIG_FILE}`, path(CONFIG_FILE)];
    const links = ["state/config.toml", "dangling", `src/../${CONFIG_FILE}`, `${dir}/out/../${CONFIG_FILE}`];
    expect(misjudged([...records, ...spellings, ...links], "loop-records", ruleFor)).toEqual([]);
    const ordinary = [
      ".ralph/fix_plan.md",
      ".ralph/prd.json",
      ".ralph/logs.md",
      "src/ralph/a.ts",
      "docs/.ralph/config.toml",
    ];
    expect(misjudged(ordinary, "allowed", ruleFor)).toEqual([]);
  });

  test("may not touch the records of a linked worktree", () => {
    const { path, policy, sh } = project();
    const tree = scratch().path("tree");
    sh(`git worktree add -q ${tree}`);
    const ruleFor = (file) => ruleOf(judgeFileWrite(path(file), policy({ project: tree, root: tree })));
    expect(misjudged([".git/worktrees/tree/ralph/lock", ".git/refs/ralph/a"], "loop-records", ruleFor)).toEqual([]);
  });

  test("may not touch protected files", () => {
    const { dir, policy } = project();
    const ruleFor = (file) =>
      ruleOf(judgeFileWrite(file, policy({ isProtected: (path) => path === join(dir, "src", "a b.ts") })));
    expect(misjudged(["src/a b.ts", "out/a b.ts"], "protected-file", ruleFor)).toEqual([]);
    expect(misjudged(["src/app.ts", "@src/a b.ts", "src/a\u00a0b.ts"], "allowed", ruleFor)).toEqual([]);
  });
});

describe("the explanation", () => {
  test("names the rule, the command, the cause and a way on", () => {
    expect(explain(judgeLine("ls && rm -rf dist src", project().policy()))).toBe(
      "Blocked by the guard (rule recursive-delete): `rm -rf dist src` recursively deletes something that is not known to be " +
        "build output or a temp folder (`src`).\n" +
        "Remove files by name, or tracked folders with `git rm -r`. For build output, write the path out in full.",
    );
  });

  test("gives the cause of a syntax error", () => {
    expect(judgeLine('echo "a', project().policy()).reason).toContain("unterminated double quote");
  });

  test("holds no secret from the environment and no escape sequence", () => {
    stubEnv("API_TOKEN", "hunter2");
    expect(judgeLine("sudo x $API_TOKEN $'\\e[2J'", project().policy()).reason).toBe(
      "`sudo x … ␛[2J` runs with another user's rights.",
    );
  });
});

test("the manual lists every rule and every allowed program", () => {
  const manual = readFileSync(new URL("../../docs/guard.md", import.meta.url), "utf8");
  expect(
    [...RULES, ...COPY_RULES, DENIED, POWERSHELL_TOOL, PROTECTED_FILE, UNREADABLE].filter(
      ({ name }) => !manual.includes(`| \`${name}\` |`),
    ),
  ).toEqual([]);
  expect(manual.replace(/\s+/g, " ")).toContain([...ALLOWLIST].join(" "));
});
