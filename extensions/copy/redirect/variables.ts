// The variables that a process in a copy must have otherwise. Given variables that are redirected already, none.
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { attempt } from "../../system/errors.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { isWithin, linkTarget } from "../../system/given-path.ts";
import { renderTemplate } from "../../system/templates.ts";
import { partedPlace } from "./builds.ts";
import { textIn } from "./copied.ts";
import type { Move, Spellings } from "./spellings.ts";
import { OWN_FOLDER, folderOf } from "./surroundings.ts";

/** Logins, settings and the loop's own records must not be split in two. The shell sets the last three itself. */
const STAYS = /^(?:HOME|XDG_\w+_HOME|PI_CODING_AGENT_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|_|PWD|OLDPWD)$/;
const SYSTEM_PROGRAMS = /^\/(?:usr\/)?s?bin\/?$|^\/mnt\/\w\//;
const MAX_LAUNCHER_BYTES = 4096;

export function redirectVariables(root: string, spellings: Spellings, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = { ...given };
  for (const [name, value] of Object.entries(given)) if (value && !STAYS.test(name)) env[name] = spellings.text(value);
  for (const name of ["PATH", "NODE_PATH"]) {
    const folders = env[name]?.split(delimiter);
    const ahead = (folder: string) => {
      const own = linkedBack(root, folder, spellings);
      return own && !folders!.includes(own) ? [own] : [];
    };
    if (folders) env[name] = folders.flatMap((folder) => [...ahead(folder), folder]).join(delimiter);
  }
  return env;
}

/** `npm link` puts links to the checkout in a folder that is searched. Returns a folder with the copy's versions of those. */
function linkedBack(root: string, folder: string, spellings: Spellings): string | undefined {
  if (!isAbsolute(folder) || SYSTEM_PROGRAMS.test(folder) || isWithin(folderOf(root), folder)) return undefined;
  const own = partedPlace(root, folder);
  const namesIn = (at: string) => attempt(() => readdirSync(join(folder, at)).map((name) => join(at, name))) ?? [];
  let hasAny = false;
  for (const name of namesIn("").flatMap((name) => (name.startsWith("@") ? namesIn(name) : name))) {
    const [file, standIn] = [join(folder, name), join(own, name)];
    const target = linkTarget(file) && spellings.path(file);
    const launcher = target ? undefined : redirectedLauncher(file, spellings);
    if (!target && !launcher) continue;
    hasAny = true;
    if (target ? linkTarget(standIn) === target : attempt(() => readText(standIn)) === launcher) continue;
    mkdirSync(dirname(standIn), { recursive: true });
    rmSync(standIn, { force: true });
    if (target) symlinkSync(target, standIn, "junction");
    else writeFileSync(standIn, launcher!, { mode: 0o755 });
  }
  return hasAny ? own : undefined;
}

function redirectedLauncher(file: string, spellings: Spellings): string | undefined {
  const stats = attempt(() => statSync(file));
  const text = stats?.isFile() && stats.size < MAX_LAUNCHER_BYTES ? textIn(file, stats.size) : undefined;
  if (!text?.startsWith("#!")) return undefined;
  // pnpm's launchers find the package from their own folder.
  const whole = text.replaceAll("$basedir/", `${dirname(file)}/`);
  const moved = spellings.text(whole);
  return moved === whole ? undefined : moved;
}

/**
 * A folder for the front of PYTHONPATH. Any Python loads its `sitecustomize.py` once it has read its editable installs,
 * so no environment need be found, and none of the user's is written.
 */
export function pythonHook(root: string, moves: readonly Move[]): string {
  const file = join(folderOf(root), OWN_FOLDER, "python", "sitecustomize.py");
  const pairs = JSON.stringify(moves.map(({ from, to }) => [from, to]));
  const text = renderTemplate("copy/sitecustomize.py", { moves: pairs });
  if (readText(file) !== text) writeWhole(file, text);
  return dirname(file);
}
