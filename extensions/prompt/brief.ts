// The sections of the brief. Each has a byte limit; together they stay under 6 kB, the user's own notes aside.
import type { Iteration, Standing } from "../core/journal/iteration.ts";
import { DEFAULT_PROMISE, type Job, type ModeName, checkCommands, listLabel } from "../core/journal/job.ts";
import type { Judgement } from "../core/journal/judgement.ts";
import { isWorker, lastIteration, standingOf } from "../core/journal/lanes.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { movedByHand } from "../core/journal/runs.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { asksAboutDispute } from "../core/rules/asking.ts";
import { withoutMarkers } from "../core/rules/summaries.ts";
import { ranTests } from "../core/rules/turned-green.ts";
import { type Strikes, handGivenReasons } from "../state/strikes.ts";
import { closedIn, whyClosed } from "../system/sandbox/closed.ts";
import { clip, fenced, joinParts, oneLine, plain } from "../text/text.ts";
import { reviewersRefusal } from "./feedback.ts";
import { type Briefed, bullets, section, someFiles, wording } from "./parts.ts";

const ROLES: Record<ModeName, string> = {
  plain: "claim",
  plan: "claim",
  tasks: "claim-task",
  attempts: "attempt",
  ratchet: "ratchet",
};

const TEST_COMMAND = /\b(?:(?:py|vi|unit|c|nex)test|jest|mocha|ava|rspec)\b|\w (?:--)?test\b/;

/** What never changes during a loop. */
export function rules({ record, lane }: Briefed): string {
  const { mode, canUndo, job, firstStanding } = record;
  const { settings, tasksFile, tasksTag, isChecked, plan } = job;
  const promise = clip(settings.promise ?? DEFAULT_PROMISE, 200);
  const commands = checkCommands(settings).map((command) => oneLine(command, 200));
  return section(
    "How this loop works",
    joinParts([
      wording(ROLES[mode], { promise, file: listLabel(tasksFile, tasksTag) }),
      wording("blocked"),
      !plan && wording("concern"),
      commands.length > 0 && mode !== "tasks" && wording("checks", { commands: bullets(commands, 300) }),
      (isChecked ?? commands.length > 0) && wording("honest-tests"),
      asksForProof(job, firstStanding) && wording("proof"),
      settings.review && mode !== "tasks" && wording("review"),
      isWorker(lane) && wording("worker"),
      canUndo && !plan && !isWorker(lane) && wording(settings.commit ? "commits-itself" : "commits-nothing"),
      settings.sandbox && wording("sandbox"),
      settings.score &&
        wording("score", {
          command: clip(oneLine(settings.score), 150),
          direction: settings.minimize ? "Lower" : "Higher",
        }),
      settings.protect.length > 0 && wording("protected", { globs: clip(settings.protect.join(", "), 150) }),
    ]),
  );
}

/** A suite with no test yet says nothing of itself, so its name counts too. A score is its own proof. */
function asksForProof({ settings, shownCommands, plan }: Job, start?: Standing): boolean {
  const namesTests = [...checkCommands(settings), ...shownCommands].some((command) => TEST_COMMAND.test(command));
  return !plan && !settings.score && (settings.qa.enabled || namesTests || Boolean(start?.checks.some(ranTests)));
}

export function proofWanted({ status, inPlaceOf = status, reason }: Judgement): string {
  const lack = inPlaceOf === "no-code" ? `no code changed, only ${reason}` : reason;
  return section("Proof is missing", wording("second-round", { reason: lack }));
}

export function notes(texts: readonly string[]): string {
  return section("Notes from the user", bullets(texts));
}

export const usersReasons = (strikes: Strikes) => handGivenReasons(strikes).map((reason) => `From the user: ${reason}`);

export function strikeGuidance(strikes: Strikes, { byHandOnly }: { byHandOnly: boolean }): string {
  const level = strikes.strikes - (byHandOnly ? strikes.automatic : 0);
  if (level === 0) return "";
  const reasons = usersReasons(strikes);
  const lastWasAutomatic = strikes.automatic > 0 && strikes.history.at(-1)?.by;
  if (lastWasAutomatic && !byHandOnly) reasons.push(`No progress: ${clip(strikes.lastIssue ?? "", 150)}`);
  return section(`Strike ${level} of 3`, joinParts([bullets(reasons), wording(`strike-${Math.min(level, 2)}`)]));
}

/** The last iteration, unless the user has since moved the files, or it was another task's. */
function handedOn(briefed: Briefed): Iteration | undefined {
  const last = lastIteration(briefed);
  return movedByHand(briefed.record) || last?.task?.key !== briefed.task?.key ? undefined : last;
}

export function lastWords(briefed: Briefed, isBookkeeping: (path: string) => boolean): string {
  const { record } = briefed;
  const last = handedOn(briefed);
  if (!last) return "";
  const paths = pathsOf(last.changes).filter((path) => !isBookkeeping(path));
  const files = paths.length > 0 ? `Changed: ${someFiles(paths)}` : "It changed no file.";
  if (record.mode === "ratchet") return whatWasTried(record, files);
  const words = withoutMarkers(last.closingWords).trim();
  return section(
    "The last iteration",
    // The task says what has become of work that did not land.
    joinParts([
      words && `Its closing words:\n${fenced(clip(words, 500, "end"))}`,
      !(last.discarded && paths.length > 0) && files,
    ]),
  );
}

export function usersChanges({ record }: Briefed, hasMarkers: (path: string) => boolean): string {
  const takenBack = movedByHand(record) ?? [];
  // A conflict is nothing to build on, be it from a failed merge or from one of the user's own.
  const conflicts = record.branch.failure?.conflicts ?? [];
  const own = (record.edited ?? []).filter(
    (path) => !takenBack.includes(path) && !conflicts.includes(path) && !hasMarkers(path),
  );
  return section(
    "Since the last iteration",
    joinParts([
      takenBack.length > 0 && `The user put back an earlier state of: ${someFiles(takenBack)}`,
      own.length > 0 && `The user changed these, so build on them as they are: ${someFiles(own)}`,
    ]),
  );
}

function whatWasTried({ iterations, standing }: LoopRecord, lastFiles: string): string {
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

/** `roomy` is for loops whose brief has no fixed size, where QA findings and plan faults must arrive whole. */
export function feedback(briefed: Briefed, roomy: boolean): string {
  const { record, lane, task } = briefed;
  const standing = standingOf(briefed);
  // A refusal stands until the next review, however many iterations the mending takes.
  const isNewTask = lane.reviews.length > 0 && task?.key !== lastIteration(briefed)?.task?.key;
  const review = record.mode === "attempts" || isNewTask ? undefined : lane.reviews.at(-1);
  const refusal = review?.verdict === "FAIL" ? [reviewersRefusal(review.reason)] : [];
  // Pi's tools say so at once.
  const closed = record.job.agentCommand ? closedIn(record).slice(-3) : [];
  const shutOut = closed.length > 0 ? [whyClosed(closed)] : [];
  const lines = new Set([...(handedOn(briefed)?.feedback ?? []), ...standing.objections, ...refusal, ...shutOut]);
  return section(
    "From the loop",
    bullets([...lines].map(plain), roomy ? 6000 : review || asksAboutDispute(standing) ? 2000 : 500),
  );
}
