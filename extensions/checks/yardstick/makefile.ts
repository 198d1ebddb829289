import { posix } from "node:path";
import type { Mix } from "./parts.ts";

/** A rule with its recipe, an assignment, or any other line. */
export interface MakeEntry {
  kind: "rule" | "variable" | "directive" | "layout";
  names: string[];
  /** A rule's prerequisites, a variable's value, or the directive. */
  value: string;
  recipe: string[];
  /** The conditionals around it. */
  conditions: string;
  raw: string;
}

/** What one or more runs of Make use. */
export interface MakeUse {
  targets: Set<string>;
  variables: Set<string>;
  usesDefault: boolean;
}

/** Which words of a Makefile are the product's: its sources, their objects and its libraries. */
export interface ProductWords {
  mayCome(word: string): boolean;
  mayGo(word: string): boolean;
}

const ASSIGNMENT =
  /^(?:(?:export|override|private)\s+)*(?:define\s+([^\s=]+)|([^\s:=+?!]+)\s*(?::{1,3}|[+?!])?=)([^]*)/;
const RULE = /^((?:\$\([^)]*\)|[^:=])+?)\s*::?([^]*)/;
const ALWAYS_READ = /^(?:SHELL|MAKEFLAGS|PATH|\.[A-Z_]+)$/;
/** Make's built-in rules read these. */
const BUILT_IN = ["CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS"];
const COMPILES = /\b(?:CC|CXX|(?!MAKE)[A-Z]*FLAGS|g?cc|[cg]\+\+|clang)(?![\w+])|\s-[DW]\w/;

const wordsOf = (text: string): string[] => text.match(/\S+/g) ?? [];

export function parseMakefile(text: string): MakeEntry[] {
  const entries: MakeEntry[] = [];
  const conditions: string[] = [];
  let rule: MakeEntry | undefined;
  for (const raw of text.match(/^define\s[^]*?^endef\b.*\n?|(?:.*\\\r?\n)*.*\r?\n?/gm) ?? []) {
    const joined = raw.replace(/\\\r?\n/g, " ");
    const line = joined.replace(/(?<!\\)#.*/g, "").trim();
    const add = (kind: MakeEntry["kind"], names: string[] = [], value = "") =>
      entries[entries.push({ kind, names, value, recipe: [], conditions: conditions.join(" "), raw }) - 1]!;
    const isConditional = /^(?:ifn?eq|ifn?def|else|endif)\b/.test(line);
    if (rule && raw.startsWith("\t")) {
      // Comments and conditionals in the middle of a recipe are part of the rule.
      const between = entries.splice(entries.lastIndexOf(rule) + 1);
      rule.raw += between.map((entry) => entry.raw).join("") + raw;
      rule.recipe.push(...between.map(({ value }) => value).filter(Boolean), ...(line ? [joined.trim()] : []));
    } else if (isConditional || !line) {
      add("layout", [], line);
      if (line.startsWith("endif")) conditions.pop();
      else if (line.startsWith("else")) conditions.push(`${conditions.pop()} ${line}`);
      else if (line) conditions.push(line);
    } else {
      const assignment = ASSIGNMENT.exec(line);
      const header = assignment ? null : RULE.exec(line);
      rule = undefined;
      if (assignment) add("variable", [assignment[1] ?? assignment[2]!], assignment[3]);
      else if (!header) add("directive", [], line);
      else {
        const [prerequisites, recipe] = header[2]!.split(/;(.*)/s);
        rule = add("rule", wordsOf(header[1]!), prerequisites);
        if (recipe) rule.recipe.push(recipe.trim());
      }
    }
  }
  return entries;
}

/** Fills in plain variables. Functions stay as they are written. */
export function expand(entries: readonly MakeEntry[], text: string, seen: readonly string[] = []): string {
  return text.replace(
    /\$\$|\$[({]([\w.-]+)(?::([^=)}]*)=([^)}]*))?[)}]/g,
    (_, name?: string, from?: string, to = "") => {
      if (name === undefined) return "$";
      if (name === "MAKE") return "make";
      if (seen.includes(name) || seen.length > 5) return "";
      const values = entries.filter(({ kind, names }) => kind === "variable" && names[0] === name);
      const words = wordsOf(expand(entries, values.map(({ value }) => value).join(" "), [...seen, name]));
      return words.map((word) => (from && word.endsWith(from) ? word.slice(0, -from.length) + to : word)).join(" ");
    },
  );
}

function defaultGoal(entries: readonly MakeEntry[]): string | undefined {
  const stated = entries.findLast(({ names }) => names[0] === ".DEFAULT_GOAL")?.value.trim();
  return stated ?? entries.find(({ kind, names }) => kind === "rule" && !/^\.|%/.test(names[0]!))?.names[0];
}

function isUsed(entries: readonly MakeEntry[], { kind, names, raw }: MakeEntry, use: MakeUse): boolean {
  if (kind === "rule") {
    const targets = wordsOf(expand(entries, names.join(" ")));
    return targets.some((name) => use.targets.has(name) || ALWAYS_READ.test(name) || name.includes("%"));
  }
  if (kind === "variable") return use.variables.has(names[0]!) || ALWAYS_READ.test(names[0]!) || /^export\s/.test(raw);
  return kind === "directive";
}

/** Adds what `goals` need to `use`, and gives the shell lines of the rules in it. */
export function followGoals(entries: readonly MakeEntry[], goals: readonly string[], use: MakeUse): string[] {
  use.usesDefault ||= goals.length === 0;
  for (const goal of goals.length > 0 ? goals : wordsOf(expand(entries, defaultGoal(entries) ?? "")))
    use.targets.add(goal);
  for (const name of BUILT_IN) use.variables.add(name);
  const used = new Set<MakeEntry>();
  for (let size = -1; size < used.size;) {
    size = used.size;
    for (const entry of entries) {
      if (used.has(entry) || !isUsed(entries, entry, use)) continue;
      used.add(entry);
      if (entry.names[0] === ".PHONY") continue;
      for (const [, name] of (entry.conditions + entry.raw).matchAll(/(?:\$[({](?:call\s+)?|ifn?def\s+)([\w.-]+)/g))
        use.variables.add(name!);
      if (entry.kind === "rule") for (const name of wordsOf(expand(entries, entry.value))) use.targets.add(name);
    }
  }
  return [...used].flatMap(({ recipe }) => recipe.map((line) => expand(entries, line).replace(/^[@+\s-]+/, "")));
}

export const stemOf = (path: string) => posix.basename(path).replace(/\.\w+$/, "");

/**
 * When a part that the checks use has changed, the original Makefile with the product's new sources in it.
 * The rest of the agent's file does nothing in that run.
 */
export function mixMakefile(original: string, now: string, use: MakeUse, product: ProductWords): Mix {
  const [old, present] = [parseMakefile(original), parseMakefile(now)];
  const isPhony = ({ names }: MakeEntry) => names[0] === ".PHONY";
  const phony = (entries: MakeEntry[]) => entries.filter(isPhony).flatMap(({ value }) => wordsOf(value));
  const used = (entries: MakeEntry[]) => entries.filter((entry) => !isPhony(entry) && isUsed(entries, entry, use));
  const words = ({ kind, conditions, names, value, recipe, raw }: MakeEntry) =>
    wordsOf(
      `${conditions} ${kind === "variable" ? raw.split("=", 1)[0] : names.join(" ")} : ${value} ; ${recipe.join(" ; ")}`,
    );
  const isSame = (before: MakeEntry, after: MakeEntry) => {
    const [had, has] = [words(before), words(after)];
    const stayed = had.filter((word) => has.includes(word) || !product.mayGo(word));
    return stayed.join(" ") === has.filter((word) => had.includes(word) || !product.mayCome(word)).join(" ");
  };

  const unmatched = used(present);
  const kept = new Map<MakeEntry, string>();
  const lost: MakeEntry[] = [];
  for (const entry of used(old)) {
    const index = unmatched.findIndex((other) => isSame(entry, other));
    const isGone = entry.kind === "rule" && entry.names.every(product.mayGo);
    if (index >= 0) kept.set(entry, unmatched.splice(index, 1)[0]!.raw);
    else if (isGone) kept.set(entry, "");
    else lost.push(entry);
  }
  const addsSources = ({ kind, raw, value }: MakeEntry) =>
    kind === "variable" && /^[^=]*\+=/.test(raw) && wordsOf(value).every(product.mayCome);
  const goal = defaultGoal(old);
  const differing = [...lost, ...unmatched.filter((entry) => !addsSources(entry))];
  const isChanged =
    differing.length > 0 ||
    phony(old).some((name) => use.targets.has(name) && !phony(present).includes(name)) ||
    (use.usesDefault && goal !== defaultGoal(present));
  if (!isChanged) return { text: now, isChanged };
  const isNewBuildRule = (entry: MakeEntry) =>
    entry.kind === "rule" && entry.names.every(product.mayCome) && !isUsed(present, entry, use);
  const added = present.filter((entry) => isNewBuildRule(entry) || (unmatched.includes(entry) && addsSources(entry)));
  const lines = [...old.map((entry) => kept.get(entry) ?? entry.raw), ...added.map(({ raw }) => raw)];
  const rebuilds = differing.some(({ raw }) => COMPILES.test(raw));
  return { text: lines.map((line) => line.replace(/(?<=[^\n])$/, "\n")).join(""), isChanged, rebuilds };
}
