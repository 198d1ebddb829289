import { describe, expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { FIX, UNTIL, WEAKEN, judged, says } from "./judged-project.ts";

const HOUR = 3_600_000;
const LIMIT = { status: 429, error: "Usage limit reached. Try again in 3h." };
const TASKS = { "TODO.md": "- [ ] One\n- [ ] Two\n" };
type Project = ReturnType<typeof judged>;

const verdicts = (project: Project) => project.entries("review").map(({ review }) => review.verdict);

/** Starts the command, and holds it in its wait. */
async function waiting(project: Project, name: string, line = "") {
  project.clock.held = true;
  const running = project.start(name, line);
  await running.printed("Waiting 3h");
  return running;
}

describe("a review that meets a limit", () => {
  it("waits and asks again, for no iteration", async () => {
    const project = judged([WEAKEN], { reviews: [LIMIT, says("FAIL")] });
    expect(await project.run(`${UNTIL} --max 1`)).toMatchObject({ outcome: "limit", iterations: 1 });
    expect([verdicts(project), project.briefs().length, project.clock.passed()]).toEqual([["FAIL"], 1, 3 * HOUR]);
  });

  it("ends the loop if it may not wait, however often it is resumed, and is made once it can be", async () => {
    const project = judged([FIX], { reviews: [LIMIT, LIMIT, says("PASS")] });
    const first = await project.run(`--review ${UNTIL} --max-limit-wait 1h`);
    expect(first).toMatchObject({ code: 1, reason: expect.stringContaining("beyond --max-limit-wait 1h") });
    expect((await project.ralph("resume")).code).toBe(1);
    expect((await project.ralph("resume")).code).toBe(0);
    expect([verdicts(project), project.briefs().length]).toEqual([["PASS"], 1]);
  });

  it("ticks no task when the loop is stopped meanwhile", async () => {
    const project = judged(["touch a"], { reviews: [LIMIT], files: TASKS });
    const running = await waiting(project, "loop", "--review --tasks");
    await project.ralph("stop");
    expect((await running.finished()).stderr).toContain("Stopped");
    expect([project.read("TODO.md"), project.exists("a"), verdicts(project)]).toEqual([TASKS["TODO.md"], true, []]);
  });

  it("leaves the files to the user meanwhile, and judges them anew", async () => {
    const project = judged([`${FIX}; echo Agent > AGENTS.md`, FIX], {
      reviews: [LIMIT, says("PASS")],
      files: { "AGENTS.md": "Be fair\n" },
    });
    const running = await waiting(project, "loop", `--review ${UNTIL} --commit go`);
    expect(project.read("AGENTS.md")).toBe("Agent\n");
    project.sh("echo mine > notes; echo 'test -s price' > test/other.sh");
    project.clock.advance(3 * HOUR);
    const { code, stderr } = await running.finished();
    expect(code, stderr).toBe(0);
    expect([project.read("notes"), project.read("test/other.sh")]).toEqual(["mine\n", "test -s price\n"]);
    expect(project.sh("git log --format= --name-only HEAD --not $(git rev-list --max-parents=0 HEAD)")).not.toMatch(
      /notes|other/,
    );
    expect(project.reviews()[1]).not.toContain("test -s price");
    expect((await status(project)).loop).toMatchObject({ reviewed: true });
  });

  it.each(["in an iteration", "at a resume"])("passes nothing that the user broke meanwhile, %s", async (when) => {
    const atResume = when === "at a resume";
    const project = judged([FIX], { reviews: [...(atResume ? [LIMIT] : []), LIMIT, says("PASS")] });
    const flags = `--review ${UNTIL} --max 2`;
    if (atResume) await project.run(`${flags} --max-limit-wait 0`);
    const running = atResume
      ? await waiting(project, "resume", "--max-limit-wait 5h")
      : await waiting(project, "loop", `${flags} go`);
    project.sh("echo broken > price");
    project.clock.advance(3 * HOUR);
    const { code, stderr } = await running.finished();
    expect([code, verdicts(project), project.read("price")], stderr).toEqual([3, [], "broken\n"]);
  });

  it("waits on a worker too", async () => {
    const reviews = [LIMIT, says("PASS"), says("PASS")];
    const project = judged([], { reviews, files: TASKS });
    expect(await project.run("--review --tasks --parallel 2")).toMatchObject({ code: 0, iterations: 2 });
    expect([verdicts(project), project.clock.passed()]).toEqual([["PASS", "PASS"], 3 * HOUR]);
  });

  it("waits to pick among attempts", async () => {
    const reviews = [says("PASS"), says("PASS"), LIMIT, says("**2**")];
    const project = judged(["echo 1 > a", "seq 2 > a"], { reviews });
    expect((await project.run("--review --attempts 2")).reason).toContain("Attempt 2 is the best of 2. The reviewer");
  });
});
