import { posix } from "node:path";
import { filesBelow } from "../system/walk.ts";
import { holdsNoSource, isCode, isSourceFile, isTestFile } from "../text/file-kinds.ts";
import type { QaConfig } from "./project-files.ts";
import picomatch from "picomatch";

const SUPPORT = /(^|\/)(fixtures?|__fixtures__|__mocks__|__snapshots__|testdata)\/|(^|\/)(__init__|conftest)\.py$/;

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
export const ownFiles = (project: string) => filesBelow(project, "", ({ name }) => holdsNoSource(name)).files;

export const findTests = (project: string, kinds: FileKinds) => ownFiles(project).filter(kinds.isTest);
