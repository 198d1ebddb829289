import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../core/input/refusal.ts";
import { type ProcessResult, runWatched } from "../../system/process/process.ts";
import { policyAround } from "../../system/sandbox/policy.ts";
import { ADD, dropEntries } from "../entries.ts";
import { isLoopsOwn, joinList } from "../paths.ts";
import { operationAwaitingCommit } from "../position/operation.ts";
import { waitForIndex } from "../position/position.ts";
import { head } from "../refs.ts";
import type { Repo } from "../repo.ts";
import { NO_HOOKS, asFlags, gitsPlace, withoutInheritedGit } from "../run.ts";
import { type StatusEntry, usersStatus } from "../status.ts";
import { copyIndex, withTemporary } from "../temporary.ts";
import { runHookAfter, runHooksBefore, wasShutOut } from "./confined-hooks.ts";
import { bringIndexUpTo, finishCutOffCommit, noteCommit, pathsOfCommit } from "./users-index.ts";

/** `added` are the files that are new in the commit. `failed` ends as the output of git and its hooks did. */
type CommitResult = { commit: string; added: string[] } | { failed: string } | { nothing: true };

export interface CommitOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  /** An absolute path, for the whole output of git and its hooks. It is written only if `git commit` is run. */
  log?: string;
  /** Added to the environment of git and its hooks. */
  env?: Record<string, string>;
  onSkippedHook?(): void;
}

const MAX_OUTPUT_BYTES = 4000;

/**
 * Commits only these paths (never ignored ones), with the user's hooks and identity. Whatever else is staged stays staged.
 * The commit is built in an index of its own. The user's is written only afterwards, so no failure or kill can harm it.
 */
export async function commit(
  repo: Repo,
  paths: readonly string[],
  message: string,
  options: CommitOptions = {},
): Promise<CommitResult> {
  await finishCutOffCommit(repo.place);
  const asked = new Set(paths);
  const entries = (await usersStatus(repo.user)).filter(({ path }) => asked.has(path) && !isLoopsOwn(path));
  if (entries.length === 0) return { nothing: true };
  const operation = operationAwaitingCommit(repo.place);
  if (operation) return { failed: `A ${operation} is in progress.` };

  const parent = await head(repo);
  const forgetNote = noteCommit(repo.place, parent);
  const result = await commitOn(repo, parent, entries, message, options);
  forgetNote();
  return result;
}

async function commitOn(
  repo: Repo,
  parent: string | null,
  entries: StatusEntry[],
  message: string,
  options: CommitOptions,
): Promise<CommitResult> {
  let output: string | undefined;
  try {
    await waitForIndex(repo);
    output = await withTemporary(repo.place.privateDir, async (index) => {
      if (!(await stage(repo, index, parent, entries))) return undefined;
      // The log can fail in a post-commit hook, when the commit is made.
      return runCommit(repo, { index, restage: () => addFiles(repo, index, entries) }, message, options).catch(
        messageOf,
      );
    });
  } catch (error) {
    return { failed: messageOf(error) };
  }
  if (output === undefined) return { nothing: true };
  // The exit code is no proof: a post-commit hook can time out after the commit is made.
  const made = await head(repo);
  if (!made || made === parent) return { failed: output };
  // A hook may have changed or added files, so they are read from the commit.
  const [changed, added] = await Promise.all([pathsOfCommit(repo, made), pathsOfCommit(repo, made, "--diff-filter=A")]);
  await bringIndexUpTo(repo, made, [...new Set([...changed, ...entries.map(({ path }) => path)])]);
  return { commit: made, added };
}

/** False when the result is no different from `parent`. */
async function stage(repo: Repo, index: string, parent: string | null, entries: StatusEntry[]): Promise<boolean> {
  const { user, place } = repo;
  // Starting from the user's index keeps its stat data and sparse bits, which spares git from reading every file.
  copyIndex(join(place.gitDir, "index"), index);
  await user.bytes(["read-tree", ...(parent ? ["--reset", parent] : ["--empty"])], { index });
  const before = await user.text(["write-tree"], { index });
  await dropEntries(
    user,
    entries.filter(isGone).map(({ path }) => path),
    index,
  );
  await addFiles(repo, index, entries);
  return (await user.text(["write-tree"], { index })) !== before;
}

const isGone = ({ code }: StatusEntry) => code === "D " || code[1] === "D";

function addFiles({ user }: Repo, index: string, entries: StatusEntry[]) {
  return user.bytes(ADD, { index, input: joinList(entries.filter((entry) => !isGone(entry)).map(({ path }) => path)) });
}

/** Returns what to say should no commit have been made. `restage` takes in what a confined hook has reformatted. */
async function runCommit(
  { place, noHooks }: Repo,
  { index, restage }: { index: string; restage(): Promise<unknown> },
  message: string,
  { log, env, onSkippedHook, ...limits }: CommitOptions,
): Promise<string> {
  if (log) {
    mkdirSync(dirname(log), { recursive: true });
    writeFileSync(log, "");
  }
  let tail = Buffer.of();
  const options = {
    ...limits,
    cwd: place.root,
    env: { ...withoutInheritedGit(), ...env, GIT_INDEX_FILE: index },
    onOutput(chunk: Buffer) {
      tail = Buffer.concat([tail, chunk]).subarray(-MAX_OUTPUT_BYTES);
      if (log) appendFileSync(log, chunk);
    },
  };
  const gitCommit = (input: string, config: string[] = []) => {
    const { sandbox, env: pinned } = gitsPlace(place.root);
    const args = [...asFlags(config), "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
    // On this signal git removes its lock files.
    return runWatched("git", args, {
      ...options,
      input,
      sandbox,
      env: { ...options.env, ...pinned },
      deathSignal: "TERM",
    });
  };
  if (!policyAround(place.root)) return failureOf(await gitCommit(message), tail);

  const hooks = await runHooksBefore(message, options);
  const hasPassed = hooks.result.exitCode === 0;
  if (!hasPassed && !wasShutOut(place.root, tail.toString())) return failureOf(hooks.result, tail);
  if (!hasPassed) onSkippedHook?.();
  await restage();
  const result = await gitCommit(hasPassed ? hooks.message : message, [...NO_HOOKS, ...noHooks]);
  if (result.exitCode === 0) await runHookAfter(options);
  return failureOf(result, tail);
}

function failureOf(result: ProcessResult, output: Buffer): string {
  const said = output.toString().trim();
  if (result.ending === "timeout" || result.ending === "aborted") {
    return `git commit ${result.ending === "timeout" ? "timed out" : "was interrupted"}.\n${said}`.trim();
  }
  return said || `git commit failed (${result.detail ?? `exit code ${result.exitCode}`}).`;
}

/** Asks a bare `git`, since ours has its hooks turned off. Newer ones also take hooks from the config. */
export async function hasPreCommitHook({ user }: Repo): Promise<boolean> {
  const inFolder = 'test -x "$(git rev-parse --git-path hooks/pre-commit)"';
  const inConfig = "git config --get-regexp '^hook[.].*[.]event$' '^pre-commit$'";
  return (await user.chain(`${inFolder} || ${inConfig}`)).exitCode === 0;
}
