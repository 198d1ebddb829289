import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "../system/files.ts";

const fingerprint = (project: string, command: string) =>
  createHash("sha256").update(`${project}\0${command}`).digest("hex");

function unknownFingerprints(file: string, project: string, commands: readonly string[]): string[] {
  const known = new Set(readText(file)?.split(/\s+/));
  return commands.map((command) => fingerprint(project, command)).filter((print) => !known.has(print));
}

/** `file` lies outside the project, so that a cloned repository cannot vouch for itself. */
export function isTrusted(file: string, project: string, commands: readonly string[]): boolean {
  return unknownFingerprints(file, project, commands).length === 0;
}

export function trust(file: string, project: string, commands: readonly string[]): void {
  const added = unknownFingerprints(file, project, commands);
  if (added.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  // The first newline ends a last line that has none.
  appendFileSync(file, `\n${added.join("\n")}\n`);
}
