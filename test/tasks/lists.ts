import { markTask } from "../../extensions/tasks/edits/mark.ts";
import { reviewTaskList } from "../../extensions/tasks/edits/vet-edits.ts";
import { readTaskList } from "../../extensions/tasks/task-list.ts";
import { type Files, scratch } from "../support/scratch.ts";

export const NOW = new Date("2030-01-02T03:04:05.000Z");
export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** A project whose task list is `file`. */
export function withList(file: string, content, others: Files = {}) {
  const project = scratch({
    [file]: typeof content === "string" || Buffer.isBuffer(content) ? content : json(content),
    ...others,
  });
  const list = () => readTaskList(project.dir, file);
  return {
    ...project,
    list,
    text: () => project.read(file),
    states: async () => (await list()).tasks.map((task) => `${task.key}: ${task.state}`),
    mark: (key, state, reason?) => markTask(project.dir, file, key, state, { now: NOW, reason }),
    /** Reviews an iteration that was handed `key` and did `act`. */
    async iterate(key, act) {
      const before = await list();
      act();
      return reviewTaskList(project.dir, before, key);
    },
  };
}

/** The ways that people save one text, which must hold an "é" and nothing outside Latin-1. */
export const SAVED_AS: Record<string, (text: string) => Buffer> = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  tabs: (text) => Buffer.from(text.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2))),
  "no last newline": (text) => Buffer.from(text.trimEnd()),
  "Windows-1252": (text) => Buffer.from(text, "latin1"),
  "UTF-16 LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
