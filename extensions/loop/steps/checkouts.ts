import { fileBehind } from "../../system/given-path.ts";
import type { Loop } from "../loop.ts";

/**
 * The tops of the work trees that this loop's tree is a copy of, the user's own first. A worker of a loop in a worktree
 * has two, and a loop in the checkout has none.
 */
export function checkoutsBehind({ job, tree, coordinator }: Loop): string[] {
  const { root, prefix } = tree.workspace.place;
  const users = job.worktree ? [fileBehind(job.worktree.checkout, prefix.replace(/[^/]+/g, "..") || ".")] : [];
  return [...new Set([...users, coordinator.tree.workspace.place.root])].filter((top) => top !== root);
}
