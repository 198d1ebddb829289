// What a copy cannot have on Windows.
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { errorCode, orUndefined } from "../system/errors.ts";
import { isWindows } from "../system/process/programs.ts";
import type { Found } from "../system/walk.ts";
import { someOf } from "../text/text.ts";
import { isPythonEnvironment } from "./dependency-folder.ts";

const LAUNCHER = /^(.+)\/Scripts\/[^/]+\.exe$/i;
/** A larger file is a program of its own, such as ruff.exe. */
const MAX_LAUNCHER_BYTES = 1_000_000;
const LEAVE_OUT = "with .worktreeinclude, and install afresh with the setup command";

/** Throws a Refusal, with the cause, if a copy of these files from `root` would fail or would lead back there. */
export function refuseUncopyable(root: string, files: readonly Found[], canLink = canMakeLinks): void {
  const launcher = files.find((file) => startsPythonIn(root, file));
  if (launcher)
    throw new Refusal(
      `${launcher.path} starts the Python in ${root}, so a copy would test that folder and not itself. ` +
        `Leave the environment out ${LEAVE_OUT}.`,
    );
  // A junction counts as a link.
  const links = pathsOf(files.filter(({ stats }) => stats.isSymbolicLink()));
  if (links.length > 0 && !canLink())
    throw new Refusal(
      `A copy needs links for ${someOf(links)}, and Windows does not let you make them. ` +
        `Turn on Developer Mode, or leave them out ${LEAVE_OUT}.`,
    );
}

/** A launcher such as pytest.exe has its Python's path inside, and is no text that could be rewritten. */
function startsPythonIn(root: string, { path, stats }: Found): boolean {
  const environment = LAUNCHER.exec(path)?.[1];
  if (!environment || stats.size > MAX_LAUNCHER_BYTES || !isPythonEnvironment(join(root, environment))) return false;
  const content = orUndefined(() => readFileSync(join(root, path), "utf8")) ?? "";
  return content.toLowerCase().includes(join(root, environment).toLowerCase());
}

function canMakeLinks(): boolean {
  if (!isWindows) return true;
  const folder = mkdtempSync(join(tmpdir(), "ralph-link-"));
  try {
    symlinkSync("target", join(folder, "link"), "file");
    return true;
  } catch (error) {
    if (errorCode(error) === "EPERM") return false;
    throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
