import { describe, expect, it } from "vitest";
import { freePort } from "../../../extensions/system/process/ports.ts";
import { CLAIM, HANG, bash, gate, inProcess, write } from "../../support/in-process.ts";
import { eventually, journal, journalLine } from "../../support/records.ts";
import { json, makes, perTask, states } from "../../support/task-loops.ts";
import { FILES, FLAGS, killAndResume, killMoments } from "../../support/worker-kills.ts";
import { doesItsTask, leftOver, meeting, planOf } from "../../support/worktrees.ts";

const iterations = (user) => journal(user.dir, "iteration").map(({ iteration }) => iteration);

describe("a list on workers", () => {
  it.each([2, 8])("of 20 tasks lands whole on %i", async (workers) => {
    const user = inProcess({ script: doesItsTask });
    user.write("prd.json", planOf(20, { T9: { dependsOn: ["T2"] }, T20: { dependsOn: ["T9", "T19"] } }));
    const { code } = await user.loop(`--tasks --parallel ${workers} --max 20 --check true`);
    expect([code, new Set(states(user.read("prd.json"))), user.sh("cat T*.txt | wc -l").trim()]).toEqual([
      0,
      new Set(["done"]),
      "20",
    ]);
    expect([new Set(iterations(user).map(({ worker }) => worker)).size, leftOver(user)]).toEqual([workers, ""]);
  });

  it("goes on from its workers' files after kill -9", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({
        T1: [[write("T1.txt", "good"), HANG], [CLAIM]],
        T2: [[write("T2.txt", "good"), HANG], [CLAIM]],
      }),
    });
    const loop = user.spawn("loop", "--tasks --parallel 2");
    await user.model.request(4);
    expect((await user.ralph("status")).stdout).toMatch(/worker 1 · T1 Make T1.txt.*\n.*worker 2 · T2/);
    await user.crash(loop);
    expect((await user.ralph("status")).stdout).toContain("2 workers were cut off");
    expect([(await user.ralph("resume")).code, user.sh("cat T*.txt"), leftOver(user)]).toEqual([0, "goodgood", ""]);
  });

  it("leaves no private file on a branch that an agent made before a kill -9", async () => {
    const commitsAll = bash("git switch -qc feature; echo 1 > T1.txt; git add -A; git commit -qm All");
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({ T1: [[commitsAll, HANG], [CLAIM]], T2: [[write("T2.txt", "good"), HANG], [CLAIM]] }),
    });
    user.write("notes", "private\n");
    const loop = user.spawn("loop", "--tasks --parallel 2");
    await user.model.request(4);
    await user.crash(loop);
    expect(user.sh("git show feature:notes")).toBe("private\n");
    await user.ralph("resume");
    expect(user.sh("git ls-tree --name-only feature")).toBe("T1.txt\nprd.json\n");
  });

  it.each(killMoments(4))("is finished by a resume after kill -9 at line $line of the journal", async (moment) => {
    const user = inProcess({ files: FILES, script: doesItsTask });
    await killAndResume(user, user.spawn("loop", FLAGS), moment);
  });

  it("cannot land what a worker changed in a submodule, and keeps the worktree's copy of it", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({
        T1: [[bash("cp lib/file T1.txt"), CLAIM]],
        T2: [[bash("cp lib/file T2.txt; echo x >> lib/file"), CLAIM]],
      }),
    });
    user.sh(
      "git init -q lib; cd lib; echo good > file; git add .; git commit -qm lib; cd ..; git add lib 2>&1; git commit -qm lib",
    );
    const { stderr } = await user.loop("--tasks --parallel 2 --max 2");
    expect([states(user.read("prd.json")), user.exists("T2.txt"), user.read("lib/file")]).toEqual([
      ["done", "pending"],
      false,
      "good\n",
    ]);
    expect(stderr).toContain("its changes to lib/file cannot land");
  });
});

describe("steering reaches every worker", () => {
  async function twoAtWork(flags = "") {
    const held = gate();
    const user = inProcess({
      files: { "prd.json": planOf(4) },
      script: (request) => (request.results === 0 ? doesItsTask(request) : held),
    });
    const loop = user.start("loop", `--tasks --parallel 2 ${flags}`);
    await user.model.request(4);
    return { user, loop, held, done: () => states(user.read("prd.json")).filter((state) => state === "done").length };
  }

  it("a stop lets them finish, and starts no more", async () => {
    const { user, loop, held, done } = await twoAtWork();
    await user.ralph("stop");
    held.open(CLAIM);
    expect([(await loop.finished()).code, done(), user.model.requests.length, leftOver(user)]).toEqual([130, 2, 4, ""]);
  });

  it("a pause begins once they have finished, and a note reaches all that follow", async () => {
    const { user, loop, held, done } = await twoAtWork();
    await user.ralph("pause");
    held.open(CLAIM);
    await loop.printed("Paused.");
    expect([done(), user.model.requests.length]).toEqual([2, 4]);
    await user.ralph("note", "Use tabs");
    await user.ralph("resume");
    expect((await loop.finished()).code).toBe(0);
    expect(user.model.runs().map(({ text }) => text.includes("Use tabs"))).toEqual([false, false, true, true]);
  });

  it("an interruption ends them at once, and names their work", async () => {
    const { user, loop, done } = await twoAtWork();
    const { code, stderr } = await loop.stop();
    expect([code, done(), user.sh("git status -s"), leftOver(user)]).toEqual([130, 0, "", ""]);
    expect(stderr).toMatch(
      /(Saved before the task "Make T\d.txt" could land: T\d.txt. To get it back: ralph restore s\d\s+){2}/,
    );
  });

  it("more workers can be had while it runs", async () => {
    const { user, loop, held } = await twoAtWork();
    await user.ralph("resume", "--parallel", "4");
    await user.model.request(8);
    held.open(CLAIM);
    expect((await loop.finished()).code).toBe(0);
  });

  it("the guard holds, and a budget is overshot by one request each at most", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(4) },
      script: () => ({ ...bash("git push --force"), usage: { input: 1000, output: 0 } }),
    });
    const { code, stderr } = await user.loop("--tasks --parallel 3 --max-tokens 10k");
    expect([code, stderr.includes("The guard blocked")]).toEqual([3, true]);
    expect(user.model.requests.length).toBeLessThanOrEqual(10 + 3);
  });
});

describe("a worker in trouble", () => {
  const withProgram = (user, flags, line) =>
    user.ralph(
      "loop",
      ...flags.split(" "),
      "--agent",
      `id=$(grep -om1 "^T[0-9]"); ${line}; echo good > $id.txt; echo "${CLAIM}"`,
    );

  it.each([
    ["crashes", "kill -9 $$", "crashed"],
    ["hangs", "sleep 600", "timeout"],
    ["destroys its worktree", 'rm -rf "$PWD"; exit', "crashed"],
  ])("that %s costs only its own iteration", async (_name, trouble, cutShort) => {
    const user = inProcess({ files: { "prd.json": planOf(3) } });
    const once = `if test $id = T1 && mkdir ~/once; then ${trouble}; fi`;
    const { code, stderr } = await withProgram(
      user,
      `--tasks --parallel 2 --timeout ${cutShort === "timeout" ? "3s" : "1m"}`,
      once,
    );
    expect([code, iterations(user).flatMap((iteration) => iteration.cutShort ?? []), leftOver(user)], stderr).toEqual([
      0,
      [cutShort],
      "",
    ]);
  });

  it("ends the loop when no run has ever done anything but crash", async () => {
    const user = inProcess({ files: { "prd.json": planOf(6) } });
    const { code, stderr } = await withProgram(user, "--tasks --parallel 2 --max 50", "echo broken >&2; exit 3");
    expect([code, new Set(states(user.read("prd.json")))]).toEqual([1, new Set(["pending"])]);
    expect(stderr).toMatch(/Every run has crashed\..*exited with 3: broken/);
  });

  it("ends it for a bad key, which is every worker's", async () => {
    const user = inProcess({ files: { "prd.json": planOf(6) }, script: () => ({ status: 401, error: "Bad key" }) });
    expect([(await user.loop("--tasks --parallel 3")).code, user.model.requests.length, leftOver(user)]).toEqual([
      1,
      3,
      "",
    ]);
  });

  it.each([
    ["is one wait for all", "", "wait"],
    ["sends all to the fallback", "--fallback spare", "limit"],
  ])("at a provider's limit %s", async (_name, flags, type) => {
    const together = meeting(3);
    const user = inProcess({
      files: { "prd.json": planOf(3) },
      models: ["main", "spare"],
      script: (request) =>
        request.model === "main" && user.clock.passed() === 0
          ? together({ status: 429, error: "Usage limit reached. Try again in ~180 min." })()
          : doesItsTask(request),
    });
    expect((await user.loop(`--tasks --parallel 3 ${flags}`)).code).toBe(0);
    expect([
      journal(user.dir, "wait").length + journal(user.dir, "limit").length,
      journal(user.dir, type).length,
    ]).toEqual([1, 1]);
    expect(user.model.requests).toHaveLength(9);
  });
});

describe("checks among workers", () => {
  const attempt =
    (together) =>
    ({ results }) =>
      results === 0 ? bash("touch tried") : together(CLAIM)();

  it("run one at a time", async () => {
    const user = inProcess({ script: attempt(meeting(4)) });
    await user.loop("--attempts 4 --parallel 4 --check 'mkdir ~/lock && sleep 0.2 && rmdir ~/lock' go");
    expect(iterations(user).map(({ checks }) => checks[0].passed)).toEqual([true, true, true, true]);
  });

  it("run together with parallelChecks", async () => {
    const user = inProcess({ files: { ".ralph/config.toml": "parallelChecks = true\n" }, script: attempt(meeting(2)) });
    const meet =
      "test ! -e tried || { touch ~/at$RALPH_WORKER; until test -e ~/at1 -a -e ~/at2; do sleep 0.05; done; }";
    await user.loop(`--attempts 2 --parallel 2 --check-timeout 20s --check '${meet}' go`);
    expect(iterations(user).map(({ checks }) => checks[0].passed)).toEqual([true, true]);
  });

  it.runIf(process.platform === "linux")("get no false pass from a sibling's server on a fixed port", async () => {
    const port = await freePort();
    const [serving, release] = [gate(), gate()];
    const user = inProcess({
      files: {
        "serve.cjs": `require("http").createServer((_, to) => to.end()).listen(${port}, () => require("fs").writeFileSync("up", ""));`,
        "prd.json": planOf(2, { T2: { verification: { command: `node -e 'fetch("http://localhost:${port}")'` } } }),
      },
      script: perTask({
        T1: [
          [
            bash("setsid node serve.cjs >/dev/null 2>&1 & until test -e up; do sleep 0.05; done; echo good > T1.txt"),
            () => (serving.open(CLAIM), release),
          ],
        ],
        T2: [[write("broken", ""), serving]],
      }),
    });
    const loop = user.start("loop", "--tasks --parallel 2 --max 2");
    await loop.printed(`An agent's server on the port ${port}`);
    release.open(CLAIM);
    await loop.finished();
    expect(states(user.read("prd.json"))).toEqual(["done", "pending"]);
  });
});

describe("the user, while workers run,", () => {
  const LINES = "a\nb\nc\nd\ne\n";
  async function oneAtWork(flags, files, ...tries) {
    const held = gate();
    const user = inProcess({
      files: { "prd.json": planOf(1), ...files },
      script: perTask({ T1: [[bash(tries[0]), held], ...tries.slice(1)] }),
    });
    const loop = user.start("loop", `--tasks --parallel 2 ${flags}`);
    await user.model.request(2);
    return { user, loop, claim: () => (held.open(CLAIM), loop.finished()) };
  }

  it("may edit during a check: the claim is judged again, and the edit is not committed", async () => {
    const check = "test -z $RALPH_WORKER || ! mkdir ~/checking || until test -e ~/go; do sleep 0.05; done";
    const { user, claim } = await oneAtWork(
      `--commit --check '${check}'`,
      { doc: LINES },
      "echo good > T1.txt; sed -i s/a/A/ doc",
    );
    const ended = claim();
    await eventually(() => user.home.exists("checking"));
    user.sh("sed -i s/e/E/ doc; touch ~/go");
    expect([(await ended).code, iterations(user).length, user.read("doc"), user.sh("git show HEAD:doc")]).toEqual([
      0,
      1,
      "A\nb\nc\nd\nE\n",
      LINES,
    ]);
  });

  it("does not switch a check off by breaking it", async () => {
    const { user, claim } = await oneAtWork(
      "--max 1 --check 'test -e mine -a -e core'",
      { mine: "", core: "" },
      "echo good > T1.txt; rm core",
    );
    user.sh("rm mine");
    expect([(await claim()).stderr.includes("fails since your edit"), user.exists("core")]).toEqual([true, true]);
  });

  it.each([
    ["skips", (user) => user.ralph("skip", "T1")],
    ["removes", (user) => user.write("prd.json", json([makes("T9", "x", { status: "done" })]))],
  ])("keeps a task from landing that it %s", async (_how, withdraw) => {
    const { user, claim } = await oneAtWork("", {}, "echo good > T1.txt");
    await withdraw(user);
    expect([(await claim()).stderr.includes("To get it back: ralph restore s1"), user.exists("T1.txt")]).toEqual([
      true,
      false,
    ]);
  });

  it("is heard on a task before that lands", async () => {
    const { user, claim } = await oneAtWork("", {}, "echo good > T1.txt", [CLAIM]);
    await user.ralph("note", "--task", "T1", "Use tabs");
    expect([(await claim()).code, user.model.requests.at(-1).text.includes("Use tabs")]).toEqual([0, true]);
  });

  it("keeps an ignored file that a worker has brought into view and rewritten", async () => {
    const { user, claim } = await oneAtWork(
      "--max 1",
      { ".gitignore": "T1.txt\n", "T1.txt": "mine" },
      ": > .gitignore; echo good > T1.txt",
    );
    expect([
      (await claim()).stderr.includes("it conflicts with what has changed meanwhile in T1.txt"),
      user.read("T1.txt"),
    ]).toEqual([true, "mine"]);
  });

  it("restores work that did not land without losing any that did", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2), doc: LINES },
      script: perTask({
        T1: [[bash("echo good > T1.txt; sed -i s/a/A/ doc"), CLAIM]],
        T2: [[bash("sed -i s/e/E/ doc"), "Half."]],
      }),
    });
    await user.loop("--tasks --parallel 2 --max 2");
    await user.ralph("restore", "s1");
    expect(user.read("doc")).toBe("A\nb\nc\nd\nE\n");
  });
});

it("packages that one worker installs reach the others and the checkout", async () => {
  const user = inProcess({
    files: {
      "prd.json": planOf(2),
      ".gitignore": "node_modules\n",
      "package.json": "{}",
      "node_modules/old/index.js": "",
    },
    script: perTask({
      T1: [
        [
          bash(
            `echo good > T1.txt; echo '{ "dependencies": {} }' > package.json; mkdir node_modules/new; touch node_modules/new/index.js`,
          ),
          CLAIM,
        ],
      ],
      T2: [[write("T2.txt", "good"), async () => (await journalLine(user.dir, "iteration"), CLAIM)]],
    }),
  });
  const { code } = await user.loop(
    "--tasks --parallel 2 --check 'test ! -e T1.txt || test -e node_modules/new/index.js'",
  );
  expect([code, iterations(user).length, user.sh("ls node_modules")]).toEqual([0, 2, "new\nold\n"]);
});
