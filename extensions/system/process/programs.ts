import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";

export const isWindows = process.platform === "win32";

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of a program, given by name (looked up on PATH) or by path. */
export function findProgram(name: string): string | undefined {
  const folders = /[\\/]/.test(name) ? [""] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = isWindows ? [".exe", ".cmd", ""] : [""];
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(canRun);
}

/** The shell that Pi's own tool would use, so that a check means the same to the loop and to the agent. */
export function findShell(): string {
  const preferred = isWindows
    ? join(process.env.ProgramFiles ?? "C:\\Program Files", "Git", "bin", "bash.exe")
    : "/bin/bash";
  return findProgram(preferred) ?? findProgram("bash") ?? "sh";
}

/** What a short program prints, or undefined if it fails. */
export function printedBy(program: string, args: readonly string[], options: SpawnSyncOptions): string | undefined {
  const result = spawnSync(program, args, { timeout: 10_000, windowsHide: true, ...options, encoding: "utf8" });
  return result.status === 0 ? result.stdout : undefined;
}

/** One word of a POSIX shell line. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// PowerShell takes curly single quotes for quotes too.
export const powershellQuote = (word: string) => `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;
