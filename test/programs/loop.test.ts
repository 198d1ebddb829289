import { expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { CLAUDE, SAMPLES, jsonLines } from "./samples.ts";

const OUTAGE = "echo 'API Error: 429 Too Many Requests' >&2; exit 1";

/** The program's script sees the number of its run as $n. */
function withProgram(script: string, files = {}) {
  const user = inProcess({ files: { ...files, "agent.sh": `echo >> ~/runs; n=$(wc -l < ~/runs); ${script}` } });
  return {
    ...user,
    runs: () => user.home.read("runs").length,
    go: (...flags: string[]) => user.ralph("loop", "--agent", "sh agent.sh", ...flags, "Build it"),
  };
}

it.each([
  ["pi", "$0.02"],
  ["codex", "220 tokens"],
] as const)("takes the claim of %s, and shows %s", async (name, spent) => {
  const user = withProgram("touch built; cat out", { out: jsonLines(SAMPLES[name].run("Building.", CLAIM)) });
  // The last reply crosses the budget, and still counts.
  const { code, stderr } = await user.go("--check", "test -f built", "--max-tokens", "200");
  expect(code, stderr).toBe(0);
  expect(stderr.split("\n").filter((line) => /^Iteration|Complete/.test(line) && line.includes(spent))).toHaveLength(2);
  expect((await status(user)).loop).toMatchObject({ tokens: 220, costUsd: SAMPLES[name].costUsd });
  expect((await user.ralph("status")).stdout).toMatch(/^220 of 200 tokens$/m);
});

it.each(["claude", "openCode", "pi"] as const)("stops %s in mid-run at the budget", async (name) => {
  const user = withProgram("cat out; sleep 600", { out: jsonLines(SAMPLES[name].step("Building.")) });
  expect((await user.go("--until", "false", "--max-tokens", "50")).stderr).toContain("budget of 50 tokens ran out");
  expect(user.runs()).toBe(1);
});

it.each([
  ["after a grace", "1h"],
  ["at the timeout", "2s"],
])("judges the result of a program that stays, %s", async (_name, timeout) => {
  const user = withProgram("touch built; cat out; sleep 600", { out: jsonLines([CLAUDE.result(CLAIM)]) });
  const { code, stderr } = await user.go("--check", "test -f built", "--max", "1", "--timeout", timeout);
  expect(code, stderr).toBe(0);
});

it.each([
  ["a cap on its turns", CLAUDE.error("error_max_turns", "Reached maximum number of turns (2)")],
  ["overflowed its context", SAMPLES.claude.failed("Prompt is too long")[0]],
])("ends one iteration, and tells the next: %s", async (advice, ending) => {
  const out = jsonLines([...SAMPLES.claude.step("Building."), ending]);
  const user = withProgram("cat > ~/told; touch f$n; cat out; exit 1", { out });
  const { code, stderr } = await user.go("--until", "test -f f2");
  expect([code, user.runs()], stderr).toEqual([0, 2]);
  expect(user.home.read("told")).toContain(advice);
});

it("says on a task's line that the program stopped at its own cap", async () => {
  const user = withProgram("touch half; printf 'Error: Reached max turns (1)'; exit 1", {
    "tasks.md": "- [ ] Build\n",
  });
  expect((await user.go("--tasks", "--max", "1")).stderr).toMatch(/^Iteration 1.*stopped at the program's own cap/m);
});

it.each([
  ["--until", "exit 7"],
  ["--until", OUTAGE],
  ["--check", `echo '${CLAIM}'; exit 7`],
])("completes with %s when the job was done before: %s", async (flag, failure) => {
  const user = withProgram(`touch built; ${failure}`);
  const { code, stderr } = await user.go(flag, "test -f built");
  expect([code, user.runs()], stderr).toEqual([0, 1]);
  expect(stderr).toContain("although the agent's run failed");
});

it("takes the prompt's own marker for a claim before a failure too", async () => {
  const marker = "<promise>SHIPPED</promise>";
  const user = withProgram(`touch built; echo '${marker}'; exit 7`);
  const flags = ["--agent", "sh agent.sh", "--check", "test -f built"];
  const { code, stderr } = await user.ralph("loop", ...flags, `Build it, and then say ${marker}`);
  expect([code, user.runs()], stderr).toEqual([0, 1]);
});

it("tells an agent that only quotes the prompt's own marker", async () => {
  const marker = "<promise>SHIPPED</promise>";
  const user = withProgram(`cat > ~/told; touch built$n; echo 'I will say ${marker} once it is built.'`);
  await user.ralph("loop", "--agent", "sh agent.sh", "--check=true", "--max=2", `Build it, and then say ${marker}`);
  expect(user.home.read("told")).toContain(`Your ${marker} did not count`);
});

it("accepts a task that was claimed and passes before a failure", async () => {
  const user = withProgram(`touch built; echo '${CLAIM}'; exit 7`, { "tasks.md": "- [ ] Build\n" });
  expect((await user.go("--tasks", "--check", "true")).code).toBe(0);
  expect(user.read("tasks.md")).toBe("- [x] Build\n");
});

it.each([
  ["a red check", `echo '${CLAIM}'`, "false"],
  ["no claim", "true", "true"],
])("ends as an error after a failure with %s", async (_name, says, check) => {
  const user = withProgram(`touch half; ${says}; exit 7`);
  expect([(await user.go("--check", check)).code, user.runs()]).toEqual([1, 1]);
});

it("waits out an outage in mid-work, at the cost of no iteration", async () => {
  const user = withProgram(`touch half; [ $n = 2 ] || { ${OUTAGE}; }; touch built`);
  const { code, stderr } = await user.go("--until", "test -f built", "--max", "1", "--max-wait", "1s");
  expect([code, user.runs()], stderr).toEqual([0, 2]);
});

it("shows the end of stderr only when the program did nothing", async () => {
  const user = withProgram('echo "Run $n may not write" >&2; [ $n = 2 ] || touch built');
  const { stderr } = await user.go("--max", "2");
  expect(stderr).toContain("The agent changed nothing. Its stderr ends: Run 2 may not write");
  expect(stderr).not.toContain("Run 1");
});
