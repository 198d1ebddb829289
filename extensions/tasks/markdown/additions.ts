// A new task, written like the last one on the page.
import { type Edit, insert } from "../../text/edits.ts";
import { lineEnd, lineStart } from "../../text/lines.ts";
import { oneLine } from "../../text/text.ts";
import { type NewTask, nextId } from "../document.ts";
import { type Item, gapFor, isTaskHeading } from "./items.ts";
import { type Page, endOfText } from "./page.ts";
import { LEADING_ID, TASK_NUMBER, readBoxLine, withoutColours } from "./syntax.ts";

const FOR_OPEN_TASKS = /\b(?:to[ -]?do|tasks|pending|backlog|next|open|priority)\b/i;

/** After the last task under a heading that says nothing of its state, else under a heading for such tasks, else a new one. */
export function additionsTo(text: string, page: Page, items: Item[], task: NewTask): Edit[] {
  const last = items.findLast(({ kind }) => kind === undefined);
  const model = last ?? items.at(-1);
  const written = (like?: Item) => sourceOf(text, items, like, task);
  const asItem = written(model?.shape === "row" ? undefined : model);
  const home = page.sections.findLast(
    (section) => !section.kind && section.level > 1 && !isTaskHeading(section) && FOR_OPEN_TASKS.test(section.words),
  );
  const end = endOfText(text, { start: 0, end: text.length });
  const level = page.sections.some((section) => section.level === 1 && section.kind) ? "#" : "##";
  return [
    last && insert(endOfText(text, last), gapFor(last) + written(last)),
    home && insert(endOfText(text, home), `\n\n${asItem}`),
    !model && insert(end, end === 0 ? `${asItem}\n` : `\n\n${asItem}`),
    insert(end, `\n\n${level} Added\n\n${asItem}`),
  ].flatMap((edit) => edit || []);
}

function sourceOf(text: string, items: Item[], model: Item | undefined, task: NewTask): string {
  const { title, details, id = nextId(items.map((item) => item.id)) } = task;
  const numbered = nextNumber(items, model) + title;
  const lineAt = (at: number) => withoutColours(text.slice(lineStart(text, at), lineEnd(text, at)));
  if (model?.shape === "row") return rowLike(lineAt(model.start), model, id, oneLine(`${numbered} ${details}`));
  if (model?.shape === "heading") {
    const hashes = /^#+/.exec(lineAt(model.start))?.[0] ?? "##";
    return [`${hashes} ${numbered}${idComment(id)}`, details, `- [ ] ${title}`].filter(Boolean).join("\n\n");
  }
  const line = model ? lineAt(model.boxes[0]!.at) : "- [ ]";
  const bullet = line.slice(0, line.indexOf("[")).replace(/\d+/, (number) => String(Number(number) + 1));
  const named = items.findLast((item) => item.id !== null && item.shape === "item");
  const words = withId(named ? lineAt(named.boxes[0]!.at) : "", id, numbered);
  const indent = bullet.replace(/[^\s>]/g, " ");
  return [`${bullet}[ ] ${words}`, ...(details ? details.split("\n").map((more) => more && indent + more) : [])].join(
    "\n",
  );
}

const idComment = (id: Item["id"] | number) => (id === null ? "" : ` <!-- id: ${id} -->`);

/** The id goes where `line` has its own. */
function withId(line: string, id: Item["id"] | number, title: string): string {
  const lead = LEADING_ID.exec(line.replace(/^.*?\]\\?\*?\s+/, ""));
  if (!lead || !/^T\d+$/.test(String(id))) return title + idComment(id);
  const isStillBold = lead[0].lastIndexOf("**") === 0;
  return lead[0].replace(lead[2]!, String(id)) + title + (isStillBold ? "**" : "");
}

/** Where titles begin with a number, as in "Task 3: " or "3. ", the next one. */
function nextNumber(items: Item[], model?: Item): string {
  const labelOf = (item?: Item) => TASK_NUMBER.exec(item?.title ?? "")?.[0] ?? "";
  const label = labelOf(model).replace(/^\*\*(?!.*\*\*)/, "");
  if (!label) return model?.shape === "heading" ? `Task ${items.length + 1}: ` : "";
  const highest = items.reduce((most, item) => Math.max(most, Number(/\d+/.exec(labelOf(item))?.[0] ?? 0)), 0);
  return label.replace(/(\d+)(?:\.\d+)*/, (_, digits: string) => String(highest + 1).padStart(digits.length, "0"));
}

function rowLike(row: string, model: Item, id: Item["id"] | number, title: string): string {
  const words = title.replaceAll("|", "\\|");
  const cells = row.split(/(?<!\\)\|/).map((cell) => {
    const own = oneLine(cell);
    const box = readBoxLine(own.replace(/^[-*] /, ""));
    if (own === "") return cell;
    if (box) return box.title === model.title ? ` [ ] ${box.id === null ? words : withId(own, id, words)} ` : " [ ] ";
    if (own.replace(/[*`]/g, "") === model.id) return ` ${id} `;
    if (own === model.title) return ` ${words} `;
    return /^\d+$/.test(own) ? ` ${nextId([own])} ` : " ";
  });
  return cells.join("|").trimEnd();
}
