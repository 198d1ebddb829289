import { appendFileSync, closeSync, fstatSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { RECORDS } from "../../core/project/own-paths.ts";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { oneLine } from "../../core/text/text.ts";
import { decodeText } from "../../system/text-file.ts";
import { MAX_STRIKES, type Strikes } from "../strikes.ts";
import { progressFile } from "./layout.ts";
import { lineEndOf } from "./markdown.ts";

export interface ProgressRow {
  task: string;
  action: string;
  result: string;
  next: string;
  files: string;
}

const END_BYTES = 16 * 1024;

/** Returns the file's path relative to the project, or undefined when the project has no progress.txt. */
export function appendProgress(project: string, plansDir: string, row: ProgressRow): string | undefined {
  const file = progressFile(project, plansDir);
  if (!file) return undefined;
  const fields = [row.task, row.action, row.result, row.next, row.files].map(
    (text) => oneLine(text).replaceAll("|", "¦") || "-",
  );
  try {
    appendLine(resolve(project, file), [new Date().toISOString(), ...fields].join(" | "));
  } catch (error) {
    throw new Refusal(`Could not add to ${file}: ${messageOf(error)}`);
  }
  return file;
}

/** `strikes` is the state after the strike. */
export function appendStrikeRow(
  project: string,
  plansDir: string,
  { strikes }: Strikes,
  reason: string,
): string | undefined {
  const result = `Strike ${strikes}/${MAX_STRIKES}`;
  const next = strikes >= MAX_STRIKES ? "RESET NEEDED" : "Retry";
  return appendProgress(project, plansDir, { task: "STRIKE", action: reason, result, next, files: RECORDS.strikes });
}

/** `strikes` is the state after the reset. */
export function appendResetRow(
  project: string,
  plansDir: string,
  { runId }: Strikes,
  reason: string,
): string | undefined {
  const action = reason.trim() || "Hard reset";
  const row = { task: "RESET", action, result: `run_id=${runId}`, next: "Fresh context", files: RECORDS.strikes };
  return appendProgress(project, plansDir, row);
}

/** The last lines of a log of any size. */
export function readLastLines(path: string): string[] {
  const { bytes, cut } = readEnd(path);
  const lines = decodeText(bytes)
    .text.trimEnd()
    .split(/\r\n|\r|\n/);
  return cut && lines.length > 1 ? lines.slice(1) : lines;
}

function appendLine(path: string, line: string): void {
  const { bytes } = readEnd(path);
  const { text, edit } = decodeText(bytes);
  const lineEnd = lineEndOf(text);
  const added = `${/[^\r\n]$/.test(text) ? lineEnd : ""}${line}${lineEnd}`;
  appendFileSync(path, edit([{ start: text.length, end: text.length, text: added }]).subarray(bytes.length));
}

/** The end of a file, behind the first bytes that tell its encoding. */
function readEnd(path: string): { bytes: Buffer; cut: boolean } {
  const descriptor = openSync(path, "r");
  const read = (position: number, length: number) => {
    const buffer = Buffer.alloc(length);
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position));
  };
  try {
    const { size } = fstatSync(descriptor);
    if (size <= END_BYTES) return { bytes: read(0, size), cut: false };
    const head = read(0, 3);
    const end = read(size - END_BYTES, END_BYTES);
    const isUtf16 = head[0] === 0 || head[1] === 0 || /^(fffe|feff)/.test(head.toString("hex"));
    if (isUtf16) return { bytes: Buffer.concat([head.subarray(0, 2), end.subarray(size % 2)]), cut: true };
    // Half of a UTF-8 character would make the file look like Windows-1252.
    const whole = end.subarray(
      Math.max(
        0,
        end.findIndex((byte) => (byte & 0xc0) !== 0x80),
      ),
    );
    return { bytes: head.toString("hex") === "efbbbf" ? Buffer.concat([head, whole]) : whole, cut: true };
  } finally {
    closeSync(descriptor);
  }
}
