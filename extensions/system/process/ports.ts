// TCP ports on this machine. Only Linux tells who uses which.
import { once } from "node:events";
import { readFileSync, readdirSync, readlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { orUndefined } from "../errors.ts";
import { findMarked } from "./marked.js";

const LISTEN = "0A";
const LOOK_EVERY_MS = 100;

interface Socket {
  port: number;
  /** The port at the other end. Unset for one that listens. */
  peer?: number;
  /** "0" once no process has it. */
  inode: string;
}

export interface Listener {
  port: number;
  pid: number;
  cwd: string;
  /** Its command line. */
  words: string[];
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export const saysPortTaken = (output: string) => /EADDRINUSE|already in use/i.test(output);

/** The ports that the wanted processes listen on. */
export function listeners(isWanted: (running: Omit<Listener, "port">) => boolean): Listener[] {
  const listening = tcpSockets().filter(({ peer }) => peer === undefined);
  const pids = listening.length > 0 ? readdirSync("/proc").map(Number).filter(Boolean) : [];
  return pids.flatMap((pid) => {
    const cwd = orUndefined(() => readlinkSync(`/proc/${pid}/cwd`));
    const words =
      cwd && orUndefined(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").replace(/\0+$/, "").split("\0"));
    if (!cwd || !words || !isWanted({ pid, cwd, words })) return [];
    const held = socketsOf([pid]);
    return listening.flatMap(({ port, inode }) => (held.has(inode) ? [{ port, pid, cwd, words }] : []));
  });
}

/**
 * The ports that were called on this machine during `work`: by a process with the `mark`, or by an unknown one. Only for
 * the `watched` ports does it look meanwhile who calls, and leave out the calls of others.
 */
export async function callsDuring<T>(watched: readonly number[], mark: string, work: () => Promise<T>) {
  const keyOf = ({ port, peer }: Socket) => [port, peer].sort().join();
  const settled = new Set(tcpSockets().map(keyOf));
  const unknown = new Map<string, Socket>();
  const calls = new Map<number, "marked" | "unknown">();
  const look = async () => {
    const fresh = tcpSockets().filter((socket) => socket.peer && !settled.has(keyOf(socket)));
    for (const socket of fresh) unknown.set(keyOf(socket), socket);
    const callers = fresh.filter(({ peer, inode }) => inode !== "0" && watched.includes(peer!));
    if (callers.length === 0) return;
    const marked = socketsOf((await findMarked(mark)).map(({ pid }) => pid));
    // One that has been closed since may have been a marked process's.
    const stillOpen = new Set(tcpSockets().map(({ inode }) => inode));
    for (const socket of callers) {
      if (marked.has(socket.inode)) calls.set(socket.peer!, "marked");
      if (marked.has(socket.inode) || stillOpen.has(socket.inode)) settled.add(keyOf(socket));
    }
  };
  let looking = Promise.resolve();
  const timer = watched.length > 0 ? setInterval(() => (looking = looking.then(look)), LOOK_EVERY_MS) : undefined;
  const result = await work().finally(() => clearInterval(timer));
  await looking.then(look);
  for (const [key, { port, peer }] of unknown)
    for (const end of [port, peer!]) if (!settled.has(key) && !calls.has(end)) calls.set(end, "unknown");
  return { result, calls };
}

/**
 * As proc_net(5) lists them, less the connections with other machines. A closed connection stays for a minute, at the end
 * that closed it first.
 */
function tcpSockets(): Socket[] {
  const rows = ["tcp", "tcp6"].flatMap(
    (table) => orUndefined(() => readFileSync(`/proc/net/${table}`, "utf8").trim().split("\n").slice(1)) ?? [],
  );
  return rows.flatMap((row): Socket[] => {
    const [, near = "", far = "", state, , , , , , inode = ""] = row.trim().split(/\s+/);
    const [port, peer] = [near, far].map((address) => parseInt(address.slice(-4), 16)) as [number, number];
    if (state === LISTEN) return [{ port, inode }];
    // The bytes of 127.x.x.x are in reverse.
    const isLocal = near.slice(0, -4) === far.slice(0, -4) || /7F:/.test(far);
    return isLocal ? [{ port, peer, inode }] : [];
  });
}

/** The inodes of the sockets that these processes have open. */
function socketsOf(pids: readonly number[]): Set<string | undefined> {
  const files = pids.flatMap((pid) =>
    (orUndefined(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
      orUndefined(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    ),
  );
  return new Set(files.map((file) => /^socket:\[(\d+)\]/.exec(file ?? "")?.[1]));
}
