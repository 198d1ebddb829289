// Ignored files are in no snapshot, yet tests read them: builds, generated code, installed packages.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathsOf } from "../core/journal/snapshot.ts";
import type { Repo } from "../git/repo.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import type { Found } from "../system/walk.ts";
import { copyInto, deleteAll, looksAlike } from "./files.ts";
import { survey } from "./survey.ts";

/** Marks a folder that its tool keeps right by itself, such as Cargo's target. */
const CACHE_TAG = "CACHEDIR.TAG";

/** Makes the ignored files of a scratch copy those of `source`. With `keepsOwn`, what only the copy has stays. */
export async function mirrorIgnored(source: Repo, copy: Repo, needed: readonly string[], keepsOwn: boolean) {
  const [from, to] = [source.place.root, copy.place.root];
  const wanted = (await survey(source, needed)).copies;
  const own = keepsOwn ? [] : (await survey(copy, needed)).copies;
  const caches = pathsOf([...wanted, ...own])
    .filter((path) => path.endsWith(`/${CACHE_TAG}`) && existsSync(join(to, path)))
    .map((path) => path.slice(0, -CACHE_TAG.length));
  const isMirrored = ({ path }: Found) => !caches.some((cache) => `${path}/`.startsWith(cache));

  const known = new Set(pathsOf(wanted));
  for (const { path } of own.filter(isMirrored).reverse()) if (!known.has(path)) deleteAll(to, path);
  const differing = wanted.filter((file) => isMirrored(file) && differs(file, to));
  await copyInto(from, to, differing, { redirects: true, replaces: true, asTheyAre: needed });
}

function differs({ path, stats }: Found, root: string): boolean {
  const there = lstatIfThere(onDisk(root, path));
  return !there || (!there.isDirectory() && stats.isFile() && !looksAlike(stats, there));
}
