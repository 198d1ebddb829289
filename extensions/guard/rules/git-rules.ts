import { restoresFiles } from "../changes.ts";
import { GLOB, absolute, entryAt, isFolder } from "../paths.ts";
import type { Places } from "../places.ts";
import { type Call, NOT_KNOWN } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { actionIs, gitOptions } from "./git-reading.ts";
import type { Rule } from "./rule.ts";

type Test = (options: Options, call: Call, places: Places) => boolean;

/** A rule's test, from one test per subcommand. */
export function git(tests: Record<string, Test>): (call: Call, places: Places) => boolean {
  return (call, places) => {
    const [subcommand = "", ...args] = call.args;
    if (call.program !== "git" || !Object.hasOwn(tests, subcommand) || args[0] === "--help") return false;
    return tests[subcommand]!(gitOptions(call), call, places);
  };
}

/** Whether a pathspec may stand for more than one named file. */
function isWide(pathspec: string, cwd: string): boolean {
  const path = absolute(pathspec, cwd);
  if (NOT_KNOWN.test(path) || pathspec.startsWith(":") || /(^|\/)\.{0,2}$/.test(pathspec)) return true;
  return isFolder(path) || (GLOB.test(pathspec) && !entryAt(path));
}

const checkoutDiscards: Test = ({ operands, dashes, has }, { cwd }, places) => {
  if (has("-f --force --pathspec-from-file")) return true;
  if (operands.slice(dashes ?? 1).some((path) => isWide(path, cwd))) return true;
  const [first] = operands;
  if (dashes !== undefined || !first || NOT_KNOWN.test(first)) return false;
  if (NOT_KNOWN.test(cwd)) return /^[.:*]/.test(first);
  // Without `--`, git takes the first operand for a commit if there is one of that name.
  return isWide(first, cwd) && places.git(["rev-parse", "--verify", "--quiet", `${first}^{commit}`], cwd) === undefined;
};

export const GIT_RULES: Rule[] = [
  {
    name: "git-reset-hard",
    reason: "throws away uncommitted work",
    instead: "Put back one file with `git restore <file>`, or undo a commit with `git revert`.",
    blocks: git({ reset: ({ has }) => has("--hard"), "read-tree": ({ has }) => has("--reset") && has("-u") }),
  },
  {
    name: "git-clean",
    reason: "deletes files of which git has no copy",
    instead: "List them with `git clean -n`, and remove the ones you made by name.",
    blocks: git({
      clean: ({ operands, has }, { cwd }, places) =>
        !has("-n --dry-run") &&
        (operands.length === 0 || operands.some((path) => path.startsWith(":") || !places.isDisposable(path, cwd))),
    }),
  },
  {
    name: "git-discard-changes",
    reason: "can throw away the uncommitted changes of many files",
    instead: "Name each file, as in `git restore src/app.ts`, or commit first.",
    blocks: git({
      checkout: checkoutDiscards,
      restore: ({ operands, has }, { args, cwd }) =>
        restoresFiles(args.slice(1)) && (has("--pathspec-from-file") || operands.some((path) => isWide(path, cwd))),
      switch: ({ has }) => has("-f --force --discard-changes"),
      rm: ({ operands, has }, { cwd }) =>
        has("-f --force") && !has("--cached -n --dry-run") && operands.some((path) => isWide(path, cwd)),
      "checkout-index": ({ has }) => has("-f --force") && has("-a --all") && !has("--prefix"),
      worktree: ({ operands: [action, path = ""], has }, { cwd }, places) =>
        action === "remove" && has("-f --force") && !places.isDisposable(path, cwd),
      submodule: ({ operands, has }) => operands[0] === "deinit" && has("-f --force"),
    }),
  },
  {
    name: "git-force-push",
    reason: "overwrites or deletes history on the remote",
    instead: "Push new commits without force, or leave the push to the user.",
    blocks: git({
      push: ({ operands, has }) =>
        !has("-n --dry-run") &&
        (has("-f --force --force-with-lease --mirror -d --delete --prune") ||
          operands.some((refspec) => /^[+:]./.test(refspec))),
    }),
  },
  {
    name: "git-discard-history",
    reason: "deletes commits or stashes that may have no other copy",
    instead:
      "Leave them in place. `git branch -d` deletes a merged branch, and `git stash pop` applies a stash and drops it.",
    blocks: git({
      stash: actionIs("drop clear"),
      branch: ({ has }) => has("-D") || (has("-d --delete") && has("-f --force")),
      reflog: actionIs("expire delete drop"),
      gc: ({ values }) => values("--prune").some((age) => age === "now" || age === "all"),
      prune: ({ has }) => !has("-n --dry-run"),
      "update-ref": ({ has }) => has("-d --stdin"),
      "filter-branch": () => true,
      "filter-repo": ({ has }) => !has("--analyze --dry-run"),
    }),
  },
];
