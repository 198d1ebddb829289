// What to do about a provider's limit or outage.
import { formatDuration } from "../../text/units.ts";
import type { ProviderState } from "../journal/provider.ts";
import type { Settings } from "../journal/settings.ts";

export const MAX_WAIT_MS = 3_600_000;
export const MAX_LIMIT_WAIT_MS = 12 * 3_600_000;
const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 300_000;
const FALL_BACK_AFTER_MS = 120_000;
/** How long a model is left alone when nothing says when it is back. */
const LEAVE_ALONE_MS = 15 * 60_000;

interface Trouble {
  now: number;
  /** The one that failed. */
  model?: string;
  /** When the provider said that it ends. */
  resetAt?: number;
  /** It takes hours, even if it does not say so. */
  isUsageLimit: boolean;
  /** There is a fallback, and it is not what failed. */
  canFallBack: boolean;
  /** The fallback failed, and the model that it stands in for is due back then. */
  otherBackAt?: number;
}

type Remedy =
  /** `stated`: until a time that the provider named. `isLimit`: it counts towards --max-limit-wait. */
  | { kind: "wait"; until: number; stated: boolean; isLimit: boolean }
  | { kind: "fall-back"; until: number }
  /** `bound` is the flag that rules out a wait, with its value. `until` is set for a stated reset. */
  | { kind: "give-up"; bound: string; until?: number };

export function remedyFor(trouble: Trouble, { waits, limited }: ProviderState, settings: Settings): Remedy {
  const { now, model, resetAt = now, isUsageLimit, canFallBack, otherBackAt } = trouble;
  const waited = (isLimit: boolean) => waits.reduce((sum, wait) => sum + (wait.isLimit === isLimit ? wait.ms : 0), 0);
  const backOff = Math.min(FIRST_WAIT_MS * 2 ** waits.length, isUsageLimit ? LEAVE_ALONE_MS : LONGEST_WAIT_MS);
  // A provider that says "in a second" for ever has named no time.
  const stated = resetAt > now + backOff;

  function backingOff(): Remedy {
    const { most, bound } = allowance(settings, isUsageLimit);
    const left = most - waited(isUsageLimit);
    if (left <= 0) return { kind: "give-up", bound };
    return { kind: "wait", until: now + Math.min(backOff, left), stated: false, isLimit: isUsageLimit };
  }
  function untilReset(until: number): Remedy {
    const { most, bound } = allowance(settings, true);
    if (waited(true) + until - now > most) return { kind: "give-up", bound, until };
    return { kind: "wait", until, stated: true, isLimit: true };
  }

  const remedy = stated ? untilReset(resetAt) : backingOff();
  const ownTry = remedy.until ?? Infinity;
  if (otherBackAt !== undefined && otherBackAt < ownTry) return untilReset(Math.max(now, otherBackAt));
  const stillDown = !stated && limited.has(model);
  const tooLong = remedy.kind === "give-up" || waited(true) + waited(false) + ownTry - now > FALL_BACK_AFTER_MS;
  if (!canFallBack || !(tooLong || stillDown)) return remedy;
  return { kind: "fall-back", until: stated ? resetAt : now + LEAVE_ALONE_MS };
}

/** For the waits of one iteration. */
function allowance({ maxWait, maxLimitWait }: Settings, isLimit: boolean): { most: number; bound: string } {
  const byMaxWait = !isLimit || (maxLimitWait === undefined && maxWait !== undefined);
  const most = byMaxWait ? (maxWait ?? MAX_WAIT_MS) : (maxLimitWait ?? MAX_LIMIT_WAIT_MS);
  return { most, bound: `${byMaxWait ? "--max-wait" : "--max-limit-wait"} ${formatDuration(most)}` };
}
