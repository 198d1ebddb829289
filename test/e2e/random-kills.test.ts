import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { status } from "../support/loops.ts";
import { journal } from "../support/records.ts";
import { PI_LINES, stage, write } from "../support/stage.ts";

const KILLS = Number(process.env.KILLS ?? 4);
const SEED = Number(process.env.KILL_SEED ?? 3);
const REPLY_USD = 0.01;
const usage = { input: 5000, output: 1000 };

/** A kill comes some time after the start notice, or after one of the first requests. */
const moment = fc.noBias(fc.record({ requests: fc.nat(4), thenMs: fc.nat(150) }));

it.each(PI_LINES)(
  `after each of ${KILLS} kills at random moments, a resume on the %s Pi has the right count and cost`,
  async (line) => {
    let finishing = false;
    const { startHeadless, ralph, model, dir, sh, read, exists } = await stage({
      line,
      files: { "work.txt": "start" },
      script: ({ run, step }) => ({
        ...(step === 0 ? write(finishing ? "done" : "work.txt", `run ${run}`) : { text: `run ${run}` }),
        usage,
      }),
    });
    let saved = [];
    let paidReplies = 0;

    for (const [sitting, { requests, thenMs }] of fc.sample(moment, { seed: SEED, numRuns: KILLS }).entries()) {
      const earlier = model.requests.length;
      const running = startHeadless(sitting === 0 ? '/loop --max 1000 --until "test -f done" go' : "/loop resume");
      await running.printed(sitting === 0 ? "Loop started" : `Loop resumed after ${saved.length} iteration`);
      if (requests > 0) await model.request(earlier + requests);
      await sleep(thenMs);
      running.kill("SIGKILL");
      const { stderr, signal } = await running.closed;
      expect(signal, stderr).toBe("SIGKILL");

      const { loop } = await status({ ralph });
      const seen = model.requests.slice(earlier);
      const begun = seen.filter(({ step }) => step === 0).length;
      const closed = seen.length - begun;
      const announced = stderr.match(/^Iteration \d+\/1000/gm)?.length ?? 0;
      // Only the iteration, and the reply, that were under way at the kill may be missing.
      expect(loop).toMatchObject({ running: false, outcome: null });
      expect(loop.iterations - saved.length).toBeGreaterThanOrEqual(Math.max(announced, begun - 1));
      expect(loop.iterations - saved.length).toBeLessThanOrEqual(closed);
      expect([seen.length - 1, seen.length]).toContain(loop.modelCalls - paidReplies);
      expect(loop.costUsd).toBeCloseTo(loop.modelCalls * REPLY_USD, 6);

      const iterations = journal(dir, "iteration").map(({ iteration }) => iteration);
      expect(iterations.slice(0, saved.length)).toEqual(saved);
      [saved, paidReplies] = [iterations, loop.modelCalls];
    }

    finishing = true;
    const last = await ralph("resume");
    expect(last.code, last.stderr).toBe(0);
    const { loop } = await status({ ralph });
    expect(loop).toMatchObject({ outcome: "complete", iterations: saved.length + 1, modelCalls: paidReplies + 2 });
    expect(saved.map(({ number }) => number)).toEqual(saved.map((_, index) => index + 1));
    expect(saved.length).toBeGreaterThan(0);

    sh("git gc -q --prune=now && git fsck --no-dangling");
    for (const { number, closingWords } of saved) {
      await ralph("restore", String(number));
      expect([read("work.txt"), exists("done")]).toEqual([closingWords, false]);
    }
    await ralph("undo", "1");
    expect(sh("git status --porcelain")).toBe("");
    if (process.env.KILLS)
      console.log(
        `${line}: ${loop.iterations} iterations, ${model.requests.length} requests, ${loop.modelCalls} counted`,
      );
  },
  120_000 + KILLS * 30_000,
);
