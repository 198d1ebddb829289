import { posix } from "node:path";
import { isConfigName, isInProductFolder, isNamedAsJudge } from "./names.ts";

const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"'\n]+)["']/g;
const PYTHON_IMPORT = /^\s*(?:from|import)\s+\.?(\w[\w.]*)/gm;
const SET_UP_KEY =
  /\b(?:extends?|require|setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|runner)["']?\s*[:=]\s*(\[[^\]]{0,2000}\]|.*)/g;
const ENDINGS = ["", ".js", ".ts", ".mjs", ".cjs", ".json"];

const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

/**
 * The paths, present or not, that a configuration file or a check's script may load as more of the yardstick. Both also
 * load the product, so an import counts by its name. `own` gives a path from the project.
 */
export function referencesOf(path: string, text: string, own: (path: string) => string): string[] {
  const resolve = (name: string) => {
    const target = posix.join(posix.dirname(path), name.replace("<rootDir>", "."));
    return [...ENDINGS.map((ending) => target + ending), target.replace(/js$/, "ts")];
  };
  if (path.endsWith(".py")) {
    const modules = captured(text, PYTHON_IMPORT).map((name) => `${name.replaceAll(".", "/")}.py`);
    return modules.flatMap(resolve).filter((target) => isNamedAsJudge(own(target)));
  }
  const imported = captured(text, IMPORT).flatMap(resolve);
  if (!isConfigName(path) && !path.endsWith(".json")) return imported.filter((target) => isNamedAsJudge(own(target)));
  const setUp = captured(text, SET_UP_KEY).flatMap((value) => captured(value, /["']([^"'\n]+)["']/g));
  const isProduct = (target: string) => isInProductFolder(own(target)) || posix.basename(target) === "package.json";
  return [...setUp.flatMap(resolve), ...imported.filter((target) => !isProduct(target))];
}
