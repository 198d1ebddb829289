import { spawnSync } from "node:child_process";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { type ProcessResult, runProgram } from "../system/process/process.ts";
import { findShell } from "../system/process/programs.ts";
import type { ResidentShell, ShellJob } from "../system/process/resident-shell.ts";
import { confinedTopOf } from "../system/sandbox/policy.ts";
import { splitList } from "./paths.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string | undefined>;
  /** Settings for this run, as "key=value". */
  config?: readonly string[];
  /** The index file to use in place of the user's. */
  index?: string;
  /** Git is stopped once it has printed more than this, which is no failure. */
  maxBytes?: number;
}

export interface GitResult extends Omit<ProcessResult, "durationMs"> {
  stdout: Buffer;
  stderr: string;
}

/** Git, bound to one repository. */
export interface Git {
  /** Leaves the exit code to the caller. */
  exec(args: readonly string[], options?: GitOptions): Promise<GitResult>;
  /** Throws git's reason when it fails. */
  bytes(args: readonly string[], options?: GitOptions): Promise<Buffer>;
  /** `bytes` as text, less the last newline. */
  text(args: readonly string[], options?: GitOptions): Promise<string>;
  /** `bytes` as a list, for a command with `-z`. */
  list(args: readonly string[], options?: GitOptions): Promise<string[]>;
  /** For a question that git may have no answer to: the lines that it prints, whatever its exit code. */
  lines(args: readonly string[], options?: GitOptions): Promise<string[]>;
  /** For a question that git answers by its exit code, or a change that it may refuse. */
  succeeds(args: readonly string[], options?: GitOptions): Promise<boolean>;
  /** Runs a shell line in which "$@" is git. A large process takes longer to start a program than git takes to run. */
  chain(line: string, options?: GitOptions): Promise<GitResult>;
}

const SHELL = process.platform === "win32" ? findShell() : "/bin/sh";
const USERS_OWN = /^GIT_(AUTHOR_|COMMITTER_|CONFIG_|EXEC_PATH|CEILING_|DISCOVERY_|SSH|SSL_|ASKPASS|LFS_|TEST_)/;

/** Git 2.56 can turn off the config's hooks by event. These are the events that the commands run here can fire. */
export const NO_HOOKS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "hook.post-index-change.enabled=false",
  "hook.reference-transaction.enabled=false",
];

export const asFlags = (settings: readonly string[]) => settings.flatMap((setting) => ["-c", setting]);

/** Settings that turn off each hook that these config entries define, for a git that can do so only by name. */
export function withoutHooksOf(config: readonly string[]): string[] {
  return config.flatMap(
    (entry) => /^hook\.[^=]+(?=\.event=)/.exec(entry)?.map((hook) => `${hook}.enabled=false`) ?? [],
  );
}

/** Drops inherited variables that would point git elsewhere or change its output, as a hook's GIT_INDEX_FILE does. */
export function withoutInheritedGit(): Record<string, undefined> {
  const names = Object.keys(process.env).filter((name) => name.startsWith("GIT_") && !USERS_OWN.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/**
 * Git for a confined copy itself runs outside the sandbox, and so must find neither a program nor a repository that was
 * put there. In any other folder of the copy it runs inside, since a nested repository's config is the agent's.
 */
export function gitsPlace(cwd: string): { sandbox?: "outside"; env: Record<string, string> } {
  const top = confinedTopOf(cwd);
  if (!top) return { env: {} };
  const PATH = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  const pinned = top !== resolve(cwd) && { GIT_DIR: join(top, ".git"), GIT_WORK_TREE: top };
  return { sandbox: "outside", env: { PATH, ...pinned } };
}

interface GitSetup {
  config?: readonly string[];
  env?: GitOptions["env"];
  /** Runs git when it can. It must have been started without the inherited variables. */
  shell?: ResidentShell;
}

export function gitIn(cwd: string, { config = [], env = {}, shell }: GitSetup = {}): Git {
  async function run(args: readonly string[], options: GitOptions = {}, script?: string) {
    const { input, maxBytes } = options;
    const settings = [...NO_HOOKS, "core.quotePath=false", ...config, ...(options.config ?? [])];
    const { sandbox, env: pinned } = gitsPlace(cwd);
    const job = {
      cwd,
      input,
      script,
      words: ["git", ...asFlags(settings), ...args],
      env: { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_INDEX_FILE: options.index, ...pinned, ...env, ...options.env },
    };
    const result = await ((maxBytes === undefined && shell?.run(job)) || runAlone(job, sandbox, maxBytes));
    return { ...result, stderr: result.stderr.toString() };
  }

  async function bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const result = await run(args, options);
    if (result.exitCode === 0 || result.ending === "aborted") return result.stdout;
    throw gitFailure(args, result);
  }

  return {
    exec: run,
    bytes,
    text: async (args, options) => (await bytes(args, options)).toString().replace(/\n$/, ""),
    list: async (args, options) => splitList(await bytes(args, options)),
    lines: async (args, options) => (await run(args, options)).stdout.toString().split("\n").filter(Boolean),
    succeeds: async (args, options) => (await run(args, options)).exitCode === 0,
    chain: (line, options) => run([], options, line),
  };
}

/** For a short question that runs no hook, from a caller that cannot wait. Throws git's reason when it fails. */
export function askGitNow(cwd: string, args: readonly string[]): string {
  const env = { ...process.env, ...withoutInheritedGit(), ...gitsPlace(cwd).env, LC_ALL: "C" };
  const { status, stdout, stderr, error } = spawnSync("git", args, { cwd, env, encoding: "utf8", windowsHide: true });
  if (status !== 0) throw new Error(`git ${args[0]} failed: ${error?.message ?? stderr.trim()}`);
  return stdout;
}

async function runAlone({ words, script, cwd, env, input }: ShellJob, sandbox?: "outside", maxBytes = Infinity) {
  const [program = "git", ...args] = script ? [SHELL, "-c", script, "sh", ...words] : words;
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const enough = new AbortController();
  let size = 0;
  const result = await runProgram(program, args, {
    cwd,
    input,
    sandbox,
    env: { ...withoutInheritedGit(), ...env },
    signal: enough.signal,
    onOutput(chunk, stream) {
      if (enough.signal.aborted) return;
      chunks[stream].push(chunk);
      if (stream === "stdout" && (size += chunk.length) > maxBytes) enough.abort();
    },
  });
  return { ...result, stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr) };
}

export function gitFailure(args: readonly string[], result: GitResult): Error {
  return new Error(`git ${args[0]} failed: ${reasonOf(result)}`);
}

export function reasonOf(result: GitResult): string {
  const said = result.stderr.replace(/^(fatal|error): /gm, "").trim();
  return said.slice(0, 2000) || result.detail || `exit code ${result.exitCode}`;
}

/** Ids come back from the journal, so they are checked before they name a file or reach a command line. */
export function checkedId(id: string): string {
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id)) throw new Error(`${JSON.stringify(id)} is not the id of a snapshot.`);
  return id;
}
