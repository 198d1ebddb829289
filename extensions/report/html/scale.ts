/** A chart's vertical axis. */
export interface Scale {
  /** Evenly spaced round numbers, from the bottom up. They enclose every value. */
  ticks: number[];
  /** How far below the top a value is drawn, in percent. */
  y(value: number): number;
}

const STEPS = 3;
const ROUND_STEPS = [1, 2, 5, 10];

/** For one finite value or more. */
export function scaleFor(values: readonly number[]): Scale {
  const ticks = ticksAround(Math.min(...values), Math.max(...values));
  // In halves, so that the distance between two huge numbers is a number too.
  const [bottom, top] = [ticks[0]! / 2, ticks.at(-1)! / 2];
  return { ticks, y: (value) => (top === bottom ? 50 : percent((top - value / 2) / (top - bottom))) };
}

function ticksAround(low: number, high: number): number[] {
  if (low === high) return [low];
  const rough = high / STEPS - low / STEPS;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * (ROUND_STEPS.find((round) => round * magnitude >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.min(Math.ceil(high / step) - first, STEPS + 2) + 1;
  const ticks = Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(15)));
  // At the limits of floating point there are no round numbers to be had.
  const sound = ticks.every(Number.isFinite) && new Set(ticks).size === length;
  return sound && ticks[0]! <= low && ticks.at(-1)! >= high ? ticks : [low, high];
}

export function percent(fraction: number): number {
  return Number((fraction * 100).toFixed(3));
}

/** Up to ten round iteration numbers to label, from `first` to `last`. */
export function labelledNumbers(first: number, last: number): number[] {
  const step = [1, 2, 5, 10, 20, 50, 100, 200].find((round) => last / round <= (last < 100 ? 10 : 5)) ?? 500;
  const all = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  return all.filter((number) => number % step === 0);
}
