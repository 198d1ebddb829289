// The variables that a process in a copy must have otherwise. Given variables that are redirected already, none.
import { mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { entriesInside, pathsInside, readText, writeWhole } from "../../system/files.ts";
import { isWithin, linkTarget } from "../../system/given-path.ts";
import { shellQuote } from "../../system/process/programs.ts";
import { renderTemplate } from "../../system/templates.ts";
import { partedPlace, unparted } from "./builds.ts";
import { plainTextOf } from "./copied.ts";
import type { Relocation, Spellings } from "./spellings.ts";
import { OWN_FOLDER, folderOf } from "./surroundings.ts";

/** Logins, settings and the loop's own records must not be split in two. The shell sets the last three itself. */
const STAYS = /^(?:HOME|XDG_\w+_HOME|PI_CODING_AGENT_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|_|PWD|OLDPWD)$/;
const SYSTEM_PROGRAMS = /^\/(?:usr\/)?s?bin\/?$/;
/** Slow to read from WSL. */
const WINDOWS_DRIVE = /^\/mnt\/\w\//;
const MAX_LAUNCHER_BYTES = 16_000;

interface Target {
  root: string;
  spellings: Spellings;
  /** From `pythonHook`. */
  python: string;
}

export function redirectVariables(target: Target, given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { spellings, python } = target;
  const env = { ...given };
  for (const [name, value] of Object.entries(given)) {
    if (!value || STAYS.test(name)) continue;
    env[name] = /^(?:NODE_)?PATH$/i.test(name) ? redirectSearchPath(target, value) : spellings.text(value);
  }
  const searched = env.PYTHONPATH ? env.PYTHONPATH.split(delimiter) : [];
  return { ...env, PYTHONPATH: [python, ...searched.filter((folder) => folder !== python)].join(delimiter) };
}

function redirectSearchPath(target: Target, value: string): string {
  const given = value.split(delimiter);
  // It may have been redirected before, for this copy or for the one that a worker was copied from.
  const users = given.filter((folder) => unparted(folder) === folder || !given.includes(unparted(folder)));
  return users
    .map((folder) => target.spellings.text(unparted(folder)))
    .flatMap((folder) => [...ownVersions(target, folder), folder])
    .join(delimiter);
}

/** A searched folder may lead back to the checkout, as after `npm link`. Returns one with the copy's versions, if so. */
function ownVersions(target: Target, folder: string): string[] {
  if (!isAbsolute(folder) || WINDOWS_DRIVE.test(folder) || isWithin(folderOf(target.root), folder)) return [];
  const own = partedPlace(target.root, folder);
  const isSystems = SYSTEM_PROGRAMS.test(folder);
  const isEditable = !isSystems && hasEditableInstall(dirname(folder), target.spellings);
  const versionsIn = (scope: string) =>
    entriesInside(join(folder, scope)).flatMap((entry): { name: string; link?: string; script?: string }[] => {
      const name = join(scope, entry.name);
      const file = join(folder, name);
      if (entry.name.startsWith("@") && !scope) return versionsIn(name);
      const mayLeadBack = entry.isSymbolicLink() && (!isSystems || linkTarget(file)?.includes("node_modules"));
      const link = mayLeadBack ? target.spellings.path(file) : undefined;
      const script = link || isSystems ? undefined : launcherFor(target, file, isEditable);
      return link || script ? [{ name, link, script }] : [];
    });
  const versions = versionsIn("");
  for (const { name, link, script } of versions) {
    const file = join(own, name);
    if (link ? linkTarget(file) === link : orUndefined(() => readText(file)) === script) continue;
    mkdirSync(dirname(file), { recursive: true });
    rmSync(file, { force: true });
    if (link) symlinkSync(link, file, "junction");
    else writeFileSync(file, script!, { mode: 0o755 });
  }
  return versions.length > 0 ? [own] : [];
}

function launcherFor({ spellings, python }: Target, file: string, isEditable: boolean): string | undefined {
  const text = smallText(file);
  // A Makefile or a script may set PYTHONPATH, and so drop the hook.
  if (isEditable && (/^python[\d.]*$/.test(basename(file)) || /^#!.*python/.test(text)))
    return `#!/bin/sh\nPYTHONPATH=${shellQuote(python)}\${PYTHONPATH:+:$PYTHONPATH} exec ${shellQuote(file)} "$@"\n`;
  if (!text.startsWith("#!")) return undefined;
  // pnpm's launchers find the package from their own folder.
  const whole = text.replaceAll("$basedir/", `${dirname(file)}/`);
  const moved = spellings.text(whole);
  return moved === whole ? undefined : moved;
}

function hasEditableInstall(environment: string, spellings: Spellings): boolean {
  return pathsInside(join(environment, "lib"))
    .filter((folder) => basename(folder).startsWith("python"))
    .flatMap((folder) => pathsInside(join(folder, "site-packages")))
    .filter((file) => /\.pth$|editable[^/]*\.py$/.test(file))
    .map(smallText)
    .some((text) => spellings.text(text) !== text);
}

function smallText(file: string): string {
  const stats = orUndefined(() => statSync(file));
  return (stats?.isFile() && stats.size < MAX_LAUNCHER_BYTES && plainTextOf(file, stats.size)) || "";
}

/**
 * A folder for the front of PYTHONPATH. Any Python loads its `sitecustomize.py` once it has read its editable installs,
 * so no environment need be found, and none of the user's is written.
 */
export function pythonHook(root: string, moves: readonly Relocation[]): string {
  const file = join(folderOf(root), OWN_FOLDER, "python", "sitecustomize.py");
  const pairs = JSON.stringify(moves.map(({ from, to }) => [from, to]));
  const text = renderTemplate("copy/sitecustomize.py", { moves: pairs });
  if (readText(file) !== text) writeWhole(file, text);
  return dirname(file);
}
