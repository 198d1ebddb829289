// What tests of loops have in common.
import { expect } from "vitest";
import type { Rpc } from "./rpc.ts";

/** Pi's own retries, without their waits. */
export const QUICK_RETRIES = { retry: { baseDelayMs: 1 } };

/** The summary of the `nth` loop that ends in this Pi. */
export const ending = (pi: Rpc, nth = 1) => pi.notice(/^[✓◆?○✗!■] .* after \d+ iteration/, nth);

export async function status({
  ralph,
}: {
  ralph(name: string, flag: string): Promise<{ stdout: string; stderr: string }>;
}) {
  const { stdout, stderr } = await ralph("status", "--json");
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** The cause is named, with no stack trace. */
export function expectError({ code, stderr }: { code: number | null; stderr: string }, cause: RegExp) {
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
}

/** A project whose `npm test` fails until `sum.js` adds. */
export const BROKEN_SUM = {
  "package.json": `${JSON.stringify({ type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "sum.js": "export const sum = (a, b) => a - b;\n",
  "test/sum.test.js": [
    'import assert from "node:assert";',
    'import { test } from "node:test";',
    'import { sum } from "../sum.js";',
    'test("adds", () => assert.equal(sum(2, 3), 5));',
    "",
  ].join("\n"),
  "test/other.test.js": 'import { test } from "node:test";\ntest("is fine", () => {});\n',
};
export const FIXED_SUM = "export const sum = (a, b) => a + b;\n";
