import { existsSync, readFileSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, gate, inProcess, perRun, write } from "../../support/in-process.ts";
import { good, perTask, states } from "../../support/task-loops.ts";
import { checkoutOf, doesItsTask, loopsOf, planOf } from "../../support/worktrees.ts";

const HOME = ".local/share/pi-ralph-umpire/worktrees";
const leftovers = (user) => [
  ...(user.home.exists(HOME) ? readdirSync(user.home.path(HOME)) : []),
  ...user.sh("git branch --list 'ralph/*'; git worktree list | tail -n +2").split("\n").filter(Boolean),
];

describe("a loop in a worktree", () => {
  it("starts from a dirty tree, leaves it alone, and is followed from there", async () => {
    const user = inProcess({ files: { a: "1\n", ".gitignore": ".env\n" }, script: doesItsTask });
    user.write("prd.json", planOf(2));
    user.sh("echo staged >> a; git add a; echo unstaged >> a; echo KEY=1 > .env");
    const before = checkoutOf(user);
    const { code, stderr } = await user.loop("--worktree --tasks --check 'grep -q unstaged a && test -e .env'");
    expect([code, checkoutOf(user)]).toEqual([0, before]);
    expect(stderr).toMatch(/copy of \.env[^]*ralph\/prd, not merged[^]*ralph merge/);
    expect(user.sh("git log --format=%s main..ralph/prd")).toBe("Make T2.txt\nMake T1.txt\nYour uncommitted files\n");
    expect(user.sh("git log -1 --format=%b ralph/prd")).toContain("Passed: grep -q unstaged a");

    const status = JSON.parse((await user.ralph("status", "--json")).stdout);
    expect(status).toMatchObject({
      tasks: { done: 2 },
      loops: [{ branch: "ralph/prd", running: false, outcome: "complete" }],
    });
    expect(statSync(dirname(status.loops[0].worktree)).mode & 0o077).toBe(0);
    expect((await user.ralph("diff", "--task", "T2", "--loop", "ralph/prd")).stdout).toContain("+good");
    expect((await user.ralph("log", "--all")).stdout).toContain("ralph/prd, not merged");
    expect((await user.ralph("log", "--follow")).stdout).toMatch(/Iteration 2[^]*Complete/);
  });

  it("fails on a break in an npm workspace, and never reaches the user's install", async () => {
    const user = inProcess({
      files: {
        ".gitignore": "node_modules/\n",
        "package.json": '{ "name": "top", "private": true, "workspaces": ["packages/*"] }',
        "packages/lib/package.json": '{ "name": "lib", "version": "1.0.0" }',
        "packages/lib/index.js": "module.exports = 1;\n",
      },
      script: perRun([
        bash(
          "echo 'module.exports = 2' > packages/lib/index.js; echo x > node_modules/absolute/x; echo 9 > node_modules/dep/index.js",
        ),
        CLAIM,
      ]),
    });
    user.sh(
      'npm install --offline --no-audit --silent; mkdir node_modules/dep; echo 1 > node_modules/dep/index.js; ln -s "$PWD/packages/lib" node_modules/absolute',
    );
    const check = `node -e "process.exit(require(process.argv[1]) - 1)" lib`;
    const { code, stderr } = await user.loop(`--worktree --max 1 --guard off --check '${check}' Break it`);
    expect([code, stderr]).toEqual([3, expect.stringContaining("broke here")]);
    expect((await user.ralph("discard")).code).toBe(0);
    user.sh(check);
    expect([user.read("node_modules/dep/index.js"), user.exists("packages/lib/x")]).toEqual(["1\n", false]);
  });

  it("fails on a break in a Python environment with an editable install", async () => {
    const user = inProcess({
      files: { ".gitignore": ".venv/\n__pycache__/\n", "src/shop.py": "PRICE = 1\n" },
      script: perRun([write("src/shop.py", "PRICE = 22\n"), CLAIM]),
    });
    user.sh(
      'python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/python*/site-packages)/shop.pth"',
    );
    const check = '. .venv/bin/activate && python -c "import shop; assert shop.PRICE == 1"';
    const { code, stderr } = await user.loop(`--worktree --max 1 --check '${check}' Break it`);
    expect([code, stderr]).toEqual([3, expect.stringContaining("broke here")]);
    user.sh(check);
  });

  it("copies less by .worktreeinclude or by size, and then runs setup", async () => {
    const user = inProcess({
      files: { ".gitignore": "data/\n*.bin\nmade\n", ".ralph/config.toml": 'setup = "touch made"' },
    });
    for (const name of ["data/small", "data/other", "huge.bin"]) user.write(name, "x");
    truncateSync(user.path("huge.bin"), 3e9);
    const first = await user.loop("--worktree --until 'test -e made -a -e data/other -a ! -e huge.bin' One");
    expect([first.code, first.stderr]).toEqual([0, expect.stringMatching(/Not copied.*huge.bin/)]);
    user.write(".worktreeinclude", "data/small\n");
    expect((await user.loop("--worktree --max 1 --until 'test -e data/small -a ! -e data/other' One")).code).toBe(0);
    expect((await loopsOf(user)).map(({ branch }) => branch)).toEqual(["ralph/one", "ralph/one-2"]);
    expect([user.model.requests, user.exists("made")]).toEqual([[], false]);
  });

  it.each([
    ["outside git", { git: false }, "", /needs a git repository/],
    ["with no commit", { git: false }, "git init -q", /has none yet/],
    ["in the middle of a bisect", {}, "git bisect start", /bisect is under way/],
    [
      "when setup fails",
      { files: { ".ralph/config.toml": 'setup = "echo error: no network; false"' } },
      "",
      /setup.*no network/,
    ],
    [
      "with too little disk",
      { files: { ".gitignore": "node_modules\n" } },
      "mkdir node_modules; truncate -s 8T node_modules/x",
      /needs \d+ MB/,
    ],
  ])("is refused %s, and leaves nothing behind", async (_name, options, prepare, cause) => {
    const user = inProcess(options);
    user.sh(prepare);
    const { code, stderr } = await user.loop("--worktree go");
    expect([code, stderr, user.model.requests]).toEqual([2, expect.stringMatching(cause), []]);
    expect(user.exists(".git") ? leftovers(user) : user.home.exists(HOME)).toEqual(user.exists(".git") ? [] : false);
  });

  it("is cleared away after a kill during its start", async () => {
    const user = inProcess({ files: { ".ralph/config.toml": 'setup = "kill -9 $PPID"' } });
    const before = checkoutOf(user);
    await user.spawn("loop", "--worktree go").closed;
    expect(leftovers(user)).not.toEqual([]);
    expect([await loopsOf(user), leftovers(user), checkoutOf(user)]).toEqual([[], [], before]);
  });

  it("keeps what someone has written in it after such a kill, and nothing else", async () => {
    const user = inProcess({ files: { a: "1\n", ".ralph/config.toml": 'setup = "kill -9 $PPID"' } });
    await user.spawn("loop", "--worktree go").closed;
    user.sh(`echo mine > "$(git worktree list --porcelain | sed -n 's/^worktree //p' | tail -n 1)/mine"`);
    expect(await loopsOf(user)).toEqual([]);
    expect(user.sh("cat .ralph/archive/*/*")).toBe("mine\n");
  });

  it("runs beside others, each with its own notes, and acts on none unasked", async () => {
    const held = gate();
    const user = inProcess({ script: async () => (await held, "Done.") });
    const loops = [user.start("loop", "--worktree --max 2 First job")];
    await user.model.request(1);
    loops.push(user.start("loop", "--worktree --max 2 Second job"));
    await user.model.request(2);
    const refused = await user.ralph("stop");
    expect([refused.code, refused.stderr]).toEqual([
      2,
      expect.stringMatching(/--loop ralph\/first-job[^]*--loop ralph\/second-job/),
    ]);
    expect((await user.ralph("status")).stdout).toMatch(/Running.*second-job[^]*first-job +● Running/);
    expect((await user.ralph("merge", "--loop", "first-job")).stderr).toContain("still running");
    await user.ralph("note", "--loop", "ralph/first-job", "Use tabs");
    await user.ralph("stop", "--loop", "ralph/second-job");
    held.open();
    expect(await Promise.all(loops.map(async (loop) => (await loop.finished()).code))).toEqual([0, 130]);
    expect(user.model.requests[2].text).toMatch(/First job[^]*Use tabs/);
    expect((await user.ralph("merge")).code).toBe(2);
    expect((await user.start("resume", "--loop second-job --max 3").finished()).code).toBe(0);
    expect(user.model.requests.at(-1).text).not.toContain("Use tabs");
  });

  it("holds unfinished work on its branch with no hook or identity, and can still set it aside", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({ T1: [[write("half", "x"), "Half."]], T2: [good("T2.txt")] }),
    });
    user.sh(
      "git config --remove-section user; git config --global --remove-section user; git config user.useConfigOnly true",
    );
    writeFileSync(user.path(".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    expect((await user.loop("--worktree --tasks --max 1 --check 'touch by-check'")).code).toBe(3);
    expect(user.sh("git ls-tree --name-only ralph/prd")).toBe("half\nprd.json\n");
    await user.ralph("skip", "T1");
    await user.ralph("resume", "--max", "5");
    expect(user.sh("git ls-tree --name-only ralph/prd")).toBe("T2.txt\nprd.json\n");
  });

  it("leaves alone what the user stashes meanwhile", async () => {
    const user = inProcess({
      files: { a: "1\n" },
      script: perRun([() => (user.sh("echo mine >> a; git stash -q"), write("b", "x")), CLAIM], CLAIM),
    });
    await user.loop("--worktree --attempts 2 --check 'test ! -e b' go");
    expect(user.sh("git stash show -p")).toContain("+mine");
  });

  it("goes on after a crash", async () => {
    let crashed = false;
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: (request) => (request.step === 1 && !crashed ? ((crashed = true), HANG) : doesItsTask(request)),
    });
    const first = user.spawn("loop", "--worktree --tasks");
    await user.model.request(2);
    first.kill("SIGKILL");
    await first.closed;
    expect((await user.ralph("resume")).code).toBe(0);
    expect((await user.ralph("merge")).code).toBe(0);
    expect(states(user.read("prd.json"))).toEqual(["done", "done"]);
  });

  it("is discarded with a way back, and with the ignored files that it made", async () => {
    const user = inProcess({
      files: { ".gitignore": "*.db\ndist/\n" },
      script: perRun([bash("echo work > a; echo rows > new.db; mkdir dist; touch dist/out"), CLAIM]),
    });
    user.write("old.db", "mine");
    await user.loop("--worktree --check 'echo checked' go");
    const [{ id, worktree }] = await loopsOf(user);
    writeFileSync(join(worktree, "by-hand"), "x");
    const { stdout } = await user.ralph("discard");
    expect([leftovers(user), existsSync(worktree), user.exists("a")]).toEqual([[], false, false]);
    expect(stdout).toContain(`.ralph/archive/worktree-${id}/: dist/out, new.db.`);
    expect(readFileSync(user.path(`.ralph/archive/worktree-${id}/new.db`), "utf8")).toBe("rows\n");
    expect((await user.ralph("diff", "--all", "--loop", "ralph/go")).stdout).toContain("+work");
    await user.ralph("report");
    expect(user.read(".ralph/report.html")).toContain("ralph/go, discarded");
    expect([(await user.ralph("undo")).code, (await user.ralph("resume")).code]).toEqual([2, 2]);
    expect(user.sh(`${/git branch.*/.exec(stdout)[0]}; git ls-tree --name-only ralph/go`)).toBe(
      ".gitignore\na\nby-hand\n",
    );
  });

  it("stays when the journals in the git folder are deleted", async () => {
    const user = inProcess({ script: perRun([write("a", "work\n"), CLAIM]) });
    await user.loop("--worktree --check true go");
    user.sh("rm -r .git/ralph/journal");
    expect([(await user.ralph("merge")).code, user.read("a")]).toEqual([0, "work\n"]);
  });

  it("keeps its records and its branch when the worktree is deleted by hand", async () => {
    const user = inProcess({ script: perRun([write("a", "work\n"), CLAIM]) });
    await user.loop("--worktree --check true go");
    rmSync((await loopsOf(user))[0].worktree, { recursive: true });
    expect((await user.ralph("status")).stdout).toContain("ralph/go, its worktree is gone");
    expect(user.sh("git show ralph/go:a")).toBe("work\n");
  });
});
