import { describe, expect, it } from "vitest";
import { journal } from "../support/records.ts";
import { CLAIM, HANG, PI_LINES, bash, gate, stage } from "../support/stage.ts";
import { perTask } from "../support/task-loops.ts";
import { FILES, FLAGS, killAndResume, killMoments } from "../support/worker-kills.ts";
import { doesItsTask, leftOver, meeting, planOf, taskIdOf } from "../support/worktrees.ts";

describe.each(PI_LINES)("workers, on the %s Pi", (line) => {
  it("are Pis like the user's, under the guard, and one that is killed costs its own iteration", async () => {
    const together = meeting(2);
    const user = await stage({
      line,
      files: { "prd.json": planOf(2), "AGENTS.md": "A project rule." },
      script: perTask({
        T1: [[bash("git push --force"), together(bash('echo "good $RALPH_WORKER $PORT" > T1.txt')), CLAIM]],
        T2: [[together(bash("echo good > T2.txt; kill -9 $PPID"))], [CLAIM]],
      }),
    });
    const { code, stderr } = await user.headless("/loop --tasks --parallel 2", [
      "--model",
      "scripted/other",
      "--api-key",
      "given-key",
    ]);
    expect([code, user.read("T2.txt"), leftOver(user)], stderr).toEqual([0, "good\n", ""]);
    expect(user.read("T1.txt")).toMatch(/^good 1 \d+\n$/);
    expect(stderr).toMatch(/The guard blocked[^]*Worker 2 has lost its iteration. The second Pi ended with SIGKILL/);
    for (const request of user.model.requests)
      expect(request).toMatchObject({
        model: "other",
        apiKey: "given-key",
        system: expect.stringContaining("A project rule."),
      });
    expect(journal(user.dir, "usage")).toHaveLength(user.model.requests.length);
  });

  it("have their next Pi loaded early, and it reads the project and gets its variables only when it starts", async () => {
    const marks = (file) => bash(`echo good $(env | grep -c ^RALPH_MARK_) > ${file}`);
    const user = await stage({
      line,
      files: { "prd.json": planOf(2, { T2: { dependsOn: ["T1"] } }), "AGENTS.md": "The first rule." },
      script: perTask({
        T1: [[bash("echo The second rule. > AGENTS.md"), marks("T1.txt"), CLAIM]],
        T2: [[marks("T2.txt"), CLAIM]],
      }),
    });
    const startedBy = `if (process.send) appendFileSync(${JSON.stringify(user.agent.path("started"))}, Boolean(globalThis.wasEarly) + " ");`;
    user.agent.write(
      "extensions/probe.ts",
      `import { appendFileSync } from "node:fs"; export default () => { ${startedBy} };`,
    );
    user.agent.write("early.cjs", 'globalThis.wasEarly = process.argv[1].endsWith("standby-entry.js");');
    const env = { NODE_OPTIONS: `--require ${user.agent.path("early.cjs")}` };
    const { code, stderr } = await user.headless("/loop --tasks --parallel 2", [], { env });

    expect(code, stderr).toBe(0);
    expect(user.agent.read("started")).toBe("false true ");
    expect(user.model.requests.at(-1).system).toContain("The second rule.");
    expect(user.read("T2.txt")).toBe(user.read("T1.txt"));
    expect(stderr).not.toMatch(/left running|still running/);
    expect(leftOver(user)).toBe("");
  });

  it("each have a line in the widget, hear what is typed, and end with Esc", async () => {
    const held = gate();
    const user = await stage({
      line,
      files: { "prd.json": planOf(3) },
      script: (request) => (request.results === 0 ? doesItsTask(request) : taskIdOf(request) === "T1" ? held : HANG),
    });
    const ui = await user.tui([], { columns: 60 });
    await ui.submit("/loop --tasks --parallel 2");
    await ui.waitFor("grep good T3.txt");
    ui.keys("Enter");
    await ui.waitFor(/● 2\/10 [^]*● worker 1 · T1 Make T1.txt · .*\n +● worker 2 · T2 Make T2.txt · /);
    await ui.submit("Use tabs");
    await ui.waitFor("Kept as a note");
    held.open(CLAIM);
    expect((await user.model.request((request) => taskIdOf(request) === "T3")).text).toContain("Use tabs");
    await ui.waitFor(/● worker 1 · T3 Make T3.txt · /);
    ui.keys("Escape");
    await ui.waitFor("Interrupted by Esc.");
    expect([user.sh("git status -s"), leftOver(user)]).toEqual([" M prd.json\n?? T1.txt\n", ""]);
  });

  it("go to the fallback together, in the background", async () => {
    const user = await stage({
      line,
      settings: { retry: { enabled: false, provider: { maxRetries: 0 } } },
      script: (request) =>
        request.model === "worker"
          ? { status: 429, error: "You have hit your usage limit. Try again in ~180 min." }
          : [bash("echo $RALPH_WORKER > n"), CLAIM][request.results],
    });
    await user.ralph(
      "loop",
      "--background",
      "--attempts",
      "2",
      "--parallel",
      "2",
      "--score",
      "cat n",
      "--fallback",
      "other",
      "go",
    );
    expect((await user.ralph("log", "--follow")).code).toBe(0);
    expect([(await user.ralph("merge")).code, user.read("n"), leftOver(user)]).toEqual([0, "2\n", ""]);
  });

  it.each(killMoments(1))(
    "are all gone after kill -9 at line $line of the journal, and a resume finishes",
    async (moment) => {
      const user = await stage({ line, files: FILES, script: doesItsTask });
      await killAndResume(user, user.startHeadless(`/loop ${FLAGS}`), moment);
    },
  );
});
