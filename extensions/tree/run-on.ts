// A runner that stops at a failure hides the tests behind it. So the check runs again, with the failed tests skipped.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { skipFailed } from "../checks/syntax/skip-failed.ts";
import { savedText } from "../checks/yardstick/saved-text.ts";
import type { CheckResult, TestReport } from "../core/journal/check.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { failsOnlyAs, isReadInFull, joinRuns, newFailures, stopsShort } from "../core/rules/by-name.ts";
import { orUndefined } from "../system/errors.ts";
import { readPart } from "../system/files.ts";
import { withOverlay } from "./overlay.ts";
import { type Targets, type Tree, splitTargets } from "./tree.ts";

const MOST_FURTHER_RUNS = 4;
const BYTES_SEARCHED = 1_000_000;

interface RunningOn {
  run(): Promise<CheckResult>;
  /** What the result will be compared with. A failure that this lacks settles the matter, so no run follows it. */
  before?: CheckResult;
  /** What lay over the files in the first run. */
  laid?: Targets;
  isDetached?: boolean;
}

/** The result as if the runner had not stopped. It is `first` where the end cannot be reached. */
export async function runOn(tree: Tree, first: CheckResult, how: RunningOn): Promise<CheckResult> {
  const { run, before, laid = new Map(), isDetached } = how;
  const isSettled = (result: CheckResult) =>
    before !== undefined && !stopsShort(before) && newFailures(before, result) !== undefined;
  const wasInVain = before !== undefined && stopsShort(before) && failsOnlyAs(before, first);
  if (!stopsShort(first) || isSettled(first) || wasInVain) return first;

  const files = await laidOver(tree, await tree.snapshot(), laid);
  let soFar = first;
  let skipped = new Map<string, string>();
  for (let runs = 0; runs < MOST_FURTHER_RUNS && stopsShort(soFar); runs++) {
    const skips = await withFailedSkipped(tree, files, soFar.tests!);
    if (isDeepStrictEqual(skips, skipped)) break;
    skipped = skips;
    const targets: Targets = new Map(laid);
    for (const [path, text] of skips) targets.set(path, Buffer.from(text));
    const later = await withOverlay(tree, targets, run, { isDetached });
    if (later.ending === "aborted") return first;
    soFar = joinRuns(soFar, later);
    if (isSettled(soFar)) return soFar;
  }
  // The agent is shown the output that it will get when it runs the check.
  const { tests, testsRun } = soFar;
  return isReadInFull(soFar) && !stopsShort(soFar) ? { ...first, tests, testsRun } : first;
}

/** A snapshot, and over it a text, or undefined for no file. */
export interface Layered {
  snapshot: SnapshotId;
  written: ReadonlyMap<string, string | undefined>;
}

export async function laidOver({ workspace }: Tree, snapshot: SnapshotId, targets: Targets): Promise<Layered> {
  const { saved, written } = splitTargets(targets);
  const texts = [...written].map(([path, bytes]) => [path, Buffer.from(bytes).toString()] as const);
  return { snapshot: await workspace.compose(snapshot, saved), written: new Map(texts) };
}

/** The texts to lay over one version of the files, so that the report's failures do not run. */
export async function withFailedSkipped(
  { workspace }: Tree,
  { snapshot, written }: Layered,
  report: TestReport,
): Promise<Map<string, string>> {
  const onDisk = (path: string) => orUndefined(() => readPart(join(workspace.place.root, path), 0, BYTES_SEARCHED));
  return skipFailed(
    {
      paths: await workspace.list(snapshot),
      mayHold: (path, words) => onDisk(path)?.includes(words) ?? true,
      text: async (path) => (written.has(path) ? written.get(path) : savedText(workspace, snapshot, path)),
    },
    report,
  );
}
