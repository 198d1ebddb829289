// Where a pull request goes. The remote is asked, since what was last fetched from it may be gone by now.
import { Refusal } from "../../core/input/refusal.ts";
import { branchName } from "../../core/journal/position.ts";
import type { Repo } from "../../git/repo.ts";
import { type Git, withoutInheritedGit } from "../../git/run.ts";
import { runWatched } from "../../system/process/process.ts";
import { clip, someOf } from "../../text/text.ts";
import type { Caller } from "../commands.ts";

const NETWORK_MS = 600_000;

export interface Destination {
  /** The remote that is pushed to. */
  remote: string;
  /** The branch that the pull request is against, such as "origin/main", and its commit. */
  base: { remote: string; branch: string; commit: string };
  /** The commits of all the branches there. */
  published: string[];
  /** Set for a fork: who owns it, and the repository that it is of. */
  fork?: { owner: string; of: string };
}

/** `usersBranch` is the one that the loop began on. Throws a Refusal. */
export async function destinationFor(
  repo: Repo,
  usersBranch: string | undefined,
  caller: Caller,
): Promise<Destination> {
  const { user } = repo;
  const setting = async (key: string) => (await user.exec(["config", key])).stdout.toString().trim();
  const remotes = (await user.text(["remote"])).split("\n").filter(Boolean);
  const firstOf = (names: string[]) => names.find((name) => remotes.includes(name));
  const tracked = await setting(`branch.${usersBranch}.remote`);
  const wishes = [await setting(`branch.${usersBranch}.pushRemote`), await setting("remote.pushDefault"), tracked];
  const remote = firstOf([...wishes, "origin"]) ?? (remotes.length === 1 ? remotes[0] : undefined);
  if (!remote)
    throw new Refusal(
      remotes.length > 0
        ? `Choose one of ${someOf(remotes)} with git config remote.pushDefault NAME.`
        : "This repository has no remote to push to.",
    );

  // As gh does: the remote that `gh repo set-default` has marked, or else "upstream".
  const marked = await Promise.all(remotes.map((name) => setting(`remote.${name}.gh-resolved`)));
  const baseRemote = firstOf([remotes[marked.indexOf("base")] ?? "", "upstream", tracked]) ?? remote;
  const { heads, usual } = await branchesOf(baseRemote, caller);
  const followed = remotes.includes(tracked) ? branchName(await setting(`branch.${usersBranch}.merge`)) : undefined;
  const branch = [followed, usersBranch, usual, "main", "master"].find((name) => name && heads.has(name));
  if (!branch) throw new Refusal(`${baseRemote} has no branch for a pull request to go into. Push yours first.`);
  const commit = heads.get(branch)!;
  if (!(await user.succeeds(["cat-file", "-e", commit], { env: { GIT_NO_LAZY_FETCH: "1" } }))) {
    const onlyObjects = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
    await runAsUser(caller, "git", ["fetch", "--quiet", ...onlyObjects, "--", baseRemote, `refs/heads/${branch}`]);
  }

  const [own, theirs] = [await addressOf(user, remote, "pushurl"), await addressOf(user, baseRemote, "url")];
  const fork = own && theirs && own.name !== theirs.name ? { owner: own.owner, of: theirs.name } : undefined;
  return { remote, base: { remote: baseRemote, branch, commit }, published: [...heads.values()], fork };
}

/** Each branch with its commit, and the one that HEAD is on. */
export async function branchesOf(remote: string, caller: Caller) {
  const listed = await runAsUser(caller, "git", ["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"]);
  const lines = listed.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
  return {
    heads: new Map(Array.from(lines, ([, commit = "", name = ""]) => [name, commit])),
    usual: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1],
  };
}

/** From an address such as git@host:owner/name.git, as the user wrote it or as git rewrites it. */
async function addressOf(git: Git, remote: string, kind: "url" | "pushurl") {
  const written = async (key: string) => (await git.exec(["config", `remote.${remote}.${key}`])).stdout.toString();
  const used = await git.text(["remote", "get-url", ...(kind === "pushurl" ? ["--push"] : []), "--", remote]);
  const [, host, owner, name] =
    [used, (await written(kind)) || (await written("url"))]
      .map((url) => /^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/]([^/]+)\/([^/]+?)(?:\.git)?\/?$/.exec(url.trim()))
      .find((match) => match && !match[1]!.startsWith(".")) ?? [];
  // A name without a dot is an alias in the user's SSH config, which gh does not know.
  return owner ? { owner, name: `${host!.includes(".") ? `${host}/` : ""}${owner}/${name}` } : undefined;
}

/** In the user's checkout, with their hooks and logins. */
export async function runAsUser({ checkout, signal }: Caller, program: string, args: string[], input?: string) {
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const { exitCode, ending } = await runWatched(program, args, {
    cwd: checkout,
    env: { ...withoutInheritedGit(), GIT_TERMINAL_PROMPT: "0" },
    timeoutMs: NETWORK_MS,
    input,
    signal,
    onOutput: (chunk, stream) => output[stream].push(chunk),
  });
  const said = (stream: keyof typeof output) => Buffer.concat(output[stream]).toString().trim();
  if (exitCode !== 0) throw new Error(`${program} ${args[0]} failed: ${clip(said("stderr"), 4000, "end") || ending}`);
  return said("stdout");
}
