// A task, where it stands in its plan, and what it must pass. None of this grows with the plan or the iterations.
import type { TaskName } from "../core/journal/iteration.ts";
import { checkCommands } from "../core/journal/job.ts";
import { standingOf } from "../core/journal/lanes.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { heldTasks } from "../core/journal/talk.ts";
import { type Task, isUiTask } from "../core/project/task.ts";
import { acceptances } from "../core/rules/results.ts";
import { earlierRounds } from "../core/rules/rounds.ts";
import { withoutMarkers } from "../core/rules/summaries.ts";
import { isOpen } from "../tasks/pick.ts";
import type { TaskList } from "../tasks/task-list.ts";
import { clip, fenced, joinParts, oneLine } from "../text/text.ts";
import { withoutBookkeeping } from "../tree/bookkeeping.ts";
import { type Briefed, andMore, bullets, section, someFiles, titleOf, wording } from "./parts.ts";

const DETAILS_BYTES = 12_000;
const EARLIER_SHOWN = 3;
const NEXT_SHOWN = 5;

const nameOf = (task: TaskName) => oneLine(titleOf(task), 100);

export function taskText(task: Task): string {
  const { command, expected } = task.verification;
  const fields = Object.entries(task.requiredFields).map(([model, names]) => `${model}: ${names.join(", ")}`);
  return joinParts([
    titleOf(task),
    task.headings?.length ? `Under: ${oneLine(task.headings.join(" > "), 300)}` : "",
    clip(task.details, DETAILS_BYTES),
    fields.length > 0 && `The code must have these fields:\n${bullets(fields)}`,
    command && `The loop verifies it with:\n${fenced(command)}`,
    expected && `Expected: ${expected}`,
  ]);
}

/** Empty unless an earlier round of the task is in place. */
export function reopened(record: LoopRecord, { key }: Task): string {
  const rounds = withoutBookkeeping(record.job, earlierRounds(record, key, Infinity));
  const paths = [...new Set(rounds.flatMap(({ changes }) => pathsOf(changes)))];
  if (paths.length > 0) return wording("reopened", { files: someFiles(paths) });
  const isFromBefore = !acceptances(record).some(({ task }) => task?.key === key);
  const isReopened = record.talk.notes.some(({ task, reopens }) => reopens && task?.key === key);
  return isFromBefore && isReopened ? wording("reopened", { files: "it is from before this loop." }) : "";
}

export const planGoal = (goal: string | undefined, maxBytes = 800) =>
  section("The plan's goal", goal && clip(goal, maxBytes));

/** With no `task`, the list is finished and only the checks are left. */
export function taskRules(briefed: Briefed, task?: Task): string {
  const { settings } = briefed.record.job;
  const standing = standingOf(briefed);
  const red = briefed.task?.redChecks ?? standing.checks.flatMap(({ command, passed }) => (passed ? [] : command));
  const commands = checkCommands(settings);
  const shown = (command: string) => `\`${oneLine(command, 200)}\``;
  const excused = task ? commands.filter((command) => red.includes(command)) : [];
  const checks = commands.flatMap((command) => (excused.includes(command) ? [] : `${shown(command)} passes.`));
  if (!task) return section("What is left", joinParts([wording("list-finished"), bullets(checks, 600)]));
  const qa = settings.qa.enabled ? [wording("gate-qa"), ...(isUiTask(task) ? [wording("gate-qa-browser")] : [])] : [];
  const gates = [...checks, ...qa, ...(settings.review ? [wording("gate-review")] : [])];
  const namesTests = standing.checks.some(({ tests }) => tests);
  const { total = 0, done = 0 } = standing.tasks ?? {};
  const isFollowed = total - done > 1;
  const also = task.verification.command ? " also" : "";
  return joinParts([
    gates.length > 0 && `To accept it, the loop${also} requires:\n${bullets(gates, 1500)}`,
    namesTests && isFollowed && wording("tests-first"),
    excused.length > 0 && wording("red-checks", { commands: clip(excused.map(shown).join(", "), 300) }),
  ]);
}

export function neighbours(record: LoopRecord, list: TaskList, task?: Task): string {
  const isDone = (key?: string) => list.tasks.some((listed) => listed.key === key && listed.state === "done");
  const earlier = acceptances(record)
    .filter((it) => isDone(it.task?.key))
    .slice(-EARLIER_SHOWN)
    .flatMap(({ task: done, closingWords }) => {
      const words = clip(oneLine(withoutMarkers(closingWords)), 250, "end");
      return done ? [words ? `${nameOf(done)}. Its closing words: ${words}` : nameOf(done)] : [];
    });
  const passedOver = new Set([...heldTasks(record.talk).keys(), ...record.failedTasks.map(({ key }) => key)]);
  const open = list.tasks.filter((other) => other.key !== task?.key && isOpen(other) && !passedOver.has(other.key));
  return joinParts([
    section("Done just before", bullets(earlier)),
    section("Later tasks, not to be done now", bullets(andMore(open.slice(0, NEXT_SHOWN).map(nameOf), open.length))),
  ]);
}
