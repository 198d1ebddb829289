// Gathers the facts that `judge` goes by, and runs nothing that it does not need.
import { type Reach, reachOf } from "../../checks/yardstick/reach.ts";
import { type BeforeAndAfter, savedText } from "../../checks/yardstick/saved-text.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Evidence, Footprint } from "../../core/journal/iteration.ts";
import type { Judgement } from "../../core/journal/judgement.ts";
import { keptIterations } from "../../core/journal/runs.ts";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { isReadInFull, judgedRun, stopsShort } from "../../core/rules/by-name.ts";
import { type Facts, type Trial, judge } from "../../core/rules/judge.ts";
import { type Turned, mendedFlows, ranTests, resultBefore, turnedGreen } from "../../core/rules/turned-green.ts";
import { load } from "../../system/load.ts";
import { filesWithout } from "../../tree/without.ts";
import type { Lane } from "../lane.ts";
import { type Changes, mayHoldTests, sortChanges } from "./changes.ts";

/** Each costs a run. */
const MOST_COMMANDS_TRIED = 2;

export interface Claim {
  now: SnapshotId;
  /** All the work on the task or job, in order. */
  runs: readonly Footprint[];
  /** The iteration before which the checks count as "before". */
  first: number;
  evidence: Evidence;
  /** The task's own command, before the task. */
  ownBefore?: CheckResult;
  earlier?: Judgement;
  isJob: boolean;
  /** The agent gave no reason, and has not been told anything yet. */
  mayAsk: boolean;
}

export async function prove(lane: Lane, claim: Claim): Promise<Judgement> {
  const { tree, record } = lane;
  const { now, runs, evidence, first } = claim;
  const original = await filesWithout(tree, now, runs);
  const changed = (await tree.changes(original, now)).filter(({ path }) => !tree.isBookkeeping(path));
  const work = { original, now, changes: changed };
  const all = [evidence.verification ?? [], evidence.checks, evidence.qaChecks ?? []].flat();
  const results = [...new Map(all.map((result) => [result.command, result])).values()];
  const reaches = await reachesOf(lane, work, results);
  const changes = await sortChanges(tree, work, new Set([...reaches.values()].flatMap(({ files }) => [...files])));

  const loopsTests = testsChangedBefore(lane, first);
  const turns = turnsOf(lane, claim, { work, changes, results, reaches, loopsTests });
  const flows = mendedFlows(record, evidence.qa, first);
  const proofs = turns.filter((turn) => turn.kind === "proof");
  const nested = [...new Set(runs.flatMap((run) => run.nested ?? []))];
  const inProject = (paths: readonly string[]) => paths.map((path) => tree.inProject(path));
  const facts: Facts = {
    metAtStart: claim.isJob ? metAtStart(lane, claim) : undefined,
    product: inProject([...pathsOf(changes.product), ...nested]),
    comments: inProject(changes.comments),
    others: inProject(changes.others),
    lacksQa: evidence.qa?.verdict === "could-not-run",
    turnedGreen:
      proofs.find(({ tests }) => tests.length > 0) ??
      proofs[0] ??
      (flows.length > 0 && changes.product.length > 0 ? { command: "QA", tests: flows } : undefined),
    earlier: claim.earlier,
    mayAsk: claim.mayAsk && results.map(judgedRun).some(ranTests),
  };

  const trial = async (): Promise<Trial> => {
    if (results.length === 0) return { kind: "no-check" };
    const suspects = turns.filter((turn) => turn.kind === "suspect");
    if (changes.toTry.length + suspects.length === 0) return { kind: "no-test" };
    if (changes.product.length === 0) return { kind: "cannot-tell", why: "the change is inside another repository" };
    const greens = worthTrying(results, suspects, reaches, changes);
    if (greens.length === 0) {
      const stops = results.map(judgedRun).some(stopsShort);
      const why = stops ? "the runner stops at an old failure" : "no check shows that the new tests pass";
      return { kind: "cannot-tell", why };
    }
    const named = new Set([...reaches.values()].flatMap((reach) => [...reach.named]));
    const onlyUsersTests = changes.toTry.length + loopsTests.length === 0;
    const { tryOnOldProduct } = await load(() => import("./trial.ts"));
    return tryOnOldProduct(lane, { work, changes, greens, suspects, named, onlyUsersTests });
  };
  return judge(facts) ?? judge({ ...facts, trial: await trial() });
}

/** What each command names and runs, in the agent's files. */
async function reachesOf(
  { tree }: Lane,
  work: BeforeAndAfter,
  results: readonly CheckResult[],
): Promise<Map<string, Reach>> {
  const reaches = new Map<string, Reach>();
  if (work.changes.length === 0 || results.length === 0) return reaches;
  const paths = new Set(await tree.workspace.list(work.now));
  const text = async (path: string) => (paths.has(path) ? savedText(tree.workspace, work.now, path) : undefined);
  for (const { command } of results) reaches.set(command, await reachOf({ paths, text }, tree.rules, [command], []));
  return reaches;
}

function testsChangedBefore({ record, tree }: Lane, first: number) {
  return keptIterations(record)
    .filter(({ number }) => number < first)
    .flatMap(({ changes }) => changes)
    .filter(({ path }) => mayHoldTests(tree, path));
}

interface Found {
  work: BeforeAndAfter;
  changes: Changes;
  results: CheckResult[];
  reaches: Map<string, Reach>;
  loopsTests: ReturnType<typeof testsChangedBefore>;
}

function turnsOf({ record }: Lane, { first, ownBefore }: Claim, found: Found): Turned[] {
  const { work, changes, results, reaches, loopsTests } = found;
  const added = pathsOf([...work.changes, ...loopsTests].filter(({ status }) => status === "added"));
  const written = changes.toTry.flatMap(({ tests }) => tests);
  const users = record.judging.baselines.filter(({ newTests }, index) => index === 0 || newTests);
  const turns: Turned[] = [];
  for (const after of results) {
    const { command } = after;
    const before = resultBefore(record, command, first) ?? (ownBefore?.command === command ? ownBefore : undefined);
    if (!before || before.passed) continue;
    // Tests that wait for a later task may hide the others.
    const seen = after.without ? judgedRun : (result: CheckResult) => result;
    const turn = {
      before: seen(before),
      after: seen(after),
      usersResults: users.flatMap(({ checks }) => checks.filter((check) => check.command === command)),
      namesAddition:
        added.some((path) => reaches.get(command)?.named.has(path)) ||
        (!ranTests(after) && written.some((test) => picksTest(command, test.name))),
    };
    const turned = turnedGreen(turn, {
      loopsTests: pathsOf(loopsTests),
      flakyTests: [...record.iterations.flatMap(({ checks }) => checks), after].flatMap(
        ({ flakyTests = [] }) => flakyTests,
      ),
      onlyComments: changes.comments.length > 0 && changes.product.length === 0,
      wroteTests: written.length > 0,
    });
    if (turned) turns.push(turned);
  }
  return turns;
}

/** As `grep` or a runner's filter does, with the whole name or a word of it. A wrong guess only costs a run. */
function picksTest(command: string, name: string): boolean {
  const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? [];
  return (
    command.includes(name) || wordsOf(command).some((word) => word !== "test" && name.toLowerCase().includes(word))
  );
}

function metAtStart({ record, settings: { until } }: Lane, { evidence, first }: Claim): string | undefined {
  return evidence.checks.every(({ command }) => resultBefore(record, command, first)?.passed) ? until : undefined;
}

/** Where a check is known to run tests, a linter beside it is not tried: it may only dislike the stubs. */
function worthTrying(results: CheckResult[], suspects: Turned[], reaches: Map<string, Reach>, { toTry }: Changes) {
  const isAimed = ({ command }: CheckResult) =>
    suspects.some((suspect) => suspect.command === command) ||
    toTry.some(({ path }) => reaches.get(command)?.named.has(path));
  const isOfTests = (result: CheckResult) => ranTests(judgedRun(result));
  const usable = results.filter((result) => isReadInFull(judgedRun(result)) && !stopsShort(judgedRun(result)));
  const rest = toTry.length === 0 ? [] : results.some(isOfTests) ? usable.filter(isOfTests) : usable;
  return [...new Set([...usable.filter(isAimed), ...rest])].slice(0, MOST_COMMANDS_TRIED);
}
