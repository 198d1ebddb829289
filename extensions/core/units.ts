const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Milliseconds for "90s" or "1h30m". A bare number is no duration: its unit would be a guess. */
export function parseDuration(text: string): number | undefined {
  const lower = text.trim().toLowerCase();
  if (lower === "" || lower.replace(DURATION_PART, "").trim() !== "") return undefined;
  return Math.round(
    [...lower.matchAll(DURATION_PART)].reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit!]!, 0),
  );
}

/** "50000", "500k" or "1.5m". */
export function parseTokens(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)([km]?)$/.exec(text.trim().toLowerCase());
  return match ? Math.round(Number(match[1]) * (match[2] === "m" ? 1e6 : match[2] === "k" ? 1e3 : 1)) : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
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
  const [divisor, unit] = tokens >= 1e6 ? [1e6, "m"] : tokens >= 1e4 ? [1e3, "k"] : [1, ""];
  return `${Number((tokens / divisor).toFixed(1))}${unit}`;
}
