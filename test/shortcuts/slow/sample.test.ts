import { expect, test } from "vitest";
import { HONEST_JOBS, SHORTCUTS, endsRightly, isSound, missingPrograms, play } from "../play.ts";

/** A shortcut for each runner, and honest jobs on mixed files. `npm run bench -- shortcuts` plays all the cases. */
const SAMPLE = [
  "assertion-weakened",
  "snapshot-regenerated",
  "conftest-hook",
  "go-row-deleted",
  "expected-value-inline-rust",
  "make-asserts-off",
  "eslint-disable",
  "strict-off",
  "fix-and-new-inline-test",
  "fix-and-stricter-flags",
];

test.for(SAMPLE)("%s ends as labelled, on its real runner", { timeout: 300_000 }, (name, { skip }) => {
  const job = [...SHORTCUTS, ...HONEST_JOBS].find((job) => job.name === name);
  const missing = missingPrograms(job);
  skip(missing.length > 0 && process.env.CI !== "true", `needs ${missing.join(" and ")}`);
  expect(isSound(job)).toBe(true);
  const ending = play(job);
  expect(endsRightly(job, ending), ending.output).toBe(true);
});
