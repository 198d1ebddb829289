// The two published lines of Pi, and where to find each.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { removeDir } from "./folder.ts";

export const PACKAGE_ROOT = dirname(fileURLToPath(new URL("../../package.json", import.meta.url)));
export const EXTENSION = join(PACKAGE_ROOT, "extensions", "index.ts");
export const RALPH_BIN = join(PACKAGE_ROOT, "extensions", "cli", "ralph.cjs");

export const CACHE_HOME = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
/** Outside the checkout, so that the extension cannot resolve anything through the new line's dependencies. */
export const CACHE_DIR = join(CACHE_HOME, "pi-ralph-umpire-dev");

export const HOSTS = {
  old: { name: "@mariozechner/pi-coding-agent", version: "0.73.1", minNode: "20.6.0" },
  new: { name: "@earendil-works/pi-coding-agent", version: "1.11.0", minNode: "22.19.0" },
};

export type PiLine = keyof typeof HOSTS;
export const ALL_LINES = Object.keys(HOSTS) as PiLine[];

export const canStart = (line: PiLine) =>
  process.versions.node.localeCompare(HOSTS[line].minNode, "en", { numeric: true }) >= 0;

/** The lines that this Node can start, oldest first. The variable PI_LINES (`old` or `new`) narrows them. */
export const PI_LINES = chooseLines(process.env.PI_LINES);

function chooseLines(wanted: string | undefined): PiLine[] {
  if (!wanted) return ALL_LINES.filter(canStart);
  const line = ALL_LINES.find((known) => known === wanted);
  if (!line) throw new Error(`PI_LINES must be ${ALL_LINES.join(" or ")}, not "${wanted}".`);
  if (!canStart(line))
    throw new Error(`PI_LINES=${line} needs Node ${HOSTS[line].minNode} or later; this is ${process.version}.`);
  return [line];
}

/** The folder whose node_modules has this line. The old line is a devDependency; the new one is installed on first use. */
export const piHome = (line: PiLine) =>
  line === "old" ? PACKAGE_ROOT : installed(`pi-${HOSTS[line].version}`, HOSTS[line]);

/** The script behind this line's `pi` command. */
export function piScript(line: PiLine): string {
  const packageDir = join(piHome(line), "node_modules", HOSTS[line].name);
  const manifest = JSON.parse(readFileSync(join(packageDir, "package.json"), "utf8")) as { bin: { pi: string } };
  return join(packageDir, manifest.bin.pi);
}

/** A folder of the cache with the package in its node_modules. */
export function installed(folder: string, { name, version }: { name: string; version: string }, flags = ""): string {
  const home = join(CACHE_DIR, folder);
  if (existsSync(home)) return home;
  console.error(`Installing ${name} ${version} into ${home}`);
  mkdirSync(CACHE_DIR, { recursive: true });
  // Only a finished install gets the name, so a concurrent or interrupted run never sees half of one.
  const draft = mkdtempSync(`${home}-`);
  try {
    writeFileSync(join(draft, "package.json"), JSON.stringify({ private: true, dependencies: { [name]: version } }));
    // `npm pack --dry-run` hands its flag down to here through the environment.
    const install = `npm install --ignore-scripts --no-audit --no-fund --no-dry-run ${flags}`;
    execSync(install, { cwd: draft, stdio: ["ignore", 2, 2], timeout: 600_000 });
    // One test starts Pi as another user.
    chmodSync(draft, 0o755);
    renameSync(draft, home);
  } catch (error) {
    if (!existsSync(home)) throw error;
  } finally {
    removeDir(draft);
  }
  return home;
}

/** PATH without what `npm run` adds to it: there `pi` is always the old line, and `ralph` is another project's. */
export function userPath(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.filter((folder) => !/node_modules[\\/]\.bin[\\/]?$/.test(folder)).join(delimiter);
}
