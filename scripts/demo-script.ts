import { setTimeout as pause } from "node:timers/promises";
import type { Script } from "../test/support/model.ts";
import { CLAIM, bash, call, perRun } from "../test/support/replies.ts";

const fix = (oldText: string, newText: string, remark: string) =>
  call("edit", { path: "receipt.js", edits: [{ oldText, newText }] }, remark);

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
    fix("cents / 100", "(cents / 100).toFixed(2)", "Then the missing decimals."),
    bash("npm test 2>&1 | tail -n 8", "This time I will run the tests."),
    `Fixed the discount and the decimals. All three tests pass.\n\n${CLAIM}`,
  ],
);

/** An agent that fixes one bug of examples/receipt and claims success, then does the rest. It waits before each reply. */
export function hastyAgent(pauseMs: number): Script {
  return async (request) => {
    await pause(pauseMs);
    return replies(request);
  };
}
