// Whatever names the user's checkout names the copy.
import { type Stats } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { type Job, commandsOf } from "../core/journal/job.ts";
import { someOf, wholeCommand } from "../core/text/text.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";

const MAX_SCRIPT_BYTES = 1_000_000;
/** Installers write the project's whole path into these: launchers, activation scripts and editable installs. */
const NAMES_ITS_PLACE =
  /(?:^|\/)(?:\.?bin|Scripts)\/[^/]+$|\.(?:pth|egg-link)$|(?:^|\/)(?:pyvenv\.cfg|direct_url\.json|__editable__[^/]*\.py|_editable_impl[^/]*\.py|\.modules\.yaml)$/;
/** An activated environment, or `npm run`, points these into the checkout. */
const SEARCH_PATHS = ["PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH", "GOPATH", "CARGO_TARGET_DIR"];

/** Rewrites a copied file that names the checkout. False if there was no need. */
export async function redirectFile(from: string, to: string, path: string, { size }: Stats): Promise<boolean> {
  const copy = join(to, path);
  const bytes = NAMES_ITS_PLACE.test(path) && size < MAX_SCRIPT_BYTES ? await readFile(copy) : undefined;
  if (!bytes?.includes(from) || bytes.includes(0)) return false;
  const [old, fresh] = [from, to].map((folder) => Buffer.from(folder).toString("latin1")) as [string, string];
  // A folder "shop" is no part of "shop-tools".
  const moved = bytes
    .toString("latin1")
    .replaceAll(old, (found, at: number, all: string) =>
      /[\w.-]/.test(all.charAt(at + found.length)) ? found : fresh,
    );
  await writeFile(copy, moved, "latin1");
  return true;
}

/** A link within the checkout stays within the worktree, and one that leads out still gets there. */
export function linkInCopy(from: string, to: string, path: string, target: string): string {
  const meant = resolve(from, dirname(path), target);
  if (isWithin(from, meant)) return isAbsolute(target) ? join(to, relative(from, meant)) : target;
  const behind = fileBehind(from, meant);
  return isWithin(from, behind) ? join(to, relative(from, behind)) : meant;
}

/** The variables that a process in the worktree must have otherwise. */
export function environmentIn(from: string, to: string): Record<string, string> {
  const moved = (folder: string) =>
    isAbsolute(folder) && isWithin(from, folder) && !isWithin(to, folder) ? join(to, relative(from, folder)) : folder;
  return Object.fromEntries(
    SEARCH_PATHS.flatMap((name) => {
      const value = process.env[name];
      const there = value?.split(delimiter).map(moved).join(delimiter);
      return there && there !== value ? [[name, there]] : [];
    }),
  );
}

/** A warning, if there is cause. */
export function namesCheckout(job: Job, checkout: string): string[] {
  const pointing = commandsOf(job).filter((command) => command.includes(checkout));
  if (pointing.length === 0) return [];
  return [`This names your checkout, so it does not see the worktree's files: ${someOf(pointing.map(wholeCommand))}`];
}
