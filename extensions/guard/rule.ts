import type { Call } from "./call.ts";
import type { Places } from "./places.ts";

export interface Rule {
  /** Users write this in `allow` and `deny`, so it never changes. */
  name: string;
  /** Completes a sentence that starts with the command. */
  reason: string;
  instead: string;
  /** True to block the call, or the paths among its words that are the cause. */
  blocks(call: Call, places: Places): boolean | string[];
}
