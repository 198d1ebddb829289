// When a provider says that its limit ends.
import { DAY_MS, UNIT_MS } from "../../text/units.ts";

const SPANS_MS: typeof UNIT_MS = { ...UNIT_MS, w: 7 * DAY_MS };
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** A limit that "resets 1pm" and still holds at 1:01 is late. It does not mean tomorrow. */
const LATE_MS = 15 * 60_000;

const LEAD = String.raw`\b(?:try again|retry|resets?|available again|regain access)`;
const PART = String.raw`(\d{1,6}(?:\.\d+)?) ?(ms|milliseconds?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|weeks?)(?![a-z])`;
const AFTER = new RegExp(
  String.raw`(?:${LEAD} (?:in|after) (?:~|about )?|retryDelay\W+)((?:${PART}(?:,? (?:and )?)?)+)`,
  "i",
);
const DATE = String.raw`(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?<year>\d{4}))?,? (?:at )?`;
const TIME = String.raw`(?<hour>[01]?\d|2[0-3])(?=:\d\d|\s?[ap]m)(?::(?<minute>[0-5]\d))?(?::\d\d)?\s?(?<half>[ap]m)?`;
const ZONE = String.raw`\s?\(?(?<zone>(?:UTC|GMT)(?:[+-]\d+)?|[a-z]+(?:/[\w+-]+)+|(?:[a-z]{1,2}[sd]|[cew]e|[cemp])t\b)`;
/** "CST" is both China's and Chicago's. */
const CERTAIN_ZONE = /^(?:UTC|GMT)$|\//i;
const AT = new RegExp(`${LEAD} (?:at |on |after )?(?:${DATE})?${TIME}(?:${ZONE})?`, "i");
const OFFSET = String.raw`(?:Z|UTC|GMT)(?![\w+-])|(?:UTC|GMT)?(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?`;
const AT_ISO = new RegExp(
  String.raw`${LEAD} (?:at|on|after) (?<date>\d{4}-\d\d-\d\d)(?:T| | at )(?<time>\d\d:[\d:.]+) ?\(?(?:${OFFSET})`,
  "i",
);
/** Fields of a ChatGPT plan's error. */
const IN_SECONDS = /resets_in_seconds\W+(\d{1,9})\b/;
const AT_EPOCH = /resets_at\W+(\d{10})\b/;

export const statesReset = (error: string) =>
  [IN_SECONDS, AT_EPOCH, AFTER, AT, AT_ISO].some((pattern) => pattern.test(error));

/** The moment that the error names, if that can be trusted. `timeZone` is the user's, by default this machine's. */
export function statedReset(error: string, now: number, timeZone?: string): number | undefined {
  // A span comes first, since it holds even if this machine's clock is wrong.
  const span = spanIn(error);
  if (span !== undefined) return now + span;
  const time = AT.exec(error)?.groups;
  if (time) return nextTime(time, now, timeZone);
  const iso = AT_ISO.exec(error)?.groups;
  return (iso ? isoTime(iso) : Number(AT_EPOCH.exec(error)?.[1]) * 1000) || undefined;
}

function spanIn(error: string): number | undefined {
  const seconds = IN_SECONDS.exec(error)?.[1];
  if (seconds) return Number(seconds) * 1000;
  const span = AFTER.exec(error)?.[1]?.toLowerCase();
  if (!span) return undefined;
  const parts = [...span.matchAll(new RegExp(PART, "g"))];
  const unitMs = (unit = "") => SPANS_MS[/^(ms|milli)/.test(unit) ? "ms" : unit.charAt(0)] ?? 0;
  return Math.ceil(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * unitMs(unit), 0));
}

function isoTime({ date, time, sign = "+", hours = "0", minutes = "00" }: Record<string, string | undefined>): number {
  return Date.parse(`${date}T${time}${sign}${hours.padStart(2, "0")}:${minutes}`);
}

/** The `retry-after` header holds seconds, or a date. */
export function retryAfterTime(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  if (/^\s*\d{1,9}(\.\d+)?\s*$/.test(header)) return now + Math.ceil(Number(header) * 1000);
  return (header.endsWith("GMT") && Date.parse(header)) || undefined;
}

function nextTime(said: Record<string, string | undefined>, now: number, ownZone?: string): number | undefined {
  const { month, day, year, hour, minute = 0, half, zone = ownZone } = said;
  // Claude Code and Codex write "4am" by this machine's clock. A server's bare "05:38" is by its own, as Z.ai's is.
  const isCertain = said.zone ? CERTAIN_ZONE.test(said.zone) : half !== undefined;
  if (!isCertain || !isKnownZone(zone)) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const today = new Date(wallTime(now, zone));
  const on = (...date: [number, number, number]) => momentOf(Date.UTC(...date, hours, Number(minute)), zone);
  const around = [-1, 0, 1];
  if (!month) {
    const days = around.map((step) => on(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + step));
    return days.find((moment) => moment > now - LATE_MS);
  }
  const years = year ? [Number(year)] : around.map((step) => today.getUTCFullYear() + step);
  const dates = years.map((each) => on(each, MONTHS.indexOf(month.toLowerCase()), Number(day)));
  return dates.sort((a, b) => Math.abs(a - now) - Math.abs(b - now))[0];
}

function isKnownZone(timeZone?: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en-US", { timeZone }));
  } catch {
    return false;
  }
}

/** What the zone's clocks show at `moment`, to the minute, counted as if that were UTC. */
function wallTime(moment: number, timeZone?: string): number {
  const n = "numeric";
  const fields = { year: n, month: n, day: n, hour: n, minute: n, hourCycle: "h23", timeZone } as const;
  const parts = new Intl.DateTimeFormat("en-US", fields).formatToParts(moment);
  const field = (name: string) => Number(parts.find(({ type }) => type === name)?.value);
  return Date.UTC(field("year"), field("month") - 1, field("day"), field("hour"), field("minute"));
}

/** The second step is for a change to or from summer time, which gives the first guess another offset. */
function momentOf(wall: number, timeZone?: string): number {
  const step = (guess: number) => guess + wall - wallTime(guess, timeZone);
  return step(step(wall));
}

/** "13:00" today, and otherwise "2027-01-10 13:00". */
export function formatMoment(moment: number, now: number, timeZone?: string): string {
  const [then = "", today = ""] = [moment, now].map((each) => new Date(wallTime(each, timeZone)).toISOString());
  const [date, time] = [then.slice(0, 10), then.slice(11, 16)];
  return today.startsWith(date) ? time : `${date} ${time}`;
}
