import { onTestFinished } from "vitest";
import { type Files, folder, makeTempDir, removeDir } from "./folder.ts";

export type { Files };

/** A folder that is removed after the test. With `git`, a repository whose one commit holds the files. */
export function scratch(files: Files = {}, { git = false } = {}) {
  const dir = makeTempDir();
  onTestFinished(() => removeDir(dir));
  return folder(dir, files, { git });
}
