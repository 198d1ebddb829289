import { copiedFrom } from "../copy/redirect.ts";
import type { Tree } from "./tree.ts";

export function checkoutsBehind(tree: Tree, main: Tree): string[] {
  const { root, prefix } = tree.workspace.place;
  return copiedFrom({ ...tree.journal.record.job, prefix }, root, main.workspace.place.root);
}
