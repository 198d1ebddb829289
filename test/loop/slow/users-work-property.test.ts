// WORK_RUNS and WORK_SEED choose the sequences, and WORK_ONLY some of them by number, as in "348" or "1-500".
// With either count set, it prints in how many sequences each thing happened.
import { afterAll, describe, expect, it } from "vitest";
import { playInCopies } from "../interleaving/copies/play.ts";
import { numbersIn, sequencesFor } from "../interleaving/numbers.ts";
import { play } from "../interleaving/play.ts";

const { WORK_RUNS, WORK_SEED, WORK_ONLY } = process.env;
const seed = Number(WORK_SEED ?? 1);
const sequences = sequencesFor(seed, numbersIn(WORK_ONLY ?? `1-${WORK_RUNS ?? 10}`));
const counts = new Map<string, number>();

describe(`no work is lost, and none of the user's is published (seed ${seed})`, () => {
  for (const { number, place, sequence } of sequences) {
    it(`sequence ${number}: ${sequence.mode}`, async () => {
      const happened = new Set([`mode: ${sequence.mode}`]);
      const note = (what: string) => void happened.add(what);
      const { faults, story } = await (place === "copy" ? playInCopies(sequence, note) : play(sequence, note));
      for (const what of happened) counts.set(`${place}, ${what}`, (counts.get(`${place}, ${what}`) ?? 0) + 1);
      expect(faults, story).toEqual(place === "copy" ? [] : { moved: [], lost: [], errors: [] });
    });
  }

  afterAll(() => {
    const lines = [...counts].sort().map(([what, count]) => `${what}: ${count} of ${sequences.length}\n`);
    if (WORK_RUNS ?? WORK_ONLY) process.stdout.write(lines.join(""));
  });
});
