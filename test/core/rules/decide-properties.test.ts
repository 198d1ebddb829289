import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkCommands, runsTrials } from "../../../extensions/core/journal/job.ts";
import { isStuck } from "../../../extensions/core/journal/lanes.ts";
import { STRIKES_TO_RESET } from "../../../extensions/core/journal/record.ts";
import { decide } from "../../../extensions/core/rules/decide.ts";
import { beats, bestAttempt } from "../../../extensions/core/rules/ranking.ts";
import { failureSignature, strikeFor } from "../../../extensions/core/rules/strikes.ts";
import { check, loopOf, tally } from "../sample-records.ts";

const MODES = [
  "",
  "--check t",
  "--until u --check t",
  "--tasks --check t",
  "--attempts 6",
  "--attempts 6 --check t",
  "--attempts 6 --until u --score s",
  "--score s --check t",
  "--score s --minimize --until u",
];
const SEEDED = { seed: 1, numRuns: 200 };
const LONGEST = 20;

const rarely = (arbitrary) => fc.oneof({ weight: 9, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const resultOf = (success, mishap) =>
  fc.record({
    t: success,
    u: success,
    failure: fc.constantFrom("x", "y", null),
    claimed: success,
    files: fc.subarray(["a", "b"]),
    score: fc.option(fc.integer({ min: -3, max: 3 }), { nil: undefined }),
    cutShort: rarely(fc.constantFrom("timeout", "overflow", "interrupted")),
    blocked: mishap(fc.constant("Help")),
    tampered: mishap(fc.constant("test/a")),
    skipped: rarely(fc.constant("skipped")),
    crashAfter: rarely(fc.constant(true)),
    cost: fc.nat(3),
  });
const enough = (result) => fc.array(result, { minLength: LONGEST + 2, maxLength: LONGEST + 2 });
// With even odds alone, a loop ends within a few iterations and never meets a limit.
const anyResults = fc.oneof(
  enough(resultOf(fc.boolean(), rarely)),
  enough(
    resultOf(
      fc.nat(9).map((n) => n === 5),
      (arbitrary) => rarely(rarely(arbitrary)),
    ),
  ),
);
const limits = fc
  .tuple(fc.integer({ min: 1, max: LONGEST }), fc.subarray(["--max-cost 9", "--max-tokens 800", "--max-time 7m"]))
  .map(([max, budgets]) => `--max ${max} ${budgets.join(" ")}`);

/** Stands in for the driver. `inPlace` is the result whose files are on disk, followed apart from the record. */
function simulate(line, [first, ...results]) {
  const loop = loopOf(line);
  const { record } = loop;
  const { settings, hasGoal } = record.job;
  const { mode } = record;
  const state = { inPlace: first, cost: 0, now: 0, strikes: 0, tasksDone: 0, costsAtStart: [] };
  const standingOf = (result) => ({
    checks: checkCommands(settings).map((command) => check(command, result[command], result.failure)),
    objections: result.skipped ? [result.skipped] : [],
    score: settings.score && result.score,
    tasks: settings.tasks && tally(state.tasksDone, 3),
  });
  const baseline = () =>
    loop.add({ type: "baseline", snapshot: "a", userPaths: [], standing: standingOf(state.inPlace) }, state.now);

  function judged(result, previous) {
    const { files, cutShort, claimed, blocked } = result;
    const interrupted = cutShort === "interrupted";
    const taskDone = Boolean(settings.tasks) && claimed && !interrupted && state.tasksDone < 3;
    if (taskDone) state.tasksDone++;
    const standing = { ...standingOf(result), ...(interrupted && { checks: [], objections: [] }) };
    const worked = files.length > 0 || Boolean(result.committed);
    const tampered = result.tampered ? [result.tampered] : [];
    const failure = failureSignature(standing);
    const evidence = { worked, taskDone, tampered, files, failure, previous, timedOut: cutShort === "timeout" };
    const strike = !runsTrials(settings) && !interrupted ? strikeFor(evidence, hasGoal) : undefined;
    const progress = !strike && !interrupted && (worked || taskDone);
    state.strikes = progress ? 0 : state.strikes + Number(Boolean(strike));
    return {
      ...standing,
      number: record.iterations.length + 1,
      claimed,
      blocked,
      cutShort,
      worked,
      progress,
      evidence,
      changes: files.map((path) => ({ path, added: 1, removed: 0 })),
      putBack: tampered.map((path) => ({ path })),
      strike: strike && { ...strike, count: state.strikes },
      discarded:
        mode === "attempts" || (mode === "ratchet" && (interrupted || !beats(standing, record.standing, settings))),
    };
  }

  baseline();
  for (const result of results) {
    const ending = decide(record, state.now);
    if (ending) return { ...state, record, ending };
    expect(isStuck(record.main)).toBe(false);
    if (state.strikes >= STRIKES_TO_RESET) {
      state.strikes = 0;
      loop.add({ type: "reset", runId: record.runId + 1, error: "" }, state.now);
    }
    state.costsAtStart.push(state.cost);
    state.cost += result.cost;
    state.now += 60_000;
    loop.add({ type: "usage", costUsd: result.cost, tokens: result.cost * 100 }, state.now);
    const iteration = judged(result, record.iterations.at(-1)?.evidence);
    loop.add({ type: "iteration", iteration }, state.now);
    if (!iteration.discarded) state.inPlace = result;
    if (result.crashAfter) {
      loop.add({ type: "resume" }, state.now);
      if (!decide(record, state.now)) baseline();
    }
  }
  return { ...state, record };
}

describe.each(MODES)("a loop with %j", (flags) => {
  test("ends, keeps to every limit, and is complete only when the files left pass", () => {
    const outcomes = new Set();
    const holds = (limit, results) => {
      const { record, ending, inPlace, tasksDone, costsAtStart, now } = simulate(`${flags} ${limit}`, results);
      const { settings } = record.job;
      expect(ending).toBeDefined();
      outcomes.add(ending.outcome);

      expect(record.iterations.length).toBeLessThanOrEqual(settings.maxIterations);
      expect(now).toBeLessThanOrEqual(settings.maxTime ?? Infinity);
      for (const cost of costsAtStart) {
        expect(cost).toBeLessThan(settings.maxCost ?? Infinity);
        expect(cost * 100).toBeLessThan(settings.maxTokens ?? Infinity);
      }

      if (ending.outcome !== "complete") return;
      const winner = settings.attempts && bestAttempt(record);
      const left = winner ? results[winner.number] : inPlace;
      expect(checkCommands(settings).filter((command) => !left[command])).toEqual([]);
      expect(left.skipped).toBeUndefined();
      if (settings.tasks) expect(tasksDone).toBe(3);
      else if (!settings.until) expect(left.claimed).toBe(true);
    };
    fc.assert(fc.property(limits, anyResults, holds), SEEDED);
    expect(outcomes).toContain("limit");
    expect(outcomes).toContain(["--attempts 6", "--score s --check t"].includes(flags) ? "finished" : "complete");
  });

  test("never ends stuck while the agent works, however slowly", () => {
    // Real work on one file, or a commit of it, against the very same failure. Up to two idle iterations come between.
    const red = { t: false, u: false, failure: "x", cost: 0 };
    const work = fc.constantFrom({ ...red, files: ["a"] }, { ...red, files: [], committed: true });
    const stretch = fc.tuple(work, fc.nat(2)).map(([step, idle]) => [step, ...Array(idle).fill({ ...red, files: [] })]);
    const holds = (stretches) => {
      expect(simulate(`${flags} --max ${LONGEST}`, stretches.flat()).ending.outcome).toMatch(/^(limit|finished)$/);
    };
    fc.assert(fc.property(enough(stretch), holds), SEEDED);
  });
});

test("an agent that does nothing is stuck after six iterations", () => {
  const { ending, record } = simulate("--check t", Array(12).fill({ t: false, files: [], cost: 0 }));
  expect([ending.outcome, record.iterations.length]).toEqual(["stuck", 6]);
});
