// Tries a task's tests on the old product.
import { join } from "node:path";
import { type Reading, type TrialQuestion, passesWithChange, readTrial } from "../../checks/proof/read-trial.ts";
import { spareTests } from "../../checks/proof/spare-tests.ts";
import type { BeforeAndAfter } from "../../checks/yardstick/saved-text.ts";
import { messageOf } from "../../core/input/refusal.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { judgedRun } from "../../core/rules/by-name.ts";
import type { Trial } from "../../core/rules/judge.ts";
import type { Turned } from "../../core/rules/turned-green.ts";
import { orUndefined } from "../../system/errors.ts";
import { readPart } from "../../system/files.ts";
import { OutOfMemory } from "../../system/process/memory.ts";
import { oneLine, someOf } from "../../text/text.ts";
import { shown, withoutWaiting } from "../../tree/disputes.ts";
import { laidOver, withFailedSkipped } from "../../tree/run-on.ts";
import type { Lane } from "../lane.ts";
import type { Changes } from "./changes.ts";
import { type OldVersions, oldVersions } from "./old-product.ts";
import { Scratch, type Version } from "./scratch.ts";

/** A stub may send a test into an endless loop, so a run gets this many times what the check took, and no less than this. */
const PATIENCE = { times: 10, leastMs: 180_000 };
const BYTES_SEARCHED = 1_000_000;

export interface TestsToTry {
  work: BeforeAndAfter;
  changes: Changes;
  /** The results of the commands to try, the likeliest first. */
  greens: CheckResult[];
  suspects: Extract<Turned, { kind: "suspect" }>[];
  /** The paths that those commands name. */
  named: ReadonlySet<string>;
  /** The agent has written no test, so a suspect that does not build on the old product was mended, and no less. */
  onlyUsersTests: boolean;
}

const unknown = (why: string): Trial => ({ kind: "cannot-tell", why });

export async function tryOnOldProduct(lane: Lane, subject: TestsToTry): Promise<Trial> {
  const { work, changes, greens, suspects, onlyUsersTests } = subject;
  const old = changes.unreadable ? { unreadable: changes.unreadable } : await oldVersions(lane.tree, work, changes);
  const mended = onlyUsersTests && greens.find(({ command }) => suspects.some((its) => its.command === command));
  // With no new file or name, the old product is what the check has failed on already.
  const addsNoFile = changes.product.every(({ status }) => status !== "added");
  if (mended && addsNoFile && ("unreadable" in old || old.strict.written.size === 0))
    return { kind: "failed-before", command: mended.command, tests: [] };
  if ("unreadable" in old) return unknown(old.unreadable);
  if (!lane.tree.repo) return unknown("outside git there is no copy to try the tests in");

  try {
    const scratch = await Scratch.of(lane);
    const trials: Trial[] = [];
    for (const green of greens) {
      const trial = await tryCommand(lane, scratch, { subject, old, green });
      if (trial.kind === "fails" || lane.control.interruption) return trial;
      trials.push(trial);
    }
    return trials.find(({ kind }) => kind !== "passes") ?? trials[0]!;
  } catch (error) {
    // The copy is sound, and serves the next task.
    if (error instanceof OutOfMemory) return unknown(`without the change ${error.message}`);
    await Scratch.drop(lane);
    return unknown(`its copy of the project failed: ${oneLine(messageOf(error), 250)}`);
  }
}

interface Case {
  subject: TestsToTry;
  old: OldVersions;
  green: CheckResult;
}

async function tryCommand(lane: Lane, scratch: Scratch, given: Case): Promise<Trial> {
  const { subject, old } = given;
  const green = judgedRun(given.green);
  const { command } = green;
  const { toTry, product } = subject.changes;
  const suspect = subject.suspects.find((its) => its.command === command);
  const turned = suspect && (suspect.tests ?? "all");
  const question: TrialQuestion = { green, toTry, turned, product: pathsOf(product), unstubbed: old.unstubbed };
  const spare = green.tests && !suspect && !scratch.needWholeSuite.has(command) ? await spareFiles(lane, subject) : [];
  const timeoutMs = Math.min(lane.settings.checkTimeout, Math.max(PATIENCE.leastMs, PATIENCE.times * green.durationMs));
  const run = async (whole: Version) => {
    const version = await withoutWaitingTests(lane, whole, given.green);
    const skips = green.tests?.ranOn ? await withFailedSkipped(lane.tree, version, green.tests) : [];
    const written = new Map([...version.written, ...skips, ...spare.map((path) => [path, undefined] as const)]);
    return scratch.check(lane, command, { ...version, written }, timeoutMs);
  };
  const withWholeSuite = () => {
    scratch.needWholeSuite.add(command);
    return tryCommand(lane, scratch, given);
  };

  let result = await run(old.strict);
  if (old.mild && readTrial(result, question).kind === "unbuilt") result = await run(old.mild);
  const reading = readTrial(result, question);
  if (reading.kind === "unclear" && spare.length > 0) return withWholeSuite();
  if (reading.kind !== "fails") return unproven(lane, reading.kind, result, question, old);

  if (!reading.isPlain || !scratch.trusted.has(command)) {
    const control = await run({ snapshot: subject.work.now, written: new Map(), rebuilt: old.strict.rebuilt });
    if (!passesWithChange(control, reading.tests)) {
      if (spare.length > 0 && control.ending === "exited") return withWholeSuite();
      return unknown(`${shown(command)} fails in a copy even with the change (${control.log})`);
    }
    scratch.trusted.add(command);
  }
  return { kind: "fails", command, tests: reading.tests.map(({ name }) => name) };
}

/** The task was judged without the tests that wait for a later one, so it is tried without them too. */
async function withoutWaitingTests({ tree }: Lane, version: Version, { without }: CheckResult): Promise<Version> {
  if (!without) return version;
  const { snapshot, written } = await laidOver(
    tree,
    version.snapshot,
    await withoutWaiting(tree, without.files, version.snapshot),
  );
  return { ...version, snapshot, written: new Map([...written, ...version.written]) };
}

function unproven(
  { tree }: Lane,
  kind: Exclude<Reading["kind"], "fails">,
  { command, headline, log }: CheckResult,
  { toTry, turned }: TrialQuestion,
  { strict, unstubbed }: OldVersions,
): Trial {
  const inProject = (paths: readonly string[]) => paths.map((path) => tree.inProject(path));
  const withTests = toTry.filter(({ tests }) => tests.length > 0);
  switch (kind) {
    case "passes":
    case "asserts-nothing": {
      if (withTests.length > 0) return { kind, tried: inProject(pathsOf(withTests)) };
      // With no new test, only the stubs can have turned a command green that was red.
      const onStubs = kind === "passes" && turned === "all" && strict.written.size > 0;
      return { kind: onStubs ? "passes-on-stubs" : kind, tried: [shown(command)] };
    }
    case "unstubbed":
      return unknown(`it has no stubs for the language of ${someOf(inProject(unstubbed), 3)}`);
    case "unbuilt":
      return unknown(`the tests do not load or build without the change (${log})`);
    case "unclear":
      return unknown(`${shown(command)} fails without the change, but none of the task's tests does (${log})`);
    case "cut-off":
      return unknown(`${shown(command)} did not end without the change: ${headline}`);
  }
}

async function spareFiles({ tree }: Lane, { work, changes: { toTry }, named }: TestsToTry): Promise<string[]> {
  if (toTry.every(({ tests }) => tests.length === 0)) return [];
  const { root } = tree.workspace.place;
  const text = (path: string) => orUndefined(() => readPart(join(root, path), 0, BYTES_SEARCHED).toString()) ?? "";
  return spareTests({ paths: await tree.workspace.list(work.now), named, text }, pathsOf(toTry));
}
