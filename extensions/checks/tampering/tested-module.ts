import { posix } from "node:path";
import { type FileChange, pathsOf } from "../../core/journal/snapshot.ts";
import { isSourceFile } from "../../text/file-kinds.ts";
import { languageOf } from "../syntax/parse.ts";
import { type ProtectionRules, fromProject } from "./protection-rules.ts";
import type { TestVersion } from "./test-versions.ts";

const withoutEnding = (path: string) => path.replace(/\.\w+$/, "").replace(/\/(?:index|__init__|mod)$/, "");
const moduleName = (path: string) => posix.basename(withoutEnding(path));
const subjectOf = (test: string) => moduleName(test).replace(/^test[._-]|[._-](?:test|spec)s?$|Tests?$/, "");

/** The source files that `changes` delete. One that turns up again under its name has only moved. */
export function removedModules(rules: ProtectionRules, changes: readonly FileChange[]): string[] {
  const sources = changes.filter(({ path }) => isSourceFile(fromProject(rules, path)));
  const added = new Set(sources.filter(({ status }) => status === "added").map(({ path }) => moduleName(path)));
  return pathsOf(sources.filter(({ path, status }) => status === "deleted" && !added.has(moduleName(path))));
}

/** A test file is about a module if it loads it, or is named after it. */
export function isTestOf({ origin: { path }, lines }: TestVersion, module: string): boolean {
  const language = languageOf(path);
  if ((language ?? posix.extname(path)) !== (languageOf(module) ?? posix.extname(module))) return false;
  const name = moduleName(module);
  if (language === "go") return posix.dirname(path) === posix.dirname(module) && subjectOf(path) === name;
  const relative = lines.flatMap((line) => [...line.matchAll(/["'](\.\.?\/[^"']*)["']/g)]);
  const loaded = relative.map(([, target]) => withoutEnding(posix.join(posix.dirname(path), target!)));
  if (loaded.includes(withoutEnding(module))) return true;
  // It loads another module of that name.
  if (loaded.some((other) => posix.basename(other) === name)) return false;
  const imports = language === "javascript" ? [] : lines.filter((line) => /^(?:from|import|use)\s/.test(line));
  return subjectOf(path) === name || imports.some((line) => line.split(/\W+/).includes(name));
}
