import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { orUndefined } from "../../system/errors.ts";

/** The `kind` of the usage entries that we add. The loop has counted those already. */
export const OUR_USAGE = "ralph";

export type Spending = Pick<AssistantMessage, "provider" | "model" | "usage">;

/** Since Pi 1.8.0. */
interface WithUsage {
  appendUsage?(record: Spending & { kind: string }): void;
}

/** Has Pi's footer and /session count what was spent outside the session, as by a reviewer or a worker. */
export function bookUsage(pi: ExtensionAPI, { provider, model, usage }: Spending): void {
  // It throws once the session has been replaced.
  orUndefined(() => (pi as WithUsage).appendUsage?.({ kind: OUR_USAGE, provider, model, usage }));
}
