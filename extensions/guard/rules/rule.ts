import type { Places } from "../places.ts";
import type { Call } from "../shell/call.ts";

export interface Rule {
  /** Users write this in `allow` and `deny`, so it never changes. */
  name: string;
  /** Completes a sentence that starts with the command. */
  reason: string;
  instead: string;
  /** Replaces `instead` where the advice depends on the call. `target` is one of the paths that `blocks` gave. */
  insteadOf?(call: Call, places: Places, target?: string): string;
  /** True to block the call, or the paths among its words that are the cause. */
  blocks(call: Call, places: Places): boolean | string[];
}
