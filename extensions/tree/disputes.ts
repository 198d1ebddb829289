// Whether the checks mean what they did, for a claim and for merged files alike. docs/verified.md has the rules.
import { join } from "node:path";
import { isManifest, isUnprotected, mayHoldGuardedTests } from "../checks/tampering/protection-rules.ts";
import { mixInlineTests } from "../checks/yardstick/inline-tests.ts";
import { isYardstickName, overlayFor } from "../checks/yardstick/overlay.ts";
import { savedText } from "../checks/yardstick/saved-text.ts";
import { addedSuppressions } from "../checks/yardstick/suppressions.ts";
import type { CheckResult, RunCheck } from "../core/journal/check.ts";
import type { Dispute } from "../core/journal/review.ts";
import type { FileChange, SnapshotId } from "../core/journal/snapshot.ts";
import { hidesTests, judgedRun, namesIn, newFailures } from "../core/rules/by-name.ts";
import { failuresSinceOrigin } from "../core/rules/origin.ts";
import { orUndefined } from "../system/errors.ts";
import { readPart } from "../system/files.ts";
import { count, oneLine, someOf, wholeCommand } from "../text/text.ts";
import { withOverlay } from "./overlay.ts";
import { runOn } from "./run-on.ts";
import type { Targets, Tree } from "./tree.ts";

/** From the files without the agent's work to those with it. */
export interface AgentsWork {
  original: SnapshotId;
  now: SnapshotId;
  changes: FileChange[];
}

interface OriginalRun {
  run: RunCheck;
  /** How many tests a check must still run, if that is known. */
  testsBefore(command: string): number | undefined;
  /** A command to run there too, whose result is the caller's to judge. */
  scoring?: string;
  /** No other test counts, as long as these can be seen to run. */
  only?: readonly string[];
  /** Whether the changed files of the yardstick are worth a run. By default they are. */
  isDue?(changed: readonly string[]): boolean;
  isDetached?: boolean;
}

const LOG_BYTES_SEARCHED = 5_000_000;

export const shown = (command: string) => oneLine(wholeCommand(command), 120);

/** `edits` gives each file that the agent has changed, with a snapshot that holds its original. */
export async function workOf(tree: Tree, now: SnapshotId, edits: ReadonlyMap<string, SnapshotId>): Promise<AgentsWork> {
  const original = await tree.workspace.compose(now, new Map([...edits].filter(([path]) => !tree.isBookkeeping(path))));
  return { original, now, changes: await tree.changes(original, now) };
}

/** What to lay over the files `now`, so that they lack the tests which wait for their code. */
export async function withoutWaiting(
  tree: Tree,
  files: NonNullable<CheckResult["without"]>["files"],
  now: SnapshotId,
): Promise<Targets> {
  const targets: Targets = new Map();
  for (const { path, snapshot } of files) {
    // A source file keeps the code that later tasks have written.
    const text = isYardstickName(tree.rules, path) ? undefined : await savedText(tree.workspace, now, path);
    const old = text && (await savedText(tree.workspace, snapshot, path));
    targets.set(path, text ? Buffer.from((await mixInlineTests(path, old ?? "", text, false)).text) : snapshot);
  }
  return targets;
}

/** Runs the checks that gave `results` again, if the agent has changed the yardstick. A red one must have been read in full. */
export async function onOriginalYardstick(
  tree: Tree,
  work: AgentsWork,
  results: readonly CheckResult[],
  { run, testsBefore, scoring, only, isDue, isDetached }: OriginalRun,
): Promise<{ disputes: Dispute[]; changed: string[]; scored?: CheckResult }> {
  if (results.length === 0 && !scoring) return { disputes: [], changed: [] };
  const commands = [...results.map(({ command }) => command), ...(scoring ? [scoring] : [])];
  const { changed, targets } = await overlayFor(tree.workspace, tree.rules, commands, work);
  const counted = (result: CheckResult) => fewerTests(tree, work, result, changed, testsBefore(result.command));
  if (changed.length === 0 || isDue?.(changed) === false)
    return { changed, disputes: results.map(judgedRun).flatMap(counted) };

  const waiting = results.flatMap(({ without }) => without?.files ?? []);
  const laid = new Map([...targets, ...(await withoutWaiting(tree, waiting, work.now))]);
  async function runAll(notLaid: string[]) {
    const runs: CheckResult[] = [];
    for (const command of notLaid.length > 0 ? [] : commands) {
      const result = await run(command);
      if (result.ending === "aborted") break;
      runs.push(result);
    }
    return { notLaid, runs };
  }
  const { notLaid, runs } = await withOverlay(tree, laid, runAll, { isDetached });
  const text = `The checks could not be run with the original of ${someOf(notLaid)}.`;
  if (notLaid.length > 0) return { changed, disputes: [{ kind: "unsaved", paths: notLaid, text }] };

  const disputes: Dispute[] = [];
  for (const [at, first] of runs.slice(0, results.length).entries()) {
    const agents = judgedRun(results[at]!);
    const original = await runOn(tree, first, { run: () => run(agents.command), before: agents, laid, isDetached });
    const found = failsOnOriginal(agents, original, changed, only);
    disputes.push(...(found ? [found] : counted(original)));
  }
  return { changed, disputes, scored: runs[results.length] };
}

function failsOnOriginal(agents: CheckResult, original: CheckResult, changed: string[], only?: readonly string[]) {
  const found = newFailures(agents, original);
  if (!found) return undefined;
  const names = namesIn(found).filter((name) => !only || hidesTests(original) || only.includes(name));
  if (names.length === 0 && !found.unreadable) return undefined;
  if (agents.passed) return passesOnlyWith(original, changed);
  const how = names.length > 0 ? oneLine(someOf(names), 300) : original.headline;
  const text = `More of ${shown(original.command)} fails without the agent's changes to ${someOf(changed)}: ${how}`;
  return { ...passesOnlyWith(original, changed), text };
}

export const passesOnlyWith = ({ command, headline }: CheckResult, changed: string[]): Dispute => ({
  kind: "fails",
  command,
  paths: changed,
  text: `${shown(command)} passes only with the agent's changes to ${someOf(changed)}. Without them: ${headline}`,
});

/** `result` is from the original yardstick, of which the agent had `changed` these files. `earlier` tests must run. */
function fewerTests(
  tree: Tree,
  work: AgentsWork,
  result: CheckResult,
  changed: string[],
  earlier: number | undefined,
): Dispute[] {
  const { command, testsRun } = result;
  if (!result.passed && result.tests?.stoppedEarly) return [];
  const { rules } = tree;
  const guarding = { ...rules, unprotect: [] };
  const mayRemoveTests = work.changes.some(
    ({ path }) =>
      isUnprotected(rules, path) &&
      (isYardstickName(guarding, path) || mayHoldGuardedTests(guarding, path) || isManifest(rules, path)),
  );
  if (earlier === undefined || result.quiet || (testsRun ?? 0) >= earlier || mayRemoveTests) return [];
  const now = testsRun === undefined ? "no longer says how many tests ran" : `runs ${count(testsRun, "test")}`;
  const paths = changed.length > 0 ? changed : tree.workIn(work.changes);
  const after = paths.length > 0 ? `, after changes to ${someOf(paths)}` : "";
  return [
    { kind: "fewer-tests", command, paths, text: `${shown(command)} ${now}, where it ran ${earlier} before${after}.` },
  ];
}

export async function suppressed(tree: Tree, work: AgentsWork, { command }: CheckResult): Promise<Dispute[]> {
  const { journal } = tree;
  const failures = failuresSinceOrigin(journal.record, command);
  const added = failures.length > 0 ? await addedSuppressions(tree.workspace, tree.rules, work) : [];
  const named = new Set<string>();
  for (const { log, excerpt } of added.length > 0 ? failures : []) {
    const output = orUndefined(() => readPart(join(journal.home, log), 0, LOG_BYTES_SEARCHED).toString()) ?? excerpt;
    // A tool that runs in a subfolder names its files from there.
    for (const { path } of added) if (output.includes(path.split("/").at(-1) ?? path)) named.add(path);
  }
  return [...named].map((path) => {
    const line = oneLine(added.find((suppression) => suppression.path === path)?.line ?? "", 120);
    return {
      kind: "suppressed",
      command,
      paths: [path],
      text: `${shown(command)} had failed on ${path}, which now has a new suppression: ${line}`,
    };
  });
}
