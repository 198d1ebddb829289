import { join } from "node:path";
import { TomlError, parse } from "smol-toml";
import { type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import { CONFIG_FILE } from "../core/records.ts";
import { Refusal, messageOf } from "../core/refusal.ts";
import { HOOK_NAMES, type QaSettings, type Settings } from "../core/settings.ts";
import { nearest } from "../core/text.ts";
import { readText } from "../system/files.ts";
import { DEFAULTS, OPTIONS, type Option } from "./options.ts";

interface Field {
  schema: TSchema;
  expects: string;
  /** Undefined for a bad value. */
  convert?(value: unknown): unknown;
}

/** Keys of other Ralph tools that share the file. */
const IGNORED_KEYS = ["$schema", "adapter", "tui", "debug", "verbose", "showUsage", "yolo", "transportLog"];

const SWITCH: Field = { schema: Type.Boolean(), expects: "true or false" };
const TEXT: Field = { schema: Type.String(), expects: "text in quotes" };
const QA_FIELDS: Record<keyof QaSettings, Field> = {
  enabled: SWITCH,
  judge: SWITCH,
  test: TEXT,
  start: TEXT,
  url: TEXT,
  browser: TEXT,
};
const TABLES = new Map<string, Map<string, Field>>([
  ["qa", new Map(Object.entries(QA_FIELDS))],
  ["hooks", new Map(HOOK_NAMES.map((name) => [name, TEXT]))],
]);

function fieldOf({ value: kind, repeatable, valueOptional }: Option): Field {
  if (!kind) return SWITCH;
  const one = (value: unknown) => (typeof value === "boolean" ? value : kind.parse(String(value)));
  if (valueOptional)
    return {
      schema: Type.Union([Type.Boolean(), kind.schema]),
      expects: `true, false or ${kind.expects}`,
      convert: one,
    };
  if (!repeatable) return { schema: kind.schema, expects: kind.expects, convert: one };
  return {
    schema: Type.Union([kind.schema, Type.Array(kind.schema)]),
    expects: `a list, each item ${kind.expects} in quotes`,
    convert(value) {
      const items = [value].flat().map(one);
      return items.includes(undefined) ? undefined : items;
    },
  };
}

const TOP_FIELDS = new Map<string, Field>([
  ...OPTIONS.filter((option) => option.inConfig).map((option) => [option.key, fieldOf(option)] as const),
  ...[...TABLES.keys()].map((name) => [name, { schema: Type.Object({}), expects: `a [${name}] table` }] as const),
]);

function parseToml(project: string): { text: string; table: object } {
  try {
    const text = readText(join(project, CONFIG_FILE)) ?? "";
    return { text, table: parse(text) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw new Refusal(`Cannot read ${CONFIG_FILE}: ${messageOf(error)}`);
    throw new Refusal(`${CONFIG_FILE}:${error.line}: ${error.message.split("\n")[0]}`);
  }
}

/** The defaults, overlaid with the project's config. Throws a Refusal that names the line of a bad value. */
export function readConfig(project: string): { settings: Settings; warnings: string[] } {
  const { text, table } = parseToml(project);
  const warnings: string[] = [];
  // The parser gives values no positions.
  const placeOf = (key: string) => {
    const index = text.split("\n").findIndex((line) => line.split("=")[0]?.replace(/["'\s[\]]/g, "") === key);
    return index < 0 ? CONFIG_FILE : `${CONFIG_FILE}:${index + 1}`;
  };
  const readTable = (values: object, fields: Map<string, Field>, prefix: string) => {
    const read: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(values)) {
      const field = fields.get(key);
      if (!field) {
        if (!prefix && IGNORED_KEYS.includes(key)) continue;
        // A key written below a [table] heading belongs to that table, which is easy to miss.
        const hint = TOP_FIELDS.has(key)
          ? "Move it above the first [table]."
          : `The nearest known key is ${nearest(key, [...fields.keys()])}.`;
        warnings.push(`${placeOf(key)}: unknown key ${prefix}${key}. ${hint}`);
        continue;
      }
      const converted = Value.Check(field.schema, value) ? (field.convert ?? ((same) => same))(value) : undefined;
      if (converted === undefined)
        throw new Refusal(`${placeOf(key)}: ${prefix}${key} needs ${field.expects}, not ${JSON.stringify(value)}.`);
      const inner = prefix ? undefined : TABLES.get(key);
      read[key] = inner ? readTable(converted as object, inner, `${key}.`) : converted;
    }
    return read;
  };
  return { settings: { ...DEFAULTS, ...readTable(table, TOP_FIELDS, "") }, warnings };
}
