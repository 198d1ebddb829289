// Getting past a provider's limit or outage: by waiting, or with the fallback.
import type { Ending } from "../../core/journal/outcome.ts";
import { isSamePosition } from "../../core/journal/position.ts";
import type { Look } from "../../core/journal/record.ts";
import { formatMoment, retryAfterTime, statedReset } from "../../core/replies/reset-time.ts";
import { remedyFor } from "../../core/rules/limits.ts";
import { oneLine } from "../../core/text/text.ts";
import { formatDuration } from "../../core/text/units.ts";
import type { Outage } from "../agent.ts";
import type { Loop } from "../loop.ts";
import type { Mode, Since } from "../modes/mode.ts";
import { standIn, wantedModel } from "./models.ts";
import { mustYield, readSteering } from "./steering.ts";

/** "disturbed": the user changed the checkout during the wait, so the iteration cannot go on. */
export async function getPast(loop: Loop, { detail, retryAfter }: Outage): Promise<"go on" | "disturbed" | Ending> {
  const { clock, journal, record } = loop;
  const { provider } = record;
  const [now, cause] = [clock.now(), oneLine(detail, 200)];
  const stated = [statedReset(detail, now, clock.timeZone), retryAfterTime(retryAfter, now)];
  const fallback = standIn(loop, "fallback")?.model;
  const trouble = {
    now,
    resetAt: Math.max(...stated.map((time) => time ?? now)),
    canFallBack: fallback !== undefined && fallback !== provider.model,
    otherBackAt: provider.standIn === "fallback" ? provider.limited.get(wantedModel(loop).model) : undefined,
  };
  const remedy = remedyFor(trouble, provider, loop.settings);
  const shown = (time: number) => formatMoment(time, now, clock.timeZone);

  if (remedy.kind === "give-up") {
    const { until, bound } = remedy;
    const reason = until
      ? `The provider's limit lasts until ${shown(until)}, in ${formatDuration(until - now)}, which is beyond ${bound}`
      : `The provider still fails after ${bound}`;
    return { outcome: "error", reason: `${reason}: ${cause}` };
  }
  const end = { until: new Date(remedy.until).toISOString(), shown: shown(remedy.until) };
  if (remedy.kind === "fall-back") {
    journal.emit({ type: "limit", model: provider.model ?? "", cause, ...end });
    return "go on";
  }
  if (mustYield(loop) || loop.control.requestedEnding) return "go on";

  const files = await loop.tree.capture();
  await loop.tree.keep(`${record.open?.number}-wait`, files.snapshot);
  journal.emit({ type: "wait", ms: remedy.until - now, cause, files, ...(remedy.stated && end) });
  loop.enter({ kind: "waiting", until: remedy.until, cause, shown: remedy.stated ? end.shown : undefined });
  while (clock.now() < remedy.until && provider.waiting && !mustYield(loop) && !loop.control.requestedEnding) {
    await clock.nap(remedy.until, loop.control.restSignal);
    readSteering(loop);
  }
  const disturbed = !isSameLook(files, await loop.tree.capture());
  // Time in which the machine was suspended beyond the wait's end uses up no allowance.
  const ms = Math.max(0, Math.min(clock.now(), remedy.until) - now);
  journal.emit({ type: "wait-end", ms, stated: remedy.stated, disturbed });
  return disturbed ? "disturbed" : "go on";
}

function isSameLook(a: Look, b: Look): boolean {
  return a.snapshot === b.snapshot && (!a.position || !b.position || isSamePosition(a.position, b.position));
}

/**
 * After a disturbed wait. The iteration does not count, and what the agent had done before the wait is treated as after
 * a crash. Returns where the new baseline starts from, or undefined if there was no such wait.
 */
export async function dropDisturbed({ record, tree, journal }: Loop, mode: Mode): Promise<Since | undefined> {
  const { open } = record;
  if (!open?.waitedAt) return undefined;
  const { number, before } = open;
  const after = open.waitedAt.snapshot;
  const changes = await tree.changes(before, after);
  const cutOff = changes.length > 0 ? { number, before, after, changes, certain: changes } : undefined;
  const since = await mode.open({ open, cutOff });
  journal.emit({ type: "iteration-dropped", agentsPaths: [...(since?.agentsPaths ?? [])] });
  return { snapshot: before, crashed: changes.some(({ path }) => tree.isBookkeeping(path)), ...since };
}
