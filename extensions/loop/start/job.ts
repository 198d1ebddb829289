import { readConfig } from "../../config/config-file.ts";
import { withFlags } from "../../config/options.ts";
import { needsOf } from "../../copy/sandbox/agent-programs.ts";
import { Refusal } from "../../core/input/refusal.ts";
import {
  DEFAULT_PROMISE,
  type DefinedJob,
  type Job,
  LIST_RULES,
  type LoopRequest,
  type Prompt,
  checkCommands,
  hasWorkers,
  runsTrials,
} from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { AGENT_FILES, QA_INPUTS } from "../../core/project/qa.ts";
import { mentionsMarker, promisesIn } from "../../core/replies/marker.ts";
import { wording } from "../../prompt/parts.ts";
import { readPrompt } from "../../prompt/read-prompt.ts";
import { progressFile, projectPrompt } from "../../state/protocol/layout.ts";
import { nameInProject } from "../../system/given-path.ts";
import { load } from "../../system/load.ts";
import { someOf } from "../../text/text.ts";
import { resolvePatterns } from "../../tree/patterns.ts";
import type { Frontend } from "../frontend.ts";

type StartRequest = Extract<LoopRequest, { kind: "start" }>;

const PLAN_ITERATIONS = 3;
export const NO_MODEL_FOR_PROGRAM =
  "--review=MODEL chooses Pi's model, and this loop runs another agent program. Use --review.";

/** Reads the config and the project's files into a job. It changes nothing, and throws a Refusal for bad input. */
export async function defineJob(
  project: string,
  request: StartRequest,
  expand?: Frontend["expand"],
): Promise<DefinedJob> {
  const { flags, plan, agentCommand, model } = request;
  const { settings: configured, warnings } = readConfig(project);
  const settings = withFlags(plan ? forPlanning(configured) : configured, flags);
  refuseClashes(flags, settings);
  if (agentCommand && typeof settings.review === "string") {
    if (flags.review) throw new Refusal(NO_MODEL_FOR_PROGRAM);
    warnings.push(`The config's review model is Pi's, so the agent program reviews instead.`);
    settings.review = true;
  }
  if (settings.attempts) settings.maxIterations = settings.attempts;

  const runsProjectsOwn = !request.prompt && !plan && request.orProjectsOwn;
  const wantsList = !runsTrials(settings) && (settings.tasks ?? runsProjectsOwn);
  const list = wantsList
    ? await (await load(() => import("./list.ts"))).openList(project, settings, warnings)
    : undefined;
  settings.qa.enabled ??= list?.file.startsWith(".agent/") ?? false;
  // An agent that could edit what it is judged by could switch its own gates off.
  const judgedBy = [
    ...(list?.hasContract ? [AGENT_FILES.contract] : []),
    ...(settings.qa.enabled ? QA_INPUTS : []),
    // The sandbox can make a file read-only, but cannot keep one from being created.
    ...(settings.sandbox ? needsOf(agentCommand).files : []),
    ...(plan ? (await load(() => import("../../planning/plans.ts"))).PLANS[plan.kind].inputs : []),
  ];
  const patterns = await resolvePatterns(project, settings, { implied: judgedBy });
  Object.assign(settings, patterns.resolved);
  warnings.push(...patterns.warnings);

  const prompt = await promptFor(project, request, { plansDir: settings.plansDir, tasksFile: list?.file, expand });
  const text = readPrompt(project, prompt);
  const hasMarker = mentionsMarker(text, settings.promise ?? DEFAULT_PROMISE);
  const ownPromise = settings.promise || hasMarker || plan ? undefined : ownPromiseIn(text, warnings);
  const goals = [
    ...checkCommands(settings),
    settings.score,
    settings.promise,
    settings.review,
    flags.qa?.enabled,
    list,
    plan,
    hasMarker,
  ];
  const fromFiles = [
    ...(flags.checks ? [] : settings.checks),
    ...Object.values(settings.hooks),
    ...(list?.commands ?? []),
    ...(await commandsOfQa(project, settings, plan)),
  ];
  const shownCommands = [...new Set(fromFiles.flatMap((command) => (command?.trim() ? [command] : [])))];
  const hasGoal = goals.some(Boolean);
  const linkTargets = linkTargetsOf(project, settings.plansDir, list?.file);
  const isChecked = [...checkCommands(settings), ...(list?.commands ?? []), settings.qa.enabled].some(Boolean);
  const testCommand = isChecked || plan ? undefined : await testCommandOf(project, settings);
  const job = { prompt, settings, hasGoal, tasksFile: list?.file, linkTargets, plan, agentCommand, model };
  if (hasWorkers(settings))
    await (await load(() => import("./workers.ts"))).vetWorkers(project, { ...job, shownCommands }, flags);
  const reading = list && { tasksTag: list.tag, listRules: LIST_RULES };
  return { job: { ...job, ...reading, ownPromise, shownCommands, isChecked, testCommand }, warnings };
}

/** The one word that the prompt asks for. Of several, none is guessed. */
function ownPromiseIn(prompt: string, warnings: string[]): string | undefined {
  const words = promisesIn(prompt);
  if (words.length > 1)
    warnings.push(`The prompt names several markers (${someOf(words)}); --promise WORD says which one is the claim.`);
  return words.length === 1 ? words[0] : undefined;
}

async function testCommandOf(project: string, { qa }: Settings): Promise<string | undefined> {
  return (await load(() => import("../../qa/commands.ts"))).wholeTestCommand(project, qa);
}

function linkTargetsOf(project: string, plansDir: string, tasksFile?: string): string[] | undefined {
  const files = [tasksFile, tasksFile === AGENT_FILES.tasks && AGENT_FILES.scoreboard, progressFile(project, plansDir)];
  const targets = files
    .flatMap((file) => (file ? nameInProject(project, file) : []))
    .filter((to) => !files.includes(to));
  return targets.length > 0 ? targets : undefined;
}

/** A plan is judged by its own check alone. */
function forPlanning(configured: Settings): Settings {
  const qa = { ...configured.qa, enabled: false };
  return {
    ...configured,
    maxIterations: PLAN_ITERATIONS,
    checks: [],
    tasks: false,
    review: false,
    sandbox: false,
    hooks: {},
    qa,
  };
}

async function promptFor(
  project: string,
  { prompt, plan, orProjectsOwn }: StartRequest,
  { plansDir, tasksFile, expand }: { plansDir: string; tasksFile?: string; expand?: Frontend["expand"] },
): Promise<Prompt> {
  if (plan) {
    const { PLANS } = await load(() => import("../../planning/plans.ts"));
    PLANS[plan.kind].require(project, plan.text);
    return { text: PLANS[plan.kind].prompt(project, plan.text) };
  }
  if (prompt) return "text" in prompt && expand ? { text: expand(prompt.text, prompt.literal ?? false) } : prompt;
  const file = tasksFile || orProjectsOwn ? projectPrompt(project, plansDir) : undefined;
  if (file) return { file };
  if (tasksFile) return { text: wording("tasks-only", { file: tasksFile }) };
  const further = orProjectsOwn ? " This project has no PROMPT.md or task list; ralph init writes them." : "";
  throw new Refusal(`There is no prompt. Say what the agent should do, or name a file with @.${further}`);
}

async function commandsOfQa(project: string, { qa }: Settings, plan: Job["plan"]): Promise<string[]> {
  if (!qa.enabled && plan?.kind !== "ux_validation") return [];
  const { appCommands, qaCommands } = await load(() => import("../../qa/commands.ts"));
  return qa.enabled ? qaCommands(project, qa) : appCommands(project, qa);
}

function refuseClashes(flags: Partial<Settings>, settings: Settings): void {
  if (flags.minimize && !settings.score) throw new Refusal("--minimize needs --score CMD.");
  if (flags.tasks && runsTrials(settings)) throw new Refusal("--tasks cannot be combined with --attempts or --score.");
  if (flags.attempts && flags.maxIterations && flags.attempts > flags.maxIterations) {
    throw new Refusal(
      `--attempts ${flags.attempts} needs more iterations than --max ${flags.maxIterations} allows. Leave out --max.`,
    );
  }
}
