// The one way into the sandbox: a policy becomes bubblewrap's command line.
import { constants, lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { orUndefined } from "../errors.ts";
import { parentFolders } from "../folders.ts";
import { namespaceOf } from "./namespace.ts";
import { type Mount, type Sandbox, hidesVariable, mountAt } from "./policy.ts";

interface Entry {
  cwd: string;
  /** These take effect only inside: PATH or LD_LIBRARY_PATH may lead into the copy. */
  env?: Record<string, string | undefined>;
  asAgent?: boolean;
}

/** Descriptors that are free: Playwright talks to its browser over 3 and 4. */
const JOIN = 'table=/proc/$1/ns; shift; exec /usr/bin/env "$@" 8<"$table/user" 9<"$table/pid"';
const { S_IXGRP, S_IXOTH } = constants;
/** Their sockets may come from another network namespace, and so be in no list here. */
const SOCKET_VARIABLES = ["SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST"];

/** The words to put before a program and its arguments, for one start. Throws if the sandbox cannot be set up. */
export async function wordsToEnter(policy: Sandbox, { cwd, env = {}, asAgent }: Entry): Promise<string[]> {
  const reach = (asAgent && policy.agent) || policy;
  const holder = await namespaceOf(policy);
  const mounts = reach.mounts.filter((mount) => isInPlace(mount, reach.mounts));
  const hidden = Object.keys(process.env).filter((name) => hidesVariable(reach, name));
  const settings = Object.entries(env).filter(([name]) => !hidesVariable(reach, name));
  return [
    ...["/bin/sh", "-c", JOIN, "sh", String(holder)],
    // Before bubblewrap starts: /proc shows the variables that a process began with.
    ...hidden.flatMap((name) => ["-u", name]),
    ...[policy.program, "--userns", "8", "--pidns", "9", "--cap-drop", "ALL", "--unshare-ipc"],
    ...mounts.flatMap(mountWords),
    ...["--dev", "/dev", "--proc", "/proc"],
    ...socketsAmong(mounts).flatMap((socket) => ["--ro-bind", "/dev/null", socket]),
    ...mounts.filter(isHiddenFolder).flatMap(({ path }) => ["--remount-ro", path]),
    ...settings.flatMap(([name, value]) => (value === undefined ? ["--unsetenv", name] : ["--setenv", name, value])),
    ...["--chdir", cwd, "--"],
  ];
}

const statOf = (path: string) => orUndefined(() => lstatSync(path));
const isHiddenFolder = ({ access, path }: Mount) => access === "hidden" && statOf(path)?.isDirectory();

function mountWords(mount: Mount): string[] {
  const { path, access, source = path } = mount;
  if (access === "hidden") return isHiddenFolder(mount) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
  return [access === "read" ? "--ro-bind" : "--bind", source, path];
}

/** False if there is nothing to mount. Bubblewrap follows links, so none may have come since the policy was made. */
function isInPlace({ path, source = path, isMade, madeWith = {} }: Mount, all: readonly Mount[]): boolean {
  if (isMade) mkdirSync(source, { recursive: true });
  const real = orUndefined(() => realpathSync.native(source));
  if (real !== undefined && real !== source) throw new Error(`${source} has become a link, which leads to ${real}.`);
  for (const [name, text] of Object.entries(madeWith))
    orUndefined(() => writeFileSync(join(source, name), text, { flag: "wx" }));
  for (const step of [...parentFolders(path).reverse(), path]) {
    const area = mountAt(
      all.filter((other) => other.path !== step),
      step,
    );
    const standIn = area.access === "private" && join(area.source!, relative(area.path, step));
    if (standIn && statOf(standIn)?.isSymbolicLink()) unlinkSync(standIn);
  }
  return real !== undefined;
}

/** A read-only socket file can still be connected to. One that the user has opened by name stays. */
function socketsAmong(mounts: readonly Mount[]): string[] {
  const bound = orUndefined(() => readFileSync("/proc/net/unix", "utf8"))?.matchAll(/^\S+(?: +\S+){6} (\/.*)$/gm) ?? [];
  const named = SOCKET_VARIABLES.flatMap((name) => process.env[name]?.replace(/^unix:\/\//, "") ?? []);
  const paths = new Set([...Array.from(bound, (match) => match[1]!), ...named]);
  return [...new Set([...paths].flatMap((path) => orUndefined(() => realpathSync.native(path)) ?? []))].filter(
    (path) => {
      const mount = mountAt(mounts, path);
      return mount.access === "read" && !mount.source && statOf(path)?.isSocket() && !isOutOfReach(path);
    },
  );
}

/** Inside, root cannot enter another user's private folder, and neither can bubblewrap, to mount something there. */
function isOutOfReach(path: string): boolean {
  if (process.getuid!() !== 0) return false;
  const groups = process.getgroups!();
  return parentFolders(path).some((folder) => {
    const { uid = 0, gid = 0, mode = 0 } = statOf(folder) ?? {};
    return uid !== 0 && !(mode & (groups.includes(gid) ? S_IXGRP : S_IXOTH));
  });
}
