// What becomes of a loop's copies when their work lands, and when the project or a copy is moved or removed.
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folder } from "../../support/folder.ts";
import { CLAIM, HANG, bash, gate, inProcess, perRun, write } from "../../support/in-process.ts";
import { good, perTask } from "../../support/task-loops.ts";
import { doesItsTask, leftOver, loopsOf, planOf } from "../../support/worktrees.ts";

const workerRoot = (user) => user.sh("git worktree list --porcelain").match(/^worktree (.*-worker1-.*)/m)[1];

describe("work that passed in a worker's copy", () => {
  const FILES = { "prd.json": planOf(1), ".gitignore": "dist\nnode_modules\n" };
  const CHECK = "--check 'test ! -e T1.txt || test -e dist/client'";
  const GENERATES = [bash("echo good > T1.txt; mkdir -p dist; touch dist/client"), CLAIM];

  it("is mended where it landed, if a check fails there", async () => {
    const user = inProcess({ files: FILES, script: perRun(GENERATES, GENERATES) });
    const { code, stderr } = await user.loop(`--tasks --parallel 2 ${CHECK}`);
    expect([code, user.exists("dist/client")], stderr).toEqual([0, true]);
  });

  it.each([
    ["a list at its cap", `--tasks --max 1 ${CHECK}`, 3],
    ["a winning attempt", `--attempts 2 ${CHECK} go`, 5],
  ])("does not complete %s, if a check fails where it landed", async (_what, flags, exitCode) => {
    const user = inProcess({ files: FILES, script: ({ results }) => GENERATES[results] });
    const { code, stderr } = await user.loop(`--parallel 2 ${flags}`);
    expect([code, user.exists("T1.txt")], stderr).toEqual([exitCode, true]);
  });

  it("does not complete a list whose own command fails where it landed", async () => {
    const plan = planOf(1, { T1: { verification: { command: "test -e dist/client" } } });
    const user = inProcess({ files: { ...FILES, "prd.json": plan }, script: perRun(GENERATES) });
    const { code, stderr } = await user.loop("--tasks --parallel 2");
    expect([code, stderr]).toEqual([5, expect.stringContaining("Where the work landed")]);
  });

  it("has its edits to packages named, and not copied with its installs", async () => {
    const edit = "echo good > T1.txt; echo {} > package.json; echo 2 > node_modules/dep/index.js";
    const user = inProcess({
      files: { ...FILES, "node_modules/dep/index.js": "1" },
      script: perRun([bash(edit), CLAIM]),
    });
    const { stderr } = await user.loop("--tasks --parallel 2");
    expect(stderr).toMatch(/Installed packages were edited in worker 1's copy.*: node_modules\/dep\/index.js/);
    expect(user.read("node_modules/dep/index.js")).toBe("1");
  });
});

describe("a worker's copy", () => {
  it("has the user's hidden edits, and its commits are kept", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2, { T2: { dependsOn: ["T1"] } }), settings: "production" },
      script: perTask({
        T1: [[bash("cp settings T1.txt; git add -A; git commit -qm 'By the worker'"), CLAIM]],
        T2: [good("T2.txt")],
      }),
    });
    user.sh("printf good > settings; git update-index --skip-worktree settings");
    const { code, stderr } = await user.loop("--tasks --parallel 2");
    const commit = /(\w{12}) "By the worker"/.exec(stderr)[1];
    expect([code, user.sh(`git show ${commit}:T1.txt ${commit}:settings`)]).toEqual([0, "goodproduction"]);
  });

  it.each(["a resume", "kill -9"])("gives up an edit between iterations only once saved, at %s", async (end) => {
    const held = gate();
    const user = inProcess({
      files: { "prd.json": planOf(2, { T2: { dependsOn: ["T1"] } }) },
      script: perTask({ T1: [[write("T1.txt", "good"), held]], T2: [good("T2.txt")] }),
    });
    const loop = user.spawn("loop", "--tasks --parallel 2");
    await user.model.request(2);
    await user.ralph("pause");
    held.open(CLAIM);
    await loop.printed("Paused.");
    writeFileSync(join(workerRoot(user), "by-hand"), "mine");
    if (end === "kill -9") await user.crash(loop);
    const resumed = await user.ralph("resume");
    const said = resumed.stderr + (await loop.closed).stderr;
    await user.ralph("restore", /worker 1's copy: by-hand. To get it back: ralph restore (s\d)/.exec(said)[1]);
    expect([user.sh("cat by-hand T1.txt"), leftOver(user)]).toEqual(["minegood", ""]);
  });
});

describe("a project that is moved", () => {
  it.each(["--worktree", "--worktree --parallel 2", "--parallel 2", ""])(
    "under a loop with '%s' gets nothing back in its old place, and goes on in the new",
    async (flags) => {
      const held = gate();
      const user = inProcess({
        files: { "prd.json": planOf(1) },
        script: (request) => (request.results === 0 ? doesItsTask(request) : held),
      });
      const loop = user.start("loop", `--tasks --check true ${flags}`);
      await user.model.request(2);
      renameSync(user.dir, user.path("../renamed"));
      held.open(CLAIM);
      expect((await loop.finished()).stderr).toContain("was moved or removed");
      expect(existsSync(user.dir)).toBe(false);

      const moved = folder(user.path("../renamed"));
      const resumed = await user.ralphIn("../renamed", "resume");
      expect(resumed.stderr).toContain("Complete");
      if (flags.includes("--worktree")) expect((await user.ralphIn("../renamed", "merge")).code).toBe(0);
      expect([moved.read("T1.txt"), leftOver(moved), existsSync(user.dir)]).toEqual(["good\n", "", false]);
    },
  );
});

describe("a project that is copied", () => {
  it("owns no worktree of the original", async () => {
    const user = inProcess({ script: perRun([write("a", "work"), CLAIM]) });
    await user.loop("--worktree --check true go");
    user.sh("cp -a . ../twin");
    expect((await user.ralphIn("../twin", "discard")).code).toBe(2);
    expect([(await user.ralph("merge")).code, user.read("a")]).toEqual([0, "work"]);
  });

  it("leaves the original's workers alone after a crash", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(1) },
      script: perRun([write("T1.txt", "good, at first"), HANG], good("T1.txt"), CLAIM),
    });
    const loop = user.spawn("loop", "--tasks --parallel 2");
    await user.model.request(2);
    await user.crash(loop);
    user.sh("cp -a . ../twin");
    expect((await user.ralphIn("../twin", "resume")).code).toBe(0);
    expect([(await user.ralph("resume")).code, user.read("T1.txt")]).toEqual([0, "good, at first"]);
  });
});

describe("a worktree that someone removes", () => {
  it.each([
    ["git worktree remove --force", true],
    ["rm -rf", true],
    ["rm -rf", false],
  ])("with %s (running: %s) is shown as gone, and discarded with its commits", async (remove, isRunning) => {
    const held = gate();
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({ T1: [good("T1.txt")], T2: [[write("T2.txt", "good"), held]] }),
    });
    const loop = user.start("loop", "--worktree --tasks --check true");
    await user.model.request(4);
    const [{ id, worktree }] = await loopsOf(user);
    if (!isRunning) await (held.open(CLAIM), loop.finished());
    user.sh(`${remove} '${worktree}'`);
    await (held.open(CLAIM), loop.finished());
    expect(existsSync(worktree)).toBe(false);

    expect((await user.ralph("status")).stdout).toMatch(/its worktree is gone[^]*ralph discard/);
    for (const name of ["resume", "merge"]) expect((await user.ralph(name)).stderr).toContain("ralph/prd is gone");
    const { stdout } = await user.ralph("discard");
    expect([user.sh("git branch --list 'ralph/*'"), leftOver(user)]).toEqual(["", ""]);
    expect(user.sh(`${/git branch.*/.exec(stdout)[0]}; git show ralph/prd:T1.txt`)).toMatch(/^good/);
    expect((await user.ralph("diff", "--all", "--loop", id)).stdout).toContain("+good");
  });

  it("but for some files keeps those until it is discarded, and then in the archive", async () => {
    const user = inProcess({ script: perRun([write("a", "work"), CLAIM]) });
    await user.loop("--worktree --check true go");
    const [{ id, worktree }] = await loopsOf(user);
    folder(worktree).sh("rm .git; echo mine > by-hand");
    expect((await user.ralph("status")).stdout).toContain("its worktree is gone");
    expect(existsSync(worktree)).toBe(true);
    await user.ralph("discard");
    expect([user.read(`.ralph/archive/worktree-${id}/by-hand`), existsSync(worktree)]).toEqual(["mine\n", false]);
  });
});

it("a loop with workers in a worktree fetches nothing that a partial clone lacks", async () => {
  const user = inProcess({ files: { "prd.json": planOf(1), "other/absent": "far", edited: "" }, script: doesItsTask });
  user.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true");
  user.sh('git clone -q --filter=blob:none --sparse "file://$PWD" ../clone; echo uncommitted > ../clone/edited');
  expect((await user.ralphIn("../clone", "loop", "--worktree", "--tasks", "--parallel", "2")).code).toBe(0);
  expect((await user.ralphIn("../clone", "merge")).code).toBe(0);
  expect(user.sh("git -C ../clone rev-list --objects --missing=print HEAD | grep -c '^?'")).toBe("1\n");
});

it("a discard keeps the loop's edits to files that the user never added", async () => {
  const user = inProcess({ script: perRun([bash("echo more >> draft"), CLAIM]) });
  user.write("draft", "mine\n");
  await user.loop("--worktree --check true go");
  const [{ id }] = await loopsOf(user);
  await user.ralph("discard");
  const kept = user.read(`.ralph/archive/worktree-${id}/draft`);
  expect([kept, user.read("draft")]).toEqual(["mine\nmore\n", "mine\n"]);
});

it("a loop in a worktree drops old snapshots, but none of a loop that is not merged", async () => {
  const user = inProcess({ script: () => CLAIM });
  for (const name of ["discarded", "gone", "waiting"]) await user.loop(`--worktree --check true ${name}`);
  const [discarded, gone, waiting] = await loopsOf(user);
  await user.ralph("discard", "--loop", "discarded");
  user.sh(`rm -rf '${gone.worktree}'`);
  await loopsOf(user);
  const later = `for n in $(seq 20); do cp ${discarded.id}.jsonl ${waiting.id}-$n.jsonl; done`;
  user.sh(`(cd .git/ralph/journal/main; ${later}); find .git .ralph -name '*.jsonl' -exec touch -t 200001010000 {} +`);
  await user.loop("--worktree --check true next");
  const hasSnapshots = ({ id }) => user.sh(`git for-each-ref refs/ralph/${id}`) !== "";
  expect([discarded, gone, waiting].map(hasSnapshots)).toEqual([false, true, true]);
});
