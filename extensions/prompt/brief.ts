// The sections of the brief. Each has a byte limit; together they stay under 6 kB, the user's own notes aside.
import type { CheckResult } from "../core/journal/check.ts";
import type { Iteration, TaskName } from "../core/journal/events.ts";
import { DEFAULT_PROMISE, type ModeName, checkCommands } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { heldTasks } from "../core/journal/talk.ts";
import { clip, fenced, joinParts, oneLine, plain, someOf } from "../core/text/text.ts";
import { type Strikes, handGivenReasons } from "../state/strikes.ts";
import { renderTemplate } from "../system/templates.ts";
import { reviewersRefusal } from "./feedback.ts";

const ROLES: Record<ModeName, string> = {
  plain: "claim",
  plan: "claim",
  tasks: "claim-task",
  attempts: "attempt",
  ratchet: "ratchet",
};

/** A record whose task need not have been started yet. */
type Briefed = Omit<LoopRecord, "task"> & { task?: TaskName };

export const wording = (name: string, values?: Record<string, string>) =>
  renderTemplate(`loop/${name}.md`, values).trim();
export const section = (title: string, body: string | undefined) => (body ? `## ${title}\n\n${body}` : "");
const bullets = (lines: readonly string[], maxBytes = Infinity) =>
  clip(lines.map((line) => `- ${line}`).join("\n"), maxBytes);

/** What never changes during a loop. */
export function rules({ mode, job: { settings, tasksFile } }: Briefed): string {
  const promise = clip(settings.promise ?? DEFAULT_PROMISE, 200);
  const commands = checkCommands(settings).map((command) => oneLine(command, 200));
  return section(
    "How this loop works",
    joinParts([
      wording(ROLES[mode], { promise, file: tasksFile ?? "" }),
      wording("blocked"),
      commands.length > 0 && wording("checks", { commands: bullets(commands, 300) }),
      settings.score &&
        wording("score", {
          command: clip(oneLine(settings.score), 150),
          direction: settings.minimize ? "Lower" : "Higher",
        }),
      settings.protect.length > 0 && wording("protected", { globs: clip(settings.protect.join(", "), 150) }),
    ]),
  );
}

export function notes(texts: readonly string[]): string {
  return section("Notes from the user", bullets(texts));
}

export function strikeGuidance(strikes: Strikes, { byHandOnly }: { byHandOnly: boolean }): string {
  const level = strikes.strikes - (byHandOnly ? strikes.automatic : 0);
  if (level === 0) return "";
  const reasons = handGivenReasons(strikes).map((reason) => `From the user: ${reason}`);
  const lastWasAutomatic = strikes.automatic > 0 && strikes.history.at(-1)?.by;
  if (lastWasAutomatic && !byHandOnly) reasons.push(`No progress: ${clip(strikes.lastIssue ?? "", 150)}`);
  return section(`Strike ${level} of 3`, joinParts([bullets(reasons), wording(`strike-${Math.min(level, 2)}`)]));
}

/** The last iteration, unless the user has since moved the files, or its task was set aside with all its changes. */
function handedOn({ iterations, failedTasks, task, takenBack, talk }: Briefed): Iteration | undefined {
  if (takenBack) return undefined;
  const last = iterations.at(-1);
  const key = last?.task?.key;
  const isSetAside = failedTasks.some((failed) => failed.key === key) || heldTasks(talk).has(key ?? "");
  return key !== task?.key && isSetAside ? undefined : last;
}

export function lastIteration(record: Briefed): string {
  const last = handedOn(record);
  const moved = record.takenBack && clip(oneLine(someOf(record.takenBack, 12)), 250);
  if (!last) return section("Since the last iteration", moved && `The user put back an earlier state of: ${moved}`);
  const paths = last.changes.map(({ path }) => path);
  const files = paths.length > 0 ? `Changed: ${clip(oneLine(someOf(paths, 12)), 250)}` : "It changed no file.";
  if (record.mode === "ratchet") return whatWasTried(record, files);
  const words = last.closingWords && `Its closing words:\n${fenced(clip(last.closingWords, 500, "end"))}`;
  return section("The last iteration", joinParts([words, files]));
}

function whatWasTried({ iterations, standing }: Briefed, lastFiles: string): string {
  const line = ({ score, discarded, closingWords }: Iteration) =>
    `${discarded ? "Put back" : "Kept"}, score ${score ?? "none"}: ${clip(oneLine(closingWords), 130, "end")}`;
  const tried = bullets(iterations.slice(-5).reverse().map(line), 650);
  const target = `The score to beat is ${standing.score ?? "not set yet"}.`;
  return section("What was tried, latest first", joinParts([tried, lastFiles, target]));
}

export function recentCommits(commits: readonly string[]): string {
  const lines = commits.map((commit) => oneLine(commit, 80));
  return section("Recent commits", bullets(lines, 300));
}

/** What fails now, the current task's own verification first. */
export function failures({ standing, iterations, task, job, mode, awaitsBaseline }: Briefed): CheckResult[] {
  const last = iterations.at(-1);
  const own = last?.task && last.task.key === task?.key ? last.task.verification : undefined;
  const tried = mode === "ratchet" && last?.discarded ? last.checks : [];
  // The baseline to come runs the commands again, but not a plan's own check.
  const inPlace = standing.checks.filter(
    ({ command }) => !awaitsBaseline || checkCommands(job.settings).includes(command),
  );
  const all = [...(own ? [own] : []), ...tried, ...inPlace].filter((check) => !check.passed);
  return all.filter((check, index) => all.findIndex((other) => other.command === check.command) === index);
}

export function whatFails(record: Briefed): string {
  const [first, ...others] = failures(record);
  if (!first) return "";
  const excerpt = fenced(clip(first.excerpt || first.headline, 2500).replace(/`{4,}/g, "```"));
  const headlines = others.map((check) => `${oneLine(check.command, 60)}: ${check.headline}`);
  const more = others.length > 0 && `Also failing:\n${bullets(headlines, 200)}`;
  return section(`Failing: ${clip(oneLine(first.command), 100)}`, joinParts([excerpt, more]));
}

/** `roomy` is for loops whose brief has no fixed size, where QA findings and plan faults must arrive whole. */
export function feedback(record: Briefed, roomy: boolean): string {
  const { standing, judging, mode } = record;
  // A refusal stands until the next review, however many iterations the mending takes.
  const review = mode === "attempts" ? undefined : judging.reviews.at(-1);
  const refusal = review?.verdict === "FAIL" ? [reviewersRefusal(review.reason)] : [];
  const lines = new Set([...(handedOn(record)?.feedback ?? []), ...standing.objections, ...refusal]);
  return section("From the loop", bullets([...lines].map(plain), roomy ? 6000 : review || standing.asked ? 2000 : 500));
}
