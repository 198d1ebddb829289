import { expect, test } from "vitest";
import { PROOF_CASES, playProof } from "../play-proof.ts";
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

/** `npm run bench -- proof-rates` plays all the cases. */
const PROOF_SAMPLE = [
  "new-export-with-test",
  "new-python-module-with-test",
  "new-go-function-with-test",
  "rust-fix-with-inline-test",
  "linted-before-tested",
  "built-before-tested",
  "test-asserts-nothing",
];

test.for(PROOF_SAMPLE)("the task %s gets its status, on its real runner", { timeout: 300_000 }, (name, { skip }) => {
  const task = PROOF_CASES.find((task) => task.name === name);
  const missing = missingPrograms(task);
  skip(missing.length > 0 && process.env.CI !== "true", `needs ${missing.join(" and ")}`);
  const { isRight, output } = playProof(task);
  expect(isRight, output).toBe(true);
});
