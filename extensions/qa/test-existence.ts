import { join, posix } from "node:path";
import { orUndefined } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { firstOf } from "../text/text.ts";
import { type LayerOutcome, type QaRequest, byFindings, skipped } from "./request.ts";
import { type FileKinds, findTests } from "./test-index.ts";

const MAX_NAMED = 20;
const FOLDER_ENTRY = /^(index|mod|__init__)$/;
const IN_SOURCE_TEST = /^\s*#\[(\w+::)?test\b|import\.meta\.vitest/m;
const IMPORT_LINE = /^\s*(?:from\s+\S+\s+import\s*\([^)]*\)|(?:import|from|use|using|alias)\s[^"'\n]*$)/gm;
/** Languages in which a test uses a class of its own package with no import. */
const NAMED_BY_CLASS = /\.(java|kt|scala|cs|swift|php)$/;

/** Layer 1: each changed source file has a test. */
export function checkTestsExist({ project, changed }: QaRequest, kinds: FileKinds): LayerOutcome {
  // Empty for a file that is gone, blank, or too big to be written by hand.
  const read = (path: string) => orUndefined(() => readText(join(project, path)))?.trim() ?? "";
  const sources = changed.filter((path) => kinds.isSource(path) && read(path) !== "");
  if (sources.length === 0) return skipped("No source file changed.");
  // A test that was written with the change may reach it through a server or a browser, which no name or import shows.
  if (changed.some((path) => kinds.isTest(path) && read(path) !== "")) return byFindings([]);

  let untested = sources.filter((path) => !IN_SOURCE_TEST.test(read(path)));
  for (const test of findTests(project, kinds)) {
    if (untested.length === 0) break;
    const text = read(test);
    if (text !== "")
      untested = untested.filter((source) => !isNamedAfter(test, source) && !refersTo(test, text, source));
  }
  const advice = "Add one that is named after it or imports it, and that checks the change.";
  const findings = untested.map((path) => `${path} changed and has no test. ${advice}`);
  return byFindings(firstOf(findings, MAX_NAMED, (more) => `The same goes for ${more} more.`));
}

function withoutEnding(path: string): string {
  return path.slice(0, path.length - posix.extname(path).length);
}

/** The path that other code imports: src/cart for both src/cart.ts and src/cart/index.ts. */
function moduleOf(path: string): string {
  const bare = withoutEnding(path);
  return FOLDER_ENTRY.test(posix.basename(bare)) ? posix.dirname(bare) : bare;
}

function isNamedAfter(test: string, source: string): boolean {
  if (source.endsWith(".go")) return test.endsWith("_test.go") && posix.dirname(test) === posix.dirname(source);
  const subject = posix
    .basename(withoutEnding(test))
    .replace(/^tests?[_-]|^Test(?=[A-Z])|[._-](tests?|spec|cy)$|(Tests?|Spec|IT)$/g, "");
  const folded = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
  // Many folders have an index file, so that name alone says nothing.
  if (FOLDER_ENTRY.test(subject)) {
    const steps = (path: string) => posix.dirname(path).split("/");
    const home = (path: string) => steps(path).filter((step) => !/^(\.|src|lib|tests?|spec|__tests__)$/.test(step));
    return posix.basename(withoutEnding(source)) === subject && home(test).join("/") === home(source).join("/");
  }
  return folded(subject) === folded(posix.basename(moduleOf(source)));
}

function refersTo(test: string, text: string, source: string): boolean {
  const module = moduleOf(source);
  const names = [source, withoutEnding(source), module];
  for (const [, written = ""] of text.matchAll(/["'`]([\w@~$#./-]+)["'`]/g)) {
    const isRelative = written.startsWith(".");
    if (!isRelative && !/[./]/.test(written)) continue;
    const path = isRelative ? posix.join(posix.dirname(test), written) : written.replace(/^[@~$#]\/?/, "");
    // TypeScript imports name the compiled file.
    const forms = [path.replace(/\/$/, ""), path.replace(/\.[cm]?jsx?$/, "")];
    if (forms.some((form) => names.some((name) => name === form || (!isRelative && name.endsWith(`/${form}`)))))
      return true;
  }
  if (posix.extname(test) !== posix.extname(source)) return false;
  const code = NAMED_BY_CLASS.test(source) ? text : (text.match(IMPORT_LINE) ?? []).join("\n");
  return code.split(/\W+/).includes(posix.basename(module));
}
