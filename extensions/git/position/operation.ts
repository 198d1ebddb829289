// What git keeps of a merge, rebase, cherry-pick, revert or bisect that is under way: some files, and some refs.
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { OPERATIONS, operationAt } from "../../core/journal/position.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { filesAt, isInsideTree } from "../paths.ts";
import { type GitPlace, likelyPlace, refsAreFiles, withGitFolders } from "../place.ts";
import type { Repo } from "../repo.ts";
import { type Git, askGitNow, checkedId, gitIn } from "../run.ts";

/** With reftable these are no files. MERGE_HEAD is one in any format. */
const REFS = [
  ...["CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH", "BISECT_HEAD", "BISECT_EXPECTED_REV"],
  ...["refs/bisect", "refs/rewritten"],
];
/** The order is that of the journal's `underWay`. */
const STATE = [
  ...Object.keys(OPERATIONS),
  ...["MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "REBASE_HEAD", "refs/bisect", "refs/rewritten"],
  ...["LOG", "TERMS", "NAMES", "EXPECTED_REV", "ANCESTORS_OK", "FIRST_PARENT", "HEAD"].map((name) => `BISECT_${name}`),
];

const isAmong = (names: readonly string[], path: string) => names.some((name) => `${path}/`.startsWith(`${name}/`));
export const isOperationRef = (path: string) => isAmong(REFS, path);

/** One piece of an operation's state. `id` is set for a ref that is no file. */
interface Piece {
  name: string;
  id?: string;
}

/** Git runs only where refs are not files. */
export function operationState(place: GitPlace): Piece[] {
  const files = filesAt(place.gitDir, STATE).map((name) => ({ name }));
  if (refsAreFiles(place)) return files;
  // The option is as old as reftable, in git 2.45.
  const listing = ["for-each-ref", "--include-root-refs", "--format=%(refname) %(objectname)", ...REFS];
  const refs = [...askGitNow(place.root, listing).matchAll(/^(\S+) (\w+)$/gm)];
  return [...files.filter(({ name }) => !isOperationRef(name)), ...refs.map(([, name = "", id]) => ({ name, id }))];
}

const operationOf = (pieces: readonly Piece[]) =>
  operationAt({ underWay: Object.fromEntries(pieces.map(({ name }) => [name, null])) });

/** "merge", "rebase" or the like, if one is under way and has been touched after `since`. */
export function operationIn(place: GitPlace, since = 0): string | undefined {
  const pieces = operationState(place);
  // A ref has no date, but git writes a file such as MERGE_MSG with it.
  const dates = pieces.flatMap(({ name }) => lstatIfThere(join(place.gitDir, name))?.mtimeMs ?? []);
  return dates.length === 0 || dates.some((date) => date > since) ? operationOf(pieces) : undefined;
}

/** The operation that the next commit would conclude, and take its parents or its author from. */
export function operationAwaitingCommit(place: GitPlace): string | undefined {
  return operationOf(operationState(place).filter(({ name }) => name.endsWith("_HEAD")));
}

/**
 * Replaces the state with `wanted`, where a ref is given as its file would be. Null leaves a piece as it is.
 * HEAD, the index and the files are not touched.
 */
export async function setOperationState(
  { place, user }: { place: GitPlace; user: Git },
  wanted: ReadonlyMap<string, Buffer | null>,
): Promise<void> {
  const isInTable = (name: string) => !refsAreFiles(place) && isOperationRef(name);
  const gone = STATE.filter((name) => wanted.get(name) !== null);
  const deleted = operationState(place).filter(({ name, id }) => id && isAmong(gone, name) && !wanted.has(name));
  const updates = deleted.map(({ name }) => `delete ${name}\n`);
  for (const name of gone) rmSync(join(place.gitDir, name), { recursive: true, force: true });
  for (const [name, content] of wanted) {
    // The names come from the journal.
    if (!content || !isInsideTree(name) || /\s/.test(name) || !isAmong(STATE, name)) continue;
    if (isInTable(name)) updates.push(`update ${name} ${checkedId(content.toString().trim())}\n`);
    else {
      mkdirSync(dirname(join(place.gitDir, name)), { recursive: true });
      writeFileSync(join(place.gitDir, name), content);
    }
  }
  if (updates.length > 0) await user.bytes(["update-ref", "--no-deref", "--stdin"], { input: updates.join("") });
}

/** Forgets any operation in a throw-away worktree of `repo`, and the lock of a git that was killed there. Nothing is saved. */
export async function endOperation({ noHooks }: Repo, root: string): Promise<void> {
  const place = withGitFolders(likelyPlace(root));
  // Without its .git link, a copy passes for a folder of whatever repository is around it.
  if (!place.inGit || place.root !== realpathSync.native(root)) throw new Error(`${root} is not a git worktree.`);
  rmSync(join(place.gitDir, "index.lock"), { force: true });
  await setOperationState({ place, user: gitIn(root, { config: noHooks }) }, new Map());
}
