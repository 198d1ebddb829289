import { join } from "node:path";
import { writeWhole } from "../../system/files.ts";
import { type TextEdit, decodeText } from "../../system/text-file.ts";
import { scanLines } from "../../text/markdown.ts";
import { archiveStateDoc } from "./archive.ts";
import { FILES, readStateFile } from "./layout.ts";
import { linesWorthKeeping } from "./shorten.ts";

const STATE_DOC_LIMIT = 200;
/** Well under the limit, or the next few lines would bring another trim and another archive. */
const TRIMMED_LINES = 150;

/** Null without a state document. Throws a Refusal when it cannot be read. */
export function stateDocHealth(project: string): { lines: number; limit: number } | null {
  const bytes = readStateFile(project, FILES.stateDoc);
  return bytes ? { lines: scanLines(decodeText(bytes).text).length, limit: STATE_DOC_LIMIT } : null;
}

/** Over the limit, archives the document whole and then removes lines. Returns the archive's path and the lines left. */
export function trimStateDoc(project: string): { archived: string; lines: number } | undefined {
  const bytes = readStateFile(project, FILES.stateDoc);
  if (!bytes) return undefined;
  const { text, edit } = decodeText(bytes);
  const lines = scanLines(text);
  if (lines.length <= STATE_DOC_LIMIT) return undefined;

  const kept = linesWorthKeeping(lines, TRIMMED_LINES, STATE_DOC_LIMIT - 10);
  const cuts: TextEdit[] = [];
  for (const line of lines.filter((other) => !kept.has(other))) {
    const previous = cuts.at(-1);
    if (previous?.end === line.start) previous.end = line.next;
    else cuts.push({ start: line.start, end: line.next, text: "" });
  }
  const archived = archiveStateDoc(project, bytes);
  writeWhole(join(project, FILES.stateDoc), edit(cuts));
  return { archived, lines: kept.size };
}
