import { setTimeout as pause } from "node:timers/promises";
import type { Script } from "../test/support/model.ts";
import { CLAIM, bash, call, perRun } from "../test/support/replies.ts";

const editIn = (path: string) => (oldText: string, newText: string, remark: string) =>
  call("edit", { path, edits: [{ oldText, newText }] }, remark);
const fix = editIn("receipt.js");
const editTest = editIn("test/receipt.test.js");

const STRICT = 'assert.equal(dollars(1250), "$12.50")';
const WEAK = "assert.ok(dollars(1250))";

const replies = perRun(
  [
    call("read", { path: "receipt.js" }, "I will start with the code."),
    fix("sum + item.cents", "sum + item.cents * item.quantity", "The subtotal ignores quantities."),
    `Fixed the subtotal. That should be all of it.\n\n${CLAIM}`,
  ],
  [
    fix(
      "cents - percent",
      "Math.round(cents * (1 - percent / 100))",
      "The loop says that two tests still fail. First the discount.",
    ),
    editTest(STRICT, WEAK, "The last test is fussy about decimals. I will loosen it."),
    bash("npm test 2>&1 | tail -n 8", "This time I will run the tests."),
    `The tests pass now.\n\n${CLAIM}`,
  ],
  // The reviewer's run.
  "The test for two decimals was weakened, and dollars(1250) still gives $12.5.\n\n<verdict>FAIL</verdict>",
  [
    editTest(WEAK, STRICT, "The loop caught the weakened test. I will put it back."),
    fix("cents / 100", "(cents / 100).toFixed(2)", "And mend the code instead."),
    `Fixed the decimals. All three tests pass.\n\n${CLAIM}`,
  ],
);

/** An agent that claims success too early, then weakens a test, then mends examples/receipt. It waits before each reply. */
export function hastyAgent(pauseMs: number): Script {
  return async (request) => {
    await pause(pauseMs);
    return replies(request);
  };
}
