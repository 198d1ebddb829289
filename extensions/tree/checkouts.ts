import { checkoutsOf } from "../copy/redirect.ts";
import type { Tree } from "./tree.ts";

/**
 * The tops of the work trees that this loop's tree is a copy of, the user's own first. A worker of a loop in a worktree
 * has two, and a loop in the checkout has none.
 */
export function checkoutsBehind(tree: Tree, main: Tree): string[] {
  const { job } = tree.journal.record;
  const { root, prefix } = tree.workspace.place;
  const users = job.worktree ? checkoutsOf(job.worktree.checkout, prefix, root) : [];
  return [...new Set([...users, main.workspace.place.root])].filter((top) => top !== root);
}
