import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { SUBCOMMANDS } from "../extensions/commands/table.ts";
import { CONFIG_KEYS, readConfig } from "../extensions/config/config-file.ts";
import { DEFAULTS, OPTIONS } from "../extensions/config/options.ts";
import { EXIT_CODES } from "../extensions/core/journal/outcome.ts";
import { RECORDS } from "../extensions/core/project/own-paths.ts";
import { MAX_LIMIT_WAIT_MS, MAX_WAIT_MS } from "../extensions/core/rules/limits.ts";
import { COMMANDS } from "../extensions/pi/slash/command-names.ts";
import { EVENT_TYPES } from "../extensions/state/journal-entry.ts";
import { PACKAGE_ROOT } from "./support/hosts.ts";
import { inProcess } from "./support/in-process.ts";
import { status } from "./support/loops.ts";
import { scratch } from "./support/scratch.ts";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(PACKAGE_ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

const read = (page) => readFileSync(join(PACKAGE_ROOT, page), "utf8");
const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];
const nodesOf = (page) => descendants(fromMarkdown(read(page)));
const textOf = (node) => node.value ?? (node.children ?? []).map(textOf).join("");
const flagsIn = (text) => text.match(/(?<![\w-])--?[a-z][\w-]*/g) ?? [];
/** The first word of each code span. */
const namesIn = (cell) => [...cell.matchAll(/`([^`\s[]+)[^`]*`/g)].map((match) => match[1]);
const sameItems = (found, wanted) => expect([...new Set(found)].sort()).toEqual([...new Set(wanted)].sort());

/** The cells of each table row that holds code, in the section under a `##` heading. */
function rows(page, heading) {
  const section = read(`docs/${page}`)
    .split(/^## /m)
    .find((part) => part.split(/\r?\n/)[0] === heading);
  expect(section, `${page}: ${heading}`).toBeDefined();
  const lines = section.match(/^\|.*`.*$/gm) ?? [];
  return lines.map((line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}
const firstNames = (page, heading) => rows(page, heading).flatMap(([cell]) => namesIn(cell));

test("the slash commands and loop flags are those that commands.md lists", () => {
  sameItems(
    firstNames("commands.md", "Slash commands"),
    Object.keys(COMMANDS).map((name) => `/${name}`),
  );
  sameItems(
    firstNames("commands.md", "Loop flags").filter((name) => name.startsWith("--")),
    OPTIONS.flatMap(({ flags }) => flags),
  );
});

test("every subcommand has a row with exactly its flags", () => {
  const listed = new Map(rows("commands.md", "Subcommands").map((row) => [namesIn(row[0])[0], row]));
  sameItems(
    listed.keys(),
    SUBCOMMANDS.map(({ name }) => name),
  );
  for (const { name, options = {} } of SUBCOMMANDS)
    sameItems(flagsIn(listed.get(name)[0]), Object.keys(options).flatMap(flagsIn));
  sameItems(
    flagsIn(listed.get("resume")[1]),
    OPTIONS.filter(({ onResume }) => onResume).map(({ flags }) => flags[0]),
  );
});

test("every outcome is listed with its exit code", () => {
  const listed = rows("commands.md", "Exit codes").filter(([code, outcome]) => /^\d+$/.test(code) && outcome);
  expect(Object.fromEntries(listed.map(([code, outcome]) => [namesIn(outcome)[0], Number(code)]))).toEqual(EXIT_CODES);
});

test("the fields of status --json are those that commands.md lists", async () => {
  const user = inProcess({ files: { "tasks.md": "- [ ] One\n", "confucius.md": "# State\n" } });
  await user.loop("--max 1 Look");
  const fieldsOf = (value, prefix = "") =>
    Object.entries(value?.constructor === Object ? value : {}).flatMap(([key, inner]) => [
      prefix + key,
      ...fieldsOf(inner, `${prefix}${key}.`),
    ]);
  sameItems(firstNames("commands.md", "`status --json`"), fieldsOf(await status(user)));
});

test("the config keys are those that config.md lists", () => {
  const inTable = (table) =>
    firstNames("config.md", `\`[${table}]\``).flatMap((name) => (name.startsWith("RALPH_") ? [] : `${table}.${name}`));
  sameItems([...firstNames("config.md", "Keys"), ...inTable("qa"), ...inTable("hooks")], CONFIG_KEYS);
});

test("the defaults in config.md are the real ones", () => {
  const lines = rows("config.md", "Keys").flatMap(([key, , value]) =>
    value ? `${key} = ${value}`.replaceAll("`", "") : [],
  );
  const { settings } = readConfig(scratch({ ".ralph/config.toml": lines.join("\n") }).dir);
  const waits = { maxWait: MAX_WAIT_MS, maxLimitWait: MAX_LIMIT_WAIT_MS };
  expect(settings).toEqual({ ...DEFAULTS, promise: "COMPLETE", guard: "standard", ...waits });
});

test("every record and every type of journal entry is in file-formats.md", () => {
  sameItems(firstNames("file-formats.md", "The journal"), EVENT_TYPES);
  const paths = firstNames("file-formats.md", "In `.ralph/`").map((path) => path.split("/", 2).join("/"));
  expect(paths).toEqual(expect.arrayContaining(Object.values(RECORDS)));
});

test("the source files that architecture.md names exist", () => {
  const named = nodesOf("docs/architecture.md").filter(
    ({ type, value }) => type === "inlineCode" && /^[\w./-]+\/([\w.-]+\.[tj]s)?$/.test(value),
  );
  const exists = (path) => ["", "extensions"].some((folder) => existsSync(join(PACKAGE_ROOT, folder, path)));
  expect(named).not.toEqual([]);
  expect(named.map(textOf).filter((path) => !exists(path))).toEqual([]);
});

/** As GitHub makes them. */
function anchorsOf(page) {
  const headings = nodesOf(page).filter(({ type }) => type === "heading");
  return headings.map((heading) =>
    textOf(heading)
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("%s has no broken link, and its TOML is a valid config", (page) => {
  const nodes = nodesOf(page);
  const inHtml = ({ value }) => [...value.matchAll(/\b(?:src|href)="([^"]+)"/g)].map((match) => match[1]);
  const links = nodes.flatMap((node) => (node.type === "html" ? inHtml(node) : (node.url ?? [])));
  const isBroken = (link) => {
    const [path, anchor] = decodeURIComponent(link).split("#");
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(PACKAGE_ROOT, target))) return true;
    return Boolean(anchor) && target.endsWith(".md") && !anchorsOf(target).includes(anchor);
  };
  expect(links.filter((link) => !/^[a-z]+:/.test(link)).filter(isBroken)).toEqual([]);

  for (const { value } of nodes.filter(({ lang }) => lang === "toml"))
    expect(readConfig(scratch({ ".ralph/config.toml": value }).dir).warnings).toEqual([]);
});

test("the manual has at most 24,000 words, as wc -w counts them", () => {
  const manual = PAGES.filter((page) => page !== "CHANGELOG.md");
  expect(manual.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThanOrEqual(24_000);
});
