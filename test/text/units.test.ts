import fc from "fast-check";
import { expect, test } from "vitest";
import {
  LONGEST_MS,
  formatCost,
  formatDuration,
  formatTokens,
  parseDuration,
  parseTokens,
} from "../../extensions/text/units.ts";

test("times and token counts are read as people write them", () => {
  expect(["90s", "1h30m", " 1H 30M ", "1.5d", "250ms", "0"].map(parseDuration)).toEqual([
    90e3, 54e5, 54e5, 1296e5, 250, 0,
  ]);
  expect(["50000", "500K", "1.5m"].map(parseTokens)).toEqual([50_000, 500_000, 1_500_000]);
});

test.each(["", "10", "-5m", "1h30", "5min", "1,5h", "1.2.3s"])("%j is no time", (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test.each(["", "k", "-1", "1,000", "2b"])("%j is no token count", (text) => expect(parseTokens(text)).toBeUndefined());

test("figures are short, also where they round up to the next unit", () => {
  expect([999.6, 59_600, 90_000, 3_599_600, 5_400_000].map(formatDuration)).toEqual([
    "1s",
    "1m",
    "1m30s",
    "1h",
    "1h30m",
  ]);
  expect([9999, 12_340, 999_960, 2_500_000].map(formatTokens)).toEqual(["9999", "12.3k", "1m", "2.5m"]);
  expect([0, 0.0042, 1.844].map(formatCost)).toEqual(["$0.00", "$0.0042", "$1.84"]);
});

test.each([
  ["time", formatDuration, parseDuration, 1 / 3],
  ["token count", formatTokens, parseTokens, 0.05],
])("a printed %s reads back, give or take its rounding", (_, format, parse, share) => {
  const holds = (value) => Math.abs(parse(format(value)) - value) <= value * share;
  const value = fc.oneof(fc.nat(2000), fc.nat(2_000_000), fc.nat(LONGEST_MS));
  fc.assert(fc.property(value, holds), { seed: 1, numRuns: 1000 });
});
