// Tasks as the options of a dialog.
import { visibleWidth } from "@mariozechner/pi-tui";
import { taskLabel } from "../../report/account/tasks.ts";
import { count, oneLine } from "../../text/text.ts";
import { MOST_OPTIONS, type PiDialogs, cutTo, padTo } from "../screen/dialogs.ts";
import type { Item } from "./morning.ts";

const ID_WIDTH = 16;
const TITLE_WIDTH = 40;
/** With less room than this, what is said of a task is left to its own dialog. */
const LEAST_ROOM = 16;
const [NEXT, PREVIOUS, FIND] = ["Next page", "Previous page", "Find a task"];
const PAGE = MOST_OPTIONS - 3;

/** In columns, one row each: label, id, title, and what there is to say. */
export function rowsOf(items: readonly Item[], width: number): string[] {
  const column = (cell: (item: Item) => string, most: number) => {
    const cells = items.map((item) => cutTo(oneLine(cell(item), most * 4), most));
    const widest = Math.max(0, ...cells.map(visibleWidth));
    return cells.map((text) => (widest > 0 ? `${padTo(text, widest)}  ` : ""));
  };
  const labels = column(({ label }) => label, width);
  const ids = column(({ id }) => String(id ?? ""), ID_WIDTH);
  const left = width - visibleWidth(`${labels[0]}${ids[0]}`);
  const sharesRow = left >= TITLE_WIDTH + LEAST_ROOM && items.some(({ says }) => says);
  const titles = column(({ title }) => title, sharesRow ? TITLE_WIDTH : Math.max(1, left));
  return items.map(({ says }, at) => {
    const lead = `${labels[at]}${ids[at]}${titles[at]}`;
    const room = width - visibleWidth(lead);
    return (room < LEAST_ROOM ? lead : lead + cutTo(oneLine(says, room * 4), room)).trimEnd();
  });
}

/** Where the user is among more tasks than one dialog holds. It lasts while they look at one. */
export interface Browsing {
  from: number;
  words?: string;
}

export async function browse(dialogs: PiDialogs, all: readonly Item[], place: Browsing): Promise<Item | undefined> {
  for (;;) {
    const words = place.words?.toLowerCase() ?? "";
    const items = all.filter((item) => `${item.label} ${taskLabel(item)}`.toLowerCase().includes(words));
    if (place.from >= items.length) place.from = 0;
    const page = items.slice(place.from, place.from + PAGE);
    // The cursor starts on the first option, so that Enter alone turns the pages.
    const before = place.from + PAGE < items.length ? [NEXT] : [];
    const options = [...before, ...rowsOf(page, dialogs.width), ...(place.from > 0 ? [PREVIOUS] : []), FIND];
    const range = items.length > PAGE ? `${place.from + 1}-${place.from + page.length} of ` : "";
    const title = `${range}${count(items.length, "task")}${place.words ? ` with "${oneLine(place.words, 40)}"` : ""}`;
    const choice = await dialogs.select(title, options);
    if (choice === undefined) return undefined;
    const item = page[choice - before.length];
    if (item) return item;
    if (options[choice] === FIND)
      Object.assign(place, {
        from: 0,
        words: await dialogs.input("An id, a part of a title, or a label such as Look at:"),
      });
    else place.from += options[choice] === NEXT ? PAGE : -PAGE;
  }
}
