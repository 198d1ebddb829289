import { extname, resolve } from "node:path";
import { attempt } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { decodeText } from "../system/text-file.ts";
import { filesBelow } from "../system/walk.ts";
import { folderOfKind, holdsNoSource, isSourceFile } from "../text/file-kinds.ts";
import { withoutSourceComments } from "../text/source-comments.ts";

const MAX_ENTRIES = 100_000;
const MAX_SOURCE_BYTES = 2 * 1024 * 1024;
const isBuildFolder = folderOfKind("likelyOutput");

/** Not program code, yet often the only place where a model's fields are declared. */
const SCHEMA = /\.(?:sql|prisma|graphql|gql|proto|html)$/;

/** `departure_time`, `departureTime` and `DepartureTime` are one name. */
export function looseIdentifier(name: string): string {
  return name.replace(/[_$]/g, "").toLowerCase();
}

/** The loose identifiers in a source file, outside its comments. Empty for any other file, and for one that cannot be read. */
export function identifiersIn(project: string, path: string): Set<string> {
  if (!isSourceFile(path.replace(SCHEMA, ".c"))) return new Set();
  const bytes = attempt(() => readBytes(resolve(project, path), MAX_SOURCE_BYTES));
  const code = withoutSourceComments(bytes ? decodeText(bytes).text : "", extname(path));
  return new Set((code.match(/[\p{L}\p{N}_$]+/gu) ?? []).map(looseIdentifier));
}

/** Shallow files first, so that the bound cuts off the least likely ones. */
export function projectFiles(project: string): string[] {
  return filesBelow(project, "", ({ name }) => holdsNoSource(name) || isBuildFolder(name), MAX_ENTRIES).files;
}
