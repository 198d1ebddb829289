// What tests of loops in worktrees have in common.
import { CLAIM, write } from "./replies.ts";
import type { Request } from "./requests.ts";
import { json, makes, taskOf } from "./task-loops.ts";
import { gate } from "./waiting.ts";

interface User {
  ralph(name: string, ...words: string[]): Promise<{ stdout: string }>;
  sh(command: string): string;
}

export const loopsOf = async (user: User) => JSON.parse((await user.ralph("status", "--json")).stdout).loops;

/** Branch, index, stash and files, with their content. */
export const checkoutOf = ({ sh }: Pick<User, "sh">) =>
  sh("git rev-parse HEAD; git branch --show-current; git ls-files -s; git stash list; git status -s; git diff");

/** Tasks T1, T2..., each of which makes the file of its name. */
export const planOf = (tasks: number, more: Record<string, object> = {}) =>
  json(Array.from({ length: tasks }, (_, at) => `T${at + 1}`).map((id) => makes(id, `${id}.txt`, more[id])));

export const taskIdOf = (request: Pick<Request, "text">) => /T\d+/.exec(taskOf(request as Request))?.[0];

export const doesItsTask = (request: Pick<Request, "text" | "results">) =>
  request.results === 0 ? write(`${taskIdOf(request)}.txt`, "good\n") : CLAIM;

/** The worktrees that git knows besides the checkout, and the folders that they would be in. */
export const leftOver = ({ sh }: Pick<User, "sh">) =>
  sh(
    `git worktree list | tail -n +2; find "\${XDG_DATA_HOME:-$HOME/.local/share}" -maxdepth 3 -name '*-worker*' 2>/dev/null; true`,
  );

/** Holds back each of `size` replies until all have been asked for, which only runs at the same time can do. */
export function meeting(size: number) {
  const all = gate();
  let present = 0;
  return <T>(reply: T) =>
    async () => {
      if (++present === size) all.open();
      await all;
      return reply;
    };
}
