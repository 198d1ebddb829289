import { join } from "node:path";
import { TomlError, parse } from "smol-toml";
import { isObject } from "../core/input/objects.ts";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import { HOOK_NAMES, type QaSettings, type Settings } from "../core/journal/settings.ts";
import { CONFIG_FILE } from "../core/project/own-paths.ts";
import { orUndefined } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { nameInProject } from "../system/given-path.ts";
import { nearest, oneLine } from "../text/text.ts";
import { DEFAULTS, OPTIONS, type Option } from "./options.ts";

interface Field {
  expects: string;
  /** Undefined for a bad value. */
  convert(value: unknown): unknown;
  /** A bad value that is taken for another tool's. */
  isForeign?(value: unknown): boolean;
}

/** Keys of other Ralph tools that share the file. */
const IGNORED_KEYS = ["$schema", "adapter", "tui", "debug", "verbose", "showUsage", "yolo", "transportLog"];

const taking = (expects: string, fits: (value: unknown) => boolean): Field => ({
  expects,
  convert: (value) => (fits(value) ? value : undefined),
});
const SWITCH = taking("true or false", (value) => typeof value === "boolean");
const TEXT = taking("text in quotes", (value) => typeof value === "string");
/** Left blank, it is unset. */
const QA_TEXT: Field = { ...TEXT };
const QA_FIELDS: Record<keyof QaSettings, Field> = {
  enabled: SWITCH,
  judge: SWITCH,
  test: QA_TEXT,
  start: QA_TEXT,
  url: QA_TEXT,
  browser: QA_TEXT,
};
const TABLES = new Map<string, Map<string, Field>>([
  ["qa", new Map(Object.entries(QA_FIELDS))],
  ["hooks", new Map(HOOK_NAMES.map((name) => [name, TEXT]))],
]);

function fieldOf({ value: kind, repeatable, valueOptional }: Option): Field {
  if (!kind) return SWITCH;
  const one = (value: unknown) =>
    typeof value === "string" || (kind.numeric && typeof value === "number") ? kind.parse(String(value)) : undefined;
  if (valueOptional)
    return { expects: `true, false or ${kind.expects}`, convert: (value) => SWITCH.convert(value) ?? one(value) };
  if (!repeatable) return { expects: kind.expects, convert: one };
  return {
    expects: `a list, each item ${kind.expects} in quotes`,
    convert(value) {
      const items = [value].flat().map(one);
      return items.includes(undefined) ? undefined : items;
    },
  };
}

function hasTypeOf({ value: kind, repeatable, valueOptional }: Option, value: unknown): boolean {
  const types = [kind && "string", kind?.numeric && "number", (!kind || valueOptional) && "boolean"];
  return (repeatable ? [value].flat() : [value]).every((item) => types.includes(typeof item));
}

const topField = (option: Option): Field => ({
  ...fieldOf(option),
  isForeign: (value) => Boolean(option.newKey) && !hasTypeOf(option, value),
});

const TOP_FIELDS = new Map<string, Field>([
  ...OPTIONS.filter((option) => option.inConfig).map((option) => [option.key, topField(option)] as const),
  ...[...TABLES.keys()].map((name) => [name, taking(`a [${name}] table`, isObject)] as const),
]);

/** Every key that the file may hold, such as "maxCost" and "qa.url". */
export const CONFIG_KEYS = [...TOP_FIELDS.keys()].flatMap((name) => {
  const table = TABLES.get(name);
  return table ? [...table.keys()].map((key) => `${name}.${key}`) : [name];
});

/** A [table] or an [[array]] of them, where we expect none. `[[hooks]]` with only our own keys is a slip instead. */
function isForeignTable(value: unknown, ours?: Map<string, Field>): boolean {
  const items = [value].flat();
  const tables = items.filter(isObject).filter((item) => !(item instanceof Date));
  const isSlip = ours && tables.flatMap(Object.keys).every((key) => ours.has(key));
  return tables.length > 0 && tables.length === items.length && !isSlip;
}

function parseToml(project: string): { text: string; table: object } {
  let text = "";
  try {
    // A carriage return in a hook of several lines would reach the shell.
    text = (readText(join(project, CONFIG_FILE)) ?? "").replace(/\r\n?/g, "\n");
    return { text, table: parse(text) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw new Refusal(`Cannot read ${CONFIG_FILE}: ${messageOf(error)}`);
    const remedy = remedyForSlip(text.split("\n")[error.line - 1] ?? "");
    throw new Refusal(`${CONFIG_FILE}:${error.line}: ${error.message.split("\n")[0]}. ${remedy}`.trimEnd());
  }
}

/** The parser gives no positions. A key is set by the last line that names it and follows whole TOML that lacks it. */
function placeOf(text: string, key: string, table?: string): string {
  const lines = text.split("\n");
  const isUnsetBefore = (index: number) => {
    const before = orUndefined(() => parse(lines.slice(0, index).join("\n")));
    return before && !Object.hasOwn(Object(table ? before[table] : before), key);
  };
  const index = lines.findLastIndex((line, at) => line.includes(key) && isUnsetBefore(at));
  return index < 0 ? CONFIG_FILE : `${CONFIG_FILE}:${index + 1}`;
}

function hintFor(unknownKey: string, fields: Map<string, Field>): string {
  // A key written below a [table] heading belongs to that table, which is easy to miss.
  if (TOP_FIELDS.has(unknownKey)) return "Move it above the first [table].";
  const home = [...TABLES].find(([, keys]) => keys.has(unknownKey))?.[0];
  if (home) return `Move it below [${home}].`;
  const flag = OPTIONS.find(({ key }) => key === unknownKey)?.flags[0];
  if (flag) return `It is only a flag: ${flag}.`;
  return `The nearest known key is ${nearest(unknownKey, [...fields.keys()])}.`;
}

/** The defaults, overlaid with the project's config. Throws a Refusal that names the line of a bad value. */
export function readConfig(project: string): { settings: Settings; warnings: string[] } {
  const { configured, warnings } = readConfigured(project);
  const settings = { ...structuredClone(DEFAULTS), ...configured };
  return { settings: { ...settings, plansDir: nameInProject(project, settings.plansDir) }, warnings };
}

/** Only what the config sets. */
export function readConfigured(project: string): { configured: Partial<Settings>; warnings: string[] } {
  const { text, table } = parseToml(project);
  const warnings: string[] = [];
  const readTable = (values: object, fields: Map<string, Field>, tableName?: string) => {
    const read: Record<string, unknown> = {};
    for (const [key, given] of Object.entries(values)) {
      const name = oneLine(tableName ? `${tableName}.${key}` : key, 60);
      const field = fields.get(key);
      if (!field) {
        if (!IGNORED_KEYS.includes(key))
          warnings.push(`${placeOf(text, key, tableName)}: unknown key ${name}. ${hintFor(key, fields)}`);
        continue;
      }
      if (field === QA_TEXT && typeof given === "string" && !given.trim()) continue;
      const value = field.convert(given);
      if (value === undefined) {
        const shown = oneLine(typeof given === "number" ? String(given) : JSON.stringify(given), 60);
        const remedy = shown.includes("\\") ? ` ${BACKSLASH_REMEDY}` : "";
        const fault = `${placeOf(text, key, tableName)}: ${name} needs ${field.expects}, not ${shown}.`;
        if (!isForeignTable(given, TABLES.get(key)) && !field.isForeign?.(given)) throw new Refusal(fault + remedy);
        warnings.push(`${fault} It is ignored, as it may be another tool's.`);
        continue;
      }
      const inner = TABLES.get(key);
      read[key] = inner ? readTable(value as object, inner, key) : value;
    }
    return read;
  };
  return { configured: readTable(table, TOP_FIELDS), warnings };
}

// The parser names no cause: of the eight slips below it calls four "invalid value", and two "illegal character in key".

const BACKSLASH_REMEDY = "Write / in a path, or put single quotes (') around text with a backslash.";

const SLIPS: [RegExp, remedy: string][] = [
  [/^\s*(```|~~~)/, "Remove this Markdown fence."],
  [/(^|[=[,])\s*[“”„‘’]|[“”‘’]\s*\]?\s*$/, 'Use straight quotes (") in place of curly ones.'],
  [/^\s*\w+\s*:/, "Write = in place of the colon."],
  [/=\s*(True|TRUE|False|FALSE|yes|no)\s*(#|$)/, "Write true or false, in lower case."],
  [/=\s*\d+,\d/, "Write a number with no commas, and with a point before its decimals."],
  [/"[^"]*\\[^"\\]/, BACKSLASH_REMEDY],
];

/** How to mend a line that the parser has refused. Empty when the slip is none of the usual ones. */
function remedyForSlip(line: string): string {
  const invisible = /(?! )[\p{Zs}\p{Cf}]/u.exec(line)?.[0].codePointAt(0);
  if (invisible)
    return `The line holds an invisible character, U+${invisible.toString(16).toUpperCase().padStart(4, "0")}. Type it again.`;
  const remedy = SLIPS.find(([slip]) => slip.test(line))?.[1];
  if (remedy) return remedy;
  const [, key, value = ""] = /^\s*(\w+)\s*=\s*([\w./*][\w ./*:-]{0,59})(#|$)/.exec(line) ?? [];
  return key && !/^(true|false|[\d_.]+)$/.test(value.trim())
    ? `Text needs quotes, as in ${key} = "${value.trim()}".`
    : "";
}
