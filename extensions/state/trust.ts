import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "../system/files.ts";

const fingerprint = (project: string, command: string) =>
  createHash("sha256").update(`${project}\0${command}`).digest("hex");

/** `file` lies outside the project, so that a cloned repository cannot vouch for itself. */
export function isTrusted(file: string, project: string, commands: readonly string[]): boolean {
  const known = new Set(readText(file)?.split(/\s+/));
  return commands.every((command) => known.has(fingerprint(project, command)));
}

export function trust(file: string, project: string, commands: readonly string[]): void {
  if (isTrusted(file, project, commands)) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, commands.map((command) => `${fingerprint(project, command)}\n`).join(""));
}
