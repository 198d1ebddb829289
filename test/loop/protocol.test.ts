import { describe, expect, it } from "vitest";
import { peer } from "../state/protocol/peer.ts";
import { status } from "../support/loops.ts";
import { CLAIM, HANG, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { json, perTask, sectionOf, taskOf } from "../support/task-loops.ts";

const HOOKS = ["start", "loop_start", "loop_end", "complete", "max_iterations", "end"];
const FACTS =
  "$RALPH_LOOP_ITERATION $RALPH_TOTAL_ITERATIONS/$RALPH_MAX_ITERATIONS $RALPH_TASKS_NOT_PASSING $RALPH_OUTCOME";
const LOGGING_HOOKS = `[hooks]\n${HOOKS.map((name) => `ralph_${name} = 'echo ${name} ${FACTS} >> "$RALPH_CWD/../hooks.log"'\n`).join("")}`;
const rows = (progress: string) =>
  progress.split(/\r?\n/).flatMap((line) => (/^\d{4}-.*Z \|/.test(line) ? [line.split(" | ").slice(1)] : []));

describe("ralph run with no command", () => {
  it("works through the .plans layout, with its hooks and its cap", async () => {
    const features = ["One", "Two"].map((title) => ({ title, acceptance: [`${title} works`], passes: false }));
    const project = inProcess({
      files: {
        ".ralph/config.toml": `adapter = "claude"\nmaxIterations = 1\n${LOGGING_HOOKS}`,
        ".plans/prd.json": json(features),
        ".plans/PROMPT.md": "Our standing orders.\n",
        ".plans/progress.txt": "## Learnings\n- Tea is hot",
      },
      script: perTask({ One: [[write("1.txt", "1"), CLAIM]], Two: [[write("2.txt", "2"), CLAIM]] }),
    });
    const { ralph, model, read } = project;
    const next = await ralph("context");
    expect((await ralph("run")).code).toBe(3);
    expect(next.stdout).toBe(`${model.runs()[0]!.last}\n`);
    expect(next.stdout).toMatch(/^Our standing orders\.[^]*One works[^]*Tea is hot/);
    expect(next.stdout.match(/Our standing orders/g)).toHaveLength(1);

    expect((await ralph("resume", "--max", "2")).code).toBe(0);
    expect(read("../hooks.log").trimEnd().split("\n")).toEqual([
      "start 0 0/1 2",
      "loop_start 1 0/1 2",
      "loop_end 1 1/1 1",
      "max_iterations 1 1/1 1",
      "end 1 1/1 1 limit",
      "start 1 1/2 1",
      "loop_start 2 1/2 1",
      "loop_end 2 2/2 0",
      "complete 2 2/2 0",
      "end 2 2/2 0 complete",
    ]);
    expect(read(".plans/progress.txt")).toMatch(/^## Learnings\n- Tea is hot\n/);
    expect(rows(read(".plans/progress.txt")).map(([task]) => task)).toEqual(["One", "Two"]);
  });

  it("names ralph init in a project with nothing to run", async () => {
    const { code, stderr } = await inProcess().ralph("run");
    expect([code, stderr]).toEqual([2, expect.stringContaining("ralph init writes them")]);
  });

  it("runs a project of the real Ralph Protocol, which still works there afterwards", async () => {
    const project = inProcess({
      script: perTask({
        Basket: [["I am stuck."], ["Still."], ["No idea."], [write("basket.txt", "1"), `Made | it.\n${CLAIM}`]],
        Till: [[write("till.txt", "1"), CLAIM]],
      }),
    });
    const { dir, ralph, model, read } = project;
    peer(dir, "init");
    peer(dir, "idea", "--problem", "Orders come by phone");
    peer(dir, "progress", "their note");
    const list = read("tasks.md").replace("Task 1: [description]", "Basket").replace("Task 2: [description]", "Till");
    project.write("tasks.md", list);
    project.sh("git add -A && git commit -qm 'Set the shop up'");
    const progress = read("progress.txt");

    expect((await ralph("loop", "--max", "3")).code).toBe(3);
    expect(model.runs()[0]!.last).toMatch(/outrank[^]*Orders come by phone[^]*their note[^]*Set the shop up/);
    expect(peer(dir, "status")).toContain("Strikes: 3/3");

    const next = await ralph("context");
    expect((await ralph("resume", "--max", "9")).code).toBe(0);
    expect(next.stdout).toBe(`${model.runs()[3]!.last}\n`);
    expect([next.stdout.includes("## Hard reset"), next.stdout.includes("their note")]).toEqual([true, false]);
    expect(model.runs().map(taskOf)).toEqual(["Basket", "Basket", "Basket", "Basket", "Till"]);
    expect(read("tasks.md")).toBe(list.replaceAll("- [ ]", "- [x]"));
    expect(read("progress.txt").startsWith(progress)).toBe(true);
    const added = rows(read("progress.txt").slice(progress.length));
    expect(added.map(([task]) => task).join(" ")).toBe("Basket STRIKE Basket STRIKE Basket STRIKE RESET Basket Till");
    expect(added.every((row) => row.length === 5)).toBe(true);

    expect(peer(dir, "status")).toMatch(/Run ID: 2\nStrikes: 0\/3/);
    expect(peer(dir, "history")).toContain("no file changed");
    expect(peer(dir, "context")).toMatch(/\[x\] Till|\| Till \|/);
    peer(dir, "strike", "their strike");
    expect(await status(project)).toMatchObject({ runId: 2, strikes: 1, stateDoc: { lines: 30, limit: 200 } });
  });
});

describe("a loop in a project with state files", () => {
  it("carries them within the budget, trims the state document, and takes no edit to them for progress", async () => {
    const long = (word: string) => Array.from({ length: 2000 }, (_, line) => `- ${word} ${line}\n`).join("");
    const files = Object.fromEntries(
      ["IDEA.md", "PRD.md", "PROMPT.md", "progress.txt"].map((file) => [file, long(file)]),
    );
    const stateDoc = `## North Star\nSell tea\n\n## Current State\n${long("lesson")}`;
    const project = inProcess({
      files: { ...files, "confucius.md": stateDoc },
      script: perRun([bash("echo '- a new lesson' >> confucius.md"), "Took notes."], [write("a.txt", "a"), CLAIM]),
    });
    const { code, stderr } = await project.loop("--promise COMPLETE Open the shop");
    const [first, second] = project.model.runs();
    expect(Buffer.byteLength(first!.last)).toBeLessThan(24_000);
    expect(first!.last).toMatch(
      /PROMPT.md 0[^]*IDEA.md 0[^]*PRD.md 0[^]*Sell tea[^]*progress.txt 1999[^]*Recent commits/,
    );
    // What providers cache is the same in both.
    expect(second!.last.split("## Strike 1 of 3")[0]).toBe(first!.last.split("## confucius.md")[0]);
    expect(sectionOf(second!, "The end of progress.txt")).toContain("| Iteration 1 | Took notes. |");

    const archived = /the whole of it is in (\S+)\.$/m.exec(stderr)![1]!;
    expect([code, project.read(archived)]).toEqual([0, `${stateDoc}- a new lesson\n`]);
    expect(project.read("confucius.md")).toMatch(/Sell tea[^]*a new lesson/);
    expect((await status(project)).stateDoc.lines).toBeLessThan(200);
  });
});

describe("a hook", () => {
  it("may be empty, span lines or fail, is not the agent's work, and ralph_end runs after Ctrl+C too", async () => {
    const hooks = [
      "[hooks]",
      'ralph_start = ""',
      'ralph_loop_start = """\necho tick >> ticks.txt\necho "error: no network"; exit 7\n"""',
      "ralph_end = 'echo $RALPH_OUTCOME > outcome.txt'",
    ];
    const project = inProcess({ files: { ".ralph/config.toml": hooks.join("\n") }, script: perRun("Idle.", HANG) });
    const running = project.start("loop", "--promise DONE Go");
    await project.model.run(2);
    running.interrupt();
    const { stderr } = await running.finished();
    expect(stderr).toMatch(/The hook ralph_loop_start failed: error: no network[^]*strike 1: no file changed/);
    expect([project.read("ticks.txt"), project.read("outcome.txt")]).toEqual(["tick\ntick\n", "stopped\n"]);
  });
});
