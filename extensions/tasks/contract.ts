import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { isObject } from "../core/input/objects.ts";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import type { Task } from "../core/project/task.ts";
import { orUndefined } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { readJson } from "../system/json.ts";
import { decodeText } from "../system/text-file.ts";
import { filesBelow } from "../system/walk.ts";
import { folderOfKind, holdsNoSource, isSourceFile } from "../text/file-kinds.ts";
import { withoutSourceComments } from "../text/source-comments.ts";
import { clip, someOf } from "../text/text.ts";
import { isBlank, outline } from "./markdown/outline.ts";

const CONTRACT_FILE = AGENT_FILES.contract;
const MAX_BYTES = 8000;
const NOTE_BYTES = 500;
const MAX_PART_BYTES = 3000;
/** These bind every task, whatever it is about. */
const GENERAL_SECTIONS = ["project_name", "rules", "tech_stack", "standards", "testing_strategy"];
const SECTIONS_OF_TAG = new Map([
  ["backend", ["architecture", "apis"]],
  ["database", ["architecture", "models"]],
]);

/** One model, rule or endpoint of the contract. */
interface Part {
  section: string;
  name: string;
  text: string;
}

/** Beside `.agent/TASKS.json`, the contract belongs to that plan and to no other list. */
export function contractBinds(project: string, list: string | undefined): boolean {
  return (
    list === AGENT_FILES.tasks || list === AGENT_FILES.scoreboard || !existsSync(resolve(project, AGENT_FILES.tasks))
  );
}

/** The contract as a Markdown list of at most 8 kB, or undefined when there is none. Throws a Refusal when it is broken. */
export function readContract(project: string, task?: Task): string | undefined {
  const contract = loadContract(project);
  if (isBlank(contract)) return undefined;
  const whole = outline(contract);
  return Buffer.byteLength(whole) <= MAX_BYTES ? whole : narrowed(partsOf(contract), task);
}

/**
 * The task's required fields, as "Model.field", that no source file among `paths` names outside its comments.
 * With no paths the project is searched.
 */
export function missingFields(project: string, task: Task, paths: string[]): string[] {
  let missing = Object.entries(task.requiredFields).flatMap(([model, fields]) =>
    fields.map((field) => {
      // A plan may give a type with the name ("gate: string"), or a path ("address.city").
      const words = field.replace(/[:(].*/, "").match(/[\p{L}\p{N}_$]+/gu) ?? [];
      return { name: `${model}.${field}`, joined: looseIdentifier(words.join("")), words: words.map(looseIdentifier) };
    }),
  );
  for (const path of paths.length > 0 ? paths : projectFiles(project)) {
    if (missing.length === 0) break;
    const found = identifiersIn(project, path);
    missing = missing.filter(({ joined, words }) => !found.has(joined) && !words.every((word) => found.has(word)));
  }
  return missing.map(({ name }) => name);
}

function loadContract(project: string): Record<string, unknown> {
  const contract = orRefuse(() => readJson(resolve(project, CONTRACT_FILE), CONTRACT_FILE));
  if (contract !== undefined && !isObject(contract))
    throw new Refusal(`${CONTRACT_FILE}:1: the contract must be a JSON object.`);
  return contract ?? {};
}

function partsOf(contract: Record<string, unknown>): Part[] {
  return Object.entries(contract).flatMap(([section, value]) => {
    const part = (name: string, content: unknown) => ({
      section,
      name,
      text: clip(outline(content, "  "), MAX_PART_BYTES),
    });
    if (isObject(value)) return Object.entries(value).map(([name, item]) => part(name, { [name]: item }));
    return (Array.isArray(value) ? value : [value]).map((item) => part("", [item]));
  });
}

/** The parts that matter most to the task, in the contract's own order, then a line that names the rest. */
function narrowed(parts: Part[], task: Task | undefined): string {
  const rank = ranking(task);
  const ranked = parts.map((part) => ({ part, rank: rank(part) })).sort((a, b) => a.rank - b.rank);
  const kept = new Set<Part>();
  const sections = new Set<string>();
  let room = MAX_BYTES - NOTE_BYTES;
  for (const { part, rank } of ranked) {
    const size = Buffer.byteLength(`${sections.has(part.section) ? "" : `- ${part.section}:\n`}${part.text}\n`);
    if (size > room || rank === Infinity) continue;
    room -= size;
    kept.add(part);
    sections.add(part.section);
  }
  const order = [...new Set(parts.map(({ section }) => section))].filter((section) => sections.has(section));
  const left = new Set(
    parts.filter((part) => !kept.has(part)).map(({ section, name }) => (name ? `${section}.${name}` : section)),
  );
  const note = `Shortened; ${CONTRACT_FILE} has it all${left.size > 0 ? `, including ${someOf([...left], 12)}` : ""}.`;
  const texts = (section: string) =>
    parts.flatMap((part) => (part.section === section && kept.has(part) ? part.text : []));
  return [...order.flatMap((section) => [`- ${section}:`, ...texts(section)]), clip(note, NOTE_BYTES)].join("\n");
}

/** Lower goes first; Infinity has nothing to do with the task. Its `context_scope` is among its details. */
function ranking(task: Task | undefined): (part: Part) => number {
  const wordsOf = (text: string) =>
    (text.match(/[\p{L}\p{N}_]+/gu) ?? []).map((word) => looseIdentifier(word).replace(/s$/, ""));
  const said = new Set(task ? wordsOf([task.title, task.details, ...task.tags].join(" ")) : []);
  const mentioned = (name: string) => wordsOf(name).length > 0 && wordsOf(name).every((word) => said.has(word));
  const tagged = task?.tags.flatMap((tag) => SECTIONS_OF_TAG.get(tag) ?? []) ?? [];
  return ({ section, name }) => {
    if (task && Object.hasOwn(task.requiredFields, name)) return 0;
    if (mentioned(name)) return 1;
    if (GENERAL_SECTIONS.includes(section)) return 2;
    return !task || mentioned(section) || tagged.includes(section) ? 3 : Infinity;
  };
}

const MAX_ENTRIES = 100_000;
const MAX_SOURCE_BYTES = 2 * 1024 * 1024;
const isBuildFolder = folderOfKind("likelyOutput");

/** Not program code, yet often the only place where a model's fields are declared. */
const SCHEMA = /\.(?:sql|prisma|graphql|gql|proto|html)$/;

/** `departure_time`, `departureTime` and `DepartureTime` are one name. */
function looseIdentifier(name: string): string {
  return name.replace(/[_$]/g, "").toLowerCase();
}

/** The loose identifiers in a source file, outside its comments. Empty for any other file, and for one that cannot be read. */
function identifiersIn(project: string, path: string): Set<string> {
  if (!isSourceFile(path.replace(SCHEMA, ".c"))) return new Set();
  const bytes = orUndefined(() => readBytes(resolve(project, path), MAX_SOURCE_BYTES));
  const code = withoutSourceComments(bytes ? decodeText(bytes).text : "", extname(path));
  return new Set((code.match(/[\p{L}\p{N}_$]+/gu) ?? []).map(looseIdentifier));
}

/** Shallow files first, so that the bound cuts off the least likely ones. */
function projectFiles(project: string): string[] {
  return filesBelow(project, "", ({ name }) => holdsNoSource(name) || isBuildFolder(name), MAX_ENTRIES).files;
}
