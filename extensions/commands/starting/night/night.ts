// `night`: finds or writes the plan, shows how it would be worked through, and starts that loop.
import { readConfig } from "../../../config/config-file.ts";
import { flagWords } from "../../../config/flag-words.ts";
import { OPTIONS, type Option } from "../../../config/options.ts";
import { Refusal } from "../../../core/input/refusal.ts";
import { type Job, checkCommands, commandsOf, projectCommandsOf } from "../../../core/journal/job.ts";
import { EXIT_CODES, isSuccess } from "../../../core/journal/outcome.ts";
import { AGENT_FILES } from "../../../core/project/qa.ts";
import { locate, withGitFolders } from "../../../git/place.ts";
import { operationIn } from "../../../git/position/operation.ts";
import { readPrompt } from "../../../prompt/read-prompt.ts";
import { taskLabel } from "../../../report/account/tasks.ts";
import { aligned } from "../../../report/text/lines.ts";
import { lastOwnLoop } from "../../../state/journal.ts";
import { findTaskList } from "../../../tasks/task-list.ts";
import { count, oneLine, someOf, wholeCommand } from "../../../text/text.ts";
import { openCheckout } from "../../../worktree/create.ts";
import { type Dialogs, type Host, type Input, announce, isInPi } from "../../subcommand.ts";
import { launch, readLoopLine, wantsWorktree } from "../start.ts";
import { type Chosen, type Evening, type Flags, guessBudget, planEvening } from "./evening.ts";
import { LINES } from "./lines.ts";
import { askForList, listsForTonight, refuseTaken } from "./lists.ts";

const YES: Option = { key: "yes", flags: ["--yes"], help: "" };
export const NOT_FOR_NIGHTS = ["attempts", "score", "minimize", "bash", "powershell"];
/** The flags that hold for writing the plan too. */
const FOR_THE_PLAN = [
  "maxCost",
  "maxTokens",
  "timeout",
  "maxWait",
  "maxLimitWait",
  "fallback",
  "protect",
  "guard",
  "fresh",
  "agent",
  "model",
  "approve",
];
const PLAN_DOLLARS = 10;
/** With more commands from the project's files than this, they get a dialog of their own. */
const COMMANDS_SHOWN = 12;

const HERE = { background: undefined };

export async function startNight(input: Input, host: Host): Promise<number> {
  const { flags: typed, prompt } = readLoopLine(input, [YES]);
  const { yes, ...given } = typed;
  const unfit = OPTIONS.find(({ key }) => NOT_FOR_NIGHTS.includes(key) && key in given);
  if (unfit) throw new Refusal(`${unfit.flags[0]} does not apply to night.`);
  if (prompt && typeof given.tasks === "string")
    throw new Refusal("A goal gets a plan of its own, so it does not go with --tasks=FILE.");
  const dialogs = yes ? undefined : host.dialogs;
  const leave = () => (host.print("Nothing was started."), EXIT_CODES.stopped);

  const place = await choosePlace(host, given, dialogs);
  if (!place) return leave();
  const source = prompt ? { goal: readPrompt(host.project, prompt) } : await findPlan(host, given, dialogs);
  if (!source) return leave();
  const tasks = "goal" in source ? AGENT_FILES.tasks : source.tasks;
  await refuseTaken(host, tasks);
  if ("goal" in source) {
    if (!yes && !dialogs) throw new Refusal("Nobody is here to ask. With --yes, it writes the plan and starts.");
    const failure = await writePlan(host, source.goal, given);
    if (failure !== undefined) return failure;
  }

  const chosen = { ...given, ...place, tasks };
  const evening = dialogs ? await askAbout(host, dialogs, chosen) : await tonight(host, chosen);
  if (!evening) return leave();
  if (!dialogs) host.print([...rowsOf(evening), ...remarksOn(evening)].join("\n"));
  if (!dialogs && !yes) throw new Refusal("Nobody is here to ask. With --yes, it starts that.");
  const { job } = evening;
  const seen = dialogs
    ? [...checkCommands(job.settings), ...otherCommandsShown(job)]
    : checkCommands({ ...job.settings, checks: given.checks ?? [] });
  // The loop would take a guessed check for one that the user typed, and ask again about those that they have just seen.
  const unseen = commandsOf(job).filter((command) => !seen.includes(command));
  await host.confirm?.(unseen, seen);
  // The dialog may have been open for a long time.
  await refuseTaken(host, job.tasksFile!);
  announce(host, loopLine(host, evening.flags));
  return launch(host, { flags: evening.flags });
}

function loopLine(host: Host, flags: Flags): string {
  return wholeCommand(`${isInPi(host) ? "/loop" : "ralph loop"} ${flagWords(flags, !isInPi(host))}`);
}

/** Where no copy can be made, the user may take the folder itself. Undefined if they do not. */
async function choosePlace(host: Host, given: Flags, dialogs?: Dialogs): Promise<Flags | undefined> {
  try {
    await openCheckout(host.project);
    return {};
  } catch (error) {
    const place = await locate(host.project);
    const isMidway = place.inGit && operationIn(withGitFolders(place));
    if (!(error instanceof Refusal) || isMidway || wantsWorktree(given)) throw error;
    const [lack, remedy] = place.inGit
      ? ["This branch has no commit yet", "make a commit"]
      : ["This is not a git repository", "run git init and make a commit"];
    const missing = `${lack}, so the night cannot work in a copy, in the background. For that, ${remedy}.`;
    const offer = `in this folder until you quit${place.inGit ? "" : ", with no undo and no proof"}`;
    if (!dialogs) throw new Refusal(`${missing}\nTo work ${offer}: ${loopLine(host, { tasks: true, ...given })}`);
    return (await dialogs.select(missing, ["Leave it for now", `Work ${offer}`])) === 1 ? HERE : undefined;
  }
}

/** The list that is named or found, or else a goal to write one for. Undefined if the user gives neither. */
async function findPlan(
  host: Host,
  given: Flags,
  dialogs?: Dialogs,
): Promise<{ tasks: string } | { goal: string } | undefined> {
  const { project, prefix } = host;
  const { tasks: configured, plansDir } = readConfig(project).settings;
  const named = [given.tasks, configured].find((file) => typeof file === "string");
  const lists = named === undefined ? await listsForTonight(project) : [named];
  if (lists.length === 1) return { tasks: lists[0]! };
  if (lists.length > 1) {
    if (!dialogs)
      throw new Refusal(`${lists.length} lists have open tasks: ${oneLine(someOf(lists))}. --tasks=FILE takes one.`);
    const tasks = await askForList(project, dialogs);
    return tasks === undefined ? undefined : { tasks };
  }
  const finished = findTaskList(project, { plansDir })?.file;
  const missing = finished ? `${oneLine(finished)} has no open task.` : "No task list was found.";
  if (!dialogs)
    throw new Refusal(
      `${missing} Say what to build, as in: ${prefix} night Add a CSV export. Or name a list with --tasks=FILE.`,
    );
  const goal = await dialogs.input(`${missing} Say what to build, and the agent writes the plan:`);
  return goal === undefined ? undefined : { goal };
}

/** As `spec` does. Returns an exit code if no plan came of it. */
async function writePlan(host: Host, text: string, given: Flags): Promise<number | undefined> {
  // The config's own budget holds for a plan too.
  const flags = {
    ...guessBudget(host.project, given, PLAN_DOLLARS),
    ...Object.fromEntries(Object.entries(given).filter(([key]) => FOR_THE_PLAN.includes(key))),
  };
  const code = await launch(host, { flags }, { kind: "spec", text });
  await host.loopEnded?.();
  const record = lastOwnLoop(host.project);
  if (code === 0 && record?.job.plan && isSuccess(record.ending)) return undefined;
  const again = `${host.prefix} night ${flagWords(given, !isInPi(host))}`.trim();
  host.warn(`The plan is not finished, so the night has not started. Once it is, type: ${wholeCommand(again)}`);
  return code || EXIT_CODES.error;
}

async function tonight(host: Host, chosen: Chosen): Promise<Evening> {
  const evening = await planEvening(host.project, chosen);
  await refuseTaken(host, chosen.tasks);
  if (evening.openTasks > 0) return evening;
  throw new Refusal(
    `${oneLine(chosen.tasks)} has no open task. For a new plan, say what to build: ${host.prefix} night GOAL`,
  );
}

/** The night that the user starts, if any. */
async function askAbout(host: Host, dialogs: Dialogs, first: Chosen): Promise<Evening | undefined> {
  let chosen = first;
  let evening = await tonight(host, chosen);
  let fault: string[] = [];
  for (;;) {
    const body = [...fault, ...remarksOn(evening)];
    const choice = await dialogs.select(
      "Start the night, or choose a line to change it",
      ["Start", ...rowsOf(evening)],
      { body },
    );
    if (choice === undefined) return undefined;
    if (choice === 0) return evening;
    try {
      const next = { ...chosen, ...(await LINES[choice - 1]!.change(evening, dialogs, host)) };
      evening = await tonight(host, next);
      chosen = next;
      fault = [];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fault = [error.message];
    }
  }
}

const rowsOf = (evening: Evening) => aligned(LINES.map((line) => [line.label, line.shown(evening)]));

/** The checks have a line of their own. The project's other commands are shown where they are few. */
function otherCommandsShown(job: Job): string[] {
  const others = projectCommandsOf(job).filter((command) => !checkCommands(job.settings).includes(command));
  return others.length <= COMMANDS_SHOWN ? others : [];
}

function remarksOn({ job, dropped, noSandbox }: Evening): string[] {
  const checks = checkCommands(job.settings);
  const others = otherCommandsShown(job);
  const rest = job.isChecked ? "only the plan's own commands judge the work" : "no task can be verified";
  const again = someOf(
    dropped.map((task) => oneLine(taskLabel(task), 40)),
    4,
  );
  return [
    again &&
      `You dropped ${again} last time. What is still in the list is done tonight, so delete it there if you do not want it.`,
    checks.length === 0 && `There is no test command, so ${rest}. Name one under Check, or with --check CMD.`,
    noSandbox && wantsWorktree(job.settings) && `This night has no sandbox. ${noSandbox}`,
    others.length > 0 && `It also runs ${count(others.length, "command")} from the project's files:`,
    ...others.map((command) => `  $ ${wholeCommand(command)}`),
  ].flatMap((line) => line || []);
}
