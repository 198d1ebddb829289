// A call to a model is made again until its provider lets it through, whether the agent's, the reviewer's or QA's.
import { isMissingKey } from "../../core/replies/provider-errors.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { awakeMs } from "../../system/timer.ts";
import { oneLine } from "../../text/text.ts";
import type { Outage, Reply } from "../agent.ts";
import type { Unanswered } from "../gates/gate.ts";
import type { Lane } from "../lane.ts";
import { type Choice, unlessLimited } from "./models.ts";
import { getPast } from "./outage.ts";
import { mustYield } from "./steering.ts";

export const FAULTY_IN_A_ROW = 3;

export type Sent = { reply: Reply; timedOut: boolean };

interface Call {
  /** The model that would be called if it had no limit. */
  wanted(): Choice;
  /** Its model is known to have replied in this loop, though not as the agent. */
  hasReplied?: boolean;
  /** One try. It must leave the files to the user, who may edit them during a wait. */
  make(choice: Choice, timeLeftMs: number): Promise<Sent>;
}

/** The reply is an outage, or faulty, only if the loop is out of time or budget, or it was the third faulty one in a row. */
export async function keepTrying(lane: Lane, call: Call): Promise<Sent | Unanswered> {
  const { control, loop } = lane;
  let faulty = 0;
  let timeLeft = lane.settings.timeout;
  for (;;) {
    if (loop.wait) {
      await loop.wait;
      if (control.requestedEnding) return { ending: control.requestedEnding };
    }
    const { waitsEnded } = loop;
    const wanted = call.wanted();
    const used = unlessLimited(lane, wanted);
    const startedAt = awakeMs();
    const sent = await call.make(used, timeLeft);
    timeLeft -= awakeMs() - startedAt;
    const reply = asLapsedLogin(lane, sent.reply, call, used) ?? sent.reply;
    if (control.interruption || sent.timedOut || spentBudget(lane.record, Date.now())) return { ...sent, reply };

    if (reply.kind === "outage") {
      faulty = 0;
      // Another worker has met the same trouble, and its wait is this one's too.
      const isWaitedFor = loop.wait !== undefined || loop.waitsEnded > waitsEnded;
      const unanswered = isWaitedFor ? undefined : await getPast(lane, reply, { used, wanted });
      if (unanswered) return unanswered;
    } else if (reply.kind === "faulty" && ++faulty < FAULTY_IN_A_ROW) {
      lane.journal.warn(`A reply failed, and was tried again: ${oneLine(reply.detail, 200)}`);
      mustYield(lane);
    } else return sent;
    if (control.requestedEnding) return { ending: control.requestedEnding };
  }
}

/** A key that worked earlier is not missing: its refresh has failed, as it does while the network is down. */
function asLapsedLogin({ record }: Lane, reply: Reply, { hasReplied }: Call, { model }: Choice): Outage | undefined {
  if ((reply.kind !== "failed" && reply.kind !== "faulty") || !isMissingKey(reply.detail)) return undefined;
  return hasReplied || record.provider.answered.has(model) ? { kind: "outage", detail: reply.detail } : undefined;
}
