export const DAY_MS = 86_400_000;
export const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
/** Node's timers fire at once beyond 2^31 ms, a little under 25 days. */
export const LONGEST_MS = 24 * DAY_MS;
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Milliseconds for "90s" or "1h30m". A bare number other than 0 is no duration: its unit would be a guess. */
export function parseDuration(text: string): number | undefined {
  const lower = text.trim().toLowerCase();
  if (lower === "0") return 0;
  if (lower === "" || lower.replace(DURATION_PART, "").trim() !== "") return undefined;
  const parts = [...lower.matchAll(DURATION_PART)].map(([, amount, unit]) => Number(amount) * UNIT_MS[unit!]!);
  return Math.round(parts.reduce((sum, ms) => sum + ms, 0));
}

/** "50000", "500k" or "1.5m". Not "500.000", whose point may as well mark thousands. */
export function parseTokens(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+(?=[km]))?)([km]?)$/.exec(text.trim().toLowerCase());
  return match ? Math.round(Number(match[1]) * (match[2] === "m" ? 1e6 : match[2] === "k" ? 1e3 : 1)) : undefined;
}

export const sumOf = <Field extends string>(items: readonly Record<NoInfer<Field>, number>[], field: Field) =>
  items.reduce((sum, item) => sum + item[field], 0);

export function formatDuration(ms: number): string {
  if (Math.round(ms) < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 10 && seconds % 60) return `${minutes}m${seconds % 60}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h${minutes % 60 ? `${minutes % 60}m` : ""}`;
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function formatTokens(tokens: number): string {
  const scaled = (divisor: number) => Number((tokens / divisor).toFixed(1));
  if (tokens < 10_000) return String(tokens);
  return scaled(1e3) < 1000 ? `${scaled(1e3)}k` : `${scaled(1e6)}m`;
}
