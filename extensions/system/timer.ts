// Time limits that leave out a suspension: Ctrl+Z, SIGSTOP or a sleeping machine. No clock of Node's leaves out all three.
const TICK_MS = 500;
/** Of a longer gap between two ticks, this process did not run for the rest. */
const LONGEST_GAP_MS = 2 * TICK_MS;

let seenAt = performance.now();
let awake = 0;

/** A clock that stands still in a suspension. It keeps time only while a timer runs. */
export function awakeMs(): number {
  const now = performance.now();
  awake += Math.max(0, Math.min(now - seenAt, LONGEST_GAP_MS));
  seenAt = now;
  return awake;
}

/** Calls `onEnd` once this process has been awake for `ms`. Returns the function that cancels it. */
export function startTimer(ms: number, onEnd: () => void): () => void {
  const endsAt = awakeMs() + ms;
  let timer = setTimeout(tick, Math.max(1, Math.min(ms, TICK_MS)));
  function tick(): void {
    const left = endsAt - awakeMs();
    if (left > 0) timer = setTimeout(tick, Math.min(left, TICK_MS));
    else onEnd();
  }
  return () => clearTimeout(timer);
}
