import { resolve } from "node:path";
import { messageOf } from "../../core/input/refusal.ts";
import { readText } from "../../system/files.ts";
import { fileBehind } from "../../system/given-path.ts";
import { renderTemplate } from "../../system/templates.ts";
import { clip, fenced, joinParts, oneLine, plain } from "../../text/text.ts";
import { FILES, hasStateFiles, isFile, progressFile, projectPrompt } from "./layout.ts";
import { withoutPlaceholders } from "./placeholders.ts";
import { readLastLines } from "./progress.ts";
import { currentTask } from "./sections.ts";

/** Bytes of each part, under 24 kB in all. The shares are fixed, so that a growing log never changes what provider caches hold. */
const SHARES = { prompt: 4000, idea: 1500, prd: 5500, stateDoc: 9000, task: 700, progress: 2000 };
const PROGRESS_LINES = 20;
const PROGRESS_LINE_BYTES = 400;

interface BriefOptions {
  /** Files that the message already holds. */
  omit: string[];
  /** The list from which the loop hands over a task, which then outranks the current task of tasks.md. */
  tasksFile?: string;
}

/** Never throws: a file that cannot be read is named as such. Both parts are "" in a project without state files. */
export function stateFilesBrief(
  project: string,
  plansDir: string,
  options: BriefOptions,
): { steady: string; changing: string } {
  if (!hasStateFiles(project, plansDir)) return { steady: "", changing: "" };
  const omitted = new Set(options.omit.map((path) => fileBehind(project, path)));
  const isWanted = (file: string | undefined): file is string =>
    file !== undefined && !omitted.has(fileBehind(project, file));
  const part = (file: string | undefined, share: number) => (isWanted(file) ? document(project, file, share) : "");
  const progress = progressFile(project, plansDir);
  const hasTask = isWanted(FILES.tasks) && isFile(project, FILES.tasks);
  const taskTitle = renderTemplate(`protocol/${options.tasksFile ? "brief-task-background" : "brief-task"}.md`).trim();
  return {
    steady: joinParts([
      renderTemplate("protocol/brief.md").trim(),
      part(projectPrompt(project, plansDir), SHARES.prompt),
      part(FILES.idea, SHARES.idea),
      part(FILES.prd, SHARES.prd),
    ]),
    changing: joinParts([
      part(FILES.stateDoc, SHARES.stateDoc),
      hasTask && section(taskTitle, SHARES.task, () => currentTask(project)),
      isWanted(progress) && section(`The end of ${progress}`, SHARES.progress, () => latestProgress(project, progress)),
    ]),
  };
}

/** The two documents that a hard reset's context holds; "" when neither has anything to say. Never throws. */
export function resetDocuments(project: string): string {
  return joinParts([document(project, FILES.prd, SHARES.prd), document(project, FILES.stateDoc, SHARES.stateDoc)]);
}

function document(project: string, file: string, share: number): string {
  if (!isFile(project, file)) return "";
  return section(file, share, () => withoutPlaceholders(readText(resolve(project, file)) ?? ""));
}

function latestProgress(project: string, file: string): string {
  const lines = readLastLines(resolve(project, file))
    .filter((line) => line.trim() !== "")
    .slice(-PROGRESS_LINES)
    .map((line) => clip(line, PROGRESS_LINE_BYTES));
  while (Buffer.byteLength(fenced(lines.join("\n"))) > SHARES.progress) lines.shift();
  return lines.join("\n");
}

function section(title: string, share: number, read: () => string): string {
  const heading = `## ${clip(oneLine(title), 150)}`;
  try {
    const text = plain(read());
    return text.trim() === "" ? "" : `${heading}\n\n${fitted(text, share)}`;
  } catch (error) {
    return `${heading}\n\nIt could not be read: ${clip(oneLine(messageOf(error)), 300)}`;
  }
}

/** Fenced, so that the file's headings cannot pass for the brief's own. */
function fitted(text: string, share: number): string {
  const whole = fenced(text);
  if (Buffer.byteLength(whole) <= share) return whole;
  const notice = renderTemplate("protocol/brief-cut.md").trim();
  // The fence grows with the backticks inside it, so the room for the text is found by trying.
  for (let room = share - notice.length - 10; ; room = Math.floor(room * 0.9)) {
    const part = `${fenced(clip(text, room))}\n${notice}`;
    if (Buffer.byteLength(part) <= share) return part;
  }
}
