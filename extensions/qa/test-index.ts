import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { isCode, isSourceFile, isTestFile } from "../core/project/test-files.ts";
import type { QaConfig } from "./project-files.ts";

const NOT_THE_PROJECT = /^(\..*|node_modules|vendor|dist|target|coverage|venv|site-packages|__pycache__|_build)$/;
const SUPPORT = /(^|\/)(fixtures?|__fixtures__|__mocks__|__snapshots__|testdata)\/|(^|\/)(__init__|conftest)\.py$/;

export function isProjectFolder(name: string): boolean {
  return !NOT_THE_PROJECT.test(name);
}

export interface FileKinds {
  /** Holds tests; a fixture does not. */
  isTest(path: string): boolean;
  isSource(path: string): boolean;
}

/** The usual conventions, widened by `test_patterns` and `test_directory`. */
export function fileKinds({ test_patterns: patterns = [], test_directory: directory = "." }: QaConfig): FileKinds {
  const globs = typeof patterns === "string" ? [patterns] : Object.values(patterns).flat();
  const matches = picomatch(
    globs.map((glob) => (glob.includes("/") ? glob : `**/${glob}`)),
    { dot: true },
  );
  const folder = posix.join(directory.replaceAll("\\", "/"), ".").replace(/\/$/, "");
  // People also name the folder in which tests lie beside their source; it does not make that source a test.
  const holdsOnlyTests = globs.length === 0 && !/(^|\/)(\.|src|lib|app)$/.test(folder);
  const belongsToTests = (path: string) => isTestFile(path) || (holdsOnlyTests && path.startsWith(`${folder}/`));
  return {
    isTest: (path) => matches(path) || (belongsToTests(path) && isCode(path) && !SUPPORT.test(path)),
    isSource: (path) => isSourceFile(path) && !belongsToTests(path) && !matches(path),
  };
}

/** The project's own files, relative to it. */
export async function listFiles(project: string, folder = ""): Promise<string[]> {
  const entries = await readdir(join(project, folder), { withFileTypes: true }).catch(() => []);
  const found: string[][] = [];
  for (const entry of entries) {
    const path = posix.join(folder, entry.name);
    if (entry.isDirectory() && isProjectFolder(entry.name)) found.push(await listFiles(project, path));
    else if (entry.isFile()) found.push([path]);
  }
  return found.flat();
}

export async function findTests(project: string, kinds: FileKinds): Promise<string[]> {
  return (await listFiles(project)).filter(kinds.isTest);
}
