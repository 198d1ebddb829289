import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, it } from "vitest";
import { concernIn } from "../../extensions/core/replies/concern.ts";
import { inColumns } from "../../extensions/report/text/lines.ts";
import { CLAIM, bash, inProcess, perRun, write } from "../support/in-process.ts";
import { good, perTask, states } from "../support/task-loops.ts";
import { planOf } from "../support/worktrees.ts";

const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

describe("the morning's screen", () => {
  it("says what needs the user, what to look at and what is proven, everywhere alike", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(5, { T3: { dependsOn: ["T2"] }, T5: { verification: undefined } }) },
      script: perTask({
        T1: [good("T1.txt")],
        T2: [["Which <b>token</b>, @someone?\n<promise>BLOCKED</promise>"]],
        T4: [[write("T4.txt", "good"), `<concern>No dates before 1970.</concern>\n${CLAIM}`]],
        T5: [good("T5.txt")],
      }),
    });
    const { code, stderr } = await user.loop("--tasks");
    const rows = [
      'Needs you  T2  Make T2.txt  "Which <b>token</b>, @someone?"',
      "           T3  Make T3.txt  waits for T2",
      'Look at    T4  Make T4.txt  the agent says: "No dates before 1970."',
      "           T5  Make T5.txt  not tested: T5.txt changed, and no check ran",
      "Verified   T1  Make T1.txt  grep good T1.txt",
    ];
    expect(code).toBe(5);
    expect(stderr).toContain(rows.map((row) => `  ${row}`).join("\n"));
    expect(stderr).toMatch(/3 of 5 tasks done[^]*Next: ralph diff --task T4 .*note --task T2 ANSWER[^]*# +check/);
    expect((await user.ralph("status")).stdout).toContain(rows.join("\n"));

    await user.ralph("report");
    expect(user.read(".ralph/report.html")).toMatch(
      /<main>\s*<section aria-labelledby="tasks">[^]*needs you[^]*&#60;b&#62;token/,
    );
    const { stdout } = await user.ralph("report", "--markdown");
    expect(stdout).toMatch(/3 of 5 tasks done[^]*## Open questions[^]*T5.txt\*\*: not tested/);
    expect(descendants(fromMarkdown(stdout)).filter(({ type }) => type === "html" || type === "link")).toEqual([]);
    expect(stdout).not.toContain("@someone");
  });

  it("names what waits for the task that the loop has ended on", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2, { T2: { dependsOn: ["T1"] } }) },
      script: () => "Which token?\n<promise>BLOCKED</promise>",
    });
    expect((await user.loop("--tasks")).stderr).toMatch(/Needs you +T1 .*Which token.*\n +T2 .*waits for T1/);
  });

  it("says in status that a running loop waits for the provider", async () => {
    const user = inProcess({
      script: () => ({ status: 429, error: "You've hit your usage limit. Try again in ~180 min." }),
    });
    user.clock.held = true;
    await user.start("loop", "go").printed("Waiting");
    expect((await user.ralph("status")).stdout).toMatch(/Running[^]*Waiting for the provider until .*usage limit/);
  });

  it("shows in status every worker that waits for a limit as waiting", async () => {
    const user = inProcess({
      files: { "prd.json": planOf(2) },
      script: () => ({ status: 429, error: "You've hit your usage limit. Try again in ~180 min." }),
    });
    user.clock.held = true;
    await user.start("loop", "--tasks --parallel 2").printed("Waiting");
    await expect
      .poll(async () => (await user.ralph("status")).stdout, { timeout: 30_000 })
      .toMatch(/◌ worker 1 .* waiting\n◌ worker 2 .* waiting\n/);
  });

  it("has one row for a job without tasks", async () => {
    const user = inProcess({ script: perRun([bash("touch a"), CLAIM]) });
    expect((await user.loop("--check 'ls | grep ^a' Make a")).stderr).toContain(
      "Verified  Make a  ls | grep ^a failed before",
    );
  });

  it.each([
    ["<concern>One.</concern> and <concern>Two\nlines.</concern>", "One. Two lines."],
    ["<concern>None.</concern>", undefined],
    ["<concern></concern>", undefined],
    ["Use `<concern>this</concern>`", undefined],
    ["<concern>日付は未対応</concern>", "日付は未対応"],
  ])("reads the concern in %j", (text, concern) => expect(concernIn(text)).toBe(concern));

  it.each([30, 60, 80, 120])("keeps every word within %i columns", (width) => {
    const text = "Which registry token should I use for the package that this task is meant to publish tonight?";
    const lines = inColumns({ kind: "item", label: "Needs you  ", subject: "T7  Publish it  ", text }, width);
    expect(lines.filter((line) => line.length > width)).toEqual([]);
    expect(lines.join(" ").replace(/ +/g, " ")).toBe(`Needs you T7 Publish it ${text}`);
  });
});

describe("one task of several", () => {
  const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
  const edits = (id, sed) => [bash(`echo good > ${id}.txt; sed -i '${sed}' shared`), CLAIM];
  async function night() {
    const user = inProcess({
      files: { "prd.json": planOf(3), shared: LINES },
      script: perTask({
        T1: [[bash("sed -i s/1/one/ shared"), "Half."], edits("T1", "s/2/two/")],
        T2: [edits("T2", "s/8/eight/")],
        T3: [edits("T3", "s/eight/EIGHT/")],
      }),
    });
    expect((await user.loop("--tasks")).code).toBe(0);
    return user;
  }

  it("is shown by diff, as is the whole loop", async () => {
    const { ralph } = await night();
    expect((await ralph("diff", "--task", "T1")).stdout).toMatch(/T1.txt[^]*-1\n-2\n\+one\n\+two\n/);
    expect((await ralph("diff", "--task", "T1", "--stat")).stdout).toBe(
      "+1  -0  T1.txt (added)\n+2  -2  shared\n2 files, +3 -2\n",
    );
    expect((await ralph("diff", "--all")).stdout).toMatch(/\+one[^]*-8\n\+EIGHT/);
    expect((await ralph("diff", "--stat")).stdout).toContain("T3.txt (added)");
    expect((await ralph("diff", "1", "--all")).code).toBe(2);
    expect((await ralph("diff", "--task", "T9")).stderr).toContain('has no task "T9"');
  });

  it("is taken back and reopened, while later tasks and the user's edits stay", async () => {
    const user = await night();
    user.sh("sed -i s/5/mine/ shared");
    expect((await user.ralph("undo", "--task", "T1")).stdout).not.toContain("your own");
    expect([user.read("shared"), user.exists("T1.txt")]).toEqual([
      LINES.replace("5", "mine").replace("8", "EIGHT"),
      false,
    ]);
    expect(states(user.read("prd.json"))).toEqual(["pending", "done", "done"]);
    expect((await user.ralph("status")).stdout).toMatch(
      /2 of 3 tasks done[^]*Taken back +T1[^]*Verified +T2 .*\n +T3 /,
    );

    await user.ralph("restore");
    expect([user.exists("T1.txt"), states(user.read("prd.json"))[0]]).toEqual([true, "done"]);
    expect((await user.ralph("status")).stdout).not.toContain("Taken back");
  });

  it("stays where a later task builds on it, which is named", async () => {
    const user = await night();
    const before = user.sh("git status -s; git diff");
    const { code, stderr } = await user.ralph("undo", "--task", "T2");
    expect([code, stderr]).toEqual([1, expect.stringContaining("In the way: T3")]);
    expect(user.sh("git status -s; git diff")).toBe(before);
    for (const task of ["T3", "T2"]) expect((await user.ralph("undo", "--task", task)).code).toBe(0);
    expect(user.read("shared")).toContain("\n8\n");
  });
});
