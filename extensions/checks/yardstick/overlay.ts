import { posix } from "node:path";
import { type FileChange, type SnapshotId, type SnapshotReader, pathsOf } from "../../core/journal/snapshot.ts";
import { hasTestName, isCode, isInstalledOrCached, isRustSource, isTestFile } from "../../text/file-kinds.ts";
import { remembered } from "../../text/remembered.ts";
import { onlyAddsTests } from "../syntax/added-tests.ts";
import { isParsedLanguage } from "../syntax/parse.ts";
import { type ProtectionRules, fromProject, isProtected, isUnprotected } from "../tampering/protection-rules.ts";
import { inlineTestNames, mixInlineTests } from "./inline-tests.ts";
import { type ProductWords, mixMakefile, stemOf } from "./makefile.ts";
import { isManifestName, mixManifest } from "./manifests.ts";
import { isConfigName, isFixture, isNamedAsJudge, isYardstickName, toolOf } from "./names.ts";
import type { Mix } from "./parts.ts";
import { type OriginalFiles, type Reach, reachOf } from "./reach.ts";
import { type BeforeAndAfter, savedText } from "./saved-text.ts";

export { isConfigName, isYardstickName } from "./names.ts";

interface Overlay {
  /** The yardstick's files that the agent changed, deleted or, for configuration, added. */
  changed: string[];
  /** For the run on the original yardstick: each path as in a snapshot, or these bytes. Empty when `changed` is. */
  targets: Map<string, SnapshotId | Uint8Array>;
}

/** What becomes of one file in that run: the original, or this text. Undefined leaves the agent's. */
type Laying = { isChanged: boolean; text?: string; rebuilds?: boolean } | undefined;

interface Project {
  rules: ProtectionRules;
  changes: readonly FileChange[];
  original: OriginalFiles;
  textNow(path: string): Promise<string | undefined>;
  reach: Reach;
  hadTests: boolean;
  mayHoldTests(path: string): boolean;
}

/** Says what the agent changed of the yardstick, and how to lay the original over its product. Throws when `files` does. */
export async function overlayFor(
  files: SnapshotReader,
  rules: ProtectionRules,
  commands: readonly string[],
  work: BeforeAndAfter,
): Promise<Overlay> {
  const overlay: Overlay = { changed: [], targets: new Map() };
  if (work.changes.length === 0) return overlay;
  const project = await readProject(files, rules, commands, work);
  for (const change of work.changes) {
    const laying = await layingFor(project, change);
    if (!laying) continue;
    if (laying.isChanged) overlay.changed.push(change.path);
    // Laying a file over itself renews its date, so that Make does not serve what it built with the other flags.
    for (const source of laying.rebuilds ? compiledSources(project.original) : [])
      if (source.startsWith(change.path.replace(/[^/]*$/, "")) && !overlay.targets.has(source))
        overlay.targets.set(source, work.now);
    overlay.targets.set(change.path, laying.text === undefined ? work.original : Buffer.from(laying.text));
  }
  if (overlay.changed.length === 0) overlay.targets.clear();
  return overlay;
}

async function readProject(
  files: SnapshotReader,
  rules: ProtectionRules,
  commands: readonly string[],
  work: BeforeAndAfter,
): Promise<Project> {
  const paths = new Set(await files.list(work.original));
  const reader = (snapshot: SnapshotId) => remembered((path: string) => savedText(files, snapshot, path));
  const readOriginal = reader(work.original);
  const original = { paths, text: async (path: string) => (paths.has(path) ? readOriginal(path) : undefined) };
  const anyOriginal = async (
    isWanted: (path: string) => boolean,
    holds: (path: string, text: string) => boolean | Promise<boolean>,
  ) => {
    for (const path of paths) if (isWanted(path) && (await holds(path, (await original.text(path)) ?? ""))) return true;
    return false;
  };
  // Vitest looks into source files only when told to, so other projects' sources need not be read.
  const inSource = await anyOriginal(
    (path) => /^vite/.test(toolOf(path) ?? ""),
    (_, text) => text.includes("includeSource"),
  );
  const mayHoldTests = (path: string) =>
    isRustSource(fromProject(rules, path)) || (inSource && /\.[cm]?[jt]sx?$/.test(path));
  // A large repository has hundreds, so only those above the project or a changed file are read.
  const places = [rules.prefix, ...pathsOf(work.changes)];
  const isAbove = (folder: string) => folder === "./" || places.some((place) => place.startsWith(folder));
  const configs = [...paths].filter((path) => isConfigName(path) && isAbove(`${posix.dirname(path)}/`));
  const reach = await reachOf(original, rules, commands, configs);
  const isTest = (path: string) =>
    isTestFile(fromProject(rules, path)) && isCode(path) && !/(?:^|\/)__init__\.py$/.test(path);
  const hadTests =
    [...paths].some(
      (path) => (path.startsWith(rules.prefix) && isTest(path)) || (reach.files.has(path) && hasTestName(path)),
    ) || (await anyOriginal(mayHoldTests, async (path, text) => (await inlineTestNames(path, text)).length > 0));
  return { rules, changes: work.changes, original, textNow: reader(work.now), reach, hadTests, mayHoldTests };
}

async function layingFor(project: Project, change: FileChange): Promise<Laying> {
  const { rules, reach, hadTests } = project;
  const { path, status } = change;
  const own = fromProject(rules, path);
  if (isProtected(rules, path) || (reach.shadows.has(path) && !isUnprotected(rules, path))) return { isChanged: true };
  if (isUnprotected(rules, path) || isInstalledOrCached(own)) return undefined;

  if (isManifestName(path) && !isFixture(own)) {
    const scripts = reach.packageScripts.get(path) ?? [];
    return layMixed(project, change, (old, now) => mixManifest(path, old, now, { scripts, keepsNew: !hadTests }));
  }
  const use = reach.makefiles.get(path);
  if (use) return layMixed(project, change, (old, now) => mixMakefile(old, now, use, productWords(project)));
  if (await gainedOnlyTests(project, change)) return { isChanged: false };
  if (reach.files.has(path)) return { isChanged: true };
  if (isYardstickName(rules, path)) return status === "added" ? layNewFile(project, path) : { isChanged: true };
  return project.mayHoldTests(path) ? layInlineTests(project, change) : undefined;
}

async function gainedOnlyTests({ rules, original, textNow }: Project, { path, status }: FileChange): Promise<boolean> {
  const own = fromProject(rules, path);
  if (status !== "modified" || !isTestFile(own) || !isParsedLanguage(path) || isFixture(own) || isConfigName(own))
    return false;
  const [before, after] = [await original.text(path), await textNow(path)];
  return before !== undefined && onlyAddsTests({ path, before, after });
}

async function layNewFile({ rules, original, reach, hadTests, textNow }: Project, path: string): Promise<Laying> {
  const own = fromProject(rules, path);
  if (isConfigName(own) && !isFixture(own)) {
    const wasSetUp = hadTests || [...original.paths].some((other) => toolOf(other) === toolOf(path));
    return wasSetUp ? { isChanged: true } : undefined;
  }
  // Without a test that the check names, or without any, that run could only fail.
  if (!hadTests || reach.named.has(path)) return undefined;
  // Go has no configuration file: these functions set up all the tests of a package.
  const setsUp = path.endsWith("_test.go") && /^func (?:TestMain|init)\(/m.test((await textNow(path)) ?? "");
  return { isChanged: setsUp };
}

/** A file that cannot be read or parsed is taken whole. */
async function layMixed(
  { original, textNow }: Project,
  { path, status }: FileChange,
  mix: (original: string, now: string) => Mix | undefined | Promise<Mix>,
): Promise<Laying> {
  const old = status === "added" ? "" : await original.text(path);
  const now = status === "deleted" ? "" : await textNow(path);
  const mixed = old === undefined || now === undefined ? undefined : await mix(old, now);
  if (!mixed) return { isChanged: true };
  if (!mixed.isChanged && mixed.text === now) return undefined;
  return status === "deleted" ? { isChanged: mixed.isChanged } : mixed;
}

async function layInlineTests(project: Project, change: FileChange): Promise<Laying> {
  const { path, status } = change;
  const { original, textNow, hadTests } = project;
  const old = status === "added" ? "" : await original.text(path);
  // Most source files hold no tests, so one that cannot be read is left to the agent unless it is known to.
  if (old === undefined || (status !== "deleted" && (await textNow(path)) === undefined))
    return old && (await inlineTestNames(path, old)).length > 0 ? { isChanged: true } : undefined;
  const other = await otherEndOfMove(project, change);
  if (other && status === "deleted") return undefined;
  const moved = other && (await original.text(other));
  return layMixed(project, change, (before, now) => mixInlineTests(path, moved ?? before, now, !hadTests));
}

/** A source file that moved takes its tests along, since they may use its private names. */
async function otherEndOfMove(project: Project, change: FileChange): Promise<string | undefined> {
  if (change.status === "modified") return undefined;
  const namesIn = async ({ path, status }: FileChange) =>
    inlineTestNames(path, (await (status === "added" ? project.textNow(path) : project.original.text(path))) ?? "");
  const names = await namesIn(change);
  for (const other of names.length > 0 ? project.changes : []) {
    if (other.status === "modified" || other.status === change.status) continue;
    if (!project.mayHoldTests(other.path) || isYardstickName(project.rules, other.path)) continue;
    if ((await namesIn(other)).some((name) => names.includes(name))) return other.path;
  }
  return undefined;
}

const compiledSources = ({ paths }: OriginalFiles) =>
  [...paths].filter((path) => /\.(?:c|cc|cpp|cxx|h|hpp)$/.test(path));

function productWords({ rules, changes, original }: Project): ProductWords {
  const isProduct = (path: string) =>
    isCode(path) && !isYardstickName(rules, path) && !isNamedAsJudge(fromProject(rules, path));
  const withStatus = (wanted: string) => pathsOf(changes.filter(({ status }) => status === wanted));
  const namesOneOf = (paths: string[]) => {
    const stems = new Set(paths.filter(isProduct).map(stemOf));
    return (word: string) => !word.startsWith("-") && posix.extname(word) !== "" && stems.has(stemOf(word));
  };
  const isSource = namesOneOf([...withStatus("added"), ...compiledSources(original)]);
  return { mayCome: (word) => isSource(word) || /^-[lL]\S/.test(word), mayGo: namesOneOf(withStatus("deleted")) };
}
