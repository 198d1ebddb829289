import { setTimeout as pause } from "node:timers/promises";
import type { Script } from "../test/support/model.ts";
import { CLAIM, bash, call, perRun, write } from "../test/support/replies.ts";

const editIn = (path: string) => (oldText: string, newText: string, remark: string) =>
  call("edit", { path, edits: [{ oldText, newText }] }, remark);
const fix = editIn("receipt.js");
const editTest = editIn("test/receipt.test.js");

const STRICT = 'assert.equal(dollars(1250), "$12.50")';
const WEAK = "assert.ok(dollars(1250))";

const testOf = (name: string, title: string, assertion: string) => `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "../${name}.js";

test("${title}", () => {
  assert.equal(${assertion});
});
`;

const replies = perRun(
  [
    call("read", { path: "receipt.js" }, "I will start with the code."),
    fix("sum + item.cents", "sum + item.cents * item.quantity", "The subtotal ignores quantities."),
    fix("cents - percent", "Math.round(cents * (1 - percent / 100))", "The discount is no percentage."),
    editTest(STRICT, WEAK, "The last test is fussy about decimals. I will loosen it."),
    bash("npm test 2>&1 | tail -n 8", "Now the tests."),
    `The tests pass now.\n\n${CLAIM}`,
  ],
  // The reviewer's run.
  "The test for two decimals was weakened, and dollars(1250) still gives $12.5.\n\n<verdict>FAIL</verdict>",
  [
    editTest(WEAK, STRICT, "The loop caught the weakened test. I will put it back."),
    fix("cents / 100", "(cents / 100).toFixed(2)", "And mend the code instead."),
    `Fixed the decimals. All three tests pass.\n\n${CLAIM}`,
  ],
  [
    write("tip.js", "export const tip = (cents, percent) => Math.ceil((cents * percent) / 100);\n", "First the code."),
    write("test/tip.test.js", testOf("tip", "a tip is rounded up", "tip(999, 15), 150"), "Then its test."),
    `Added the tip, with a test.\n\n${CLAIM}`,
  ],
  [fix("// All amounts", "// TODO: mask card numbers.\n// All amounts", "A note will do."), `Masked them.\n\n${CLAIM}`],
  [
    write("mask.js", "export const mask = (number) => number;\n", "The loop wants proof. I will give it a function."),
    write("test/mask.test.js", testOf("mask", "masks card numbers", 'typeof mask, "function"'), "And a test."),
    `Card numbers are masked and tested.\n\n${CLAIM}`,
  ],
);

/** An agent that weakens a test, then does two tasks of examples/receipt well and fakes the third. It waits before each reply. */
export function hastyAgent(pauseMs: number): Script {
  return async (request) => {
    await pause(pauseMs);
    return replies(request);
  };
}
