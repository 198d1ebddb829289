import { Refusal } from "../core/input/refusal.ts";
import { load } from "../system/load.ts";
import { nearest } from "../text/text.ts";
import { LOOP_OPTION, findingItsLoop } from "./finding/which-loop.ts";
import { run, validate } from "./guarded.ts";
import { commandHelp, everyCommand, overview } from "./help.ts";
import { PROTOCOL_COMMANDS } from "./protocol.ts";
import { qa } from "./qa.ts";
import { HISTORY_COMMANDS } from "./reading/history.ts";
import { status } from "./reading/status.ts";
import { context } from "./starting/context.ts";
import { loop, orProjectLoop, planCommand } from "./starting/start.ts";
import { NOTE_COMMANDS } from "./steering/notes.ts";
import { STEERING_COMMANDS } from "./steering/steering.ts";
import { STRIKE_COMMANDS } from "./steering/strikes.ts";
import type { Subcommand } from "./subcommand.ts";

/** What a night needs, from the evening to the morning. */
const MOST_USED = ["night", "loop", "status", "stop", "triage", "diff", "note", "add", "undo", "resume", "merge", "pr"];

const help: Subcommand = {
  name: "help",
  summary: "The most used subcommands, or one subcommand's arguments",
  args: "[subcommand]",
  options: { "--all": "List every subcommand" },
  run({ args: [name], options }, { print, prefix }) {
    if (name) print(commandHelp(subcommandNamed(name), prefix));
    else if (options.all) print(everyCommand(GROUPS, prefix));
    else print(overview(MOST_USED.map(subcommandNamed), prefix));
  },
};

const night: Subcommand = {
  name: "night",
  summary: "Start a night's work, from your plan or from one sentence",
  args: "[flags-and-goal...]",
  options: { "--yes": "Start without asking" },
  ownFlags: true,
  run: async (input, host) => (await load(() => import("./starting/night/night.ts"))).startNight(input, host),
};

const triage: Subcommand = {
  name: "triage",
  summary: "Go through the tasks: answer, change, drop, add, resume, merge",
  options: LOOP_OPTION,
  async run(input, host) {
    if (await host.triage?.(input.options.loop?.toString())) return 0;
    return subcommandNamed("status").run(input, host);
  },
};

function landing(name: "merge" | "pr" | "discard", summary: string, unfinished?: string): Subcommand {
  const run: Subcommand["run"] = async (input, host) =>
    (await load(() => import("./landing.ts"))).LANDINGS[name](input, host);
  return { name, summary, options: unfinished ? { "--unfinished": unfinished } : {}, run };
}

const LANDING_COMMANDS = [
  landing(
    "merge",
    "Bring a background loop's work onto your branch, if checks pass",
    "Even if the loop did not reach its goal",
  ),
  landing(
    "pr",
    "Open a draft pull request with a background loop's work",
    "Even if --until still fails, or an old failure stops the tests",
  ),
  landing("discard", "Remove a background loop's copy and branch, but keep its work"),
];

/** The one table behind `ralph` in a terminal and `/ralph` in Pi, by when they are used. */
const GROUPS: Record<string, readonly Subcommand[]> = {
  "To start": [night, loop, planCommand("spec", "Turn a goal into a task list, in .agent/"), context, help],
  "While it runs": [status, ...STEERING_COMMANDS, ...NOTE_COMMANDS],
  Afterwards: [triage, ...HISTORY_COMMANDS, ...LANDING_COMMANDS],
  "When the agent is stuck": STRIKE_COMMANDS,
  "To keep notes for the agent in files": PROTOCOL_COMMANDS,
  "Without a loop": [orProjectLoop(run), validate, qa],
};

export const SUBCOMMANDS = Object.values(GROUPS).flat().map(findingItsLoop);

export function subcommandNamed(name: string): Subcommand {
  const found = SUBCOMMANDS.find((command) => command.name === name);
  if (found) return found;
  if (name.startsWith("-")) throw new Refusal(`A subcommand comes before its flags, as in: loop ${name} ...`);
  const names = SUBCOMMANDS.map((command) => command.name);
  throw new Refusal(`Unknown subcommand "${name}". Did you mean ${nearest(name, names)}? help --all lists them.`);
}
