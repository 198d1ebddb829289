// Pushes a loop's commits on the remote's own base, and opens a draft through gh.
import { failureLine } from "../../checks/run/run-check.ts";
import { Refusal } from "../../core/input/refusal.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { tasksInPlace } from "../../core/rules/results.ts";
import { subjectOf } from "../../core/rules/summaries.ts";
import { mergeBase, pathsThatDiffer, treeOf } from "../../git/commit/history.ts";
import { isAncestor } from "../../git/position/move.ts";
import { accountOf } from "../../report/account.ts";
import { jobLine } from "../../report/account/job.ts";
import { markdownReport } from "../../report/markdown.ts";
import { saveWorktree } from "../../state/worktrees.ts";
import { findProgram, shellQuote } from "../../system/process/programs.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import { privateFilesOf } from "../../tree/private/files.ts";
import { type Marks, withoutSecrets } from "../../tree/private/marks.ts";
import { withReasons } from "../../tree/private/withheld.ts";
import type { Caller } from "../commands.ts";
import type { Held } from "../open.ts";
import { Outgoing, refuseStranded, unresolvedIn } from "./outgoing.ts";
import { type Destination, branchesOf, destinationFor, runAsUser } from "./remote.ts";
import { unpublishedSources } from "./unpublished.ts";
import { type LoopsWork, loopsWork } from "./work.ts";

/** Returns its address. */
export async function openPullRequest(held: Held, caller: Caller): Promise<string> {
  const { worktree, repo, tip } = held;
  if (!findProgram("gh"))
    throw new Refusal("pr needs GitHub's gh on PATH. ralph report --markdown prints the text for another way.");
  const unresolved = await unresolvedIn(held);
  if (unresolved.length > 0) throw new Refusal(`These still hold the conflicts of a merge: ${someOf(unresolved)}.`);
  await refuseStranded(held);

  const destination = await destinationFor(repo, worktree.baseBranch, caller);
  const work = await loopsWork(held, destination.base.commit);
  const unpublished = await unpublishedSources(held, work, destination.published);
  const build = (onto: string) => commitsOn(held, caller, work, { onto, unpublished, destination });
  // Where the remote has moved on and the work does not fit there, the pull request is the place to see that.
  const forkPoint = await mergeBase(repo.user, tip, destination.base.commit);
  let built = await build(destination.base.commit);
  if ("misfit" in built && forkPoint && forkPoint !== destination.base.commit) built = await build(forkPoint);
  if ("misfit" in built) throw new Refusal(`${built.misfit}\nNothing was pushed.`);

  for (const remark of built.remarks) caller.say(remark);
  const isUpdate = await push(held, destination.remote, built.commit, caller);
  const { record } = held.tree.journal;
  const secrets = [...(await privateFilesOf(repo, record)).sources, ...unpublished];
  return describe(held, destination, withoutSecrets({ record, remarks: built.remarks }, secrets), isUpdate, caller);
}

interface Basis {
  onto: string;
  unpublished: Marks[];
  destination: Destination;
}

async function commitsOn(
  held: Held,
  caller: Caller,
  work: LoopsWork,
  { onto, unpublished, destination }: Basis,
): Promise<{ commit: string; remarks: string[] } | { misfit: string }> {
  const { repo, tree, worktree } = held;
  const base = `${destination.base.remote}/${destination.base.branch}`;
  const files = await treeOf(repo.user, onto);
  const differing = await pathsThatDiffer(repo.user, files, work.before);
  const changed = await pathsThatDiffer(repo.user, work.before, work.after);
  // A tick in a list that the remote lacks, or has otherwise, is no work that a pull request needs.
  // Nor is a list with tasks from the user's own copy, which they may never have pushed.
  const hasTaken = tree.journal.record.talk.everTaken.length > 0;
  const ticked = changed.filter((path) => tree.isBookkeeping(path) && (hasTaken || differing.includes(path)));
  const target = { repo, commit: onto, files, uncommitted: [], unwanted: ticked, unpublished };
  const outgoing = await Outgoing.plan(held, caller, work, target);

  const remedy = `Take that part out in ${worktree.root}. Or, if it may be public, commit and push your own first.`;
  if (outgoing.withheld.size > 0)
    throw new Refusal(`The work would publish ${withReasons(outgoing.withheld)}. ${remedy}\nNothing was pushed.`);
  if (outgoing.conflicts.length > 0) {
    const needed = outgoing.conflicts.map((path) => path.replace(/~[0-9a-f]{40,}$/, ""));
    return {
      misfit: `The work builds on what you have in ${someOf(needed, 20)}, and ${base} has not. ${remedy}`,
    };
  }
  if (outgoing.files === files) throw new Refusal("The loop has changed nothing that a pull request could hold.");

  const usersOwn = await pathsThatDiffer(repo.user, (await mergeBase(repo.user, held.tip, onto)) ?? onto, work.before);
  const leftOut = usersOwn.filter((path) => differing.includes(path));
  if (leftOut.length > 0) caller.say(`Left out, since ${base} lacks it: what you have in ${someOf(leftOut, 20)}.`);
  return outgoing.inWorktree(async () => {
    await outgoing.showFiles();
    const { failures, remarks, needs } = await outgoing.judge({ isPartial: leftOut.length > 0 });
    if (needs.length > 0)
      throw new Refusal(
        `The checks pass only with files that git ignores: ${someOf(pathsOf(needs), 20)}. If they belong to the work, commit them in ${worktree.root}, with git add -f.\nNothing was pushed.`,
      );
    const without = leftOut.length > 0 ? "Without those files" : `On ${base}`;
    if (failures[0]) return { misfit: `${without}, ${failureLine(failures[0])}` };
    return { commit: await outgoing.commits({ keepsDates: true }), remarks };
  });
}

/** Replaces what this loop has pushed, and no one else's commits. Returns whether the remote had the branch. */
async function push({ worktree, repo }: Held, remote: string, commit: string, caller: Caller): Promise<boolean> {
  const { branch, pushed = [] } = worktree;
  const ref = `refs/heads/${branch}`;
  const address = await repo.user.text(["remote", "get-url", "--push", "--", remote]);
  const isApart = address !== (await repo.user.text(["remote", "get-url", "--", remote]));
  const found = (await branchesOf(isApart ? address : remote, caller)).heads.get(branch) ?? "";
  if (found && !pushed.includes(found) && !(await isAncestor(repo, found, commit)))
    throw new Refusal(
      `${remote}/${branch} has commits that this loop did not push, so nothing was pushed. To push its work beside them: git push ${shellQuote(remote)} ${commit.slice(0, 12)}:refs/heads/NAME`,
    );
  saveWorktree(caller.checkout, Object.assign(worktree, { pushed: [...new Set([...pushed, commit])] }));
  // A lease that names no commit would hold for whatever the last fetch brought.
  const flags = ["--quiet", "--no-follow-tags", "--recurse-submodules=no", `--force-with-lease=${ref}:${found}`];
  await runAsUser(caller, "git", ["push", ...flags, "--", remote, `${commit}:${ref}`]);
  caller.say(`Pushed ${branch} to ${remote}.`);
  return found !== "";
}

function titleOf(record: LoopRecord): string {
  const [first, ...others] = tasksInPlace(record);
  if (!first) return jobLine(record.job);
  return `${oneLine(subjectOf(first.task!.title), 50)}${others.length > 0 ? `, and ${count(others.length, "more task")}` : ""}`;
}

/** Opens the pull request, or renews the text of the one that is open. */
async function describe(
  held: Held,
  { base, fork }: Destination,
  { record, remarks }: { record: LoopRecord; remarks: string[] },
  isUpdate: boolean,
  caller: Caller,
) {
  const { branch } = held.worktree;
  const body = markdownReport(accountOf(record), remarks);
  const text = [`--title=${oneLine(titleOf(record), 72)}`, "--body-file=-"];
  const where = fork ? [`--repo=${fork.of}`] : [];
  // This filter takes no owner, and another fork may have a branch of the same name.
  const isOurs = fork ? `.headRepositoryOwner.login == ${JSON.stringify(fork.owner)}` : ".isCrossRepository | not";
  const fields = "--json=url,headRepositoryOwner,isCrossRepository";
  const listing = ["pr", "list", `--head=${branch}`, ...where, fields, `--jq=first(.[] | select(${isOurs}) | .url)`];
  const address = isUpdate && (await runAsUser(caller, "gh", listing));
  if (address) {
    await runAsUser(caller, "gh", ["pr", "edit", address, ...text], body);
    return address;
  }
  const head = `--head=${fork ? `${fork.owner}:` : ""}${branch}`;
  return runAsUser(caller, "gh", ["pr", "create", "--draft", ...text, head, `--base=${base.branch}`, ...where], body);
}
