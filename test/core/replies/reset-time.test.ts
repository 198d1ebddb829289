import fc from "fast-check";
import { expect, test } from "vitest";
import { formatMoment, retryAfterTime, statedReset } from "../../../extensions/core/replies/reset-time.ts";

const NOW = Date.parse("2026-12-25T22:00:00Z");

test.each([
  ["Try again in ~180 min.", 10_800_000],
  ["Please retry in 37.8s.", 37_800],
  ["Please try again in 1m20.5s. Visit", 80_500],
  ["try again in 250ms", 250],
  ["Resets in 12d 4h.", 292 * 3_600_000],
  ["try again in 4 days, 2 hours and 1 minute", 98 * 3_600_000 + 60_000],
  ["Retry after 30 seconds", 30_000],
  ['{\\"retryDelay\\": \\"34s\\"}', 34_000],
  ['{"type":"usage_limit_reached","resets_at":1798000000,"resets_in_seconds":9568}', 9_568_000],
])("reads the span in: %s", (error, ms) => expect(statedReset(error, NOW)).toBe(NOW + ms));

test.each([
  ["resets 4am", "2026-12-25T22:00Z", "UTC", "2026-12-26T04:00Z"],
  ["resets 4am", "2026-12-25T22:00Z", "Asia/Tokyo", "2026-12-26T19:00Z"],
  ["resets 12am", "2026-12-31T23:59Z", "UTC", "2027-01-01T00:00Z"],
  ["resets 12pm", "2026-12-25T00:00Z", "Asia/Kolkata", "2026-12-25T06:30Z"],
  ["resets 1pm (Europe/Lisbon)", "2026-07-01T09:00Z", "America/New_York", "2026-07-01T12:00Z"],
  ["resets 4am (America/New_York)", "2026-03-08T04:00Z", "UTC", "2026-03-08T08:00Z"],
  ["resets 4am (America/New_York)", "2026-11-01T03:00Z", "UTC", "2026-11-01T09:00Z"],
  ["resets 11:55pm", "2026-12-26T00:01Z", "UTC", "2026-12-25T23:55Z"],
  ["try again at 9:35 AM.", "2026-12-25T08:00Z", "Europe/Berlin", "2026-12-25T08:35Z"],
  ["try again at Dec 26th, 2026 2:24 AM.", "2026-12-25T22:00Z", "America/Los_Angeles", "2026-12-26T10:24Z"],
  ["resets Jan 2 at 10am", "2026-12-30T22:00Z", "UTC", "2027-01-02T10:00Z"],
  ["resets at 23:30 UTC", "2026-12-25T22:00Z", "Asia/Tokyo", "2026-12-25T23:30Z"],
  ["will reset at 2026-12-26T03:00:00+01:00", "2026-12-25T22:00Z", "UTC", "2026-12-26T02:00Z"],
  ["will reset at 2026-12-26 08:00:00 +0800", "2026-12-25T22:00Z", "UTC", "2026-12-26T00:00Z"],
  ["will reset at 2026-12-26 08:00:00 (UTC+8)", "2026-12-25T22:00Z", "UTC", "2026-12-26T00:00Z"],
  ["You will regain access on 2027-01-01 at 00:00 UTC.", "2026-12-25T22:00Z", "Asia/Tokyo", "2027-01-01T00:00Z"],
  ['{"resets_at":1798243200}', "2026-12-25T22:00Z", "Asia/Tokyo", "2026-12-26T00:00Z"],
])("reads %s, at %s in %s, as %s", (error, now, zone, end) =>
  expect(statedReset(error, Date.parse(now), zone)).toBe(Date.parse(end)),
);

test.each([
  "Try again later.",
  "try again in 3 steps",
  "retry 2 of 3",
  "resets 4am (Middle/Earth)",
  "connection reset",
  "Your limit will reset at 2026-12-26 05:38:28",
  "Your limit will reset at 2026-12-26T05:38:28",
  "Your limit will reset at 05:38",
  "resets at 5pm CST",
  "resets at 17:00 UTC+8",
])("finds no time to trust in: %s", (error) => expect(statedReset(error, NOW)).toBeUndefined());

test("a time of day is within the next day, and shows as it was said, in any zone", () => {
  const zones = fc.constantFrom("Pacific/Kiritimati", "Pacific/Pago_Pago", "Australia/Lord_Howe", "Europe/Lisbon");
  const moments = fc.integer({ min: NOW, max: NOW + 366 * 86_400_000 });
  fc.assert(
    fc.property(zones, moments, fc.constantFrom("00:00", "04:30", "12:00", "23:59"), (zone, now, time) => {
      const end = statedReset(`resets ${time} (${zone})`, now)!;
      expect(formatMoment(end, now, zone).slice(-5)).toBe(time);
      expect(end - now).toBeGreaterThan(-15 * 60_000);
      expect(end - now).toBeLessThan(25 * 3_600_000);
    }),
    { seed: 1 },
  );
});

test("retry-after is seconds or a date", () => {
  const headers = ["120", "Fri, 25 Dec 2026 23:00:00 GMT", "soon", "-1", undefined];
  expect(headers.map((header) => retryAfterTime(header, NOW))).toEqual([
    NOW + 120_000,
    NOW + 3_600_000,
    undefined,
    undefined,
    undefined,
  ]);
});
