// The policy for one copy: what can be written, what is read-only and what is hidden.
import { existsSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import { CONFIG_FILE, RECORDS, RECORDS_FOLDER } from "../../core/project/own-paths.ts";
import { entriesInside, readText, writeWhole } from "../../system/files.ts";
import { parentFolders } from "../../system/folders.ts";
import { fileBehind, linkTarget, spellingsOf } from "../../system/given-path.ts";
import { type Mount, SANDBOX_FOLDER, type Terms, holds, isShown, mountAt } from "../../system/sandbox/policy.ts";
import { findWorkTree } from "../../system/work-tree.ts";
import { partedPlace } from "../redirect/builds.ts";
import { Spellings } from "../redirect/spellings.ts";
import { OWN_FOLDER, folderOf } from "../redirect/surroundings.ts";
import { needsOf } from "./agent-programs.ts";
import { privateFolders, secretFilesIn, toolchains } from "./home.ts";
import { withoutLogins } from "./logins.ts";

interface Layout {
  root: string;
  /** The project below `root`: "" or "sub/". */
  prefix: string;
  /** Git, run outside, would obey a repository that appeared in one of these. They are relative to `root`. */
  submodules: readonly string[];
}

const ONLY_TO_READ = /:ro$/;
export const isVariable = (entry: string) => /^[A-Za-z_]\w*$/.test(entry);

const read = (path: string): Mount => ({ path, access: "read" });
const write = (path: string): Mount => ({ path, access: "write" });
const hidden = (path: string): Mount => ({ path, access: "hidden" });

/** Throws a Refusal for a project that cannot be held in place. */
export function mountsFor(layout: Layout, terms: Terms): { mounts: Mount[]; forAgent: Mount[] } {
  const { root } = layout;
  const closed = closedPlaces(root, terms);
  const isCopy = (path: string) => holds(dirname(folderOf(root)), fileBehind("/", path));
  const commands = [...terms.commands, terms.agentCommand ?? ""];
  const tools = [...toolchains(commands, (path) => !isCopy(path)), ...borrowedObjects(root)]
    .flatMap((path) => revealing(path, "read", closed))
    // Showing /tmp or the home folder whole would undo the rest.
    .filter(({ path, source = path }) => !closed.some((area) => area.access === "private" && holds(source, area.path)));
  const shown = [
    ...closed,
    ...tools,
    ...tools.flatMap(({ path, source }) => (source ? [] : secretFilesIn(path).map(hidden))),
    ...ownPlaces(root),
    ...layout.submodules.map((path) => read(join(root, path))),
    ...allowed(layout, terms, closed),
    ...gitPlaces(root),
    ...obeyedOutside(layout, terms),
  ];
  const { login, settings } = needsOf(terms.agentCommand);
  const programs = [
    ...login.flatMap((path) => revealing(path, "write", closed)),
    ...settings.flatMap((path) => revealing(path, "read", closed)),
  ];
  return { mounts: inOrder(shown, root), forAgent: inOrder([...shown, ...programs], root) };
}

function closedPlaces(root: string, { checkouts, store }: Terms): Mount[] {
  const folders = privateFolders();
  const outermost = folders.filter((folder) => !folders.some((other) => other !== folder && holds(other, folder)));
  const { commonDir } = findWorkTree(root)!;
  // The user's checkout may itself be a linked worktree.
  const main = basename(commonDir) === ".git" ? [dirname(commonDir)] : [];
  return byDepth([
    read("/"),
    ...outermost.map((path): Mount => ({ path, access: "private", source: join(store, path), isMade: true })),
    ...[...checkouts, ...main, dirname(folderOf(root))].map(hidden),
  ]);
}

/** Mounts that show `given` under each of its spellings that the sandbox lacks. None for what is in a checkout. */
function revealing(given: string, access: Mount["access"], closed: readonly Mount[]): Mount[] {
  const spellings = spellingsOf("/", given);
  const real = spellings.at(-1)!;
  if (!existsSync(real) || mountAt(closed, real).access === "hidden") return [];
  return spellings
    .filter((path) => mountAt(closed, path).access === "private" || (path === real && access === "write"))
    .map((path) => ({ path, access, source: path === real ? undefined : real }));
}

/** The copy, and its own build folders. What else lies around it stands for the folders around the checkout. */
function ownPlaces(root: string): Mount[] {
  const folder = folderOf(root);
  const beside = entriesInside(dirname(root)).filter((entry) => entry.isDirectory() && entry.name !== OWN_FOLDER);
  return [
    read(folder),
    hidden(join(folder, SANDBOX_FOLDER)),
    { ...write(resolve(partedPlace(root, "/"))), isMade: true },
    ...beside.map(({ name }) => write(join(dirname(root), name))),
  ];
}

function allowed({ root, prefix }: Layout, { allow, checkouts }: Terms, closed: readonly Mount[]): Mount[] {
  const inCopy = new Spellings(checkouts.map((from) => ({ from, to: root })));
  const anywhere = closed.filter(({ access }) => access !== "hidden");
  return allow
    .filter((entry) => !isVariable(entry))
    .flatMap((entry) => {
      const access = ONLY_TO_READ.test(entry) ? "read" : "write";
      const [given] = spellingsOf(join(checkouts[0]!, prefix), entry.replace(ONLY_TO_READ, ""));
      const real = fileBehind("/", given!);
      const twin = inCopy.path(real);
      const mounts = [...revealing(given!, access, anywhere), { path: real, access } as const];
      return twin && fileBehind("/", twin) === twin ? [...mounts, { path: twin, access }] : mounts;
    });
}

/** Those of `git clone --reference`. */
function borrowedObjects(root: string): string[] {
  const objects = join(findWorkTree(root)!.commonDir, "objects");
  const lines = readText(join(objects, "info", "alternates"))?.split("\n") ?? [];
  return lines.filter(Boolean).map((line) => resolve(objects, line));
}

/** All of git is read-only. The loop's own part holds the user's saved `.env` files, and every transcript. */
function gitPlaces(root: string): Mount[] {
  const commonDir = fileBehind("/", findWorkTree(root)!.commonDir);
  const [config, copy] = [join(commonDir, "config"), join(folderOf(root), SANDBOX_FOLDER, "git-config")];
  const settings = readText(config) ?? "";
  const hasLogin = withoutLogins(settings) !== settings;
  if (hasLogin) writeWhole(copy, withoutLogins(settings));
  return [
    read(commonDir),
    hidden(join(commonDir, "ralph")),
    read(join(root, ".git")),
    ...(hasLogin ? [{ ...read(config), source: copy }] : []),
  ];
}

/** An empty folder keeps a name from being taken, and git does not show it. */
function obeyedOutside({ root, prefix }: Layout, { agentCommand, checkouts }: Terms): Mount[] {
  const project = resolve(root, prefix);
  const linked = [".pi", RECORDS_FOLDER].find((name) => linkTarget(join(project, name)) !== undefined);
  if (linked) throw new Refusal(`${linked} is a link, which the sandbox cannot hold in place. Make it a folder.`);
  const { folders, files } = needsOf(agentCommand);
  const unlinked = (names: string[]) => names.map((name) => join(project, name)).filter((path) => !linkTarget(path));
  const loops = [CONFIG_FILE, ...Object.values(RECORDS)];
  // Other Ralph tools keep their plan beside our records.
  const plans = entriesInside(join(project, RECORDS_FOLDER))
    .map(({ name }) => posix.join(RECORDS_FOLDER, name))
    .filter((path) => !loops.includes(path));
  return [
    ...unlinked([".pi", RECORDS_FOLDER]).map((path) => ({ ...read(path), isMade: true })),
    ...folders.flatMap(({ name, madeWith }) =>
      unlinked([name]).map((path) => ({ ...read(path), isMade: true, madeWith })),
    ),
    ...unlinked(files).map(read),
    ...unlinked(plans).map(write),
    // A worker's logs are links to the loop's.
    ...checkouts
      .filter((top) => holds(dirname(folderOf(root)), top))
      .map((top) => read(join(top, prefix, RECORDS.logs))),
  ];
}

const depthOf = ({ path }: Mount) => (path === "/" ? 0 : path.split("/").length);

/** Of two for one path, the later counts. */
function byDepth(mounts: readonly Mount[]): Mount[] {
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort((a, b) => depthOf(a) - depthOf(b));
}

/** Without those that add nothing, since each takes time at every start. */
function inOrder(all: readonly Mount[], root: string): Mount[] {
  const kept: Mount[] = [];
  for (const mount of byDepth(all)) {
    const around = mountAt(kept, mount.path);
    const isLinkThere = isShown(around) && fileBehind("/", mount.path) !== mount.path;
    const isSame = around.access === mount.access && !mount.source;
    if (kept.length === 0 || !(isLinkThere || isSame)) kept.push(mount);
  }
  // A mount point cannot be renamed, but a folder above it could, and another be made in its place.
  const pins = kept
    .flatMap(({ path }) => parentFolders(path))
    .filter((folder) => holds(root, folder) && mountAt(kept, folder).access === "write");
  return byDepth([...pins.map(write), ...kept]);
}
