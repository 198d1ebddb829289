import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { scratch } from "../../support/scratch.ts";

const PEER = fileURLToPath(new URL("../../../node_modules/@aldine/ralph-protocol/build/index.js", import.meta.url));

/** Runs the real Ralph Protocol tool and returns what it printed. Throws when it fails. */
export function peer(dir: string, ...args: string[]): string {
  return execFileSync(process.execPath, [PEER, ...args], {
    cwd: dir,
    encoding: "utf8",
    stdio: "pipe",
    timeout: 60_000,
  });
}

export function peerProject(options = { git: false }) {
  const project = scratch({}, options);
  peer(project.dir, "init");
  return project;
}
