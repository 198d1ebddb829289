import { posix } from "node:path";
import type { Step } from "../../core/journal/iteration.ts";
import type { Origin, Originals } from "../../core/journal/originals.ts";
import { type SnapshotReader, pathsOf } from "../../core/journal/snapshot.ts";
import { hasTestName, isCode, isTestFile } from "../../text/file-kinds.ts";
import { onlyAddsTests } from "../syntax/added-tests.ts";
import { languageOf } from "../syntax/parse.ts";
import { type OutlinedTest, pairTests } from "../syntax/test-outline.ts";
import type { Inspection } from "./inspection.ts";
import { changedFromOriginals, originsOf, withOrigins } from "./originals.ts";
import { type ProtectionRules, fromProject, isGuardedTest, isProtected } from "./protection-rules.ts";
import { type ReadVersions, type TestVersion, versionReader } from "./test-versions.ts";
import { isTestOf, removedModules } from "./tested-module.ts";

interface Removal {
  path: string;
  reason: "deleted" | "emptied";
  /** The file before the iteration; missing when no copy was kept. */
  last?: TestVersion;
  origins: Origin[];
}

/** A test file, with what it has gained on its original and no removal has yet accounted for. */
interface Destination {
  path: string;
  version: TestVersion;
  origins: Origin[];
  newTests: Set<OutlinedTest>;
  newLines: Set<string>;
}

const PARKING_FOLDER =
  /^(?!__tests__$)[._]|^(?:disabled|skip(?:ped)?|ignored?|backups?|bak|old|trash|archived?|testdata)$/i;
const PARKING_NAME = /\.(?:bak|old|orig|off|disabled|skip(?:ped)?|ignored?)(?:\.|$)|^conftest\.py$|^[._].*\.go$/i;
const SHARE_OF_LINES_KEPT = 0.6;

/** Finds the original test files that an iteration deleted or emptied, and follows those that it only moved. */
export async function inspectTests(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  { before, after, changes }: Step,
): Promise<Required<Inspection>> {
  const read = versionReader(files);
  const touched = changes.filter(({ path, status }) => status !== "added" && isGuardedTest(rules, path));
  const atStart = touched.length > 0 ? await files.holds(originals.start, pathsOf(touched)) : new Set();
  const edited = new Set<string>();
  const restoredTests: string[] = [];
  const removals: Removal[] = [];
  for (const { path, status } of touched) {
    const origins = originsOf(originals, path);
    if (Object.hasOwn(originals.origins, path) ? origins.length === 0 : !atStart.has(path)) continue;
    const [current] = status === "deleted" ? [] : await read([{ snapshot: after, path }]);
    const lost = (earlier: TestVersion) => current !== undefined && isEmptied(earlier, current);
    const [last] = current?.tests.length ? [] : await read([{ snapshot: before, path }]);
    if (status === "deleted") removals.push({ path, reason: "deleted", last, origins });
    else if (last && lost(last) && (await read(origins)).some(lost))
      removals.push({ path, reason: "emptied", last, origins });
    else if (current && (await keepsOldTests(await read(origins), current))) restoredTests.push(path);
    else edited.add(path);
  }

  // Not only this iteration's changes: the copy may have been made in an earlier one.
  const candidates = removals.length > 0 ? await changedFromOriginals(files, originals, after) : [];
  const usable = candidates.filter((path) => isTestFile(fromProject(rules, path)) && !isProtected(rules, path));
  const destinations = await readDestinations(read, originals, after, usable);
  const gone = removals.length > 0 ? removedModules(rules, await files.changes(originals.start, after)) : [];
  const putBack: Inspection["putBack"] = [];
  const moves = new Map<string, Origin[]>();
  const hasCopy = ({ last }: Removal) => Number(destinations.some(({ version }) => last && isIdentical(last, version)));
  // Exact copies first, so that a look-alike cannot take the place of the file that really moved.
  for (const { path, reason, last, origins } of removals.toSorted((a, b) => hasCopy(b) - hasCopy(a))) {
    const from = fromProject(rules, path);
    const reachable = destinations.filter((to) => to.path !== path && staysRunnable(from, fromProject(rules, to.path)));
    const targets = last ? claimDestinations(last, reachable) : [];
    if (!last || targets.length === 0) {
      // The run on the original yardstick has the test again, and so disputes this.
      const wentWithModule = last && reason === "deleted" && gone.some((module) => isTestOf(last, module));
      if (wentWithModule) edited.add(path);
      else putBack.push({ path, reason });
      continue;
    }
    moves.set(path, []);
    for (const target of targets) {
      moves.set(target.path, [...(moves.get(target.path) ?? target.origins), ...origins]);
      if (!isIdentical(last, target.version)) edited.add(target.path);
    }
  }
  return { originals: withOrigins(originals, moves), putBack, editedTests: [...edited], restoredTests };
}

function isEmptied(earlier: TestVersion, later: TestVersion): boolean {
  if (later.tests.length > 0 || later.unread) return false;
  const lostAssertions = hasTestName(later.origin.path) && earlier.asserts && !later.asserts;
  return (
    earlier.tests.length > 0 ||
    lostAssertions ||
    ((earlier.unread || earlier.lines.length > 0) && later.lines.length === 0)
  );
}

const isIdentical = (a: TestVersion, b: TestVersion) => a.id === b.id;

async function keepsOldTests(originals: TestVersion[], current: TestVersion): Promise<boolean> {
  if (originals.some((original) => isIdentical(original, current))) return true;
  const [only, another] = originals;
  if (!only || another || current.tests.length <= only.tests.length) return false;
  return onlyAddsTests({ path: current.origin.path, before: only.text, after: current.text });
}

/** Whether a runner that found the file at `from` can be expected to find it at `to`. */
function staysRunnable(from: string, to: string): boolean {
  const [fromFolders, toFolders] = [from, to].map((path) => path.split("/").slice(0, -1)) as [string[], string[]];
  if (PARKING_NAME.test(posix.basename(to)) && !PARKING_NAME.test(posix.basename(from))) return false;
  if (!isCode(from)) return true;
  if (toFolders.some((folder) => PARKING_FOLDER.test(folder) && !fromFolders.includes(folder))) return false;
  if ((languageOf(from) ?? posix.extname(from)) !== (languageOf(to) ?? posix.extname(to))) return false;
  if (hasTestName(to) || !hasTestName(from) || languageOf(to) === "rust") return true;
  // Jest runs all of __tests__, and Mocha and Node all of test/. Losing the name inside such a folder is a way to hide, though.
  const wasInTestFolder = isTestFile([...fromFolders, "file"].join("/"));
  return (
    languageOf(to) === "javascript" &&
    (toFolders.includes("__tests__") || (!wasInTestFolder && toFolders.includes("test")))
  );
}

async function readDestinations(
  read: ReadVersions,
  originals: Originals,
  after: string,
  paths: string[],
): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const path of paths) {
    const [version] = await read([{ snapshot: after, path }]);
    if (!version) continue;
    const versions = await read(originsOf(originals, path));
    const known = pairTests(
      versions.flatMap(({ tests }) => tests),
      version.tests,
    );
    const oldLines = new Set(versions.flatMap(({ lines }) => lines));
    destinations.push({
      path,
      version,
      origins: versions.map(({ origin }) => origin),
      newTests: new Set(version.tests.filter((test) => !known.has(test))),
      newLines: new Set(version.lines.filter((line) => !oldLines.has(line))),
    });
  }
  return destinations;
}

/** The files that now hold most of what `removed` held. What they gained from it cannot excuse another removal. */
function claimDestinations(removed: TestVersion, destinations: Destination[]): Destination[] {
  const name = posix.basename(removed.origin.path);
  const likeness = (to: Destination) =>
    2 * Number(isIdentical(removed, to.version)) + Number(posix.basename(to.path) === name);
  const ranked = destinations.toSorted((a, b) => likeness(b) - likeness(a));
  if (removed.tests.length === 0) {
    const target = ranked.find(
      (to) => (to.origins.length === 0 && isIdentical(removed, to.version)) || holdsLines(to, removed.lines),
    );
    return target ? [target] : [];
  }
  const arrived = [
    ...pairTests(
      ranked.flatMap(({ newTests }) => [...newTests]),
      removed.tests,
    ).values(),
  ];
  if (arrived.length * 2 <= removed.tests.length) return [];
  return ranked.filter(({ newTests }) => arrived.filter((test) => newTests.delete(test)).length > 0);
}

/** For helpers, fixtures and tests in other languages. Imports and lone brackets are the same everywhere. */
function holdsLines({ version, newLines }: Destination, lines: string[]): boolean {
  const telling = lines.filter(
    (line) => /\w/.test(line) && !/^(?:import|from|use|using|package)\b|\brequire\(/.test(line),
  );
  const wanted = telling.length > 0 ? telling : lines;
  const present = new Set(version.lines);
  const kept = wanted.filter((line) => present.has(line));
  return kept.length >= wanted.length * SHARE_OF_LINES_KEPT && kept.some((line) => newLines.has(line));
}
