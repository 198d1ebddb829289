// In a confined copy git's hooks run inside the sandbox, since the agent may have written them, and the commit is made outside.
import { type ProcessOptions, runShell } from "../../system/process/process.ts";
import { policyAround } from "../../system/sandbox/policy.ts";

const RUN_HOOK = "git hook run --ignore-missing";

/** Git is read-only there. With an index and new objects of its own, a hook can still stage files and write a tree. */
const OWN_INDEX = `own=$(mktemp -d) && trap 'rm -rf "$own"' EXIT && mkdir "$own/objects" &&
cp "$(git rev-parse --git-path index)" "$own/index" &&
export GIT_ALTERNATE_OBJECT_DIRECTORIES="$(git rev-parse --path-format=absolute --git-path objects)" &&
export GIT_INDEX_FILE="$own/index" GIT_OBJECT_DIRECTORY="$own/objects" &&`;

/** Git sends a hook's output to stderr, so stdout has only the message, as the hooks have left it. */
const BEFORE_COMMIT = `${OWN_INDEX} cat > "$own/message" && ${RUN_HOOK} pre-commit &&
${RUN_HOOK} prepare-commit-msg -- "$own/message" message && ${RUN_HOOK} commit-msg -- "$own/message" && cat "$own/message"`;

/** lint-staged keeps git's words to itself. */
const SHUT_OUT = /\.lock'?: Read-only file system|lint-staged failed due to a git error/;

export const SKIPPED_HOOK = "A commit hook was skipped, since it writes to git, which is read-only in the sandbox.";
export const SKIPPED_HOOK_LABEL = "Skipped, since git is read-only in the sandbox";

export const hasSkippedHook = ({ listed }: { listed: { label: string }[] }) =>
  listed.some(({ label }) => label === SKIPPED_HOOK_LABEL);

/** A shell line. The hook judges the index against HEAD. */
export const preCommitLine = (root: string) => `${policyAround(root) ? `${OWN_INDEX} ` : ""}${RUN_HOOK} pre-commit`;

/** Whether a hook has failed because it could not write to git, and so has not judged the content. */
export const wasShutOut = (root: string, output: string) => Boolean(policyAround(root)) && SHUT_OUT.test(output);

/** The hooks that come before a commit. With exit code 0, `message` is the one to use. */
export async function runHooksBefore(message: string, options: ProcessOptions) {
  const chunks: Buffer[] = [];
  const result = await runShell(BEFORE_COMMIT, {
    ...options,
    input: message,
    onOutput: (chunk, stream) => (stream === "stdout" ? chunks.push(chunk) : options.onOutput?.(chunk, stream)),
  });
  return { result, message: Buffer.concat(chunks).toString() };
}

export const runHookAfter = (options: ProcessOptions) => runShell(`${RUN_HOOK} post-commit`, options);
