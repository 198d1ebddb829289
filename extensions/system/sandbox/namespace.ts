// All commands of one copy share a table of processes, so that a server which one starts can be stopped by the next.
// A process that does nothing holds that table open. It ends with this one, and the table with its last process.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Sandbox } from "./policy.ts";

interface Holder {
  /** Of the first process in the table, as it is known outside. */
  pid: Promise<number>;
  end(): void;
}

/** Confined processes can look into the holder's files through /proc, so it has only what a shell needs to start. */
const FOR_A_SHELL = ["/usr", "/bin", "/lib", "/lib64", "/nix/store", "/gnu/store"];
const WAITS = "trap '' HUP INT TERM; echo ready; read -r _";

/** By the root of the copy. */
const holders = new Map<string, Holder>();

/** Rejects with bubblewrap's words if it cannot start. */
export function namespaceOf({ program, root }: Sandbox): Promise<number> {
  const holder = holders.get(root) ?? startHolder(program, () => holders.get(root) === holder && holders.delete(root));
  holders.set(root, holder);
  return holder.pid;
}

export function closeNamespace(root: string): void {
  holders.get(root)?.end();
  holders.delete(root);
}

function startHolder(program: string, onGone: () => void): Holder {
  // No --dev: for that bubblewrap makes a second user namespace, from which the table could not be joined.
  const args = [
    ...["--unshare-user", "--unshare-pid", "--cap-drop", "ALL", "--info-fd", "3"],
    ...FOR_A_SHELL.flatMap((folder) => ["--ro-bind-try", folder, folder]),
    ...["--remount-ro", "/", "/bin/sh", "-c", WAITS],
  ];
  const child = spawn(program, args, { cwd: "/", env: {}, detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] });
  const pipes = child.stdio as unknown as Socket[];
  const pid = new Promise<number>((resolve, reject) => {
    let said = "";
    const hear = (chunk: Buffer) => {
      said += chunk.toString();
      const found = /"child-pid": *(\d+)/.exec(said)?.[1];
      if (!found || !said.includes("ready\n")) return;
      for (const handle of [child, ...pipes]) handle.unref();
      resolve(Number(found));
    };
    for (const pipe of pipes) pipe.on("error", () => {}).on("data", hear);
    child.on("exit", onGone);
    child.on("error", (error) => (onGone(), reject(error)));
    child.on("close", () => reject(new Error(said.replace(/\{.*\}/s, "").trim() || "bubblewrap has ended")));
  });
  return { pid, end: () => void child.stdin?.end() };
}
