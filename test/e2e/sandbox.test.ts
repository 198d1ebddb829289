import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { findMarked } from "../../extensions/system/process/marked.js";
import { piHome, piScript } from "../support/hosts.ts";
import { eventually } from "../support/processes.ts";
import { ALLOWED, CAN_TEST_SANDBOX, SECRET, machineFolder, withProbe } from "../support/sandbox.ts";
import { CLAIM, HANG, PACKAGE_ROOT, PI_LINES, RALPH_BIN, bash, call, perRun, stage, write } from "../support/stage.ts";
import { loopsOf } from "../support/worktrees.ts";

const HOOK = "printf '#!/bin/sh\\nnode probe.cjs hook\\n' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit";
const everywhere = (...doors: string[]) => Object.fromEntries(doors.map((door) => [door, ALLOWED]));

describe.runIf(CAN_TEST_SANDBOX).each(PI_LINES)("the sandbox on the %s Pi", (line) => {
  it("holds for the shell, the setup, a check, a commit hook, the reviewer and a merge", async () => {
    const script = perRun(
      [bash("node probe.cjs shell; touch done"), CLAIM],
      [bash("node probe.cjs reviewer"), "<verdict>PASS</verdict>"],
    );
    const user = await stage({ line, script, settings: { shellCommandPrefix: "node probe.cjs prefix" } });
    const { reports, env, traces } = await withProbe(user);
    user.sh(HOOK);
    const check = "node probe.cjs ${DOOR:-check} && test -e done";
    user.write(".ralph/config.toml", 'setup = "node probe.cjs setup"');

    const night = await user.run("ralph", ["loop", "--sandbox", "--review", "--check", check, "job"], { env });
    expect(night.stderr).toMatch(/Loop started: .* · sandbox/);
    expect(night.code, night.stderr).toBe(0);
    expect((await user.ralph("status")).stdout).toContain(" · sandbox · ");
    const merge = await user.run("ralph", ["merge"], { env: { ...env, DOOR: "merge" } });
    expect(merge.stdout).toContain("Merged");
    expect(reports).toEqual(everywhere("setup", "prefix", "shell", "check", "hook", "reviewer", "merge"));
    expect(traces()).toEqual([]);
    expect(user.sh("git status --short --ignored; git show --name-only --format=")).not.toContain(".pi");
    expect(user.model.requests[0]!.text).toContain("You work in a sandbox.");
  });

  it("holds for a worker, also for an ordinary user", async () => {
    const script = ({ results }) => (results === 0 ? bash("node probe.cjs worker; touch done") : CLAIM);
    const user = await stage({ line, script, files: { "tasks.md": "- [ ] One\n" } });
    const { reports, env, traces, machine } = await withProbe(user);
    const loop = ["loop", "--sandbox", "--tasks", "--parallel", "2", "--check", "node probe.cjs check"];
    const { code, stderr } = await asOrdinaryUser(user, machine.dir, loop, env);
    expect(code, stderr).toBe(0);
    expect(reports).toEqual(everywhere("worker", "check"));
    expect(traces()).toEqual([]);
  });

  it("holds Pi's file tools to the same paths, and tells the agent and the user why", async () => {
    const machine = machineFolder();
    const steps: Record<string, object> = {};
    const told: Record<string, string> = {};
    const script = (request) => {
      const names = Object.keys(steps);
      if (request.step > 0) told[names[request.step - 1]!] = request.last;
      return steps[names[request.step]!] ?? CLAIM;
    };
    const user = await stage({ line, script, files: { "src/a.txt": "one\ntwo\n" } });
    const key = user.home.path(".ssh/key");
    user.home.write(".ssh/key", SECRET);
    user.home.write(".pi/agent/extensions/tools.ts", ALL_TOOLS);
    const readLater = ["read", { path: "late" }];
    Object.assign(steps, {
      write: write("/tmp/new/made.txt", "from the tool"),
      shell: bash(`cat /tmp/new/made.txt; ln -s ${dirname(key)} keys; ln -s ${machine.path("shared.txt")} shared`),
      edit: call("edit", { path: "src/a.txt", edits: [{ oldText: "two", newText: "three" }] }),
      read: call("read", { path: "src/a.txt" }),
      ls: call("ls", {}),
      grep: call("grep", { pattern: "thr.e", glob: "*.txt" }),
      find: call("find", { pattern: "a.*" }),
      long: bash("seq 5000"),
      full: bash("head -1 /tmp/pi-bash-*"),
      home: call("read", { path: "~/.ssh/key" }),
      link: call("read", { path: "keys/key" }),
      race: { tools: [["bash", { command: `ln -s ${key} late` }], ...Array.from({ length: 3 }, () => readLater)] },
      environment: call("read", { path: "/proc/self/environ" }),
      above: call("grep", { pattern: "dummy", path: user.root }),
      listed: call("ls", { path: "keys" }),
      found: call("find", { pattern: "key", path: "~/.ssh" }),
      machine: write("shared", "changed"),
      extension: write(".pi/extensions/x.ts", "changed"),
      git: call("edit", { path: ".git", edits: [{ oldText: "gitdir", newText: "other" }] }),
    });
    const words = ["loop", "--sandbox", "--guard", "off", "--max", "1", "job"];
    const { stderr, stdout } = await user.run("ralph", words, { env: { SHOP_API_KEY: SECRET } });

    expect(told).toMatchObject({
      shell: "from the tool",
      read: expect.stringContaining("one\nthree"),
      ls: expect.stringContaining("src/"),
      grep: "src/a.txt:2:three",
      find: "src/a.txt",
      full: "1\n",
      home: expect.stringContaining(`The sandbox has closed ${key}.`),
      link: expect.stringContaining(`The sandbox has closed ${key}.`),
      above: "No matches found",
      listed: expect.stringContaining("The sandbox has closed"),
      found: expect.stringContaining("The sandbox has closed"),
      machine: expect.stringContaining(`The sandbox has closed ${machine.path("shared.txt")}.`),
      extension: expect.stringContaining("Read-only file system"),
      git: expect.stringContaining("Read-only file system"),
    });
    expect(JSON.stringify(user.model.requests)).not.toContain(SECRET);
    expect(machine.read("shared.txt")).toBe(SECRET);
    expect(stderr).toContain("Tools of other extensions run outside the sandbox: weather.");
    expect(stdout + stderr).toMatch(/Closed by the sandbox, unless sandboxAllow .*\.ssh\/key/);
  });

  it("lets one command stop another's server, and ends what is left, also after kill -9", async () => {
    const mark = `TEST_SERVER_${process.pid}_${line}`;
    const server = (seconds: number) => `${mark}=1 sleep ${seconds} >/dev/null 2>&1 & echo $! > /tmp/pid`;
    const servers = async () =>
      (await findMarked(mark)).map(({ command }) => command).filter((is) => /^sleep/.test(is));
    const script = perRun(
      [bash(server(601)), bash("kill $(cat /tmp/pid) && echo stopped"), bash(server(602)), "Left one."],
      [
        call("bash", { command: `${mark}=1 sleep 603; true`, timeout: 0.5 }),
        bash(server(604)),
        bash(`${mark}=1 sleep 605; true`),
        HANG,
      ],
    );
    const user = await stage({ line, script });
    const loop = user.start("ralph", ["loop", "--sandbox", "job"]);
    await eventually(async () => expect(await servers()).toEqual(["sleep 604", "sleep 605"]));
    expect(user.model.requests[2]!.last).toBe("stopped\n");
    expect(loop.describe()).toContain("Ended what the agent left running: sleep 602.");

    const [{ worktree }] = await loopsOf(user);
    const lock = user.sh(`cat "$(git -C ${worktree} rev-parse --absolute-git-dir)"/ralph/lock/*`);
    process.kill(JSON.parse(lock).pid, "SIGKILL");
    await eventually(async () => expect(await findMarked(mark)).toEqual([]));
  });

  it("does not let a later Pi send a secret that the agent has linked to AGENTS.md", async () => {
    const user = await stage({ line, script: perRun([bash("ln -s ~/.ssh/key AGENTS.md"), "Linked."]) });
    user.home.write(".ssh/key", SECRET);
    await user.ralph("loop", "--sandbox", "--until", "false", "--max", "1", "job");
    const { stderr } = await user.ralph("resume", "--max", "2");
    expect(stderr).toContain("AGENTS.md is a link to");
    expect(JSON.stringify(user.model.requests)).not.toContain(SECRET);
  });
});

/** Turns on Pi's other tools, and adds one. */
const ALL_TOOLS = `export default (pi) => {
  const parameters = { type: "object", properties: {} };
  pi.registerTool({ name: "weather", label: "", description: "Tells the weather", parameters, execute: async () => ({ content: [] }) });
  pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "ls", "grep", "find"]));
};`;

/** Root becomes nobody, who gets the stage, and sees the programs there in case they lie in root's home. */
async function asOrdinaryUser(user, machine: string, words: string[], env: NodeJS.ProcessEnv) {
  const [ours, pi, node] = ["package", "pi", "node"].map((name) => join(user.root, name));
  for (const made of [ours!, pi!, node!, join(user.root, "tmp")]) mkdirSync(made);
  const script = piScript(user.line).replace(piHome(user.line), pi!);
  user.sh(`ln -sf ${script} ${user.bin.path("pi")}; chown -hR 65534:65534 ${user.root} ${machine}`);
  // Pi's own folder is mounted, since the cache above it may be closed to other users.
  const line = `mount --bind ${PACKAGE_ROOT} ${ours} && mount --bind ${piHome(user.line)} ${pi} &&
    mount --bind ${dirname(dirname(process.execPath))} ${node} &&
    OPENSSL_CONF=/dev/null PATH=${node}/bin:$PATH exec setpriv --reuid 65534 --regid 65534 --clear-groups ${node}/bin/node "$@"`;
  const own = { TMPDIR: join(user.root, "tmp"), XDG_CACHE_HOME: undefined, NODE_COMPILE_CACHE: undefined };
  const ralph = RALPH_BIN.replace(PACKAGE_ROOT, ours!);
  return user.run("unshare", ["--mount", "sh", "-c", line, "sh", ralph, ...words], {
    env: { ...env, ...own },
  });
}
