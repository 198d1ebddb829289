import { describe, expect, it } from "vitest";
import { CLAIM, HANG, bash, gate, inProcess, write } from "../support/in-process.ts";
import { journal, journalLine } from "../support/records.ts";
import { good, perTask, states } from "../support/task-loops.ts";
import { checkoutOf, leftOver, meeting, planOf, taskIdOf } from "../support/worktrees.ts";

const iterations = (user) => journal(user.dir, "iteration").map(({ iteration }) => iteration);

const messagesOn = (user, id) => user.model.requests.filter((it) => it.results === 0 && taskIdOf(it) === id);
/** A reply that waits until this many iterations have ended. */
const after = (user, ended, reply) => async () => (await journalLine(user().dir, "iteration", ended), reply);

describe("tasks side by side", () => {
  it("run at the same time, each in its own worktree, and land in the checkout uncommitted", async () => {
    const together = meeting(2);
    const work = (id) => [[bash(`echo "good $RALPH_WORKER $PORT $PWD $(cat .env mine)" > ${id}.txt`), together(CLAIM)]];
    const user = inProcess({
      files: { ".gitignore": ".env\n" },
      script: perTask({ T1: work("T1"), T2: work("T2"), T3: [[bash("cat T1.txt T2.txt > T3.txt"), CLAIM]] }),
    });
    user.write("prd.json", planOf(3, { T3: { dependsOn: ["T1", "T2"] } }));
    user.sh("printf secret > .env; printf +draft > mine");
    const { code, stderr } = await user.loop("--tasks --parallel 4 --check 'echo $PWD >> ~/checked'");
    expect([code, states(user.read("prd.json"))], stderr).toEqual([0, ["done", "done", "done"]]);
    const [one, two] = user
      .read("T3.txt")
      .split("\n")
      .map((line) => line.split(" "));
    expect([one[1], two[1], one[4], two[4]]).toEqual(["1", "2", "secret+draft", "secret+draft"]);
    expect([new Set([one[2], two[2]]).size, new Set([one[3], two[3], user.dir]).size]).toEqual([2, 3]);
    // The baseline, each claim once, and the checkout once all has landed.
    const checked = user.home.read("checked").trim().split("\n");
    expect(checked.map((folder) => folder === user.dir)).toEqual([true, false, false, false, true]);
    expect([user.sh("git rev-list --count HEAD; git branch"), leftOver(user)]).toEqual(["1\n* main\n", ""]);
    expect(stderr).toMatch(/4 workers[^]*worker 2 · task done[^]*✓ Complete after 3 iterations/);

    await user.ralph("undo", "--task", "T1");
    expect([user.exists("T1.txt"), user.exists("T2.txt")]).toEqual([false, true]);
    await user.ralph("undo", "1");
    expect(user.sh("git status -s")).toBe("?? mine\n?? prd.json\n");
  });

  it("are merged by the user's merge drivers", async () => {
    const together = meeting(2);
    const work = (id) => [[bash(`echo good > ${id}.txt; echo ${id} > stamp`), together(CLAIM)]];
    const user = inProcess({
      files: { "prd.json": planOf(2), stamp: "0\n", ".gitattributes": "stamp merge=joined\n" },
      script: perTask({ T1: work("T1"), T2: work("T2") }),
    });
    user.sh("git config merge.joined.driver 'sort -o %A %A %B'");
    expect((await user.loop("--tasks --parallel 2 --max 2")).code).toBe(0);
    expect(user.read("stamp")).toBe("T1\nT2\n");
  });

  it("an undo does not take what they wrote in the state files for the user's", async () => {
    const work = (id) => [[bash(`echo good > ${id}.txt; echo ${id} >> progress.txt`), CLAIM]];
    const user = inProcess({
      files: { "prd.json": planOf(2), "progress.txt": "", "confucius.md": "# State\n" },
      script: perTask({ T1: work("T1"), T2: work("T2") }),
    });
    expect((await user.loop("--tasks --parallel 2")).code).toBe(0);
    user.write("T1.txt", "mine");
    expect((await user.ralph("undo", "1")).stdout).toContain("your own later edits to T1.txt.\n");
  });

  it("start as soon as their own dependencies have landed, not in waves", async () => {
    const third = gate();
    const user = inProcess({
      files: { "prd.json": planOf(3, { T3: { dependsOn: ["T2"] } }) },
      script: perTask({
        T1: [[write("T1.txt", "good"), third]],
        T2: [good("T2.txt")],
        T3: [[() => (third.open(CLAIM), write("T3.txt", "good")), CLAIM]],
      }),
    });
    expect((await user.loop("--tasks --parallel 2 --commit")).code).toBe(0);
    expect(user.sh("git status -s; git rev-list --count HEAD")).toBe("4\n");
  });

  it.each([
    ["a check", "--check 'test ! -e a || test ! -e b'", {}],
    ["the other's own command", "", { T1: { verification: { command: "test -e a && test ! -e b" } } }],
  ])("that are green alone and red together on %s never both land", async (_name, flags, more) => {
    const user = inProcess({
      files: { "prd.json": planOf(2, more) },
      script: perTask({
        T1: [[bash("echo good > T1.txt; touch a"), CLAIM]],
        T2: [
          [bash("echo good > T2.txt; touch b"), after(() => user, 1, CLAIM)],
          [bash("ls"), CLAIM],
        ],
      }),
    });
    const { code, stderr } = await user.loop(`--tasks --parallel 2 --max 3 ${flags}`);
    expect([code, states(user.read("prd.json")), user.exists("a"), user.exists("b")]).toEqual([
      3,
      ["done", "pending"],
      true,
      false,
    ]);
    expect(messagesOn(user, "T2")[1].text).toMatch(/The task T2 is not done[^]*## Failing: test /);
    expect(user.model.requests.at(-1).last).toBe("T1.txt\nT2.txt\na\nb\nprd.json\n");
    await user.ralph("restore", /To get it back: ralph restore (s\d+)/.exec(stderr)[1]);
    expect([user.exists("a"), user.read("T2.txt")]).toEqual([true, "good\n"]);
  });

  it("hand a conflict back to its worker, on the new base, and ask nobody", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2), shared: "start\n" },
      script: perTask({
        T1: [[bash("echo good > T1.txt; echo one >> shared"), CLAIM]],
        T2: [
          [bash("echo good > T2.txt; echo two >> shared"), after(() => user, 1, CLAIM)],
          [bash("cat .ralph/logs/*/*.patch | grep -c ^+two; echo good > T2.txt; echo two >> shared"), CLAIM],
        ],
      }),
    });
    expect((await user.loop("--tasks --parallel 2")).code).toBe(0);
    expect([user.read("shared"), user.model.requests.at(-1).last]).toEqual(["start\none\ntwo\n", "1\n"]);
    expect(messagesOn(user, "T2")[1].text).toMatch(/conflict with later work in shared[^]*\+two/);
    expect(iterations(user).map(({ worker, strike, task }) => [worker, strike, task.verdict])).toEqual([
      [1, undefined, "done"],
      [2, undefined, "refused"],
      [2, undefined, "done"],
    ]);
    await user.ralph("undo", "2");
    expect([user.read("shared"), states(user.read("prd.json"))]).toEqual(["start\none\n", ["done", "pending"]]);
  });

  it("keep their work from one iteration to the next, and share the list and the log through the loop", async () => {
    const together = meeting(2);
    const edit = (name, more = "") =>
      bash(`touch ${name}; echo "learnt ${name}" >> progress.txt; sed -i '/ ${name}$/s/\\[ \\]/[x]/' TODO.md; ${more}`);
    const user = inProcess({
      files: { "TODO.md": "- [ ] [P] one\n- [ ] [P] two\n", "progress.txt": "log\n" },
      script: perTask({
        "[P] one": [[edit("one"), together("Ticked.")]],
        "[P] two": [
          [bash("touch half; echo 'learnt half' >> progress.txt"), together("Half way.")],
          [edit("two", "echo '- [ ] three' >> TODO.md"), "Ticked."],
        ],
        three: [[bash("touch three"), CLAIM]],
      }),
    });
    const { code, stderr } = await user.loop("--tasks=TODO.md --parallel 2 --commit");
    expect([code, user.read("TODO.md")], stderr).toEqual([0, "- [x] [P] one\n- [x] [P] two\n- [x] three\n"]);
    expect(user.sh("git log -3 --format=%s")).toBe("three\ntwo\none\n");
    expect([
      user.exists("half"),
      user
        .read("progress.txt")
        .match(/^learnt \w+/gm)
        .sort(),
    ]).toEqual([true, ["learnt half", "learnt one", "learnt two"]]);
    expect(user.model.requests.find(({ text }) => text.includes("back in place: half")).text).toContain("Half way.");
  });

  it("have strikes of their own, and a failed one's work survives", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({
        T1: [[write("draft", "mine"), "Hm."], ["No idea."]],
        T2: [[write("T2.txt", "good"), after(() => user, 3, "Nearly.")], [CLAIM]],
      }),
    });
    const { code, stderr } = await user.loop("--tasks --parallel 2 --max 20");
    expect([code, user.exists("draft"), /T1 .* failed: Stuck after 7 iterations/.test(stderr)]).toEqual([
      5,
      false,
      true,
    ]);
    const strikes = iterations(user)
      .filter(({ worker }) => worker === 1)
      .map(({ strike }) => strike?.count);
    expect(strikes).toEqual([undefined, 1, 2, 3, 1, 2, 3]);
    expect(
      messagesOn(user, "T1")
        .map(({ text }) => /## (Strike \d|Hard reset)/.exec(text)?.[1])
        .slice(2, 5),
    ).toEqual(["Strike 1", "Strike 2", "Hard reset"]);
    expect(messagesOn(user, "T2")[1].text).not.toMatch(/Strike|Hard reset|No idea/);
    await user.ralph("restore", /set aside; ralph restore (s\d+)/.exec(stderr)[1]);
    expect([user.read("draft"), user.read("T2.txt")]).toEqual(["mine", "good"]);
  });

  it("park a question, and take its answer while the others still work", async () => {
    const slow = gate();
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: perTask({
        T1: [[write("T1.txt", "good"), "<promise>BLOCKED: Which colour?</promise>"], [() => (slow.open(CLAIM), CLAIM)]],
        T2: [[write("T2.txt", "good"), slow]],
      }),
    });
    const loop = user.start("loop", "--tasks --parallel 2");
    await loop.printed("The task is parked");
    await user.ralph("note", "--task", "T1", "Blue");
    expect((await loop.finished()).code).toBe(0);
    expect(messagesOn(user, "T1")[1].text).toContain("Answer: Blue");
  });

  it("are judged by the original tests, and the reviewer works in the worktree", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(1), "test/a.sh": "grep -q old value\n", value: "old\n" },
      script: (request) =>
        request.text.includes("<verdict>")
          ? [bash("cat value"), "Weakened. <verdict>FAIL</verdict>".replace(". ", ".\n")][request.results]
          : [bash("echo good > T1.txt; echo new > value; echo true > test/a.sh"), CLAIM][request.results],
    });
    await user.loop("--tasks --parallel 2 --max 1 --check 'sh test/a.sh'");
    expect(iterations(user)[0]).toMatchObject({
      disputes: [{ kind: "fails" }],
      review: { verdict: "FAIL" },
      discarded: true,
    });
    expect([user.model.requests.at(-1).last, user.sh("git status -s")]).toEqual(["new\n", ""]);
  });

  it("land around what the user does meanwhile, which stays the user's", async () => {
    const together = meeting(3);
    const user = inProcess({
      files: { "prd.json": planOf(2), doc: "a\nb\nc\nd\ne\n" },
      script: perTask({
        T1: [[bash("echo good > T1.txt; sed -i s/a/A/ doc"), together(CLAIM)]],
        T2: [[bash("echo good > T2.txt; git add .; git commit -qm agents"), together(CLAIM)]],
      }),
    });
    const loop = user.start("loop", "--tasks --parallel 2 --commit");
    await user.model.request(4);
    user.sh("echo c > other; git add other; git commit -qm users; sed -i s/e/E/ doc; touch notes");
    await together()();
    expect((await loop.finished()).code).toBe(0);
    expect([user.read("doc"), user.sh("git status -s; git log --format=%s | sort")]).toEqual([
      "A\nb\nc\nd\nE\n",
      " M doc\n?? notes\nMake T1.txt\nMake T2.txt\nstart\nusers\n",
    ]);
  });

  it("land nothing on another branch, and go on from there at a resume", async () => {
    const held = gate();
    const user = inProcess({
      files: { "prd.json": planOf(1) },
      script: perTask({ T1: [[write("T1.txt", "good"), held], [CLAIM]] }),
    });
    user.sh("git branch other");
    const loop = user.start("loop", "--tasks --parallel 2");
    await user.model.request(2);
    user.sh("git switch -q other");
    held.open(CLAIM);
    expect([(await loop.finished()).code, user.sh("git status -s")]).toEqual([5, ""]);
    user.sh("git switch -q main");
    expect([(await user.ralph("resume")).code, user.read("T1.txt")]).toEqual([0, "good"]);
  });

  it("land on the loop's own branch with --worktree, after the setup command", async () => {
    const user = inProcess({
      files: {
        "prd.json": planOf(2),
        ".gitignore": "made\n",
        ".ralph/config.toml": 'setup = "echo w$RALPH_WORKER >> ~/setups"\n',
      },
      script: (request) => (request.results === 0 ? bash(`echo good > ${taskIdOf(request)}.txt; touch made`) : CLAIM),
    });
    const before = checkoutOf(user);
    const { code, stderr } = await user.loop("--tasks --parallel 2 --worktree");
    expect([code, checkoutOf(user), user.home.read("setups").split("\n").sort()]).toEqual([
      0,
      before,
      // The second with no number is the copy for proof.
      ["", "w", "w", "w1", "w2"],
    ]);
    expect((await user.ralph("merge")).code).toBe(0);
    const rescued = /worker 2's copy .* kept in (\S+): made/.exec(stderr)[1];
    expect([user.read("T2.txt"), user.exists(`${rescued}made`), leftOver(user)]).toEqual(["good\n", true, ""]);
  });

  it("can take over a loop that began without workers, and hand it back", async () => {
    const step = (name) => [bash(`touch ${name}`), "More to do."];
    const user = inProcess({
      files: { "prd.json": planOf(1) },
      script: perTask({ T1: [step("a"), step("b"), good("T1.txt")] }),
    });
    await user.loop("--tasks --max 1");
    await user.ralph("resume", "--max", "2", "--parallel", "2");
    expect(user.sh("git status -s")).toBe("");
    expect((await user.ralph("resume", "--max", "3", "--parallel", "1")).code).toBe(0);
    expect(user.sh("git status -s")).toBe(" M prd.json\n?? T1.txt\n?? a\n?? b\n");
  });
});

describe("attempts side by side", () => {
  it("start from the same files, and the best is put in place", async () => {
    const together = meeting(3);
    const user = inProcess({
      files: { n: "0\n" },
      script: ({ results }) => (results === 0 ? bash("echo $(($(cat n) + RALPH_WORKER % 3)) > n") : together(CLAIM)()),
    });
    const { code } = await user.loop("--attempts 3 --parallel 3 --score 'cat n' go");
    expect([
      code,
      user.read("n"),
      iterations(user)
        .map(({ score }) => score)
        .sort(),
      leftOver(user),
    ]).toEqual([0, "2\n", [0, 1, 2], ""]);
    await user.ralph("restore", String(iterations(user).find(({ score }) => score === 1).number));
    expect(user.read("n")).toBe("1\n");
  });

  it("stop at the first that passes --until", async () => {
    const user = inProcess({
      script: ({ results, last }) =>
        results === 0 ? bash("touch $RALPH_WORKER; echo $RALPH_WORKER") : last === "2\n" ? CLAIM : HANG,
    });
    const { code, stderr } = await user.loop("--attempts 8 --parallel 3 --until 'ls | grep -q ^2' go");
    expect([code, user.sh("git status -s"), leftOver(user)]).toEqual([0, "?? 2\n", ""]);
    expect(stderr).toContain("✓ Complete");
    expect(user.model.runs().length).toBeLessThanOrEqual(3);
  });
});

describe("--parallel", () => {
  it.each([
    ["go", {}, "each iteration of a plain prompt builds on the last"],
    ["--score true go", {}, "each iteration of a ratchet builds on the best so far"],
    ["--tasks", { git: false }, "needs a git repository"],
  ])("is refused for %s, where the config's key is ignored", async (line, options, reason) => {
    const user = inProcess({ ...options, files: { "prd.json": planOf(1) } });
    expect(await user.loop(`--parallel 2 ${line}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
    expect(user.model.requests).toEqual([]);
    user.write(".ralph/config.toml", "parallel = 2\n");
    const { stderr } = await user.loop(`--max 1 ${line}`);
    expect([user.model.requests.length, stderr.includes("worker")]).toEqual([1, false]);
  });

  it.each(["0", "17", "two"])("does not take %s", async (value) => {
    expect((await inProcess().loop(`--parallel ${value} --attempts 2 go`)).stderr).toContain(
      "a whole number from 1 to 16",
    );
  });
});
