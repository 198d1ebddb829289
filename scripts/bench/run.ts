// npm run bench: prints Markdown tables for each Pi line that this Node can start. docs/benchmarks.md has the method.
import { availableParallelism } from "node:os";
import { HOSTS, PI_LINES, type PiLine } from "../../test/support/hosts.ts";
import { alone, peer, shellLoop, umpire } from "./contenders.ts";
import { measureLoop, measureRequests, measureStartUp, median } from "./measure.ts";

const ITERATIONS = 41;
const LARGE = 50_000;
const START_UPS = 15;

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
  const [, shellGap = NaN, , gap = NaN] = gaps;
  return { gap, shellGap, startUp: startOurs / startAlone, added: [withOurs - plain, inLoop - plain] };
}

async function bench(line: PiLine): Promise<void> {
  console.log(`\n## Pi ${HOSTS[line].version}, Node ${process.versions.node}, ${availableParallelism()} cores`);
  const { gap, shellGap, startUp, added } = await sideBySide(line);
  header("Figure", "Measured", "Target", "");
  row("Gap, small repository", ms(gap), `1/15 of the shell loop's: ${ms(shellGap / 15)}`, verdict(gap, shellGap / 15));

  const large = await measureLoop(line, umpire(), ITERATIONS, LARGE);
  const [largeGap, allowed] = [median(large.gaps), gap + 2 * large.gitStatus];
  row(
    "Gap, 50,000 files",
    ms(largeGap),
    `that gap plus twice \`git status\`: ${ms(allowed)}`,
    verdict(largeGap, allowed),
  );

  const long = await measureLoop(line, umpire(), 1000);
  const [early, late] = [median(long.gaps.slice(50, 100)), median(long.gaps.slice(-50))];
  row("Gap at iteration 1,000", ms(late), `1.5× that at 100: ${ms(1.5 * early)}`, verdict(late, 1.5 * early));
  row("Memory at iteration 1,000", mb(long.memory), "300 MB", verdict(long.memory, 300));

  const withOutput = async (bytes: number) =>
    (await measureLoop(line, umpire(`--check "yes a line of output | head -c ${bytes}; false"`), 2)).memory;
  const extra = (await withOutput(1e8)) - (await withOutput(100));
  row("Memory added by 100 MB of check output", mb(extra), "50 MB", verdict(extra, 50));
  row("Start-up, installed and unused", times(startUp), "1.1× Pi alone", verdict(startUp, 1.1));
  row("Bytes added, no loop and a bare one", added.join(" and "), "0", verdict(Math.max(...added), 0));
}

for (const line of PI_LINES) await bench(line);
