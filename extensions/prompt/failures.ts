// What fails now, for the brief and for a hard reset.
import type { CheckResult } from "../core/journal/check.ts";
import { checkCommands } from "../core/journal/job.ts";
import { lastIteration, standingOf } from "../core/journal/lanes.ts";
import { clip, count, fenced, joinParts, oneLine } from "../text/text.ts";
import { type Briefed, andMore, bullets, section } from "./parts.ts";

const FAILURE_BYTES = 2300;
/** A line that only lists a failed test says nothing once the names stand above it. */
const LISTING = /^\s*(?:[×✕] .*|FAILED \S+::.*|test .* \.\.\. FAILED|=+ short test summary info =+)\n?/gm;

/** What fails now, the current task's own verification first. */
export function failures(briefed: Briefed): CheckResult[] {
  const { job, mode, awaitsBaseline } = briefed.record;
  const { task } = briefed;
  const last = lastIteration(briefed);
  const own = last?.task && last.task.key === task?.key ? last.task.verification : undefined;
  const tried = mode === "ratchet" && last?.discarded ? last.checks : [];
  // The baseline to come runs the commands again, but not a plan's own check.
  const inPlace = standingOf(briefed).checks.filter(
    ({ command }) => !awaitsBaseline || checkCommands(job.settings).includes(command),
  );
  const all = [...(own ? [own] : []), ...tried, ...inPlace].filter((check) => !check.passed);
  return all.filter((check, index) => all.findIndex((other) => other.command === check.command) === index);
}

/** The failing tests come before any traceback, which gets the room that they leave. */
function failureText({ failedTests, excerpt, headline, log }: CheckResult): string {
  const { names = [], total = 0 } = failedTests ?? {};
  const listed = total > 0 ? `${count(total, "test fails", "tests fail")}:\n${bullets(andMore(names, total))}` : "";
  const output = (total > 0 ? excerpt.replace(LISTING, "") : excerpt).trim() || headline;
  const room = FAILURE_BYTES - Buffer.byteLength(listed);
  return joinParts([
    listed,
    fenced(
      clip(output, room)
        .replace(/\n.*…$/, "\n…")
        .replace(/`{4,}/g, "```"),
    ),
    log && `The whole output is in ${log}.`,
  ]);
}

export function whatFails(briefed: Briefed): string {
  const [first, ...others] = failures(briefed);
  if (!first) return "";
  const headlines = others.map((check) => `${oneLine(check.command, 60)}: ${check.headline}`);
  const more = others.length > 0 && `Also failing:\n${bullets(headlines, 200)}`;
  return section(`Failing: ${clip(oneLine(first.command), 100)}`, joinParts([failureText(first), more]));
}
