// Whatever names the user's checkout names the copy. Text is redirected as it is used, so what is stored stays as typed.
import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, join, posix, resolve } from "node:path";
import type { CheckResult } from "../core/journal/check.ts";
import type { Job } from "../core/journal/job.ts";
import { FILES, isStateFile, progressFile } from "../state/protocol/layout.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import type { Shell } from "../system/process/process.ts";
import { shellQuote } from "../system/process/programs.ts";
import { hidesVariable, policyAround } from "../system/sandbox/policy.ts";
import { renderTemplate } from "../system/templates.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { joinParts, oneLine, someOf, wholeCommand } from "../text/text.ts";
import { buildsBeside, cachesIn, cachesOf, copyBuild, isBuildOf, partedPlace, pathsIn } from "./redirect/builds.ts";
import { nameOfServer, serversOf, watchServers } from "./redirect/servers.ts";
import { type Relocation, Spellings } from "./redirect/spellings.ts";
import { folderOf, linkSurroundings } from "./redirect/surroundings.ts";
import { TrackedFiles, nameCheckoutAgain, takeBackLent } from "./redirect/tracked.ts";
import { pythonHook, redirectVariables } from "./redirect/variables.ts";

/** Python ignores PYTHONPATH with these flags. */
const ISOLATED_PYTHON = /\bpython[\d.]*(?: +-\w+)*? +-[a-zB]*[IE]/;

/** A command as the copy runs it. */
export interface Redirected {
  command: string;
  env: Record<string, string>;
  shell?: Shell;
}

interface RunOptions {
  /** A hook may commit, so it gets the files as they are. Only a check is watched for servers. */
  kind: "check" | "setup" | "hook";
  shell?: Shell;
  signal?: AbortSignal;
  warn(text: string): void;
  /** No result in this copy can be trusted until the user has acted. */
  block(reason: string): void;
}

/**
 * For the copy at `root`, or undefined if that is the user's checkout. `home` is the top of the loop's own tree, which a
 * worker's was copied from.
 */
export function redirectFor(job: Job, root: string, home = root): Redirect | undefined {
  const [first, ...others] = copiedFrom(job, root, home);
  return first === undefined ? undefined : new Redirect([first, ...others], root, job);
}

/**
 * The tops of the work trees that `root` is a copy of, the user's own first. A worker of a loop in a worktree has two,
 * and a loop in the checkout has none.
 */
export function copiedFrom({ worktree, prefix = "" }: Job, root: string, home: string): string[] {
  const users = worktree ? checkoutsOf(worktree.checkout, prefix, root) : [];
  return [...new Set([...users, home])].filter((top) => top !== root);
}

/** A project that has been moved is still named by its old path in much that was typed or installed. */
export function checkoutsOf(project: string, prefix: string, root: string): string[] {
  const top = fileBehind(project, posix.relative(`/${prefix}`, "/") || ".");
  const shared = findWorkTree(root)?.commonDir;
  return !existsSync(top) && shared && basename(shared) === ".git" ? [dirname(shared), top] : [top];
}

/** Every method throws when git or the disk fails. */
export class Redirect {
  private readonly project: string;
  private readonly tracked: TrackedFiles;
  private prepared?: { moves: Relocation[]; env: Record<string, string>; python: string };
  private isLent = false;

  /** `checkouts` are tops of work trees: the user's, and for a worker of a loop in a worktree, that worktree next. */
  constructor(
    private readonly checkouts: readonly [string, ...string[]],
    private readonly root: string,
    private readonly job: Job,
  ) {
    this.project = join(checkouts[0], job.prefix ?? "");
    this.tracked = new TrackedFiles(root, checkouts[0], (path) => isJobsOwn(job, path));
  }

  /** What to add to this process's variables. */
  get env(): Record<string, string> {
    return this.prepare().env;
  }

  text(text: string): string {
    return new Spellings(this.prepare().moves).text(text);
  }

  /** For an agent. */
  message(message: string): string {
    const moved = this.text(message);
    if (moved === message) return message;
    return joinParts([moved, renderTemplate("copy/message.md").trim()]);
  }

  command(line: string): string {
    const { moves, python } = this.prepare();
    const all = [...moves, ...this.parted(cachesIn(line, this.project))];
    this.copyBuildsIn([line], all);
    const hooked = line.replace(/(?<=(?:^|[\s;&|(])PYTHONPATH=)(?=\S)/g, () => shellQuote(python) + delimiter);
    return new Spellings(all).text(hooked, true);
  }

  /** An agent may have quoted its message in the list or a state file, which go back to the user. */
  afterAgent(): void {
    const { root, job } = this;
    const { prefix = "", settings } = job;
    const stateFiles = [...Object.values(FILES), progressFile(join(root, prefix), settings.plansDir)];
    for (const file of [...filesNamedBy(job), ...stateFiles])
      if (file && isWithin(root, resolve(root, prefix, file)))
        nameCheckoutAgain(root, this.checkouts[0], posix.join(prefix, file));
  }

  /** The name of a server on this port that shows the checkout. */
  serverOn(port: number): string | undefined {
    const server = serversOf(this.checkouts, this.root).find((found) => found.port === port);
    return server && nameOfServer(server);
  }

  /** Meanwhile the files and links that git sees name the copy too. */
  async withFiles<T>(warn: (text: string) => void, work: () => Promise<T>): Promise<T> {
    if (this.isLent) return work();
    this.isLent = true;
    try {
      const { lent, namingCopy } = await this.tracked.lend(this.prepare().moves);
      if (lent.length > 0) warn(`These name your checkout, so checks get them with the copy's path: ${someOf(lent)}.`);
      if (namingCopy.length > 0) warn(`These name the loop's copy, which will be removed: ${someOf(namingCopy)}.`);
      return await work();
    } finally {
      this.isLent = false;
      takeBackLent(this.root);
    }
  }

  /** Runs a command of the user's through `start`. The result names it as it was typed. */
  async run(
    command: string,
    start: (redirected: Redirected) => Promise<CheckResult>,
    { kind, shell, signal, warn, block }: RunOptions,
  ): Promise<CheckResult> {
    const redirected = {
      command: this.command(command),
      shell: shell?.prefix ? { ...shell, prefix: this.command(shell.prefix) } : shell,
    };
    const once = async (mark = {}) => ({ ...(await start({ ...redirected, env: { ...this.env, ...mark } })), command });
    if (kind === "hook") return once();
    if (kind === "setup") return this.withFiles(warn, once);

    const shown = oneLine(wholeCommand(command), 200);
    if (ISOLATED_PYTHON.test(command))
      warn(`With -I or -E, a Python from outside the project imports an editable install from your checkout: ${shown}`);
    const find = () => serversOf(this.checkouts, this.root);
    const { result, server, isSure } = await this.withFiles(warn, () => watchServers(find, once, signal));
    if (!server || signal?.aborted) return result;
    const about = `The ${nameOfServer(server)} runs from your checkout`;
    if (!isSure) {
      warn(`${about}, and may have decided this check in place of the copy's files: ${shown}`);
      return result;
    }
    const reason = `${about}, so ${shown} cannot test the copy's files. Stop that server or move it to another port.`;
    block(reason);
    return { ...result, passed: false, headline: oneLine(reason, 200), excerpt: reason };
  }

  /** On first use, so that the copy is there. */
  private prepare() {
    if (this.prepared) return this.prepared;
    const { root, project } = this;
    const policy = policyAround(root);
    if (this.job.settings.sandbox && !policy) throw new Error(`The sandbox's policy for ${root} is gone.`);
    const sources = this.checkouts.map((from) => ({ from, to: root }));
    const caches = cachesOf(project);
    const beside = buildsBeside(sources[0]!);
    const moves = [...sources, ...beside, ...this.parted([...caches.values()])];
    for (const build of beside) copyBuild(build, moves);
    linkSurroundings(this.checkouts.findLast(existsSync) ?? this.checkouts[0], root);
    this.copyBuildsIn(Object.values(process.env), moves);

    const spellings = new Spellings(moves);
    const python = pythonHook(root, sources);
    const env = redirectVariables({ root, spellings, python }, process.env);
    for (const [name, cache] of caches) env[name] = spellings.path(cache) ?? partedPlace(root, cache);
    const isHidden = (name: string) => policy && hidesVariable(policy, name);
    const changed = Object.entries(env).filter(([name, value]) => value !== process.env[name] && !isHidden(name));
    return (this.prepared = { moves, python, env: Object.fromEntries(changed) as Record<string, string> });
  }

  /** A cache such as /tmp itself holds much else, and paths into it stay. */
  private parted(caches: readonly string[]): Relocation[] {
    const others = [...this.checkouts, folderOf(this.root), fileBehind("", homedir()), fileBehind("", tmpdir())];
    return caches
      .filter((cache) => !others.some((other) => isWithin(cache, other)))
      .filter((cache) => ![...this.checkouts, folderOf(this.root)].some((own) => isWithin(own, cache)))
      .map((from) => ({ from, to: partedPlace(this.root, from) }));
  }

  /** Adds to `moves` the checkout's build folders that the texts name, and copies them. */
  private copyBuildsIn(texts: readonly (string | undefined)[], moves: Relocation[]): void {
    for (const from of texts.flatMap((text) => pathsIn(text ?? "", this.project))) {
      if (moves.some((move) => isWithin(move.from, from)) || !isBuildOf(from, moves[0]!)) continue;
      moves.push({ from, to: partedPlace(this.root, from) });
      copyBuild(moves.at(-1)!, moves);
    }
  }
}

/** The prompt, the task list or a state file. `path` is from the top of the work tree. */
export function isJobsOwn(job: Job, path: string): boolean {
  const file = posix.relative(`/${job.prefix ?? ""}`, `/${path}`);
  return filesNamedBy(job).includes(file) || isStateFile(file, job.settings.plansDir, job.tasksFile);
}

function filesNamedBy({ prompt, tasksFile, linkTargets = [] }: Job) {
  return [tasksFile, "file" in prompt && posix.normalize(prompt.file), ...linkTargets];
}
