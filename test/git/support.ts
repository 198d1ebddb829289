import { execFile } from "node:child_process";
import { lstatSync, readFileSync, readdirSync, readlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";

export async function repo(files = {}, options = {}) {
  const project = scratch(files, { git: true });
  const workspace = await openWorkspace(project.dir, options);
  return { ...project, workspace, repository: workspace.repo, save: async () => (await workspace.capture()).id };
}

/** Puts back whatever differs from `target`, as undo does. */
export async function goBack(workspace, target, paths?) {
  const present = (await workspace.capture()).id;
  return workspace.putBack(
    target,
    paths ?? (await workspace.changes(target, present)).map(({ path }) => path),
    present,
  );
}

export async function changed(workspace, from) {
  const changes = await workspace.changes(from, (await workspace.capture()).id);
  return changes.map(({ status, path }) => `${status} ${path}`);
}

/** Every file's kind and bytes, read without any of the code under test. Names are Latin-1. */
export function diskState(dir, folder = "") {
  const at = (path) => Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(path, "latin1")]);
  const state = {};
  for (const name of readdirSync(at(folder), "latin1").filter((name) => name !== ".git" && name !== ".ralph")) {
    const path = folder + name;
    const stats = lstatSync(at(path));
    if (stats.isDirectory()) Object.assign(state, diskState(dir, `${path}/`));
    else if (stats.isSymbolicLink()) state[path] = `link ${readlinkSync(at(path))}`;
    else state[path] = `${stats.mode & 0o100 ? "program" : "file"} ${readFileSync(at(path), "hex")}`;
  }
  return state;
}

/** Runs `body` in a process of its own with `workspace` open, and gives what it returns. `before` is a shell line. */
export async function inChild(dir, body, { before = "true", unprivileged = false } = {}) {
  const source = fileURLToPath(new URL("../../extensions/git/workspace.ts", import.meta.url));
  const script = `
    const { openWorkspace } = await (await import("jiti")).createJiti(import.meta.url, { fsCache: false }).import(${JSON.stringify(source)});
    const fs = await import("node:fs");
    if (${unprivileged} && process.getuid() === 0) {
      (await import("node:child_process")).execFileSync("chown", ["-R", "65534", process.argv[1]]);
      process.setuid(65534);
      process.env.HOME = process.argv[1];
    }
    process.chdir(process.argv[1]);
    const workspace = await openWorkspace(process.argv[1]);
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const args = ["-c", `${before}; exec "$@"`, "bash", process.execPath, "--input-type=module", "-e", script, dir];
  return JSON.parse((await promisify(execFile)("bash", args, { timeout: 100_000 })).stdout);
}
