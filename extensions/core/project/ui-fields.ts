// The kinds of value that the plan files share.
import * as Type from "typebox";
import { nearest } from "../../text/text.ts";

export const Words = Type.String({ pattern: "\\S", description: "text that is not empty" });
export const TaskId = Type.Union([Words, Type.Number()], { description: "a task id (text or a number)" });
export const AppPath = Type.String({
  pattern: "^/(?![/\\\\])\\S*$",
  description: 'a path in the app, such as "/" or "/flights"',
});

/** The ARIA roles that an element can be found by. */
const ROLES =
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  complementary contentinfo definition deletion dialog document emphasis feed figure form grid gridcell group heading image img
  insertion link list listbox listitem log main marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation
  note option paragraph progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider
  spinbutton status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
  treegrid treeitem`.split(/\s+/);

/** `field` is the place of the object that has the role. */
export function roleFaults(field: string, role: string): string[] {
  if (ROLES.includes(role.toLowerCase())) return [];
  return [
    `${field}.role is "${role}", which is no ARIA role (such as heading, link, textbox or ${nearest(role, ROLES)}).`,
  ];
}

/** A route such as /flights/:id or /flights/[id], which no browser can open. */
export function isRoutePattern(path: string): boolean {
  return /\/[:[{<*]/.test(path);
}

export function patternFaults(field: string, path: string): string[] {
  return isRoutePattern(path) ? [`${field}.path is the pattern ${path}. Give a path that a browser can open.`] : [];
}

/** The items of a list, or of an object by name, each with its place in the file, such as "pages[2]". */
export function itemsOf(list: unknown, field: string): { field: string; item: unknown }[] {
  return Object.entries(typeof list === "object" ? (list ?? {}) : {}).map(([key, item]: [string, unknown]) => ({
    field: Array.isArray(list) ? `${field}[${key}]` : `${field}.${key}`,
    item,
  }));
}
