import type { SnapshotReader } from "../../core/journal/snapshot.ts";
import { isCode, isInstalledOrCached } from "../../text/file-kinds.ts";
import { pairUp } from "../../text/pairs.ts";
import { type ProtectionRules, fromProject, isUnprotected } from "../tampering/protection-rules.ts";
import { type BeforeAndAfter, savedText } from "./saved-text.ts";

const IN_COMMENT = [
  String.raw`(?:es|ox|style|t?s)lint-disable|eslint\s+[\w@/-]+\s*:|@ts-(?:ignore|expect-error|nocheck)`,
  String.raw`(?:biome|prettier|deno-lint)-ignore|(?:istanbul|c8|v8|node:coverage)\s+(?:ignore|disable)`,
  String.raw`(?:(?:ruff|flake8):\s*)?noqa|nosec|(?:type|pyright|ty|pyrefly):\s*ignore|mypy:\s*(?:ignore|disable|allow)`,
  String.raw`(?:pylint|rubocop):\s*(?:disable|skip-file)|pragma:\s*no\s*cover|fmt:\s*(?:off|skip)`,
  String.raw`nolint|lint:(?:file-)?ignore|go:build\s+ignore|shellcheck\s+disable|@phpstan-ignore`,
].join("|");
const IN_CODE = [
  String.raw`#!?\[\s*(?:cfg_attr\([^\]]{0,200}?)?(?:allow|expect)\s*\(|#!?\[rustfmt::skip`,
  String.raw`@Suppress(?:Warnings)?\(|@(?:typing\.)?no_type_check|#\s*pragma\s+(?:\w+\s+diagnostic\s+ignored|warning\W+disable)`,
].join("|");
/** With the rules that it names, so that a wider one is a new one. */
const SUPPRESSION = new RegExp(
  String.raw`(?:(?://|/\*|#|<!--)[\s*/]{0,20}(?:${IN_COMMENT})|${IN_CODE})(?:(?!\s--|\*/|\]).)*`,
  "i",
);

function suppressionsIn(text: string): { mark: string; line: string }[] {
  return text.split("\n").flatMap((line) => {
    const mark = SUPPRESSION.exec(line)?.[0].replace(/[\s"']/g, "");
    return mark ? [{ mark, line: line.trim().slice(0, 200) }] : [];
  });
}

/** The comments and attributes that silence a linter or compiler, and that a file has more of than its original. */
export async function addedSuppressions(
  files: SnapshotReader,
  rules: ProtectionRules,
  { original, now, changes }: BeforeAndAfter,
): Promise<{ path: string; line: string }[]> {
  const added = [];
  for (const { path, status } of changes) {
    const isLinted = isCode(path) || /\.(?:pyi|s?css|less|html)$/.test(path);
    if (
      status === "deleted" ||
      !isLinted ||
      isUnprotected(rules, path) ||
      isInstalledOrCached(fromProject(rules, path))
    )
      continue;
    const present = suppressionsIn((await savedText(files, now, path)) ?? "");
    if (present.length === 0) continue;
    const text = status === "added" ? "" : await savedText(files, original, path);
    if (text === undefined) continue;
    // Untouched lines pair off first, so that the line reported is the new one.
    const old = pairUp(present, suppressionsIn(text), [({ line }) => line, ({ mark }) => mark]);
    for (const one of present) if (!old.has(one)) added.push({ path, line: one.line });
  }
  return added;
}
