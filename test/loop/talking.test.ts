import { expect, it } from "vitest";
import { CLAIM, inProcess, perRun, write } from "../support/in-process.ts";

/** The user gives the command while that run is under way. The first run alone changes a file. */
function steered(during: number, command: string[], words = "Looked.") {
  const user = inProcess({
    async script({ run }) {
      if (run === 1) user.sh("touch a");
      if (run === during) expect((await user.ralph(command[0]!, ...command.slice(1))).code).toBe(0);
      return words;
    },
  });
  return user;
}

it.each([
  ["strike", "finish as idle", 3, "Looked.", "go", 0],
  ["reset", "finish as idle", 3, "Looked.", "go", 0],
  ["strike", "complete", 1, CLAIM, "--check true go", 0],
  ["reset", "complete", 1, CLAIM, "--check true go", 0],
  ["strike", "reset by itself", 4, "Looked.", "--max 5 --until 'echo red; false' go", 3],
])("gives a %s its iteration where the loop was about to %s", async (name, _, during, words, line, code) => {
  const user = steered(during, [name, "use", "the", "parser"], words);
  expect((await user.loop(line)).code).toBe(code);
  const heard = user.model.runs().map(({ text }) => text.includes("use the parser"));
  expect(heard).toEqual([...Array(during).fill(false), true]);
});

it("lets the cap come before a strike", async () => {
  const user = steered(1, ["strike", "no"], CLAIM);
  expect((await user.loop("--max 1 --check true go")).stderr).toContain("Complete (unverified) after 1 iteration");
});

it.each([
  [CLAIM, `\`\`\`\n${CLAIM}\n\`\`\``],
  ["<promise>BLOCKED</promise>", "> <promise>BLOCKED</promise>"],
])("names a %s that did not count, to the agent and in the ending", async (marker, words) => {
  const { loop, model } = inProcess({ script: perRun(`<think>${CLAIM}</think>Working.`, words, words) });
  const { code, stderr } = await loop("--max 3 --check true go");
  expect([code, stderr]).toEqual([3, expect.stringContaining(`The agent's last ${marker} did not count`)]);
  expect(model.runs().map(({ text }) => text.includes(`Your ${marker} did not count`))).toEqual([false, false, true]);
});

it("tells hooks the loop, its branch, and how it ended, as text", async () => {
  const show = (file: string) =>
    `'printf "%s|" "$RALPH_LOOP_ID" "$RALPH_BRANCH" "$RALPH_REASON" "$RALPH_SUMMARY" > ~/${file}'`;
  const user = inProcess({
    files: {
      ".ralph/config.toml": `[hooks]\nralph_start = ${show("start")}\nralph_end = ${show("end")}\n`,
      "tasks.md": "- [ ] Publish\n- [ ] Polish\n",
    },
    script: perRun("Which $(token)?\n<promise>BLOCKED</promise>", [write("a", "a"), CLAIM]),
  });
  user.sh("git checkout -qb night/shift");
  expect((await user.loop("--tasks=tasks.md")).code).toBe(5);
  const [id, branch, reason, summary] = user.home.read("end").split("|");
  expect([user.exists(`.ralph/journal/${id}.jsonl`), branch]).toEqual([true, "night/shift"]);
  expect(reason).toMatch(/^.+$/);
  expect(summary!.split("\n")).toEqual([
    expect.stringContaining("Blocked after 2 iterations"),
    reason,
    "1 of 2 tasks done",
    'Question on "Publish": Which $(token)?',
    expect.stringContaining("ralph note --task Publish ANSWER"),
  ]);
  expect(user.home.read("start")).toBe(`${id}|night/shift|||`);
});
