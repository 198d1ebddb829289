import { statSync } from "node:fs";
import { resolve } from "node:path";
import { orRefuse } from "../../core/input/refusal.ts";
import { RECORDS } from "../../core/project/own-paths.ts";
import { appendTo, readPart } from "../../system/files.ts";
import { decodeText } from "../../system/text-file.ts";
import { lineEndOf } from "../../text/lines.ts";
import { oneLine } from "../../text/text.ts";
import { MAX_STRIKES, type Strikes } from "../strikes.ts";
import { progressFile } from "./layout.ts";

export interface ProgressRow {
  task: string;
  action: string;
  result: string;
  next?: string;
  files?: string;
}

type Count = Pick<Strikes, "strikes">;

const END_BYTES = 16 * 1024;

/** Returns the file's path relative to the project, or undefined when the project has no progress.txt. */
export function appendProgress(project: string, plansDir: string, row: ProgressRow): string | undefined {
  const file = progressFile(project, plansDir);
  if (!file) return undefined;
  const fields = [row.task, row.action, row.result, row.next, row.files].map(
    (text = "") => oneLine(text).replaceAll("|", "¦") || "-",
  );
  const line = [new Date().toISOString(), ...fields].join(" | ");
  orRefuse(
    () => appendLine(resolve(project, file), line),
    (cause) => `Could not add to ${file}: ${cause}`,
  );
  return file;
}

/** `strikes` is the state after the strike. */
export function appendStrikeRow(project: string, plansDir: string, { strikes }: Count, reason: string): void {
  const result = `Strike ${strikes}/${MAX_STRIKES}`;
  const next = strikes >= MAX_STRIKES ? "RESET NEEDED" : "Retry";
  appendProgress(project, plansDir, { task: "STRIKE", action: reason, result, next, files: RECORDS.strikes });
}

/** `strikes` is the state after the reset. */
export function appendResetRow(project: string, plansDir: string, { runId }: Strikes, reason: string): void {
  const action = reason.trim() || "Hard reset";
  const row = { task: "RESET", action, result: `run_id=${runId}`, next: "Fresh context", files: RECORDS.strikes };
  appendProgress(project, plansDir, row);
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
  appendTo(path, edit([{ start: text.length, end: text.length, text: added }]).subarray(bytes.length));
}

/** The end of a file, behind the first bytes that tell its encoding. */
function readEnd(path: string): { bytes: Buffer; cut: boolean } {
  const { size } = statSync(path);
  if (size <= END_BYTES) return { bytes: readPart(path, 0, size), cut: false };
  const head = readPart(path, 0, 3);
  const end = readPart(path, size - END_BYTES, END_BYTES);
  const isUtf16 = head[0] === 0 || head[1] === 0 || /^(fffe|feff)/.test(head.toString("hex"));
  if (isUtf16) return { bytes: Buffer.concat([head.subarray(0, 2), end.subarray(size % 2)]), cut: true };
  // Half of a UTF-8 character would make the file look like Windows-1252.
  const firstWhole = end.findIndex((byte) => (byte & 0xc0) !== 0x80);
  const whole = end.subarray(Math.max(0, firstWhole));
  return { bytes: head.toString("hex") === "efbbbf" ? Buffer.concat([head, whole]) : whole, cut: true };
}
