// Where a task stands in its plan, and what it must pass. None of this grows with the plan or the iterations.
import { checkCommands } from "../core/journal/job.ts";
import { standingOf } from "../core/journal/lanes.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { type Task, isUiTask } from "../core/project/task.ts";
import { acceptances } from "../core/rules/results.ts";
import { withoutMarkers } from "../core/rules/summaries.ts";
import { clip, joinParts, oneLine } from "../core/text/text.ts";
import type { TaskList } from "../tasks/task-list.ts";
import { type Briefed, bullets, section, wording } from "./parts.ts";

const EARLIER_SHOWN = 3;
const NEXT_SHOWN = 5;

const titleOf = ({ id, title }: Pick<Task, "id" | "title">) => oneLine(id === null ? title : `${id}: ${title}`, 100);

export const planGoal = ({ goal }: TaskList) => section("The plan's goal", goal && clip(goal, 800));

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
      return done ? [words ? `${titleOf(done)}. Its closing words: ${words}` : titleOf(done)] : [];
    });
  const open = list.tasks.filter(
    ({ key, state }) => key !== task?.key && (state === "open" || state === "in-progress"),
  );
  const more = open.length > NEXT_SHOWN ? [`and ${open.length - NEXT_SHOWN} more`] : [];
  return joinParts([
    section("Done just before", bullets(earlier)),
    section("Later tasks, not to be done now", bullets([...open.slice(0, NEXT_SHOWN).map(titleOf), ...more])),
  ]);
}
