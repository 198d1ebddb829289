// Commands that start a loop.
import { readConfigured } from "../../config/config-file.ts";
import { type LoopLine, parseLoopArguments, parseLoopLine } from "../../config/loop-line.ts";
import { OPTIONS, type Option } from "../../config/options.ts";
import { Refusal } from "../../core/input/refusal.ts";
import type { LoopRequest, PlanKind } from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { readPrompt } from "../../prompt/read-prompt.ts";
import { orUndefined } from "../../system/errors.ts";
import { load } from "../../system/load.ts";
import type { Host, Input, Subcommand } from "../subcommand.ts";
import { writeLaunchers } from "./launchers.ts";

/** A plan is judged by its own check alone. */
const NOT_FOR_PLANS = [
  "until",
  "checks",
  "tasks",
  "attempts",
  "score",
  "qa",
  "parallel",
  "worktree",
  "background",
  "sandbox",
  "bash",
  "powershell",
];

export function readLoopLine({ line, args }: Input, own?: readonly Option[]): LoopLine {
  const read = line === undefined ? parseLoopArguments(args, own) : parseLoopLine(line, own);
  const naming = (["model", "fallback", "escalate"] as const).find((key) => read.flags[key]);
  if (read.flags.agent && naming)
    throw new Refusal(`--${naming} chooses Pi's model, so it cannot be combined with --agent.`);
  if (read.flags.agent && read.flags.approve)
    throw new Refusal("--approve is for Pi, so it cannot be combined with --agent.");
  return read;
}

/** The flags less those that only choose how the loop is launched. */
export function settingsFlags(flags: LoopLine["flags"]): Partial<Settings> {
  return Object.fromEntries(
    Object.entries(flags).filter(([key]) => !OPTIONS.some((option) => option.key === key && option.terminalOnly)),
  );
}

export const wantsWorktree = ({ worktree, background, sandbox }: Partial<Settings>) =>
  Boolean(worktree ?? background ?? sandbox);

/** In the checkout nothing is awaited first, so that a second /loop always finds this one. */
export function beginLoop(
  host: Host,
  request: Extract<LoopRequest, { kind: "start" }>,
  model?: string,
): Promise<number> {
  const { flags, plan } = request;
  // A config that cannot be read is refused further on.
  const sandbox = flags.sandbox ?? (!plan && orUndefined(() => readConfigured(host.project).configured.sandbox));
  if (!wantsWorktree({ ...flags, sandbox })) return host.startLoop(request, model);
  return load(() => import("./worktree-loop.ts")).then(({ startInWorktree }) => startInWorktree(host, request, model));
}

export function launch(
  host: Host,
  { flags, prompt }: LoopLine,
  plan?: { kind: PlanKind; text: string },
): Promise<number> {
  const request = { flags: settingsFlags(flags), prompt, plan, orProjectsOwn: true, agentCommand: flags.agent };
  return beginLoop(host, { kind: "start", ...request, approve: flags.approve }, flags.model);
}

export const loop: Subcommand = {
  name: "loop",
  summary: "Run a loop; with no prompt, on PROMPT.md and the task list",
  args: "[flags-and-prompt...]",
  ownFlags: true,
  run(input, host) {
    const read = readLoopLine(input);
    return read.flags.bash || read.flags.powershell ? writeLaunchers(host, input.args, read.flags) : launch(host, read);
  },
};

export function planCommand(kind: PlanKind, summary: string): Subcommand {
  return {
    name: kind,
    summary,
    args: "[flags-and-goal...]",
    ownFlags: true,
    async run(input, host) {
      const { flags, prompt } = readLoopLine(input);
      const unfit = OPTIONS.find(({ key }) => NOT_FOR_PLANS.includes(key) && key in flags);
      if (unfit) throw new Refusal(`${unfit.flags[0]} does not apply to ${kind}.`);
      return launch(host, { flags }, { kind, text: prompt ? readPrompt(host.project, prompt) : "" });
    },
  };
}

/** `ralph run` with no command runs the project's own loop. */
export function orProjectLoop(guarded: Subcommand): Subcommand {
  return {
    ...guarded,
    summary: "Run a command through the guard; with none, the project's loop",
    run(input, host) {
      if (input.args.length > 0) return guarded.run(input, host);
      const { guard } = input.options;
      return launch(host, parseLoopArguments(guard === undefined ? [] : [`--guard=${guard}`]));
    },
  };
}
