// npm run bench [-- MEASURE...]: prints Markdown tables. docs/benchmarks.md has the method.
import { availableParallelism } from "node:os";
import { HOSTS, PI_LINES, type PiLine } from "../../test/support/hosts.ts";
import { measureBackground, measurePastLoops } from "./background.ts";
import { PROMPT, alone, peer, shellLoop, umpire } from "./contenders.ts";
import { measureCopy } from "./copies.ts";
import { LIST_FORMATS, measureList } from "./lists.ts";
import { measureCommand, measureLoop, measureRequests, measureStartUp, measureUndo, median } from "./measure.ts";
import { measureParallel } from "./parallel.ts";
import { measureExtraRuns, measureHistory, measureProofRates, measureSlowSuite } from "./proof.ts";
import { measureSandbox } from "./sandbox.ts";
import { measureShortcuts } from "./shortcuts.ts";
import { measureTranscript, measureWatching } from "./watching.ts";

const ITERATIONS = 41;
const LARGE = 50_000;
const START_UPS = 15;
const COMMAND_RUNS = 41;
const ITERATIONS_BEFORE_STATUS = 10;
const ITERATIONS_BEFORE_UNDO = 300;
const UNDOS = 11;
const LIST_READS = 15;
const IGNORED_FILES = 10_000;
const COPIES = 8;
const MANY_IGNORED_FILES = 100_000;
const LARGE_COPIES = 2;
const BACKGROUND_STARTS = 3;
const PAST_LOOPS = 100;
const WATCHED = { workers: 16, calls: 100 };
const SLOW_SUITE = { files: 100, ms: 60_000 };

const ms = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;
const mb = (value: number) => `${value.toFixed(0)} MB`;
const times = (value: number) => `${value.toFixed(2)}×`;
const row = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const verdict = (value: number, limit: number) => (Number.isNaN(value) ? "unknown" : value <= limit ? "met" : "MISSED");

function header(...cells: string[]): void {
  console.log();
  row(...cells);
  row(...cells.map(() => "---"));
}

/** Prints the comparison, and returns what the targets are reckoned from. */
async function sideBySide(line: PiLine) {
  const [ours, theirs] = [umpire(), peer()];
  const [startAlone = NaN, startTheirs = NaN, startOurs = NaN] = await measureStartUp(
    line,
    [alone, theirs, ours],
    START_UPS,
  );
  const [plain = NaN, withTheirs = NaN, withOurs = NaN, inLoop = NaN] = await measureRequests(line, [
    [alone],
    [theirs],
    [ours],
    [ours, "/loop --max 1 "],
  ]);
  header("Loop", "Gap", "Request bytes, iteration 1 to 10", "Bytes added when unused", "Start-up");
  const gaps: number[] = [];
  for (const [contender, unused, startUp] of [
    [alone, plain, startAlone],
    [shellLoop, plain, startAlone],
    [theirs, withTheirs, startTheirs],
    [ours, withOurs, startOurs],
  ] as const) {
    const { gaps: all, bytes } = await measureLoop(line, contender, ITERATIONS);
    gaps.push(median(all));
    row(contender.name, ms(median(all)), `${bytes[0]} to ${bytes[9]}`, String(unused - plain), ms(startUp));
  }
  const [ownGap = NaN, shellGap = NaN, , gap = NaN] = gaps;
  return { gap, ownGap, shellGap, startUp: startOurs / startAlone, added: [withOurs - plain, inLoop - plain] };
}

const targetsHeader = () => header("Figure", "Measured", "Target", "");

async function gaps(line: PiLine): Promise<void> {
  const { gap, ownGap, shellGap, startUp, added } = await sideBySide(line);
  targetsHeader();
  row("Gap, small repository", ms(gap), `1/15 of the shell loop's: ${ms(shellGap / 15)}`, verdict(gap, shellGap / 15));
  row("The same, against Pi alone", times(gap / ownGap), "2×", verdict(gap, 2 * ownGap));

  const large = await measureLoop(line, umpire(), ITERATIONS, LARGE);
  const [largeGap, allowed] = [median(large.gaps), gap + 2 * large.gitStatus];
  row(
    "Gap, 50,000 files",
    ms(largeGap),
    `that gap plus twice \`git status\`: ${ms(allowed)}`,
    verdict(largeGap, allowed),
  );
  row("Start-up, installed and unused", times(startUp), "1.1× Pi alone", verdict(startUp, 1.1));
  row("Bytes added, no loop and a bare one", added.join(" and "), "0", verdict(Math.max(...added), 0));
}

async function longLoop(line: PiLine): Promise<void> {
  const long = await measureLoop(line, umpire(), 1000);
  const [early, late] = [median(long.gaps.slice(50, 100)), median(long.gaps.slice(-50))];
  row("Gap at iteration 1,000", ms(late), `1.5× that at 100: ${ms(1.5 * early)}`, verdict(late, 1.5 * early));
  row("Memory at iteration 1,000", mb(long.memory), "300 MB", verdict(long.memory, 300));
}

async function checkOutput(line: PiLine): Promise<void> {
  const withOutput = async (bytes: number) =>
    (await measureLoop(line, umpire(`--check "yes a line of output | head -c ${bytes}; false"`), 2)).memory;
  const extra = (await withOutput(1e8)) - (await withOutput(100));
  row("Memory added by 100 MB of check output", mb(extra), "50 MB", verdict(extra, 50));
}

async function background(line: PiLine): Promise<void> {
  const { start, copy, background: took } = await measureBackground(line, IGNORED_FILES, BACKGROUND_STARTS);
  const allowed = 1.5 * (start + copy);
  row(
    "`--background` returns",
    ms(took),
    `1.5× (Pi's start, ${ms(start)}, plus \`cp -a\`, ${ms(copy)}): ${ms(allowed)}`,
    verdict(took, allowed),
  );
  const gapWith = async (flags: string) => median((await measureLoop(line, umpire(flags), ITERATIONS)).gaps);
  const [here, there] = [await gapWith("--commit"), await gapWith("--worktree")];
  row(
    "Gap in a worktree",
    ms(there),
    `1.2× that with \`--commit\` in the checkout, ${ms(here)}`,
    verdict(there, 1.2 * here),
  );
}

async function parallel(line: PiLine): Promise<void> {
  const seconds = ({ took }: { took: number }) => `${(took / 1000).toFixed(1)} s`;
  const [one, four] = [
    await measureParallel(line, "--tasks --parallel 1"),
    await measureParallel(line, "--tasks --parallel 4"),
  ];
  const gain = one.took / four.took;
  row(
    "8 tasks on 4 workers",
    `${seconds(four)}, ${times(gain)} as fast`,
    `3.6× as fast as on one, ${seconds(one)}`,
    verdict(3.6, gain),
  );
  const single = await measureParallel(line, `--attempts 1 --parallel 1 ${PROMPT}`);
  const attempts = await measureParallel(line, `--attempts 4 --parallel 4 ${PROMPT}`);
  const cost = attempts.took / single.took;
  row(
    "4 attempts on 4 workers",
    `${seconds(attempts)}, ${times(cost)}`,
    `1.4× one attempt, ${seconds(single)}`,
    verdict(cost, 1.4),
  );
  row("The coordinator's memory", mb(four.memory), "300 MB", verdict(four.memory, 300));
}

async function copies(files: number, rounds: number): Promise<void> {
  const { ours, plain } = await measureCopy(files, rounds);
  header(
    `${files.toLocaleString("en")} ignored files`,
    "`cp -a` and `rm -r`",
    "A copy, made and removed",
    "Target: 1.5×",
  );
  for (const [name, kind] of [
    ["Time", "wall"],
    ["CPU time", "cpu"],
  ] as const)
    row(
      name,
      ms(plain[kind]),
      `${ms(ours[kind])}, ${times(ours[kind] / plain[kind])}`,
      verdict(ours[kind], 1.5 * plain[kind]),
    );
}

async function sandbox(): Promise<void> {
  const { bare, confined } = await measureSandbox(COMMAND_RUNS);
  header("A command", "In the sandbox", "Target: 30 ms more");
  row(ms(bare), `${ms(confined)}, ${ms(confined - bare)} more`, verdict(confined - bare, 30));
}

async function pastLoops(): Promise<void> {
  const { one, many } = await measurePastLoops(PAST_LOOPS, COMMAND_RUNS);
  header("`ralph status`, 1 past loop", `${PAST_LOOPS} past loops`, "Target: 2×");
  row(ms(one), `${ms(many)}, ${times(many / one)}`, verdict(many, 2 * one));
}

async function command(): Promise<void> {
  const { node, status, help, first } = await measureCommand(ITERATIONS_BEFORE_STATUS, COMMAND_RUNS);
  const againstNode = (value: number) => `${ms(value)}, ${times(value / node)}`;
  header("Node", "`node -e 0`", "`ralph status`", "`ralph help`", "Target: 3×", "First run");
  const met = verdict(Math.max(status, help), 3 * node);
  row(process.versions.node, ms(node), againstNode(status), againstNode(help), met, ms(first));
}

async function watching(): Promise<void> {
  const { node, status, delay, longestDelay } = await measureWatching(WATCHED.workers, COMMAND_RUNS, WATCHED.calls);
  targetsHeader();
  for (const [name, kind] of [
    ["time", "wall"],
    ["CPU time", "cpu"],
  ] as const)
    row(
      `\`ralph status\` beside ${WATCHED.workers} workers, ${name}`,
      `${ms(status[kind])}, ${times(status[kind] / node[kind])}`,
      `3× \`node -e 0\`, ${ms(node[kind])}`,
      verdict(status[kind], 3 * node[kind]),
    );
  row(
    "A call shows in `log --follow`",
    `${ms(delay)}, at worst ${ms(longestDelay)}`,
    "1 s",
    verdict(longestDelay, 1000),
  );
}

async function transcript(): Promise<void> {
  targetsHeader();
  for (const [shape, filter] of [
    ["short lines", ""],
    ["one line", "| tr '\\n' . >&2"],
  ] as const) {
    const memory = await measureTranscript(1e8, filter);
    row(`Memory of \`ralph transcript\`, 100 MB in ${shape}`, mb(memory), "200 MB", verdict(memory, 200));
  }
}

async function undo(): Promise<void> {
  const { near, far } = await measureUndo(ITERATIONS_BEFORE_UNDO, UNDOS);
  header("`ralph undo`, 1 iteration back", `${ITERATIONS_BEFORE_UNDO} back`, "Target: 1.2×");
  row(ms(near), `${ms(far)}, ${times(far / near)}`, verdict(far, 1.2 * near));
}

async function lists(): Promise<void> {
  header("Task list", "200 tasks", "2,000 tasks", "Target: 12×");
  for (const format of Object.keys(LIST_FORMATS)) {
    const [few = NaN, many = NaN] = await measureList(format, [200, 2000], LIST_READS);
    row(format, ms(few), `${ms(many)}, ${times(many / few)}`, verdict(many, 12 * few));
  }
}

function printRates({ rates, wrong }: ReturnType<typeof measureShortcuts>): void {
  header("Scripted agent, no reviewer", "Cases", "Rate");
  for (const { name, count, of } of rates) row(name, `${count} of ${of}`, `${((100 * count) / of).toFixed(0)}%`);
  for (const line of wrong) console.log(`\nMISSED: ${line}`);
}

function proofRuns(): void {
  const { turnsGreen, noTest, first, later } = measureExtraRuns();
  header("Extra check runs, scripted agent", "Measured", "Target", "");
  for (const [name, runs, limit] of [
    ["A red check turns green", turnsGreen, 0],
    ["A task with no new test", noTest, 0],
    ["The first task with a new test", first, 2],
    ["Each later one", later, 1],
  ] as const)
    row(name, String(runs), String(limit), verdict(runs, limit));
}

function proofTime(): void {
  const { suite, first, later } = measureSlowSuite(SLOW_SUITE.files, SLOW_SUITE.ms);
  header(
    `A suite of ${SLOW_SUITE.files} files`,
    "Proving one test, with the copy to make",
    "With it there",
    "Target: 15 s",
  );
  row(ms(suite), ms(first), ms(later), verdict(later, 15_000));
}

function history(): void {
  const { HISTORY_CLONE: clone, HISTORY_RANGE: range, HISTORY_CHECK: check } = process.env;
  if (!clone || !range || !check)
    return console.log('\nThe measure "history" is left out: it needs HISTORY_CLONE, HISTORY_RANGE and HISTORY_CHECK.');
  const { tasks, verified, runs } = measureHistory(clone, range, check);
  header("Real commits, scripted agent", "Verified", "Check runs a task", "Target: 1.9");
  row(String(tasks), String(verified), (runs / tasks).toFixed(2), verdict(runs / tasks, 1.9));
}

const ON_EACH_LINE = { gaps, long: longLoop, output: checkOutput, background, parallel };
const ONCE = {
  command,
  past: pastLoops,
  watching,
  transcript,
  undo,
  lists,
  shortcuts: () => printRates(measureShortcuts()),
  "proof-rates": () => printRates(measureProofRates()),
  "proof-runs": proofRuns,
  "proof-time": proofTime,
  history,
  sandbox,
  copy: () => copies(IGNORED_FILES, COPIES),
  "large-copy": () => copies(MANY_IGNORED_FILES, LARGE_COPIES),
};
const MEASURES = Object.keys({ ...ON_EACH_LINE, ...ONCE });
const chosen = process.argv.length > 2 ? process.argv.slice(2) : MEASURES;
const unknown = chosen.find((name) => !MEASURES.includes(name));
if (unknown !== undefined) {
  console.error(`There is no measure "${unknown}". Choose from ${MEASURES.join(", ")}.`);
  process.exit(2);
}

const onEachLine = Object.entries(ON_EACH_LINE).filter(([name]) => chosen.includes(name));
for (const line of onEachLine.length > 0 ? PI_LINES : []) {
  console.log(`\n## Pi ${HOSTS[line].version}, Node ${process.versions.node}, ${availableParallelism()} cores`);
  if (!chosen.includes("gaps")) targetsHeader();
  for (const [, measure] of onEachLine) await measure(line);
}
const once = Object.entries(ONCE).filter(([name]) => chosen.includes(name));
if (once.length > 0) console.log(`\n## The ralph command, ${availableParallelism()} cores`);
for (const [, measure] of once) await measure();
