import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { CLAIM, PI_LINES, bash, call, perRun, stage, write } from "../support/stage.ts";

const files = { "src/app.js": "old\n", LICENSE: "MIT\n" };
const results = (model) => model.requests.filter(({ step }) => step > 0).map(({ last }) => last);

describe.each(PI_LINES)("the guard on the %s Pi", (line) => {
  it("blocks accidents, says why, and lets the loop and ordinary work go on", async () => {
    const blocked = [
      bash("git reset --hard"),
      bash("rm -rf src"),
      bash("rm -r .ralph"),
      write(".ralph/strikes.json", "{}"),
      write(".ralph/config.toml", 'guard = "off"'),
      call("edit", { path: "LICENSE", edits: [{ oldText: "MIT", newText: "GPL" }] }),
    ];
    const allowed = bash("rm -rf dist; ls 2>/dev/null | tail -1; echo 'no rm -rf'");
    const user = await stage({ line, files, script: perRun([...blocked, allowed, CLAIM]) });
    user.write("src/app.js", "uncommitted\n");
    user.write("dist/app.js", "built\n");
    const { code, stderr } = await user.headless("/loop --protect LICENSE job");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("The guard blocked 6 calls");
    expect(results(user.model)).toEqual([...blocked.map(() => expect.stringMatching(/blocked/i)), "src\nno rm -rf\n"]);
    expect([user.read("src/app.js"), user.read("LICENSE"), user.exists("dist")]).toEqual([
      "uncommitted\n",
      "MIT\n",
      false,
    ]);
    expect(user.sh("grep -h blocked-call .ralph/journal/*")).toContain('"subject":"git reset --hard"');
  });

  it("blocks a write only where this Pi would reach a protected file", async () => {
    const steps = [write("@types/a.d.ts", "new\n"), write("@LICENSE", "new\n"), CLAIM];
    const user = await stage({ line, files: { ...files, "@types/a.d.ts": "old\n" }, script: perRun(steps) });
    await user.headless("/loop --protect ./@types/a.d.ts --protect ./LICENSE job");
    const [wrote, blocked] = [/^Successfully wrote/, /rule protected-file\): Writing `(@types\/a.d.ts|LICENSE)`/];
    const expected = line === "old" ? [wrote, blocked] : [blocked, wrote];
    expect(results(user.model)).toEqual(expected.map((text) => expect.stringMatching(text)));
    expect(user.sh("git status --porcelain --untracked-files=no")).toBe("");
  });

  it.each([
    ["a loop's worktree", "--worktree"],
    ["a worker", "--parallel 2"],
    ["a worker of a loop in a worktree", "--worktree --parallel 2"],
  ])("keeps the agent of %s out of the checkout and the stash", async (_, flags) => {
    const steps = [];
    const user = await stage({
      line,
      files: { ...files, "tasks.md": "- [ ] Reword the greeting\n" },
      script: ({ step }) => steps[step],
    });
    user.sh("echo private >>LICENSE && git stash -q && git branch mine");
    const usersFile = user.path("src/app.js");
    steps.push(
      write(usersFile, "agent\n"),
      call("edit", { path: usersFile, edits: [{ oldText: "old", newText: "agent" }] }),
      bash(`cd ${user.dir} && echo agent >src/app.js`),
      bash("git stash; git stash pop"),
      bash("git branch -d mine"),
      bash(`cat ${usersFile} >copied.js && cat copied.js`),
      CLAIM,
    );
    const { code, stderr } = await user.headless(`/loop --tasks --check true ${flags}`);
    expect(code, stderr).toBe(0);
    const namesTheCopy = expect.stringMatching(/rule checkout-write[^]*Use \S+worktrees\S+src.app\.js instead/);
    expect(results(user.model)).toEqual([
      namesTheCopy,
      namesTheCopy,
      namesTheCopy,
      expect.stringContaining("rule git-shared-stash"),
      expect.stringContaining("rule git-shared-branch"),
      "old\n",
    ]);
    expect(user.read("src/app.js")).toBe("old\n");
    expect(user.sh("git show stash:LICENSE")).toBe("MIT\nprivate\n");
  });

  it("is gone once the loop has ended", async () => {
    const { rpc, model, exists } = await stage({ line, files, script: perRun(CLAIM, bash("rm -rf src")) });
    const pi = rpc();
    await pi.prompt("/loop job");
    await ending(pi);
    await pi.prompt("remove src");
    await model.request(3);
    expect(exists("src")).toBe(false);
  });
});

describe.runIf(PI_LINES.includes("new"))("Pi's powershell tool", () => {
  const powershell = call("powershell", { command: "Remove-Item -Recurse src" });

  it("is closed while the guard is on", async () => {
    const user = await stage({
      line: "new",
      settings: { defaultTools: ["bash", "powershell"] },
      script: perRun([powershell, CLAIM]),
    });
    await user.headless("/loop job");
    expect(results(user.model)[0]).toMatch(/rule powershell-tool[^]*Use the bash tool/);
  });

  it("as the only shell, refuses the start until the user allows it", async () => {
    const user = await stage({ line: "new", script: perRun([powershell, CLAIM]) });
    const refused = await user.headless("/loop job", ["--tools", "read,powershell"]);
    expect(refused.code).toBe(2);
    expect(refused.stderr).toContain('allow = ["powershell-tool"]');
    expect(user.model.requests).toEqual([]);

    user.write(".ralph/config.toml", 'allow = ["powershell-tool"]');
    const allowed = await user.headless("/loop job", ["--tools", "read,powershell"]);
    expect(allowed.code, allowed.stderr).toBe(0);
    expect(results(user.model)).toEqual([expect.not.stringContaining("Blocked")]);
  });
});
