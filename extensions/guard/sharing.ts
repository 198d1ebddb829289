// What a copy of the project shares with the user: their work trees beside it, and one git folder for them all.
import { join, relative } from "node:path";
import { isWithin } from "../system/given-path.ts";
import { realPath } from "./paths.ts";
import { type Call, NOT_KNOWN } from "./shell/call.ts";

/** Says that the project is a copy: a loop's worktree or a worker's. */
export interface CopyOf {
  /** The tops of the work trees that it stands in for. */
  checkouts: string[];
  /** The branch that the copy works on. A worker's has none. */
  branch?: string;
}

type AskGit = (args: string[], cwd?: string) => string | undefined;

const FULL_PATHS = ["rev-parse", "--path-format=absolute"];

/** Every path given to it has its links followed already. */
export class Sharing {
  readonly checkouts: string[];
  readonly branch?: string;

  constructor(
    private readonly root: string,
    { checkouts, branch }: CopyOf,
    private readonly git: AskGit,
  ) {
    this.checkouts = checkouts.map((top) => realPath(top));
    this.branch = branch;
  }

  /** The same place in the copy, for a path in any other work tree of the repository. */
  twinOf(path: string): string | undefined {
    if (isWithin(this.root, path) || this.isInGitFolder("--git-common-dir", path)) return undefined;
    const listed = (this.git(["worktree", "list", "--porcelain", "-z"]) ?? "").split("\0");
    const others = listed.flatMap((field) => /^worktree (.*)/s.exec(field)?.[1] ?? []).map((top) => realPath(top));
    const around = [...this.checkouts, ...others].filter((top) => isWithin(top, path));
    const [nearest] = around.sort((a, b) => b.length - a.length);
    return nearest && join(this.root, relative(nearest, path));
  }

  /** The copy's own index and locks lie inside the shared folder, yet are not shared. */
  isSharedGitFile(path: string): boolean {
    if (isWithin(this.root, path)) return false;
    return this.isInGitFolder("--git-common-dir", path) && !this.isInGitFolder("--git-dir", path);
  }

  /** False in a repository of the agent's own, such as one that it has made for a test. */
  isInRepository({ cwd, repository = cwd }: Call): boolean {
    if (NOT_KNOWN.test(repository)) return true;
    const found = this.gitFolder("--git-common-dir", repository.replace(/[\\/]\.git[\\/]?$/, ""));
    return found !== undefined && found === this.gitFolder("--git-common-dir");
  }

  /** Whether the word names a branch that exists, and is neither the copy's own nor one that was made in it. */
  isOthersBranch(word: string): boolean {
    if (NOT_KNOWN.test(word)) return true;
    const name = this.branchNamed(word);
    return name !== undefined && name !== this.branch && !this.wasMadeHere(name);
  }

  /** The branch that the copy is on now, or "" for none. */
  current(): string {
    return this.git(["branch", "--show-current"])?.trimEnd() ?? "";
  }

  branchNamed(word: string): string | undefined {
    const spelt = word === "-" ? "@{-1}" : word;
    const ref = spelt.startsWith("@{") ? spelt : `refs/heads/${spelt.replace(/^(refs\/)?heads\//, "")}`;
    return /^refs\/heads\/(.+)/.exec(this.git(["rev-parse", "--verify", "-q", "--symbolic-full-name", ref]) ?? "")?.[1];
  }

  /** Each work tree has its own log of HEAD. This one's shows a switch to the branch at the moment of its creation. */
  private wasMadeHere(name: string): boolean {
    const logOf = (ref: string) => {
      const log = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd %gs", ref, "--"];
      const entries = (this.git(log) ?? "").matchAll(/@\{(\d+)\} (.*)/g);
      return [...entries].map(([, seconds, text]) => ({ seconds: Number(seconds), text: text! }));
    };
    const first = logOf(`refs/heads/${name}`).at(-1);
    if (!first?.text.startsWith("branch: Created")) return false;
    const switches = logOf("HEAD").filter(({ text }) => text.startsWith("checkout: ") && text.endsWith(` to ${name}`));
    return switches.some(({ seconds }) => Math.abs(seconds - first.seconds) <= 1);
  }

  private isInGitFolder(flag: string, path: string): boolean {
    const folder = this.gitFolder(flag);
    return folder !== undefined && isWithin(folder, path);
  }

  private gitFolder(flag: string, cwd?: string): string | undefined {
    const printed = this.git([...FULL_PATHS, flag], cwd);
    return printed && realPath(printed.trimEnd());
  }
}
