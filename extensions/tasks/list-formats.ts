// Which reader a list gets.
import { extname } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import type { ListName } from "../core/journal/job.ts";
import { load } from "../system/load.ts";
import { type TagChoice, hasDataTasks, readDataList } from "./data/data-list.ts";
import { readJsonFile } from "./data/json-file.ts";
import { type TaskDocument, refuseConflictMarkers } from "./document.ts";
import { markdownHasTasks, parseMarkdownList } from "./markdown/list.ts";

const UNREAD_FORMATS = new Map<string, string>(
  Object.entries({
    TOML: "toml",
    CSV: "csv tsv",
    XML: "xml opml",
    HTML: "html htm",
    "JSON Lines": "jsonl ndjson",
    Org: "org",
    AsciiDoc: "adoc",
    reStructuredText: "rst",
    PDF: "pdf",
    SQLite: "db sqlite sqlite3",
    "a spreadsheet format": "xlsx xls ods numbers",
    "a word processor's format": "docx doc odt rtf",
  }).flatMap(([format, endings]) => endings.split(" ").map((ending) => [`.${ending}`, format] as const)),
);

export function formatOf({ file, isFirstRelease }: ListName): "json" | "yaml" | "markdown" {
  if (/\.json[c5]?$/i.test(file)) return "json";
  return /\.ya?ml$/i.test(file) && !isFirstRelease ? "yaml" : "markdown";
}

/** Throws an error that gives the file, the line and the cause. */
export async function parseDocument(text: string, list: ListName): Promise<TaskDocument> {
  const { file } = list;
  const format = formatOf(list);
  if (format !== "markdown") {
    refuseConflictMarkers(text, file);
    const read = format === "json" ? readJsonFile : (await load(() => import("./data/yaml-file.ts"))).readYamlFile;
    return readDataList(read(text, file), file, list);
  }
  // Boxes are read in a file of any name.
  const unread = UNREAD_FORMATS.get(extname(file).toLowerCase());
  if (unread && (text.includes("\0") || (await parseMarkdownList(text, list)).entries.length === 0))
    throw new Refusal(`${file} is in ${unread}, which is not read. A task list is in Markdown, JSON or YAML.`);
  return parseMarkdownList(text, list);
}

/** A quick look, to choose between files. Throws when JSON is broken. */
export function looksLikeList(text: string, file: string, choice: TagChoice): boolean {
  const format = formatOf({ file });
  if (text.trim() === "") return false;
  if (format === "json") return hasDataTasks(readJsonFile(text, file), choice);
  if (format === "markdown") return markdownHasTasks(text);
  // Ansible, Tekton and task runners have a tasks.yaml too, whose items have neither a title nor a state.
  const hasList = /^(?:["']?(?:tasks|user_?stories|stories|features)["']?:\s*(?:#.*\s*)*[-[]|- )/im.test(text);
  return hasList && /(?:^ {0,6}(?:- +)?|[{,] *)["']?(?:title|completed|passes|done|status)["']?:/im.test(text);
}
