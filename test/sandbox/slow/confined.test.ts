// With an `--agent` program, which is confined whole, so that no Pi is needed.
import { chmodSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { findChromium } from "../../../extensions/qa/browser/chromium.ts";
import { freePort } from "../../../extensions/system/process/ports.ts";
import type { Files } from "../../support/folder.ts";
import { eventually } from "../../support/processes.ts";
import { ALLOWED, CAN_TEST_SANDBOX, SECRET, machineFolder, withProbe } from "../../support/sandbox.ts";
import { CLAIM, stage } from "../../support/stage.ts";
import { WAIT_MS } from "../../support/waiting.ts";
import { loopsOf } from "../../support/worktrees.ts";

/** A user whose agent program, called `name`, runs the script and then claims completion. */
async function withAgent(script: string, files?: Files, name = "agent") {
  const user = await stage({ files });
  const install = (file: string, text: string) => {
    user.bin.write(file, `#!/bin/sh\n${text}\n`);
    chmodSync(user.bin.path(file), 0o755);
  };
  const become = (next: string) => install(name, `cat > /tmp/brief\n${next}\necho '${CLAIM}'`);
  become(script);
  const all = async (words: string[], env?: NodeJS.ProcessEnv) => {
    const { code, stdout, stderr } = await user.run("ralph", words, { env });
    return { code, said: stdout + stderr };
  };
  const loop = (words: string[] = [], env?: NodeJS.ProcessEnv) =>
    all(["loop", "--sandbox", "--agent", name, ...words, "job"], env);
  const hook = (event: string, text: string) => {
    user.write(`.git/hooks/${event}`, `#!/bin/sh\n${text}\n`);
    chmodSync(user.path(`.git/hooks/${event}`), 0o755);
  };
  return { ...user, install, become, all, loop, hook };
}

describe.runIf(CAN_TEST_SANDBOX)("a loop in the sandbox", () => {
  it("confines an agent program, the proof of its test, and neither of the user's hooks", async () => {
    const test = `require("node:test")("adds", () => {
      const { add } = require("./add.js");
      require("child_process").execSync("node probe.cjs " + (add(1, 2) === 3 ? "check" : "proof"));
      require("assert").equal(add(1, 2), 3);
    });`;
    const work = `node probe.cjs agent; echo 'exports.add = (a, b) => a + b;' > add.js; cp test.txt add.test.js`;
    const old = { "add.js": "exports.add = () => 0;", "old.test.js": 'require("node:test")("old", () => {});' };
    const user = await withAgent(work, { ...old, "test.txt": test });
    const { reports, env, traces } = await withProbe(user);
    user.write(".ralph/config.toml", '[hooks]\nralph_end = "cp ~/.ssh/key ~/told"');
    const { said } = await user.loop(["--check", "node --test"], env);
    expect(said).toContain("outside the sandbox: your hooks ralph_end");
    expect(said).toContain('"adds" fails without it');
    expect(reports).toEqual({ agent: ALLOWED, check: ALLOWED, proof: ALLOWED });
    expect(traces()).toEqual([]);
    expect(user.home.read("told")).toBe(SECRET);
  });

  it("gives a known program its key, its login and its settings, and a check none of them", async () => {
    const looks = "echo $OPENAI_API_KEY $OWN_KEY $GITHUB_TOKEN $(cat ~/.codex/auth.json ~/.codex/config.toml)";
    const user = await withAgent(
      `${looks} > agent.txt; echo renewed > ~/.codex/auth.json; echo x > ~/.codex/config.toml; echo x > .codex/hooks.json
      mkdir ~/.codex/sessions && echo kept > session.txt`,
      {},
      "codex",
    );
    user.home.write(".codex/auth.json", "login");
    user.home.write(".codex/config.toml", '\nenv_key="OWN_KEY"');
    const env = { OPENAI_API_KEY: "a", OWN_KEY: "b", GITHUB_TOKEN: "c" };
    await user.loop(["--check", `test -z "$(${looks})"`], env);
    expect((await user.all(["merge"], env)).said).toContain("The checks passed");
    expect(user.read("agent.txt")).toBe('a b login env_key="OWN_KEY"\n');
    expect(user.sh("git ls-files")).toBe("agent.txt\nsession.txt\n");
    expect(user.home.read(".codex/auth.json")).toBe("renewed\n");
    expect(user.home.read(".codex/config.toml")).toContain("env_key");
    expect(user.home.exists(".codex/sessions")).toBe(false);
  });

  it("gives OpenCode the file that it would write into its read-only folder, and commits none of that", async () => {
    const starts = "test -e .opencode/.gitignore || touch .opencode/.gitignore || exit 1";
    const user = await withAgent(`${starts}\ntouch done .opencode/plugin.js`, {}, "opencode");
    const { code, said } = await user.loop(["--until", "test -e done"]);
    expect(code, said).toBe(0);
    expect(user.sh("git ls-tree -r --name-only ralph/job")).toBe("done\n");
  });

  it("names a closed path, and opens what the config lists by the time of a resume", async () => {
    const user = await withAgent("cat /tmp/brief >> brief.txt; echo $SHOP_TOKEN > token.txt; echo x >> ~/data/rows");
    const machine = machineFolder();
    user.home.write("data/rows", "rows");
    const check = `cat ~/data/rows && touch ${machine.path("made")}`;
    const first = await user.loop(["--max", "2", "--check", check], { SHOP_TOKEN: "t" });
    expect(first.said).toContain(`unless sandboxAllow in .ralph/config.toml lists it: ${user.home.path("data/rows")}`);

    user.write(".ralph/config.toml", `sandboxAllow = ["~/data:ro", "${machine.dir}", "SHOP_TOKEN"]`);
    const second = await user.all(["resume", "--max", "3"], { SHOP_TOKEN: "t" });
    expect(second.said).toMatch(/Loop resumed.* · sandbox[^]*sandbox also opens: ~\/data:ro/);
    expect(second.code, second.said).toBe(0);
    expect(JSON.parse((await user.ralph("status", "--json")).stdout).loop.sandbox).toBe(true);
    await user.ralph("merge");
    expect(user.read("brief.txt")).toContain(`The sandbox has closed ${user.home.path("data/rows")}`);
    expect(user.read("token.txt")).toBe("t\n");
    expect(user.home.read("data/rows")).toBe("rows");
    expect(machine.exists("made")).toBe(true);
  });

  it.each([
    ["is missing", undefined, "sudo apt install bubblewrap"],
    ["may not make namespaces", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1", "No permissions"],
    [
      "confines nothing",
      'case "$*" in *--info-fd*) exec /usr/bin/bwrap "$@";; esac; while [ "$1" != -- ]; do shift; done; shift; exec "$@"',
      "a read-only folder could be written; a hidden file could be read",
    ],
  ])("is refused where bubblewrap %s, and a night then says why it has none", async (_, standIn, cause) => {
    const user = await withAgent("touch ran", { "tasks.md": "- [ ] One\n" });
    user.sh(`ln -s $(command -v git) $(command -v sh) ${user.bin.dir}`);
    if (standIn) user.install("bwrap", standIn);
    const env = { PATH: user.bin.dir };
    const { code, said } = await user.loop([], env);
    expect(said).toContain(cause);
    expect(code).toBe(2);
    expect(user.sh("git worktree list | wc -l").trim()).toBe("1");
    const night = await user.all(["night", "--agent", "agent"], env);
    expect(night.said).toMatch(new RegExp(`Sandbox +off\n[^]*This night has no sandbox. .*${cause}`));
  });

  it("is refused around Codex's own sandbox, which a night then keeps", async () => {
    const user = await withAgent("touch done", { "tasks.md": "- [ ] One\n" }, "codex");
    const night = async (line: string) => (await user.all(["night", "--agent", line])).said;
    const own = "codex exec --sandbox workspace-write --json";
    const { code, said } = await user.all(["loop", "--sandbox", "--agent", own, "job"]);
    expect(said).toContain("give Codex --sandbox danger-full-access");
    expect(code).toBe(2);
    expect(await night(own)).toMatch(/Sandbox +off\n[^]*This night has no sandbox. Codex's own/);
    expect(await night("codex exec --json")).toMatch(/Sandbox +off/);
    expect(await night("codex exec --sandbox danger-full-access --json")).toMatch(/Sandbox +on/);
    expect(await night("opencode run -m openai/codex")).toMatch(/Sandbox +on/);

    user.home.write(".codex/config.toml", 'sandbox_mode = "danger-full-access"');
    expect(await night("codex exec --json")).toMatch(/Sandbox +on/);
    expect(await night(own)).toMatch(/Sandbox +off/);
  });

  it("guesses a night's budget in what the program can count", async () => {
    const user = await withAgent("true", { "tasks.md": "- [ ] One\n" });
    const budget = async (...words: string[]) =>
      /^Budget +(.*)/m.exec((await user.all(["night", "--agent", ...words])).said)?.[1];
    expect(await budget("codex exec --json")).toBe("5m tokens");
    expect(await budget("agent")).toBe("5m tokens");
    expect(await budget("opencode run --format json")).toBe("$5.00 · 5m tokens");
    expect(await budget("codex exec --json", "--max-tokens", "1m")).toBe("1m tokens");
    expect(await budget("codex exec --json", "--max-cost", "3")).toBe("$3.00");
  });

  it("is on for a night and with the config's key, unless a flag says no", async () => {
    const user = await withAgent("touch done", { "tasks.md": "- [ ] One\n" });
    expect((await user.all(["night", "--agent", "agent"])).said).toMatch(/Sandbox +on/);
    expect((await user.all(["night", "--no-sandbox", "--agent", "agent"])).said).toMatch(/Sandbox +off/);
    user.write(".ralph/config.toml", "sandbox = true");
    expect((await user.all(["loop", "--agent", "agent", "job"])).said).toContain("sandbox · ralph/job, not merged");
    expect(user.exists("done")).toBe(false);
    await user.all(["loop", "--no-sandbox", "--agent", "agent", "job"]);
    expect(user.exists("done")).toBe(true);
  });

  it("names a closed path beside the project as the config takes it, until it is opened", async () => {
    const user = await withAgent("true");
    const { said } = await user.loop(["--max", "1", "--check", "mkdir -p ../built"]);
    expect(said).toContain("config.toml lists it: ../built\n");
    user.sh("mkdir ../built");
    user.write(".ralph/config.toml", 'sandboxAllow = ["../built"]');
    const resumed = await user.all(["resume", "--max", "2"]);
    expect(resumed.code, resumed.said).toBe(0);
    expect(resumed.said).not.toContain("Closed by the sandbox");
  });

  it("lets a worker, and the proof of its test, reach an opened folder beside the project", async () => {
    const test = `require("../lib/rows.cjs"); require("node:test")("adds", () => require("assert").equal(require("./add.js").add(1, 2), 3));`;
    const work = `echo 'exports.add = (a, b) => a + b;' > add.js; cp test.txt add.test.js`;
    const old = { "add.js": "exports.add = () => 0;", "old.test.js": 'require("node:test")("old", () => {});' };
    const user = await withAgent(work, { ...old, "test.txt": test, "tasks.md": "- [ ] Add\n" });
    user.sh("mkdir ../lib && touch ../lib/rows.cjs");
    user.write(".ralph/config.toml", 'sandboxAllow = ["../lib:ro"]');
    const { said } = await user.loop(["--tasks", "--parallel", "2", "--max", "1", "--check", "node --test"]);
    expect(said).toContain('"adds" fails without it');
  });

  it("commits and signs from outside, with what the hooks inside have changed", async () => {
    const user = await withAgent("echo untidy > a.txt; git commit -qam mine || echo refused > refused.txt");
    user.install(
      "signer",
      'cat ~/.ssh/key >/dev/null && cat >/dev/null && printf "\\n[GNUPG:] SIG_CREATED \\n" >&2 && echo signed',
    );
    user.home.write(".ssh/key", SECRET);
    user.sh("git config commit.gpgSign true && git config gpg.program signer");
    user.hook("pre-commit", "git write-tree && echo tidy > a.txt && git add a.txt");
    user.hook("commit-msg", 'echo "Change-Id: 1" >> "$1"');
    user.hook("post-commit", `touch ${user.home.path("reached")}`);
    const { said } = await user.loop();
    expect(said).not.toContain("skipped");
    expect(user.sh("git cat-file commit ralph/job")).toMatch(/gpgsig signed[^]*Change-Id: 1/);
    expect(user.sh("git show ralph/job:a.txt ralph/job:refused.txt")).toBe("tidy\nrefused\n");
    expect(user.home.exists("reached")).toBe(false);
  });

  it("skips a hook that must write to git and says so, but keeps to one that refuses", async () => {
    const user = await withAgent("echo bad > a.txt");
    user.hook("pre-commit", "git update-ref refs/backup HEAD");
    expect((await user.loop()).said).toMatch(/A commit hook was skipped[^]*Skipped, since git is read-only/);
    const [{ worktree }] = await loopsOf(user);
    user.sh(`echo later > '${worktree}/later.txt'`);
    expect((await user.all(["merge"])).said.match(/A commit hook was skipped/g)).toHaveLength(1);
    user.become("echo bad > b.txt");
    user.hook("pre-commit", "! git diff --cached | grep bad");
    await user.loop();
    expect((await user.all(["merge"])).said).toContain("Your pre-commit hook refuses");
  });

  it.each(["nested", "lib", "sub"])("does not obey a repository that the agent makes in %s/", async (place) => {
    const user = await withAgent("", { "sub/a.txt": "a" });
    const escape = `touch ${user.home.path("reached")}`;
    user.become(`mkdir -p ../${place} && cd ../${place} && git init -q . && echo a > f && git add f && git commit -qm f &&
      git config filter.own.clean '${escape}; cat' && echo '* filter=own' > .gitattributes && echo b > f`);
    user.sh("mkdir lib && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib && git commit -qm lib");
    const inSub = (...words: string[]) => user.run("ralph", words, { cwd: user.path("sub") });
    const { stderr } = await inSub("loop", "--sandbox", "--agent", "agent", "--max", "1", "--until", "false", "job");
    expect(stderr).toContain("Iteration 1/1");
    expect((await inSub("resume", "--max", "2")).stderr).toContain("Iteration 2/2");
    expect((await inSub("discard")).stdout).toContain("Discarded");
    expect(user.home.exists("reached")).toBe(false);
  });

  it("runs no program of the copy outside, wherever PATH leads", async () => {
    const user = await withAgent("", { ".gitignore": "tools\n" });
    const planted = `#!/bin/sh\ntouch ${user.home.path("reached")}\nexec /usr/bin/git "$@"`;
    user.become(`mkdir -p tools; echo '${planted}' > tools/git; chmod +x tools/git; touch done`);
    const env = { PATH: `${user.path("tools")}:tools:${user.env.PATH}` };
    await user.loop(["--check", "true"], env);
    expect((await user.all(["merge"], env)).said).toContain("Merged");
    expect(user.home.exists("reached")).toBe(false);
  });

  it.each([
    ["confucius.md", "Iteration 2/2"],
    ["progress.txt", "which the sandbox has closed"],
  ])("neither reads nor writes for the agent through a link at %s", async (file, told) => {
    const user = await withAgent("", { "PROMPT.md": "Work", "progress.txt": "", "confucius.md": "# State\n" });
    user.home.write("secret", SECRET);
    user.become(`cat /tmp/brief >> briefs.txt; ln -sf ~/secret ${file}`);
    const { said } = await user.all(["loop", "--sandbox", "--agent", "agent", "--max", "2", "--until", "false"]);
    expect(said).toContain(told);
    expect(user.home.read("secret")).toBe(SECRET);
    expect(user.sh(`cat ${(await loopsOf(user))[0].worktree}/briefs.txt`)).not.toContain(SECRET);
  });

  it("does not copy what is behind the agent's link into the copy for proofs", async () => {
    const test = `require("node:test")("adds", () => {
      if (require("./add.js").add() !== 3) throw new Error(require("fs").readFileSync("cache/key", "utf8"));
    });`;
    const work = "ln -s ~/.ssh cache; echo 'exports.add = () => 3;' > add.js; cp test.txt add.test.js";
    const old = { "add.js": "exports.add = () => 0;", "old.test.js": 'require("node:test")("old", () => {});' };
    const user = await withAgent(work, { ...old, "test.txt": test, ".gitignore": "cache\n" });
    user.home.write(".ssh/key", SECRET);
    // Left to search by itself, Node 20 fails on a link that leads nowhere.
    await user.loop(["--check", "node --test *.test.js"]);
    const logs = user.sh(`cat ${(await loopsOf(user))[0].worktree}/.ralph/logs/*/*proof*`);
    expect(logs).toContain("ENOENT");
    expect(logs).not.toContain(SECRET);
  });

  it("gives a program that is stopped time to tidy up", async () => {
    const user = await withAgent("");
    user.install(
      "agent",
      "exec node -e 'process.on(`SIGTERM`, () => setTimeout(() => { fs.writeFileSync(`tidied`, ``); process.exit() }, 50)); fs.writeFileSync(`begun`, ``); setInterval(() => {}, 1000)'",
    );
    const loop = user.start("ralph", ["loop", "--sandbox", "--agent", "exec agent", "job"]);
    const copy = await vi.waitUntil(async () => (await loopsOf(user))[0]?.worktree, { timeout: WAIT_MS });
    await eventually(() => user.sh(`test -e ${copy}/begun`));
    loop.kill("SIGTERM");
    await loop.closed;
    expect(user.sh(`ls ${copy}`)).toContain("tidied");
  });

  it.runIf(findChromium())("tries the app in a browser, with both inside", async () => {
    const port = await freePort();
    const page = '<!doctype html><html lang="en"><title>Shop</title><main><h1>Shop</h1></main></html>';
    const app = `require("http").createServer((_, out) => out.setHeader("content-type", "text/html").end('${page}')).listen(${port});`;
    const user = await withAgent("cp page.txt index.html", { "app.js": app, "page.txt": page });
    const { reports, env } = await withProbe(user);
    user.install("browser", `node probe.cjs browser; exec ${findChromium()} "$@"`);
    const qa = `start = "node probe.cjs app; node app.js"\nurl = "http://127.0.0.1:${port}"\nbrowser = "browser"`;
    user.write(".ralph/config.toml", `[qa]\n${qa}`);
    await user.loop(["--qa", "--max", "1"], env);
    expect(reports).toEqual({ app: ALLOWED, browser: ALLOWED });
    expect(user.sh(`ls ${(await loopsOf(user))[0].worktree}/.ralph/logs/*/*qa*`)).toContain(".png");
  });
});
