// Pushes a loop's commits, without the user's uncommitted files, and opens a draft through gh.
import { failureLine } from "../checks/run-check.ts";
import { Refusal } from "../core/input/refusal.ts";
import { clip, count, oneLine, someOf } from "../core/text/text.ts";
import { hasConflictMarkers, pathsThatDiffer, replay, treeWith } from "../git/history.ts";
import { isAncestor } from "../git/move.ts";
import { resolveRef } from "../git/refs.ts";
import { type Git, withoutInheritedGit } from "../git/run.ts";
import { markdownReport } from "../report/markdown.ts";
import { saveWorktree } from "../state/worktrees.ts";
import { runWatched } from "../system/process.ts";
import { findProgram, shellQuote } from "../system/programs.ts";
import { type Caller, runChecks } from "./commands.ts";
import { type Held, finishReset, markSettled } from "./open.ts";

const NETWORK_MS = 600_000;

/** Returns what gh printed, which is the address. */
export async function openPullRequest(held: Held, title: string, caller: Caller): Promise<string> {
  const { worktree, repo, tree, tip } = held;
  const { base, baseBranch, first, branch, conflicted } = worktree;
  const { user } = repo;
  if (!findProgram("gh"))
    throw new Refusal("pr needs GitHub's gh on PATH. ralph report --markdown prints the text for another way.");
  const remote = await remoteFor(user, baseBranch);
  const unresolved = await hasConflictMarkers(user, tip, conflicted ?? []);
  if (unresolved.length > 0) throw new Refusal(`These still hold the conflicts of a merge: ${someOf(unresolved)}.`);
  const leftOut = await pathsThatDiffer(user, base, first);
  const result = await treeWith(repo, tip, base, leftOut);
  const commit = await replay(repo, {
    from: first,
    to: tip,
    onto: base,
    result,
    leftOut,
    conflicted,
    keepsDates: true,
  });
  if (commit === base) throw new Refusal("The loop has changed nothing that a pull request could hold.");
  if (leftOut.length > 0) {
    caller.say(`Left out, since they were uncommitted at the start: ${someOf(leftOut, 20)}.`);
    const [failure] = await checksOn(held, commit, caller);
    if (failure) throw new Refusal(`Without those files, ${failureLine(failure)}\nNothing was pushed.`);
  }

  const target = baseBranch && (await resolveRef(repo, `refs/remotes/${remote}/${baseBranch}`));
  const unpushed = target ? Number(await user.text(["rev-list", "--count", `${target}..${base}`, "--"])) : 0;
  if (unpushed > 0)
    caller.say(`It also holds ${count(unpushed, "commit")} of yours that ${remote}/${baseBranch} lacks.`);
  const isUpdate = await push(held, remote, commit, caller);
  const listing = ["pr", "list", `--head=${branch}`, "--json=url", "--jq=.[].url"];
  const address = isUpdate && (await run(caller, "gh", listing));
  if (address) return address;
  const flags = [
    "--draft",
    `--title=${oneLine(title, 72)}`,
    "--body-file=-",
    `--head=${branch}`,
    ...(target ? [`--base=${baseBranch}`] : []),
  ];
  return run(caller, "gh", ["pr", "create", ...flags], markdownReport(tree.journal.record));
}

/** Replaces what this loop has pushed, and no one else's commits. Returns whether the remote had the branch. */
async function push({ worktree, repo }: Held, remote: string, commit: string, caller: Caller): Promise<boolean> {
  const { branch, pushed = [] } = worktree;
  const ref = `refs/heads/${branch}`;
  const listed = (await run(caller, "git", ["ls-remote", "--", remote, ref])).split("\n");
  const found = listed.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0] ?? "";
  if (found && !pushed.includes(found) && !(await isAncestor(repo, found, commit)))
    throw new Refusal(
      `${remote}/${branch} has commits that this loop did not push, so nothing was pushed. To push its work beside them: git push ${shellQuote(remote)} ${commit.slice(0, 12)}:refs/heads/NAME`,
    );
  saveWorktree(caller.checkout, Object.assign(worktree, { pushed: [...new Set([...pushed, commit])] }));
  // A lease that names no commit would hold for whatever the last fetch brought.
  await run(caller, "git", ["push", "--quiet", `--force-with-lease=${ref}:${found}`, "--", remote, `${commit}:${ref}`]);
  caller.say(`Pushed ${branch} to ${remote}.`);
  return found !== "";
}

async function remoteFor(git: Git, branch?: string): Promise<string> {
  const remotes = (await git.text(["remote"])).split("\n").filter(Boolean);
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const configured = await Promise.all(
    keys.map(async (key) => (await git.attempt(["config", key])).stdout.toString().trim()),
  );
  const remote =
    [...configured, "origin"].find((name) => remotes.includes(name)) ?? (remotes.length === 1 ? remotes[0] : undefined);
  if (remote) return remote;
  throw new Refusal(
    remotes.length > 0
      ? `Choose one of ${someOf(remotes)} with git config remote.pushDefault NAME.`
      : "This repository has no remote to push to.",
  );
}

async function checksOn(held: Held, commit: string, caller: Caller) {
  const { worktree, repo, tree, tip } = held;
  saveWorktree(caller.checkout, Object.assign(worktree, { resetTo: tip }));
  try {
    await repo.user.bytes(["read-tree", "--reset", "-u", commit]);
    return await runChecks(worktree, tree.journal.record, caller);
  } finally {
    await finishReset(caller.checkout, worktree);
    await markSettled(held);
  }
}

/** In the user's checkout, with their hooks and logins. */
async function run({ checkout, signal }: Caller, program: string, args: string[], input?: string): Promise<string> {
  const output = { stdout: "", stderr: "" };
  const { exitCode, ending } = await runWatched(program, args, {
    cwd: checkout,
    env: { ...withoutInheritedGit(), GIT_TERMINAL_PROMPT: "0" },
    timeoutMs: NETWORK_MS,
    input,
    signal,
    onOutput: (chunk, stream) => (output[stream] = clip(output[stream] + chunk.toString(), 4000, "end")),
  });
  if (exitCode !== 0) throw new Error(`${program} ${args[0]} failed: ${output.stderr.trim() || ending}`);
  return output.stdout.trim();
}
