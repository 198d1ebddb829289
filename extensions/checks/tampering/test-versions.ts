import { posix } from "node:path";
import type { Origin } from "../../core/journal/originals.ts";
import type { SnapshotReader } from "../../core/journal/snapshot.ts";
import { decodeText } from "../../system/text-file.ts";
import { edited, replace } from "../../text/edits.ts";
import { isCode } from "../../text/file-kinds.ts";
import { remembered } from "../../text/remembered.ts";
import { withoutSourceComments } from "../../text/source-comments.ts";
import { isParsedLanguage, parseLoosely } from "../syntax/parse.ts";
import { type OutlinedTest, type TestOutline, outlineTests } from "../syntax/test-outline.ts";
import { originKey } from "./originals.ts";

interface Contents extends Pick<TestOutline, "focused"> {
  tests: OutlinedTest[];
  /** Its lines, trimmed, less comments and blank ones. */
  lines: string[];
  /** Whether it asserts anything, as a test script without a framework does. */
  asserts: boolean;
}

/** One saved version of a test file. */
export interface TestVersion extends Contents {
  origin: Origin;
  /** Equal for equal content. */
  id: string;
  text: string;
  /** Too large to parse: its outline is empty, and says nothing. */
  unread: boolean;
}

export type ReadVersions = (origins: readonly Origin[]) => Promise<TestVersion[]>;

const ASSERTION = /\b(?:assert|expect)[\w.!]*\s*\(|^[ \t]*assert /m;

const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function unparsedContents(path: string, raw: string): Contents {
  const text = isCode(path) ? withoutSourceComments(raw, posix.extname(path).replace(".bats", ".sh")) : raw;
  return { tests: [], focused: [], lines: linesOf(text), asserts: isCode(path) && ASSERTION.test(text) };
}

async function contentsOf(path: string, raw: string): Promise<Contents | undefined> {
  if (!isParsedLanguage(path) || raw === "") return unparsedContents(path, raw);
  const source = await parseLoosely(path, raw);
  if ("unreadable" in source) return undefined;
  const { root } = source;
  const without = (type: RegExp) => {
    const blanks = root.find(type, (node) => type.test(node.type)).map((node) => replace(node, " "));
    return edited(raw, root, blanks);
  };
  const { tests, focused } = outlineTests(source);
  const asserts = ASSERTION.test(without(/comment$|string(?:_literal)?$/));
  return { tests, focused, lines: linesOf(without(/comment$/)), asserts };
}

/** Reads and outlines each version once. Those that do not exist are left out. */
export function versionReader(files: SnapshotReader): ReadVersions {
  const byContent = new Map<string, Contents | undefined>();
  const readVersion = remembered(async (origin: Origin): Promise<TestVersion | undefined> => {
    const { snapshot, path } = origin;
    const file = await files.readToParse(snapshot, path);
    if (!file) return undefined;
    const text = file.bytes ? decodeText(file.bytes).text : "";
    const key = `${file.id}:${path}`;
    if (file.bytes && !byContent.has(key)) byContent.set(key, await contentsOf(path, text));
    const contents = byContent.get(key);
    const { tests, ...rest } = contents ?? unparsedContents(path, "");
    // Tests are told apart by identity, so each version has its own.
    return { origin, id: file.id, text, unread: !contents, ...rest, tests: tests.map((test) => ({ ...test })) };
  }, originKey);
  return async (origins) => {
    const versions = [];
    for (const origin of origins) versions.push(await readVersion(origin));
    return versions.filter((version) => version !== undefined);
  };
}
