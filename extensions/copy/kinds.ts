// What files are, going by their names.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { parentsOf } from "../git/paths.ts";

const DEPENDENCIES = /^(?:node_modules|\.yarn|\.pnpm-store|bower_components|vendor|\.bundle|Pods|deps|__pypackages__)$/;
const CACHE = /(?:^|\/)(?:__pycache__|\.[\w-]*cache|\.vite[\w-]*)\/|\.(?:pyc|tsbuildinfo)$/;
const MANIFESTS =
  /^(?:package(?:-lock)?\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|requirements.*\.txt|pyproject\.toml|(?:uv|poetry|Pipfile|Gemfile|Cargo|composer|mix)\.lock|Pipfile|Gemfile|Cargo\.toml|go\.mod|composer\.json|environment\.ya?ml)$/;

const selfAndAbove = (path: string) => [...parentsOf(path), path];
export const isPythonEnvironment = (folder: string) =>
  ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(folder, name)));

/** The outermost folder of installed packages that holds this path. With `surely`, only one that no project keeps in git. */
export function dependencyFolder(root: string, path: string, { surely = false } = {}): string | undefined {
  const isNamed = (name: string) => (surely ? name === "node_modules" : DEPENDENCIES.test(name));
  return selfAndAbove(path).find(
    (folder) => isNamed(posix.basename(folder)) || isPythonEnvironment(join(root, folder)),
  );
}

export const isCache = (path: string) => CACHE.test(path);
export const isManifest = (path: string) => MANIFESTS.test(posix.basename(path));
