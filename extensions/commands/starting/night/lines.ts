// The lines of the night's dialog. Each shows one thing about the night, and changes it when it is chosen.
import { readConfigured } from "../../../config/config-file.ts";
import { OPTIONS } from "../../../config/options.ts";
import { programIn } from "../../../core/input/agent-command.ts";
import { Refusal } from "../../../core/input/refusal.ts";
import { checkCommands } from "../../../core/journal/job.ts";
import { reviewPolicy } from "../../../report/account/job.ts";
import { count, oneLine, wholeCommand } from "../../../text/text.ts";
import { formatCost, formatTokens } from "../../../text/units.ts";
import { openCheckout } from "../../../worktree/create.ts";
import type { Dialogs, Host } from "../../subcommand.ts";
import { wantsWorktree } from "../start.ts";
import type { Chosen, Evening } from "./evening.ts";
import { askForList, listLine } from "./lists.ts";

interface Line {
  label: string;
  shown(evening: Evening): string;
  /** What the user now chooses, or undefined to leave it. Throws a Refusal for bad input. */
  change(evening: Evening, dialogs: Dialogs, host: Host): Promise<Partial<Chosen> | undefined>;
}

/** Asks for the value of a flag. `none` is what that word gives, where the line can do without. */
function askingFor(question: string, key: keyof Chosen, none?: Partial<Chosen>): Line["change"] {
  const { value: kind, repeatable } = OPTIONS.find((option) => option.key === key)!;
  return async (_evening, dialogs) => {
    const answer = await dialogs.input(`${question}${none ? ", or none" : ""}:`);
    if (answer === undefined) return undefined;
    if (none && answer.toLowerCase() === "none") return none;
    const value = kind!.parse(answer);
    if (value === undefined) throw new Refusal(`That needs ${kind!.expects}, not "${oneLine(answer, 60)}".`);
    return { [key]: repeatable ? [value] : value };
  };
}

const NO_BUDGET = { maxCost: undefined, maxTokens: undefined };
const askForDollars = askingFor("The most dollars to spend", "maxCost", NO_BUDGET);
const askForTokens = askingFor("The most tokens to spend", "maxTokens", NO_BUDGET);

/** `--no-sandbox` is in the line only where it is needed. */
const withoutSandbox = (project: string) => ({
  sandbox: readConfigured(project).configured.sandbox ? false : undefined,
});

export const LINES: readonly Line[] = [
  {
    label: "Tasks",
    shown: ({ job, openTasks }) => listLine(job.tasksFile!, openTasks),
    async change(_evening, dialogs, { project }) {
      const tasks = await askForList(project, dialogs);
      return tasks === undefined ? undefined : { tasks };
    },
  },
  {
    label: "Check",
    shown: ({ job }) => checkCommands(job.settings).map(wholeCommand).join(" · ") || "none",
    change: askingFor("The command that tests the project", "checks", { checks: undefined }),
  },
  {
    label: "Cap",
    shown: ({ job }) => count(job.settings.maxIterations, "iteration"),
    change: askingFor("The most iterations", "maxIterations"),
  },
  {
    label: "Budget",
    shown({ job }) {
      const { maxCost, maxTokens } = job.settings;
      const budgets = [maxCost && formatCost(maxCost), maxTokens && `${formatTokens(maxTokens)} tokens`];
      return budgets.filter(Boolean).join(" · ") || "none";
    },
    change(evening, dialogs, host) {
      const { agentCommand } = evening.job;
      const ask = agentCommand && !programIn(agentCommand)?.tellsCost ? askForTokens : askForDollars;
      return ask(evening, dialogs, host);
    },
  },
  {
    label: "Review",
    shown: ({ job }) =>
      job.settings.review ? reviewPolicy(job)! : job.settings.review === false ? "off" : "only of disputes",
    change: async ({ job }) => ({ review: !job.settings.review }),
  },
  {
    label: "Where",
    shown({ job: { settings } }) {
      if (settings.background) return "in the background, in a copy";
      return `${wantsWorktree(settings) ? "in a copy" : "in this folder"}, until you quit`;
    },
    async change({ job }, _dialogs, { project }) {
      const here = { background: undefined, worktree: undefined };
      if (wantsWorktree(job.settings)) return { ...here, ...withoutSandbox(project) };
      await openCheckout(project);
      return { background: true };
    },
  },
  {
    label: "Sandbox",
    shown: ({ job }) => (job.settings.sandbox ? "on" : "off"),
    async change({ job, noSandbox }, _dialogs, { project }) {
      if (job.settings.sandbox) return withoutSandbox(project);
      if (noSandbox) throw new Refusal(noSandbox);
      return { sandbox: true };
    },
  },
];
