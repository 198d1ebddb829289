import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess, perRun, testClock } from "../support/in-process.ts";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
/** A failed request, with the status that its text begins with, if any. */
function failing(text: string) {
  const [, status = 200, error] = /^(?:(\d{3}) )?(.*)/.exec(text)!;
  return { status: Number(status), error };
}
const LIMIT = failing("You have hit your ChatGPT usage limit (plus plan). Try again in ~180 min.");
const MONTHLY = failing("429 You've reached your monthly allowance. Resets in 12d 4h.");
const UNTIMED = failing("Codex error: The usage limit has been reached");
const DOWN = { status: 503 };
const GO = "--promise COMPLETE go";
const WORK = [bash("echo x >> work"), "Worked."];
const FINISH = [bash("touch done"), CLAIM];
const models = ["own", "spare", "strong"];
const modelsOf = ({ model }: ReturnType<typeof inProcess>) =>
  model
    .runs()
    .map((run) => run.model)
    .join(" ");
const heldClock = () => Object.assign(testClock(), { held: true });

describe("a provider's error, at 22:00 UTC", () => {
  it.each([
    ["Provider returned an empty response", 5 * SECOND],
    ["Provider stopped with: error", 5 * SECOND],
    ["Provider stopped with: MALFORMED_RESPONSE", 5 * SECOND],
    ["stream disconnected before completion", 5 * SECOND],
    ["The pending stream has been canceled", 5 * SECOND],
    ["An error occurred while processing your request. You can retry your request", 5 * SECOND],
    ["The system encountered an unexpected error during processing. Try your request again.", 5 * SECOND],
    ["429 Tokens per minute limit exceeded - too many tokens processed.", 5 * SECOND],
    [LIMIT.error!, 3 * HOUR],
    ["You've hit your limit · resets 1pm (Europe/Lisbon)", 15 * HOUR],
    ["429 Quota exceeded. Please retry in 34s.", 34 * SECOND],
    ["You've hit your usage limit. Upgrade to a larger plan or try again at Dec 26th, 2026 2:24 AM.", 264 * MINUTE],
    ["You've hit your session limit · resets 4am", 6 * HOUR],
    [
      'Codex error: {"type":"error","error":{"type":"usage_limit_reached","message":"The usage limit has been reached","resets_in_seconds":10800},"status_code":429}',
      3 * HOUR,
    ],
  ])("is waited out, for no iteration: %s", async (error, ms) => {
    const { loop, model, clock } = inProcess({ git: false, script: perRun(failing(error), FINISH) });
    const { code, stderr } = await loop(`--max 1 --max-limit-wait 15h ${GO}`);
    expect([code, model.runs().length, clock.passed()], stderr).toEqual([0, 2, ms]);
  });

  it.each([
    ["429 gemini-x is not available on the Google AI Ultra plan. Choose another model.", 1],
    ["429 subscription_sharing_workplace_individual_usage_limit_exceeded", 1],
    ["402 Insufficient credits", 1],
    ["No API key for provider: openai-codex", 1],
    ["Provider stopped with: MALFORMED_FUNCTION_CALL", 3],
    ["Provider finish_reason: content_filter", 3],
    ["An unknown error occurred", 3],
  ])("%s ends the loop on request %i", async (error, requests) => {
    const { loop, model, clock } = inProcess({ git: false, script: () => failing(error) });
    const { code, stderr } = await loop(GO);
    expect([code, model.requests.length, clock.passed()]).toEqual([1, requests, 0]);
    expect(stderr).toContain(error);
  });

  it("goes on after two filtered replies, each time", async () => {
    const filtered = failing("Provider finish_reason: content_filter");
    const { loop } = inProcess({ script: perRun(filtered, filtered, WORK, filtered, filtered, FINISH) });
    expect((await loop(`--max 2 ${GO}`)).code).toBe(0);
  });

  it.each(["No API key for provider: openai-codex", "OAuth refresh failed for openai-codex: no token came back"])(
    "waits for a key that worked earlier: %s",
    async (error) => {
      const { loop, clock } = inProcess({ script: perRun(WORK, failing(error), FINISH) });
      expect([(await loop(GO)).code, clock.passed()]).toEqual([0, 5 * SECOND]);
    },
  );

  it.each([
    UNTIMED.error!,
    "429 subscription_sharing_usage_limit_exceeded",
    "429 Usage limit reached for 5 hour. Your limit will reset at 2026-09-09 05:38:28",
    "429 Usage limit reached for 5 hour. Your limit will reset at 2026-12-26 05:38:28",
  ])("is tried after 5 s, doubling to 15 min, for --max-limit-wait: %s", async (error) => {
    const { loop } = inProcess({ git: false, script: () => failing(error) });
    const { code, stderr } = await loop(`--max-wait 1s --max-limit-wait 1h ${GO}`);
    expect(stderr.match(/(?<=Waiting )\w+(?= to see whether the provider's limit has ended)/g)!.join(" ")).toBe(
      "5s 10s 20s 40s 1m20s 2m40s 5m20s 10m 15m 15m 8m45s",
    );
    expect(stderr).toContain(`The provider still fails after --max-limit-wait 1h: ${error}`);
    expect(code).toBe(1);
  });

  it("outlasts a five-hour limit that names no time, by default", async () => {
    const user = inProcess({ git: false, script: () => (user.clock.passed() < 5 * HOUR ? UNTIMED : CLAIM) });
    expect((await user.loop(`--max 1 ${GO}`)).code).toBe(0);
    expect(user.clock.passed()).toBeLessThanOrEqual(5 * HOUR + 15 * MINUTE);
  });

  it.each([
    ["", MONTHLY, "until 2027-01-07 02:00, in 292h, which is beyond --max-limit-wait 12h"],
    ["--max-wait 1h", LIMIT, "until 2026-12-26 01:00, in 3h, which is beyond --max-wait 1h"],
    ["--max-wait 5h --max-limit-wait 0", LIMIT, "beyond --max-limit-wait 0"],
  ])("ends at once when %j rules out the wait", async (flags, failure, said) => {
    const { loop, clock } = inProcess({ git: false, script: () => failure });
    const { code, stderr } = await loop(`${flags} ${GO}`);
    expect([code, clock.passed()]).toEqual([1, 0]);
    expect(stderr).toContain(said);
  });

  it("backs off from 5 s to 5 min for --max-wait, even when told to retry in a second", async () => {
    const { loop } = inProcess({ git: false, script: () => ({ ...DOWN, headers: { "retry-after": "1" } }) });
    const { stderr } = await loop(`--max-wait 1000s ${GO}`);
    expect(stderr.match(/(?<=Waiting )\w+/g)!.join(" ")).toBe("5s 10s 20s 40s 1m20s 2m40s 5m 5m 1m25s");
    expect(stderr).toContain("still fails after --max-wait");
  });

  it("adds up the limits of one iteration", async () => {
    const { loop, clock } = inProcess({ git: false, script: () => LIMIT });
    expect([(await loop(GO)).code, clock.passed()]).toEqual([1, 12 * HOUR]);
  });

  it("is never read from an agent program that succeeds", async () => {
    const { ralph, clock } = inProcess();
    const { code } = await ralph("loop", "--max=1", "--agent", "echo '429 rate limit reached, try again in 3h'", "go");
    expect([code, clock.passed()]).toEqual([0, 0]);
  });
});

describe("during a wait", () => {
  async function waiting(flags: string, options: Parameters<typeof inProcess>[0] = {}) {
    const user = inProcess({ script: perRun(LIMIT, FINISH), clock: heldClock(), ...options });
    const running = user.start("loop", `${flags} go`);
    await running.printed(
      "Waiting 3h, until 2026-12-26 01:00, for the provider's limit to end. ralph resume tries now",
    );
    return { ...user, running };
  }

  it("resume tries now", async () => {
    const { ralph, running, model } = await waiting("");
    expect(model.requests).toHaveLength(1);
    expect((await ralph("resume")).stdout).toContain("tries the provider now");
    expect((await running.finished()).code).toBe(0);
  });

  it("stop ends the loop with no further request", async () => {
    const { ralph, running, model } = await waiting("");
    await ralph("stop");
    expect((await running.finished()).stderr).toContain("Stopped after 0 iterations");
    expect(model.requests).toHaveLength(1);
  });

  it("resume brings in a fallback", async () => {
    const user = await waiting("", { models, script: perRun(LIMIT, LIMIT, FINISH) });
    await user.ralph("resume", "--fallback", "spare");
    expect([(await user.running.finished()).code, modelsOf(user)]).toEqual([0, "own own spare"]);
  });

  it("the agent's work so far stays in its iteration, however long the machine sleeps", async () => {
    const { clock, running } = await waiting("--max 1 --until 'test -e a'", {
      script: perRun([bash("touch a"), LIMIT], CLAIM),
    });
    clock.advance(20 * HOUR);
    expect((await running.finished()).stderr).toContain("Iteration 1/1: pass · 1 file");
  });

  const files = { "spec.txt": "old\n", "rules.txt": "old\n" };
  const tampers = perRun([bash("touch half; echo agent > rules$(echo .txt)"), LIMIT], CLAIM);
  const GUARDED = "--max 1 --commit --guard off --protect '*.txt' --check 'test -e half'";

  it.each(["goes on", "is stopped and resumed"])("the user's edits are theirs when the loop %s", async (how) => {
    const user = await waiting(GUARDED, { files, script: tampers });
    user.sh("echo mine > spec.txt; touch notes");
    if (how === "goes on") user.clock.advance(3 * HOUR);
    else user.running.interrupt();
    const first = await user.running.finished();
    const { code, stderr } = how === "goes on" ? first : await user.ralph("resume");
    expect(code, stderr).toBe(0);
    expect(stderr).not.toContain("strike");
    expect([user.read("spec.txt"), user.read("rules.txt")]).toEqual(["mine\n", "old\n"]);
    expect(user.sh("git status --porcelain")).toBe(" M spec.txt\n?? notes\n");
  });

  it("the user's edits are theirs outside git too", async () => {
    const user = await waiting(GUARDED.replace("--commit", ""), { files, script: tampers, git: false });
    user.sh("echo mine > spec.txt");
    user.clock.advance(3 * HOUR);
    expect((await user.running.finished()).code).toBe(0);
    expect([user.read("spec.txt"), user.read("rules.txt")]).toEqual(["mine\n", "old\n"]);
  });

  it("the user's edits are theirs after a crash too", async () => {
    const user = inProcess({ files, script: tampers });
    const crashing = user.spawn("loop", `${GUARDED} go`);
    await crashing.printed("Waiting 3h");
    user.sh("echo mine > spec.txt; touch notes");
    crashing.child.kill("SIGKILL");
    await crashing.finished();
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.sh("git status --porcelain")).toBe(" M spec.txt\n?? notes\n");
  });

  it("a ratchet takes back the agent's half, and not the user's commit", async () => {
    const user = await waiting("--max 1 --score 'echo 1'", {
      files,
      script: perRun([bash("touch half"), LIMIT], WORK),
    });
    user.sh("touch mine; git add mine; git commit -qm Mine");
    user.clock.advance(3 * HOUR);
    expect((await user.running.finished()).code).toBe(0);
    expect(user.sh("git log -1 --format=%s; git status --porcelain; ls mine")).toBe("Mine\nmine\n");
  });
});

describe("--fallback", () => {
  const FALLING = `--fallback spare ${GO}`;

  it("remembers the limit, and returns when it ends", async () => {
    const later = () => (user.clock.advance(3 * HOUR), "Worked.");
    const user = inProcess({ models, script: perRun(LIMIT, WORK, [WORK[0]!, later], FINISH) });
    const { stderr } = await user.loop(FALLING);
    expect(modelsOf(user)).toBe("own spare spare own");
    expect(stderr).toMatch(/until 2026-12-26 01:00[^]*Iteration 2.* spare .*\nIteration 3.* own/);
  });

  it.each([
    ["waits out a short limit", [failing("429 Quota exceeded. Please retry in 34s.")], "own own", 34 * SECOND],
    ["takes over a limit beyond any wait", [MONTHLY], "own spare", 0],
    ["takes over an outage that would pass two minutes", Array(5).fill(DOWN), "own own own own own spare", 75 * SECOND],
    ["takes over a limit that names no time", Array(5).fill(UNTIMED), "own own own own own spare", 75 * SECOND],
    ["waits for the model that is back first", [LIMIT, MONTHLY], "own spare own", 3 * HOUR],
    ["waits for the fallback if that is", [MONTHLY, LIMIT], "own spare spare", 3 * HOUR],
  ])("%s", async (_, failures, used, ms) => {
    const user = inProcess({ models, git: false, script: perRun(...failures, FINISH) });
    expect([(await user.loop(FALLING)).code, modelsOf(user), user.clock.passed()]).toEqual([0, used, ms]);
  });

  it("reviews too", async () => {
    const user = inProcess({ models, script: perRun(LIMIT, FINISH, "<verdict>PASS</verdict>") });
    expect([(await user.loop(`--review ${FALLING}`)).code, modelsOf(user)]).toEqual([0, "own spare spare"]);
  });

  it("takes over a review that meets the limit", async () => {
    const user = inProcess({ models, script: perRun(FINISH, LIMIT, "<verdict>PASS</verdict>") });
    const { code } = await user.loop(`--review=strong ${FALLING}`);
    expect([code, modelsOf(user), user.clock.passed()]).toEqual([0, "own strong spare", 0]);
  });
});

it("--escalate lasts from a hard reset until there is progress", async () => {
  const user = inProcess({ models, script: perRun("No.", "No.", "No.", "No.", WORK, FINISH) });
  expect((await user.loop(`--escalate strong ${GO}`)).code).toBe(0);
  expect(modelsOf(user)).toBe("own own own strong strong own");
});

it.each(["--fallback", "--escalate"])("%s is refused for an unknown model, and with --agent", async (flag) => {
  const { loop, ralph, model } = inProcess({ models });
  expect(await loop(`${flag} typo go`)).toMatchObject({ code: 2, stderr: expect.stringContaining("typo") });
  const withProgram = await ralph("loop", flag, "spare", "--agent", "true", "go");
  expect(withProgram).toMatchObject({ code: 2, stderr: expect.stringContaining(`${flag} chooses Pi's model`) });
  expect(model.requests).toEqual([]);
});
