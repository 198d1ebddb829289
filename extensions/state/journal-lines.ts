import { Refusal, messageOf } from "../core/input/refusal.ts";
import { JOURNAL_VERSION, type JournalEntry } from "../core/journal/events.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { orUndefined } from "../system/errors.ts";
import { asEntry } from "./journal-entry.ts";

export const NEWLINE = 0x0a;

/** Leaves out a last line that a crash tore, or that is being written now. One that lacks only its newline is whole. */
export function wholeLength(bytes: Buffer): number {
  const lastLine = bytes.lastIndexOf(NEWLINE) + 1;
  return orUndefined(() => JSON.parse(bytes.toString("utf8", lastLine).trim())) === undefined ? lastLine : bytes.length;
}

export const wholeLines = (bytes: Buffer) => bytes.subarray(0, wholeLength(bytes));

export const startsWith = (bytes: Buffer, start: Buffer) => bytes.subarray(0, start.length).equals(start);

/** Throws a Refusal for a damaged or newer journal. */
export function entriesIn(bytes: Buffer, id: string): JournalEntry[] {
  const name = `${RECORDS.journal}/${id}.jsonl`;
  const lines = bytes.toString("utf8", 0, wholeLength(bytes)).split("\n");
  const entries: JournalEntry[] = [];
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    try {
      // Trimming takes off a BOM too.
      const value: unknown = JSON.parse(line.trim());
      const isFirst = entries.length === 0;
      if (isFirst) refuseNewer(value, name);
      const entry = asEntry(value);
      if (isFirst !== (entry?.type === "start"))
        throw new Error(isFirst ? "it should start the loop" : "the loop has already started");
      if (entry) entries.push(entry);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal(
        `${name}:${index + 1}: this line is damaged (${messageOf(error)}). Mend or remove it; a new loop can start regardless.`,
      );
    }
  }
  return entries;
}

function refuseNewer(firstLine: unknown, name: string): void {
  const version = (firstLine as { version?: unknown } | null)?.version;
  if (typeof version !== "number" || version <= JOURNAL_VERSION) return;
  throw new Refusal(
    `${name} has format version ${version}, and this release reads ${JOURNAL_VERSION}. Upgrade pi-ralph-umpire.`,
  );
}
