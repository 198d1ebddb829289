// The user's pre-commit hook, which is how they say what content may be committed.
import type { Repo } from "./repo.ts";

/** A shell line. The hook judges the index against HEAD. */
export const RUN_PRE_COMMIT = "git hook run --ignore-missing pre-commit";

/** Asks a bare `git`, since ours has its hooks turned off. Newer ones also take hooks from the config. */
export async function hasPreCommitHook({ user }: Repo): Promise<boolean> {
  const inFolder = 'test -x "$(git rev-parse --git-path hooks/pre-commit)"';
  const inConfig = "git config --get-regexp '^hook[.].*[.]event$' '^pre-commit$'";
  return (await user.chain(`${inFolder} || ${inConfig}`)).exitCode === 0;
}
