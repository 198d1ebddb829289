// The task list that a new loop takes, and what the user should know of it.
import { Refusal } from "../../core/input/refusal.ts";
import { hasWorkers } from "../../core/journal/job.ts";
import { MAX_ITERATIONS, type Settings } from "../../core/journal/settings.ts";
import { fileBehind, isWithin } from "../../system/given-path.ts";
import { findWorkTree } from "../../system/work-tree.ts";
import { chooseTaskList } from "../../tasks/choose-list.ts";
import { contractBinds, readContract } from "../../tasks/contract.ts";
import { unreadSentence } from "../../tasks/left-open.ts";
import { isOpen } from "../../tasks/pick.ts";
import { whyOneAtATime } from "../../tasks/side-by-side.ts";
import { readTaskList } from "../../tasks/task-list.ts";
import { count, someOf } from "../../text/text.ts";

const NO_LIST = "No task list was found. Name one with --tasks=FILE, or let /spec write one.";

/** Adds to `warnings`. Undefined when there is no list, unless the settings ask for one: then it throws a Refusal. */
export async function openList(project: string, settings: Settings, warnings: string[]) {
  const { tasks, plansDir, maxIterations } = settings;
  const named = typeof tasks === "string" ? tasks : undefined;
  const { file, others, advice } = await chooseTaskList(project, { file: named, plansDir, further: Boolean(tasks) });
  const list = file === undefined ? undefined : await readTaskList(project, file);
  if (file === undefined || !list?.tasks.length) {
    if (!tasks) return undefined;
    const sentences = list
      ? [`${list.file} has no tasks.`, ...list.warnings, unreadSentence(list)]
      : [advice ?? NO_LIST];
    throw new Refusal(sentences.join(" ").trim());
  }
  // A broken contract would otherwise show only when the first task is handed over.
  const hasContract = contractBinds(project, file) && readContract(project) !== undefined;
  if (advice) warnings.push(advice);
  else if (others.length > 0) warnings.push(`Took ${file}; --tasks=FILE picks another of ${someOf(others)}.`);
  warnings.push(...list.warnings);
  const [behind, root] = [fileBehind(project, file), findWorkTree(project)?.root];
  if (root && !isWithin(root, behind))
    warnings.push(`The task list ${behind} is outside the work tree, so an undo leaves its ticks as they are.`);
  const oneAtATime = root && hasWorkers(settings) && whyOneAtATime(list);
  if (oneAtATime) warnings.push(oneAtATime);
  const open = list.tasks.filter(isOpen).length;
  if (open > maxIterations) warnings.unshift(capTooLow(maxIterations, open));
  return {
    file,
    tag: list.takenTag,
    hasContract,
    commands: list.tasks.filter(({ state }) => state !== "done").map((task) => task.verification.command),
  };
}

function capTooLow(cap: number, open: number): string {
  const remedy =
    cap < MAX_ITERATIONS
      ? `ralph resume --max ${Math.min(open, MAX_ITERATIONS)} raises it, also while the loop runs`
      : "a new loop goes on where this one ends";
  return `The cap of ${count(cap, "iteration")} is below the ${open} open tasks; ${remedy}.`;
}
