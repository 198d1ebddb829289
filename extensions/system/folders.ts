// A folder that the user moves or removes under a running loop must not come back, holding a stray log.
import { existsSync, mkdirSync } from "node:fs";
import { sep } from "node:path";

const anchors = new Set<{ folder: string }>();

/** Until the returned function is called, `makeFolder` does not make this folder again. */
export function anchor(folder: string): () => void {
  const entry = { folder };
  anchors.add(entry);
  return () => anchors.delete(entry);
}

/** With the folders above it. */
export function makeFolder(path: string): void {
  for (const { folder } of anchors)
    if (`${path}${sep}`.startsWith(`${folder}${sep}`) && !existsSync(folder))
      throw Object.assign(new Error(`${folder} was moved or removed.`), { code: "ENOENT" });
  mkdirSync(path, { recursive: true });
}
