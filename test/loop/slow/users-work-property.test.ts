// WORK_RUNS and WORK_SEED choose the sequences. With WORK_RUNS set, it prints in how many of them each thing happened.
import { afterAll, describe, expect, it } from "vitest";
import { play } from "../interleaving/play.ts";
import { drawSequences } from "../interleaving/sequences.ts";

const numRuns = Number(process.env.WORK_RUNS ?? 6);
const seed = Number(process.env.WORK_SEED ?? 1);
const counts = new Map<string, number>();

describe(`the user's work is in place, or named with a command that gets it back (seed ${seed})`, () => {
  it.for(drawSequences(seed, numRuns))("sequence %$: $mode", async (drawn) => {
    const happened = new Set([`mode: ${drawn.mode}`]);
    const { faults, story } = await play(drawn, (what) => happened.add(what));
    for (const what of happened) counts.set(what, (counts.get(what) ?? 0) + 1);
    expect(faults, story).toEqual({ moved: [], lost: [], errors: [] });
  });

  afterAll(() => {
    const lines = [...counts].sort().map(([what, count]) => `${what}: ${count} of ${numRuns}\n`);
    if (process.env.WORK_RUNS) process.stdout.write(lines.join(""));
  });
});
