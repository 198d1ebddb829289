// Which git commands only read.
import { type Call, setOf, tableOf } from "../shell/call.ts";
import { type Options, readOptions } from "../shell/options.ts";

const ALWAYS_READING = setOf(`
  status log show diff diff-tree diff-files diff-index range-diff whatchanged shortlog blame annotate grep describe cherry
  rev-parse rev-list name-rev merge-base merge-tree cat-file ls-files ls-tree ls-remote for-each-ref show-ref show-branch
  check-ignore check-attr check-ref-format verify-commit verify-tag count-objects fsck archive var help version`);

const LISTING = "-l --list --contains --no-contains --merged --no-merged --points-at";
export const BRANCH_SETTING = "-u --set-upstream-to --unset-upstream --edit-description";
const CONFIG_WRITING = "--add --replace-all --unset --unset-all --rename-section --remove-section -e --edit";
const CONFIG_READING = "-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool";

/** Flags that take a value, by subcommand, so that the value is read as neither a flag nor a path. */
const VALUED = tableOf({
  checkout: "-b -B --orphan",
  switch: "-c -C --create --force-create --orphan",
  restore: "-s --source",
  clean: "-e --exclude",
  push: "-o --push-option --repo",
  stash: "-m --message",
  branch: "-u --sort --format",
  tag: "-m -F -u --sort --format",
  config: "-f --file --blob -t --type --default --comment",
  rebase: "--onto -x --exec -s --strategy -X --strategy-option",
  notes: "--ref",
  "update-ref, symbolic-ref": "-m",
});

/** Tests whether the first operand is one of these space-separated words. */
export function actionIs(actions: string, byDefault = ""): (options: Options) => boolean {
  return ({ operands: [action = byDefault] }) => setOf(actions).has(action);
}

const SOMETIMES_READING = tableOf<(options: Options) => boolean>({
  branch: ({ operands, has }) => has(LISTING) || (operands.length === 0 && !has(BRANCH_SETTING)),
  tag: ({ operands, has }) => operands.length === 0 || has(`${LISTING} -n -v --verify`),
  replace: ({ operands, has }) => operands.length === 0 || has("-l --list"),
  config: ({ operands: [first, ...rest], has }) =>
    !has(CONFIG_WRITING) &&
    first !== "edit" &&
    (has(CONFIG_READING) || first === "get" || first === "list" || rest.length === 0),
  "symbolic-ref": ({ operands, has }) => operands.length < 2 && !has("-d --delete"),
  reflog: ({ operands: [action = ""] }) => !/^(expire|delete|drop|write)$/.test(action),
  stash: (options) => options.dashes !== 0 && actionIs("list show create")(options),
  remote: actionIs("show get-url", "show"),
  "worktree, sparse-checkout": actionIs("list"),
  submodule: actionIs("status summary", "status"),
  notes: actionIs("list show", "list"),
  lfs: actionIs("ls-files status env version"),
  clean: ({ has }) => has("-n --dry-run"),
  "format-patch": ({ has }) => has("--stdout"),
  apply: ({ has }) => has("--check --stat --numstat --summary") && !has("--apply"),
  "hash-object": ({ has }) => !has("-w"),
});

/** The options that follow the subcommand. */
export const gitOptions = ({ args: [subcommand = "", ...rest] }: Call) => readOptions(rest, VALUED.get(subcommand));

/** Git with options before its subcommand counts too, since the call without them is judged as well. */
export function gitOnlyReads(call: Call): boolean {
  const [subcommand = "help", next] = call.args;
  if (subcommand.startsWith("-") || next === "--help" || next === "-h" || ALWAYS_READING.has(subcommand)) return true;
  return SOMETIMES_READING.get(subcommand)?.(gitOptions(call)) ?? false;
}
