// What files are, going by their names.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { parentsOf } from "../git/paths.ts";

const DEPENDENCIES = /^(?:node_modules|\.yarn|\.pnpm-store|bower_components|vendor|\.bundle|Pods|deps|__pypackages__)$/;
const BUILD_OUTPUT =
  /^(?:dist|build|_build|out|target|bin|obj|coverage|htmlcov|__pycache__|\.coverage|\.(?:next|nuxt|svelte-kit|turbo|gradle|tox|nox|vite|nyc_output)|\.[\w-]*cache|.*\.(?:pyc|o|a|so|class|tsbuildinfo|egg-info))$/;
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

export const isBuildOutput = (name: string) => BUILD_OUTPUT.test(name) || DEPENDENCIES.test(name);
export const isManifest = (path: string) => MANIFESTS.test(posix.basename(path));
