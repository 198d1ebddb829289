import type { Task } from "../../core/project/task.ts";
import { decodeText } from "../../system/text-file.ts";
import { type Edit, insert } from "../../text/edits.ts";
import { pairBy } from "../../text/pairs.ts";
import { oneLine } from "../../text/text.ts";
import { SCOREBOARD } from "../document.ts";
import { withEdits } from "../list-file.ts";
import { markEdit, marksOf } from "../markdown/list.ts";
import { type Box, type Page, endOfText, readPage } from "../markdown/page.ts";
import { type BoxLine, readBoxLine } from "../markdown/syntax.ts";

const NEW_SCOREBOARD = Buffer.from("# Task List\n");

/** The keys of the tasks whose box is ticked. */
export async function ticksOn(scoreboard: Uint8Array | undefined, tasks: Task[]): Promise<Set<string>> {
  const { boxes } = await readBoard(scoreboard ? decodeText(scoreboard).text : "");
  return new Set([...boxesOfTasks(tasks, boxes)].filter(([, box]) => box.state === "done").map(([task]) => task.key));
}

/** The scoreboard with a true box for every task. The box of the task with the key `except` stays as it is. */
export async function mendedScoreboard(
  scoreboard: Uint8Array | undefined,
  tasks: Task[],
  except?: string,
): Promise<Uint8Array> {
  const bytes = scoreboard ?? NEW_SCOREBOARD;
  const { text } = decodeText(bytes);
  const { boxes, unclosedAt } = await readBoard(text);
  const marks = marksOf(boxes);
  const boxOf = boxesOfTasks(tasks, boxes);
  const edits: Edit[] = [];
  for (const [task, box] of boxOf)
    if (task.key !== except && box.state !== task.state) edits.push(markEdit(box, marks[task.state]));

  const lines = tasks
    .filter((task) => !boxOf.has(task))
    .map((task) => `- [${marks[task.state]}] ${label(task)}`)
    .join("\n");
  const add = (at: number, added: string) => edits.push(insert(at, added));
  const last = boxes.at(-1);
  if (lines === "") return withEdits(bytes, edits);
  if (last) add(endOfText(text, last), `\n${lines}`);
  else if (unclosedAt !== undefined) add(unclosedAt, `${lines}\n\n`);
  else add(text.length, `${/[\r\n]$/.test(text) ? "\n" : "\n\n"}${lines}\n`);
  return withEdits(bytes, edits);
}

async function readBoard(text: string): Promise<Page> {
  const page = await readPage(text, SCOREBOARD);
  return { ...page, boxes: page.boxes.filter(({ shape }) => shape === "item") };
}

/** By id, and by title for the lines that have none. A task is compared as its own line would be read back. */
function boxesOfTasks(tasks: Task[], boxes: Box[]): Map<Task, Box> {
  const pairs = new Map<BoxLine, Box>();
  const lines = new Map(tasks.map((task) => [readBoxLine(`[ ] ${label(task)}`)!, task]));
  pairBy(pairs, [...lines.keys()], boxes, ({ id }) => id);
  const untagged = boxes.filter(({ id }) => id === null);
  pairBy(pairs, [...lines.keys()], untagged, ({ title }) => title);
  return new Map([...pairs].map(([line, box]) => [lines.get(line)!, box]));
}

function label({ id, title }: Task): string {
  const inert = (text: string) => text.replaceAll("<!--", "&lt;!--").replaceAll("-->", "--&gt;");
  return id === null ? inert(title) : `${inert(title)} <!-- id: ${inert(oneLine(String(id), 150))} -->`;
}
