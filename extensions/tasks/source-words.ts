import { readdirSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { isInstalledOrCached, isSourceFile } from "../core/project/test-files.ts";
import { attempt } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { decodeText } from "../system/text-file.ts";

const MAX_ENTRIES = 100_000;
const MAX_SOURCE_BYTES = 2 * 1024 * 1024;
const BUILD_OUTPUT = /^(?:\..*|build|dist|target|coverage|venv|vendor)$/;

/** Not program code, yet often the only place where a model's fields are declared. */
const SCHEMA = /\.(?:sql|prisma|graphql|gql|proto|html)$/;

const STRING = /"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'/.source;
const SLASHES = /(?<![\\:])\/\/.*|(?<!\\)\/\*[^]*?(?:\*\/|$)/.source;
const HASH = /#(?![{[]).*/.source;
const LONG_STRING = /"""[^]*?"""|'''[^]*?'''/.source;
/** A long string that stands alone. One that is assigned or passed (SQL, say) is code. */
const DOCSTRING = `(?=r?["']{3})(?<=(?:^|[^(,\\s]\\s{0,200}\\n)[ \\t]{0,80})r?(?:${LONG_STRING})`;

/** The first group is a string, inside which a comment sign means nothing. */
const syntax = (comments: string, strings = STRING) => new RegExp(`${comments}|(${strings})`, "g");
const C_LIKE = syntax(SLASHES, `${STRING}|\`[^\`]*\``);
const COMMENTS: [extensions: string, RegExp][] = [
  [".py", syntax(`${HASH}|${DOCSTRING}`, `${LONG_STRING}|${STRING}`)],
  [".rb .ex .exs .sh .graphql .gql", syntax(HASH)],
  [".php", syntax(`${SLASHES}|${HASH}`)],
  [".sql .lua .hs", syntax(`--\\[\\[[^]*?(?:\\]\\]|$)|--.*|/\\*[^]*?(?:\\*/|$)`)],
  [".clj", syntax(";.*")],
  [".html .vue .svelte .astro", syntax(`<!--[^]*?(?:-->|$)|${SLASHES}`)],
];

/** `departure_time`, `departureTime` and `DepartureTime` are one name. */
export function looseIdentifier(name: string): string {
  return name.replace(/[_$]/g, "").toLowerCase();
}

/** The loose identifiers in a source file, outside its comments. Empty for any other file, and for one that cannot be read. */
export function identifiersIn(project: string, path: string): Set<string> {
  if (!isSourceFile(path.replace(SCHEMA, ".c"))) return new Set();
  const comments = COMMENTS.find(([extensions]) => extensions.split(" ").includes(extname(path)))?.[1] ?? C_LIKE;
  const bytes = attempt(() => readBytes(resolve(project, path), MAX_SOURCE_BYTES));
  const code = (bytes ? decodeText(bytes).text : "").replace(comments, " $1 ");
  return new Set((code.match(/[\p{L}\p{N}_$]+/gu) ?? []).map(looseIdentifier));
}

/** Shallow files first, so that the bound cuts off the least likely ones. Links to folders are not followed. */
export function* projectFiles(project: string): Generator<string> {
  const folders = [""];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(join(project, folder), { withFileTypes: true })) ?? []) {
      if (++seen > MAX_ENTRIES) return;
      const path = folder + entry.name;
      if (!entry.isDirectory()) yield path;
      else if (!BUILD_OUTPUT.test(entry.name) && !isInstalledOrCached(`${path}/`)) folders.push(`${path}/`);
    }
  }
}
