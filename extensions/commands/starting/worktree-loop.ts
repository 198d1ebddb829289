// Starts and resumes a loop in a worktree of its own.
import { isAbsolute, join, parse } from "node:path";
import { failureLine } from "../../checks/run/run-check.ts";
import { markReady } from "../../copy/make.ts";
import { demandSandbox } from "../../copy/sandbox/confine.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { type Job, type LoopRequest, type Prompt, commandsOf, projectCommandsOf } from "../../core/journal/job.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { hold } from "../../git/refs.ts";
import { defineJob } from "../../loop/start/job.ts";
import { noticeFor } from "../../report/text/notices.ts";
import { newLoopId, readEntries, readLoop, resumable } from "../../state/journal.ts";
import { type Worktree, projectIn, saveWorktree, worktreesOf } from "../../state/worktrees.ts";
import { diskReason } from "../../system/errors.ts";
import { fileBehind, isWithin, relativeTo } from "../../system/given-path.ts";
import { listInPlace } from "../../tasks/list-file.ts";
import { readTaskList } from "../../tasks/task-list.ts";
import { notePrivateFiles } from "../../tree/private/files.ts";
import { forgetOldLoops } from "../../tree/workspace.ts";
import { redirectInto, runIn } from "../../worktree/commands.ts";
import { makeWorktree, openCheckout, planWorktree } from "../../worktree/create.ts";
import { claim, finishReset } from "../../worktree/open.ts";
import { finishRemoving, journalOf } from "../../worktree/remove.ts";
import { openLoops } from "../finding/open-loops.ts";
import { type Host, announce, callerOf } from "../subcommand.ts";
import { awaitFirstChecks } from "./first-checks.ts";
import { type Launch, piOnPath, ralphItself, runAttached, runUnseen } from "./hand-over.ts";
import { confineAgain, confineLoop } from "./sandbox.ts";

type StartRequest = Extract<LoopRequest, { kind: "start" }>;

/** A start that fails leaves nothing behind. */
export async function startInWorktree(host: Host, request: StartRequest, model?: string): Promise<number> {
  const { project } = host;
  const { repo, base } = await openCheckout(project);
  const { job: defined, warnings } = await defineJob(project, request, host.expand);
  const launch = await launchFor(host, defined, model, request.approve);
  if (defined.settings.sandbox) await demandSandbox(defined.agentCommand);
  const settings = { ...defined.settings, worktree: true, commit: true };
  const job = {
    ...defined,
    settings,
    model: launch?.access?.model ?? model,
    prompt: portable(project, repo.place.root, defined.prompt),
  };
  const fromFiles = projectCommandsOf(job);
  await host.confirm?.(
    fromFiles,
    commandsOf(job).filter((command) => !fromFiles.includes(command)),
  );
  await openLoops(project);
  await forgetOldLoops(project, { repo });

  const { id, release } = claimNewId(project);
  let worktree: Worktree | undefined;
  let code: number;
  try {
    if (settings.background) announce(host, "Copying the project…");
    const planned = await planWorktree(repo, base, id, job, namingWords(request.prompt, job));
    worktree = planned.worktree;
    await notePrivateFiles(repo, id, job);
    await makeWorktree(repo, planned).catch((error) => {
      throw new Refusal(`The worktree could not be made: ${diskReason(error)}`);
    });
    if (settings.sandbox) await confineLoop(project, worktree, job);
    const setUp = settings.setup ? await runIn(worktree, settings.setup, job, callerOf(host)) : undefined;
    if (setUp && setUp.exitCode !== 0) throw new Refusal(`The setup command ${failureLine(setUp)}`);
    markReady(project, worktree);
    await hold(repo, id, worktree.first);
    const own = { ...job, worktree: { branch: worktree.branch, checkout: project } };
    const prepared = { id, job: own, warnings: [...warnings, ...planned.files.warnings] };
    code = await runThere(host, project, worktree, job, launch, { ...request, prepared });
  } finally {
    // If the project has moved meanwhile, the worktree is no longer on record here.
    const isOnRecord = worktreesOf(project).some((one) => one.id === id);
    if (worktree && isOnRecord && !journalOf(project, worktree)) await finishRemoving(project, worktree);
    release();
  }
  // The claim is given back first, so that the loop can be stopped and discarded meanwhile.
  if (launch && worktree.background) await awaitFirstChecks(host, projectIn(worktree), id);
  return code;
}

/** It goes on as it last ran: in the background, or not. */
export async function resumeInWorktree(host: Host, request: LoopRequest, model?: string): Promise<number> {
  const { checkout, worktree } = host.away!;
  const { job } = resumable(host.project);
  const launch = await launchFor(host, job, model ?? job.model, request.approve);
  await host.confirm?.(commandsOf(job), []);
  const release = claim(checkout, worktree.id);
  if (!release) throw new Refusal(`Another command is at work on ${worktree.branch}. Try again when it has ended.`);
  try {
    const sandboxAllow = job.settings.sandbox && (await confineAgain(host, checkout, worktree, job));
    const opensMore = sandboxAllow && sandboxAllow.join() !== (job.settings.sandboxAllow ?? []).join();
    await finishReset(checkout, worktree, (text) => host.print(text));
    // Refused here, a list in conflict does not turn a completion into an error.
    if (job.tasksFile) await readTaskList(host.project, listInPlace(host.project, job));
    if (request.flags.background) saveWorktree(checkout, Object.assign(worktree, { background: true }));
    const flags = { ...request.flags, ...(opensMore && { sandboxAllow }) };
    return await runThere(host, checkout, worktree, job, launch, { ...request, flags });
  } finally {
    release();
  }
}

async function launchFor(host: Host, { agentCommand }: Job, model?: string, approve?: boolean) {
  if (host.runApart) return undefined;
  return agentCommand ? ralphItself() : (host.likeThisPi?.() ?? piOnPath(model, approve));
}

function claimNewId(project: string): { id: string; release(): void } {
  for (let now = Date.now(); ; now++) {
    const id = newLoopId(project, new Date(now));
    const release = claim(project, id);
    if (release) return { id, release };
  }
}

/** The worktree has its own copy of a file in the repository. Any other is read where it is. */
function portable(project: string, root: string, prompt: Prompt): Prompt {
  if ("text" in prompt) return prompt;
  const file = fileBehind(project, prompt.file);
  if (!isWithin(root, file)) return { file };
  return isAbsolute(prompt.file) || /^(?:~|\.\.)/.test(prompt.file)
    ? { file: relativeTo(fileBehind(project, "."), file) }
    : prompt;
}

function namingWords(given: Prompt | undefined, { tasksFile, prompt }: Job): string {
  if (given && "text" in given) return given.text.slice(0, 300);
  const { dir, name } = parse(given?.file ?? tasksFile ?? ("file" in prompt ? prompt.file : ""));
  // Spec Kit and Kiro name the folder after the feature.
  return name === "tasks" && dir ? parse(dir).base : name;
}

async function runThere(
  host: Host,
  checkout: string,
  worktree: Worktree,
  job: Job,
  launch: Launch | undefined,
  request: LoopRequest,
) {
  const { id, root, background } = worktree;
  const project = projectIn(worktree);
  // The loop's process is outside the sandbox, so no PATH or NODE_OPTIONS of its own may lead into the copy.
  const env = job.settings.sandbox ? {} : redirectInto(checkout, worktree, job).env;
  const apart = { project, request, checkout, env };
  if (!launch) return host.runApart!(apart);
  if (!background && !host.attached) return runAttached(launch, apart);

  const before = readEntries(project, id).length;
  const added = () => readEntries(project, id).slice(before);
  await runUnseen(launch, apart, {
    log: join(project, RECORDS.logs, id, "process.log"),
    outlives: background,
    hasStarted: () => added().some(({ type }) => type === "start" || type === "resume"),
  });
  const record = readLoop(project, id)!;
  for (const entry of added()) {
    const notice = noticeFor(entry, record, host.prefix);
    if (notice) host.print(notice.text);
  }
  if (!background) host.attached!.id = id;
  const [status, log, stop, triage] = ["status", "log --follow", "stop", "triage"].map(
    (name) => `${host.prefix} ${name}`,
  );
  host.print(
    background
      ? `It runs in the background, in ${root}\nNext: ${[status, host.attached ? triage : log, stop].join(" · ")}`
      : `It runs until it ends or Pi is closed, in ${root}\nNext: ${status} · /loop stops it`,
  );
  return 0;
}
