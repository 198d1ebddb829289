import { randomUUID } from "node:crypto";
import {
  closeSync,
  ftruncateSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { errorCode, orUndefined, tolerating } from "./errors.ts";
import { listFolder } from "./files.ts";
import { makeFolder } from "./folders.ts";
import { printedBy } from "./process/programs.ts";

// A lock is a folder that holds one file, named at random. A rename puts the folder in place whole, and only where there is
// no other, or an empty one. Clearing a dead holder means deleting its file by name, which can never hit a later holder's.

export interface LockHolder<T> {
  pid: number;
  data: T;
}

interface Claim<T> extends LockHolder<T> {
  /** Tells the holder from a later process with the same id. Missing where the system would not say. */
  started?: string;
}

const OCCUPIED = ["ENOTEMPTY", "EEXIST", "ENOTDIR", "EPERM"];
const MAX_TRIES = 100;
let ownStart: string | undefined;

/** `data` must be JSON. Throws when the folder cannot be written. */
export function acquireLock<T>(path: string, data: T): { release(): void } | { holder: LockHolder<T> } {
  ownStart ??= inspect(process.pid).started;
  const name = randomUUID();
  const prepared = `${path}.${name}`;
  try {
    makeFolder(prepared);
    writeFileSync(
      join(prepared, name),
      JSON.stringify({ pid: process.pid, started: ownStart, data } satisfies Claim<T>),
    );
    for (let tries = 1; ; tries++) {
      try {
        renameSync(prepared, path);
        return holding(path, name);
      } catch (error) {
        if (tries === MAX_TRIES || !OCCUPIED.includes(errorCode(error) ?? "")) throw error;
      }
      const names = listFolder(path);
      const holder = liveHolder<T>(path, names);
      if (holder) return { holder };
      clear(path, names);
    }
  } finally {
    tolerating(["ENOTDIR"], () => rmSync(prepared, { recursive: true, force: true }));
  }
}

/** The project may be moved meanwhile, lock and all. An open file still leads there, and an empty claim holds nothing. */
function holding(path: string, name: string): { release(): void } {
  let descriptor = orUndefined(() => openSync(join(path, name), "r+"));
  return {
    release() {
      if (descriptor !== undefined) {
        orUndefined(() => ftruncateSync(descriptor!));
        closeSync(descriptor);
        descriptor = undefined;
      }
      clear(path, [name]);
    },
  };
}

/** Undefined when the lock is free, or its holder is dead. Changes nothing. */
export function lockHolder<T>(path: string): LockHolder<T> | undefined {
  return liveHolder(path, listFolder(path));
}

function liveHolder<T>(path: string, names: readonly string[]): LockHolder<T> | undefined {
  const claim = names.map((name) => readClaim<T>(join(path, name))).find((one) => one && isAlive(one));
  return claim && { pid: claim.pid, data: claim.data };
}

/** A claim is complete before it is in place, so a torn one is left from a crash of the machine. */
function readClaim<T>(file: string): Claim<T> | undefined {
  const text = tolerating(["ENOENT", "ENOTDIR", "EISDIR"], () => readFileSync(file, "utf8"));
  const claim = orUndefined(() => JSON.parse(text ?? "") as Claim<T> | null);
  return claim && Number.isInteger(claim.pid) && claim.pid > 0 ? claim : undefined;
}

function clear(path: string, names: readonly string[]): void {
  for (const name of names) tolerating(["ENOTDIR"], () => rmSync(join(path, name), { recursive: true, force: true }));
  try {
    rmdirSync(path);
  } catch (error) {
    // A stray file in the folder's place. Neither call can remove a folder that a new holder has put there.
    const mayBeFile = errorCode(error) === "ENOTDIR" || errorCode(error) === "ENOENT";
    if (mayBeFile) tolerating(["ENOENT", "EISDIR", "EPERM"], () => unlinkSync(path));
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function isAlive(claim: Claim<unknown>): boolean {
  if (!exists(claim.pid)) return false;
  const { zombie, started } =
    claim.pid === process.pid && ownStart ? { zombie: false, started: ownStart } : inspect(claim.pid);
  if (zombie) return false;
  // No start time: either the system will not say, or the process has ended just now.
  return started && claim.started ? started === claim.started : exists(claim.pid);
}

function inspect(pid: number): { zombie?: boolean; started?: string } {
  if (process.platform === "linux") return orUndefined(() => inspectByProc(pid)) ?? {};
  if (process.platform === "win32") {
    return {
      started: ask("powershell.exe", ["-NoProfile", "-Command", `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`]),
    };
  }
  const [state, ...date] = ask("ps", ["-o", "stat=", "-o", "lstart=", "-p", String(pid)])?.split(/\s+/) ?? [];
  return { zombie: state?.startsWith("Z"), started: date.join(" ") || undefined };
}

function inspectByProc(pid: number): { zombie?: boolean; started?: string } {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // proc(5): after the name, which may hold anything, come field 3 (the state) and on. Field 22 is the start, in ticks since boot.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const boot = tolerating(["ENOENT", "EACCES"], () => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
  return { zombie: fields[0] === "Z" || fields[0] === "X", started: `${boot} ${fields[19]}` };
}

function ask(program: string, args: readonly string[]): string | undefined {
  return printedBy(program, args, { env: { ...process.env, LC_ALL: "C", TZ: "UTC" } })?.trim() || undefined;
}
