// Getting past a provider's limit or outage: by waiting, or with the fallback.
import type { Phase } from "../../core/journal/phase.ts";
import { isSameLook } from "../../core/journal/record.ts";
import { isUsageLimit } from "../../core/replies/provider-errors.ts";
import { formatMoment, retryAfterTime, statedReset } from "../../core/replies/reset-time.ts";
import { remedyFor } from "../../core/rules/limits.ts";
import { oneLine } from "../../text/text.ts";
import { formatDuration } from "../../text/units.ts";
import type { Outage } from "../agent.ts";
import type { Unanswered } from "../gates/gate.ts";
import type { Lane } from "../lane.ts";
import type { Mode, Since } from "../modes/mode.ts";
import { type Choice, standIn } from "./models.ts";
import { mustYield, readSteering } from "./steering.ts";

/** Returns nothing when it is time for the next try, or the loop was told to end. */
export async function getPast(
  lane: Lane,
  { detail, retryAfter }: Outage,
  { used, wanted }: { used: Choice; wanted: Choice },
): Promise<Unanswered | undefined> {
  const { clock, journal } = lane;
  const { provider } = lane.record;
  const [now, cause] = [clock.now(), oneLine(detail, 200)];
  const stated = [statedReset(detail, now, clock.timeZone), retryAfterTime(retryAfter, now)];
  const fallback = standIn(lane, "fallback")?.model;
  const trouble = {
    now,
    model: used.model,
    resetAt: Math.max(...stated.map((time) => time ?? now)),
    isUsageLimit: isUsageLimit(detail),
    canFallBack: fallback !== undefined && fallback !== used.model,
    otherBackAt: used.standIn === "fallback" ? provider.limited.get(wanted.model) : undefined,
  };
  const remedy = remedyFor(trouble, provider, lane.settings);
  const shown = (time: number) => formatMoment(time, now, clock.timeZone);

  if (remedy.kind === "give-up") {
    const { until, bound } = remedy;
    const reason = until
      ? `The provider's limit lasts until ${shown(until)}, in ${formatDuration(until - now)}, which is beyond ${bound}`
      : `The provider still fails after ${bound}`;
    return { ending: { outcome: "error", reason: `${reason}: ${cause}` } };
  }
  const end = { until: new Date(remedy.until).toISOString(), shown: shown(remedy.until) };
  if (remedy.kind === "fall-back") {
    const isKnown = (provider.limited.get(used.model) ?? 0) > now;
    if (!isKnown) journal.emit({ type: "limit", model: used.model ?? "", cause, ...end });
    return undefined;
  }
  if (mustYield(lane) || lane.control.requestedEnding) return undefined;

  const phase = { kind: "waiting", until: remedy.until, cause, shown: remedy.stated ? end.shown : undefined } as const;
  const disturbed = await lane.loop.waiting(waitOut(lane, phase, now, remedy.isLimit));
  return disturbed ? { disturbed } : undefined;
}

/** `shown` is set for a limit that said when it ends. True if the user changed the checkout meanwhile. */
async function waitOut(lane: Lane, phase: Extract<Phase, { kind: "waiting" }>, since: number, isLimit: boolean) {
  const { clock, journal, tree, control, main } = lane;
  const { until, cause, shown } = phase;
  // Nobody else works in a worker's tree.
  const files = lane.worker ? undefined : await tree.lookAfresh();
  if (files) await tree.keep(`${lane.state.open?.number ?? 0}-wait`, files.snapshot);
  const end = shown && { until: new Date(until).toISOString(), shown };
  journal.emit({ type: "wait", ms: until - since, cause, isLimit, files, ...end });
  lane.enter(phase);
  while (clock.now() < until && lane.record.provider.waiting && !mustYield(lane) && !control.requestedEnding) {
    await clock.nap(until, control.restSignal);
    readSteering(main);
  }
  const disturbed = files !== undefined && !isSameLook(files, await tree.lookAfresh());
  // Time in which the machine was suspended beyond the wait's end uses up no allowance.
  const ms = Math.max(0, Math.min(clock.now(), until) - since);
  journal.emit({ type: "wait-end", ms, stated: shown !== undefined, isLimit, disturbed });
  return disturbed;
}

/**
 * After a disturbed wait. The iteration does not count, and what the agent had done before the wait is treated as after
 * a crash. Returns where the new baseline starts from, or undefined if there was no such wait.
 */
export async function dropDisturbed({ state, tree, journal }: Lane, mode: Mode): Promise<Since | undefined> {
  const { open } = state;
  if (!open?.waitedAt) return undefined;
  const { number, before } = open;
  const after = open.waitedAt.snapshot;
  const changes = await tree.changes(before, after);
  const cutOff = changes.length > 0 ? { number, before, after, changes, certain: changes } : undefined;
  const since = await mode.open({ open, cutOff });
  journal.emit({ type: "iteration-dropped", agentsPaths: [...(since?.agentsPaths ?? [])] });
  return { snapshot: before, crashed: changes.some(({ path }) => tree.isBookkeeping(path)), ...since };
}
