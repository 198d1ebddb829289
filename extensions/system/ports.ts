// TCP ports on this machine. Only Linux tells who uses which.
import { once } from "node:events";
import { readFileSync, readdirSync, readlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { attempt } from "./errors.ts";

const LISTEN = "0A";

export interface Socket {
  port: number;
  /** The other end's address and port. Unset for one that listens. */
  peer?: string;
  inode: string;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** As proc_net(5) lists them. A closed connection stays for a minute, at the end that closed it first. */
export function tcpSockets(): Socket[] {
  const rows = ["tcp", "tcp6"].flatMap(
    (table) => attempt(() => readFileSync(`/proc/net/${table}`, "utf8").trim().split("\n").slice(1)) ?? [],
  );
  return rows.map((row) => {
    const [, local = "", peer, state, , , , , , inode = ""] = row.trim().split(/\s+/);
    return { port: portOf(local), peer: state === LISTEN ? undefined : peer, inode };
  });
}

export const portOf = (address: string) => parseInt(address.slice(-4), 16);

/** The ports among `sockets` that these processes listen on. */
export function listenedOnBy(pids: readonly number[], sockets: readonly Socket[]): number[] {
  const files = pids.flatMap((pid) =>
    (attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
      attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    ),
  );
  const open = new Set(files);
  return sockets.flatMap(({ port, peer, inode }) => (!peer && open.has(`socket:[${inode}]`) ? [port] : []));
}
