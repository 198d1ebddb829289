// Keeps an agent that works in a copy away from the parts of git that all work trees share.
import { type Places, targetsOf } from "../places.ts";
import type { Sharing } from "../sharing.ts";
import { type Call, NOT_KNOWN } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { pathsChanged } from "./checkout-rule.ts";
import { BRANCH_SETTING, actionIs, gitOnlyReads, gitOptions } from "./git-reading.ts";
import type { Rule } from "./rule.ts";

type Test = (options: Options, sharing: Sharing, call: Call) => boolean;

const HOOK_INSTALLERS = /^((pre-commit|lefthook|git-lfs) (un)?install|husky( install| init)?|simple-git-hooks)$/;

const always = () => true;

/** A rule's test, from one test per subcommand. Only calls that write, in the project's repository, reach those. */
function shared(tests: Record<string, Test>): (call: Call, places: Places) => boolean {
  return (call, { sharing }) => {
    const [subcommand = ""] = call.args;
    if (!sharing || call.program !== "git" || !Object.hasOwn(tests, subcommand) || gitOnlyReads(call)) return false;
    return tests[subcommand]!(gitOptions(call), sharing, call) && sharing.isInRepository(call);
  };
}

const anyOthers = (sharing: Sharing, words: string[]) => words.some((word) => sharing.isOthersBranch(word));

const switches: Test = ({ operands, dashes, has, values }, sharing) => {
  if (has("-b -B -c -C --create --force-create --orphan")) return anyOthers(sharing, values("-B -C --force-create"));
  if (has("-d --detach -p --patch --pathspec-from-file")) return false;
  // With paths after it, the branch is only read.
  return operands.length === 1 && dashes !== 0 && anyOthers(sharing, operands);
};

const changesBranch: Test = ({ operands, has }, sharing) => {
  const isNeeded = (word: string) =>
    sharing.isOthersBranch(word) || (sharing.branch !== undefined && sharing.branchNamed(word) === sharing.branch);
  if (has("-d -D --delete")) return has("-r --remotes") || operands.some(isNeeded);
  if (has("-m -M --move")) return [...operands, ...(operands.length === 1 ? [sharing.current()] : [])].some(isNeeded);
  if (has("-c -C --copy")) return operands.slice(-1).some(isNeeded);
  return has("-f --force") && anyOthers(sharing, operands.slice(0, 1));
};

/** The refs that a fetch or a push names as its destinations. */
const destinations = (refspecs: string[]) => refspecs.flatMap((refspec) => /:(.+)/.exec(refspec)?.[1] ?? []);

const fetchesInto: Test = ({ operands }, sharing) =>
  destinations(operands.slice(1)).some((ref) => /^refs\/heads\/.*\*/.test(ref) || sharing.isOthersBranch(ref));

/** A push to the repository itself moves its branches. */
const pushesHere: Test = ({ operands: [remote = ""], has }, sharing, call) =>
  !has("-n --dry-run") &&
  !NOT_KNOWN.test(remote) &&
  /^\.|\//.test(remote) &&
  targetsOf(remote.replace(/^file:\/\//, ""), call.cwd, true).some(({ path }) =>
    sharing.isInRepository({ ...call, repository: path }),
  );

const gitChangesSetup = shared({
  config: ({ has }) => !has("-f --file"),
  branch: ({ has }) => has(BRANCH_SETTING),
  remote: ({ operands: [action] }) => action !== "update",
  worktree: always,
  "sparse-checkout": always,
  submodule: actionIs("deinit sync set-url absorbgitdirs"),
  maintenance: actionIs("start stop register unregister"),
  lfs: actionIs("install uninstall update"),
});

function changesSetup(call: Call, places: Places): boolean {
  const { sharing } = places;
  const { program, args } = call;
  if (!sharing) return false;
  const isUserWide = program === "git" && args[0] === "config" && gitOptions(call).has("--global --system");
  if (isUserWide) return !gitOnlyReads(call);
  const installsHooks = HOOK_INSTALLERS.test([program, ...args.slice(0, 1)].join(" "));
  return gitChangesSetup(call, places) || (installsHooks && sharing.isInRepository(call));
}

export const SHARED_SETUP: Rule = {
  name: "git-shared-setup",
  reason: "changes git's config, remotes, hooks or worktrees, which this copy shares with the user",
  instead:
    "Give a setting to one command, as in `git -c user.name=NAME commit`, and fetch from an address with `git fetch URL`. " +
    "For the files of another commit, unpack `git archive COMMIT` in a temp folder. Leave hooks to the user.",
  blocks: (call, places) =>
    changesSetup(call, places) ||
    pathsChanged(call).flatMap(({ word, path }) => (places.sharing?.isSharedGitFile(path) ? word : [])),
};

export const SHARED_GIT_RULES: Rule[] = [
  {
    name: "git-shared-stash",
    reason: "uses the stash, which this copy shares with the user",
    instead:
      "Read an old version with `git show HEAD:FILE`. To set changes aside, write `git diff` to a temp file and " +
      "`git restore FILE`; `git apply` brings them back.",
    blocks: shared({ stash: always }),
  },
  {
    name: "git-shared-branch",
    reason: "switches to, moves or removes a branch that the user or the loop needs",
    instead:
      "Stay on your branch, or make one with `git switch -c NEW START`. You can merge another branch or rebase on it, " +
      "read it with `git show BRANCH:FILE`, and take a file with `git restore --source BRANCH FILE`.",
    blocks: shared({
      checkout: switches,
      switch: switches,
      branch: changesBranch,
      rebase: ({ operands, has }, sharing) =>
        has("--update-refs") || anyOthers(sharing, operands.slice(has("--root") ? 0 : 1)),
      fetch: fetchesInto,
      pull: fetchesInto,
      push: pushesHere,
    }),
  },
  {
    name: "git-shared-refs",
    reason: "changes a tag or another ref, which this copy shares with the user",
    instead:
      "Note the commit's id, or make a branch with `git switch -c NEW`. If a tag is needed, say so in your reply.",
    blocks: shared({ tag: always, "update-ref": always, "symbolic-ref": always, notes: always, replace: always }),
  },
  SHARED_SETUP,
];
