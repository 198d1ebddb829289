import { rmSync } from "node:fs";
import { join, posix } from "node:path";
import { type ProtectionRules, needsCopy } from "../checks/tampering/protection.ts";
import { Refusal } from "../core/input/refusal.ts";
import { type Job, checkCommands } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { forget, keepsAny, listRefs } from "../git/refs.ts";
import { type Choice, type Place, type Repo, type Workspace, openWorkspace } from "../git/workspace.ts";
import { transcriptFolders } from "../state/journal-folders.ts";
import { lastWritten, loopIds, readLoop } from "../state/journal.ts";
import { orUndefined } from "../system/errors.ts";
import { DAY_MS } from "../text/units.ts";

const KEEP_DAYS = 30;
const KEEP_LOOPS = 20;

export function protectionRules({ settings, tasksFile, shownCommands }: Job, prefix: string): ProtectionRules {
  const hooks = Object.values(settings.hooks);
  const verifications =
    tasksFile || settings.qa.enabled ? shownCommands.filter((command) => !hooks.includes(command)) : [];
  const checks = [...new Set([...checkCommands(settings), ...verifications])];
  const scored = settings.score ? [...checks, settings.score] : checks;
  return {
    prefix,
    checks: scored,
    guardTests: checks.length > 0,
    protect: settings.protect,
    unprotect: settings.unprotect,
  };
}

/** A job also saves protected files, the task list and the plan when git ignores them. */
export function choiceFor(job: Job, prefix: string): Choice {
  const rules = protectionRules(job, prefix);
  const named = [...job.settings.protect, ...(job.tasksFile ? [job.tasksFile] : []), ...(job.linkTargets ?? [])];
  if (job.plan || job.tasksFile === AGENT_FILES.tasks) named.push(...Object.values(AGENT_FILES));
  return {
    // Any small file may turn out to be part of the yardstick, or be written to by the reviewer.
    keepCopies: (path, isSmall) =>
      needsCopy(rules, path) || (isSmall && (rules.checks.length > 0 || Boolean(job.settings.review))),
    alsoSave: named.map((path) => posix.join(prefix, path)),
  };
}

export function workspaceFor(project: string, place: Place, job: Job, { newLoop = false } = {}): Promise<Workspace> {
  return openWorkspace(project, { place, newLoop, ...choiceFor(job, place.prefix) });
}

/** The workspace that holds a loop's snapshots. Throws a Refusal when there are none. */
export async function savedWorkspace(
  project: string,
  place: Place,
  record: LoopRecord,
): Promise<Workspace & { repo: Repo }> {
  if (!record.canUndo) throw new Refusal("That loop ran outside git, so it has no snapshots.");
  const workspace = await workspaceFor(project, place, record.job);
  const { repo } = workspace;
  if (repo && (!record.snapshot || (await keepsAny(repo, record.id)))) return { ...workspace, repo };
  throw new Refusal(
    `That loop's snapshots are gone. They are kept in its repository for ${KEEP_DAYS} days, and for the last ${KEEP_LOOPS} loops.`,
  );
}

/** Before a new loop, wherever it runs. Journals are small and stay; snapshots, logs and transcripts go. */
export async function forgetOldLoops(project: string, { repo }: Pick<Workspace, "repo">): Promise<void> {
  const cutoff = Date.now() - KEEP_DAYS * DAY_MS;
  const old = loopIds(project)
    .slice(0, -KEEP_LOOPS)
    .filter((id) => lastWritten(project, id).getTime() < cutoff);
  if (old.length === 0) return;
  const spared = repo ? await unmergedAmong(project, repo, old) : [];
  const expired = old.filter((id) => !spared.includes(id));
  if (repo) await forget(repo, expired);
  const folders = expired.flatMap((id) => [join(project, RECORDS.logs, id), ...transcriptFolders(project, id)]);
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
}

/** A loop whose worktree is there has its journal there. One whose worktree someone removed lives on in its branch. */
async function unmergedAmong(project: string, repo: Repo, ids: readonly string[]): Promise<string[]> {
  const refs = await listRefs(repo, "refs/ralph/", "refs/heads/");
  const withSnapshots = new Set(refs.map(({ ref }) => ref.split("/")[2]));
  return ids.filter((id) => {
    const record = withSnapshots.has(id) ? orUndefined(() => readLoop(project, id)) : undefined;
    return (
      record?.branch.end?.how === "removed" &&
      refs.some(({ ref }) => ref === `refs/heads/${record.job.worktree?.branch}`)
    );
  });
}
