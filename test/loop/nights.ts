// Loops in a worktree that have ended, for tests of what becomes of their work.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLAIM, bash, inProcess, perRun } from "../support/in-process.ts";
import { doesItsTask, loopsOf, planOf } from "../support/worktrees.ts";

export const REMOTE = "git init -q -b main --bare ../remote; git remote add origin ../remote; git push -q origin main";

/** Three tasks from an untracked prd.json. */
export async function afterNight({ files = {}, script = doesItsTask, prepare = "", flags = "" } = {}) {
  const user = inProcess({ files: { a: "1\n", ...files }, script });
  user.write("prd.json", planOf(3));
  user.sh(prepare);
  expect((await user.loop(`--worktree --tasks ${flags}`)).code).toBe(0);
  return user;
}

/** A task for each shell line, in an untracked tasks.md. Any further run gets one of `later`. */
export async function afterTasks(lines, { files = {}, prepare = "", check = "true", later = [], code = 0 } = {}) {
  const script = perRun(...[...lines, ...later].map((line) => [bash(line), CLAIM]));
  const user = inProcess({ files: { a: "1\n", ...files }, script });
  user.write("tasks.md", lines.map((_, at) => `- [ ] T${at + 1} Task ${at + 1}\n`).join(""));
  user.sh(prepare);
  const ended = await user.loop(
    `--worktree --tasks --guard off --max ${lines.length + later.length} --check '${check}'`,
  );
  expect(ended.code, ended.stderr).toBe(code);
  const [{ worktree }] = await loopsOf(user);
  return { ...withGh(user), ended, inCopy: (line) => user.sh(`cd '${worktree}' && ${line}`) };
}

export function withGh(user) {
  const standIn = `#!/bin/sh\nprintf '%s\\n' "$@" > ~/gh-flags; cat > ~/gh-body; echo https://example.com/pull/1`;
  writeFileSync(join(user.home.dir, "../bin/gh"), standIn, { mode: 0o755 });
  return user;
}

/** A shell line that installs a hook. */
export const hook = (name, body) =>
  `printf '%s\\n' '#!/bin/sh' '${body}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;

export const NO_SECRETS = hook(
  "pre-commit",
  '! git diff --cached | grep -q ^+.*forbidden || { echo "secret found"; exit 1; }',
);

export const subjectsOf = (user, range = "HEAD") =>
  user.sh(`git log --reverse --format=%s ${range}`).trim().split("\n");
