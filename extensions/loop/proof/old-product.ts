// The task's files with its product changes taken out and its tests left in.
import { emptiedData } from "../../checks/proof/stubs/dull-values.ts";
import { oldProduct } from "../../checks/proof/stubs/old-product.ts";
import type { Unreadable } from "../../checks/syntax/parse.ts";
import { type BeforeAndAfter, savedText } from "../../checks/yardstick/saved-text.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { isCode, listsDependencies } from "../../text/file-kinds.ts";
import { type Tree, allFrom } from "../../tree/tree.ts";
import type { Changes } from "./changes.ts";
import type { Version } from "./scratch.ts";

export interface OldVersions {
  strict: Version;
  /** For when that does not build. */
  mild?: Version;
  /** Source in a language that has no stubs. A new file stays as it is, and an old one loses its new names. */
  unstubbed: string[];
}

export async function oldVersions(
  tree: Tree,
  work: BeforeAndAfter,
  { product }: Changes,
): Promise<OldVersions | Unreadable> {
  const { workspace } = tree;
  const stubs = await oldProduct(product.flatMap(({ texts }) => texts ?? []));
  if ("unreadable" in stubs) return stubs;
  // New tests may need new packages, so manifests stay, unless they are the whole change.
  const keepsManifests = product.some(({ path }) => !listsDependencies(path));
  const unparsed = product.filter(({ path, texts }) => !texts && !(keepsManifests && listsDependencies(path)));
  const emptied = new Map<string, string>();
  for (const { path, status } of unparsed)
    if (status === "added" && !isCode(path))
      emptied.set(path, emptiedData(path, (await savedText(workspace, work.now, path)) ?? ""));

  const versionWith = async (texts: ReadonlyMap<string, string | undefined>): Promise<Version> => {
    // From the snapshot a file keeps its encoding and its mode.
    const asBefore = product.filter(({ path, texts: its }) => texts.has(path) && texts.get(path) === its?.before);
    const restored = new Set(pathsOf([...asBefore, ...unparsed.filter(({ status }) => status !== "added")]));
    return {
      snapshot: await workspace.compose(work.now, allFrom(work.original, restored)),
      written: new Map([...emptied, ...[...texts].filter(([path]) => !restored.has(path))]),
      rebuilt: pathsOf(product),
    };
  };
  return {
    strict: await versionWith(stubs.strict),
    mild: stubs.mild && (await versionWith(stubs.mild)),
    unstubbed: pathsOf(unparsed).filter(isCode),
  };
}
