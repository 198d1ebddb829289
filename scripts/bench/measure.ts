import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Files } from "../../test/support/folder.ts";
import { type PiLine, RALPH_BIN } from "../../test/support/hosts.ts";
import { type Stage, type StageOptions, openStage } from "../../test/support/open-stage.ts";
import { type Contender, LONG_ENOUGH_MS, PROMPT, umpire } from "./contenders.ts";

export const SMALL = 20;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function sourceFiles(count: number): Files {
  const file = (index: number) => [`src/part${Math.floor(index / 100)}/file${index}.js`, `export default ${index};\n`];
  return Object.fromEntries(Array.from({ length: count }, (_, index) => file(index))) as Files;
}

const PACKAGE_FILE_BYTES = 10_000;

export function writePackages(project: Pick<Stage, "write">, files: number): void {
  for (let at = 0; at < files; at++)
    project.write(`node_modules/package${Math.floor(at / 10)}/file${at}.js`, "x".repeat(PACKAGE_FILE_BYTES));
}

export async function withStage<T>(options: StageOptions, use: (stage: Stage) => Promise<T>): Promise<T> {
  // The tests' compile cache would make Pi start faster than it does for users.
  const stage = await openStage({ ...options, env: { NODE_COMPILE_CACHE: undefined } });
  try {
    return await use(stage);
  } finally {
    await stage.close();
  }
}

/** In MB. Only Linux tells. */
export function peakMemory(pid: number | undefined): number {
  if (process.platform !== "linux") return NaN;
  return (Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
}

function gitStatusMs({ dir, env }: Stage): number {
  const once = () => {
    const startedAt = performance.now();
    execFileSync("git", ["status", "--porcelain"], { cwd: dir, env });
    return performance.now() - startedAt;
  };
  return median(Array.from({ length: 9 }, once));
}

/** `gaps[0]` lies between the first iteration's last reply and the second's first request. */
export function measureLoop(line: PiLine, contender: Contender, iterations: number, files = SMALL) {
  return withStage({ ...contender.stage, line, files: sourceFiles(files) }, async (stage) => {
    const gitStatus = gitStatusMs(stage);
    const pid = contender.start(stage, iterations);
    await stage.model.run(iterations, LONG_ENOUGH_MS);
    const memory = peakMemory(pid);
    await contender.finish?.(stage);
    const { requests } = stage.model;
    const runs = stage.model.runs();
    const gaps = runs.slice(1).map(({ at, n }) => at - requests[n - 2]!.answeredAt!);
    return { gaps, memory, gitStatus, bytes: runs.map(({ bytes }) => bytes) };
  });
}

/** From the spawn to the first answer. The contenders take turns, so that a slow moment hits them all. */
export function measureStartUp(line: PiLine, contenders: Contender[], rounds: number): Promise<number[]> {
  return withStage({ line, extensions: [] }, async (stage) => {
    const times = contenders.map((): number[] => []);
    for (let round = 0; round <= rounds; round++) {
      for (const [index, contender] of contenders.entries()) {
        const startedAt = performance.now();
        const pi = stage.rpc(loading(contender));
        await pi.send({ type: "get_state" });
        // The first round fills the cache of compiled extensions.
        if (round > 0) times[index]!.push(performance.now() - startedAt);
        await pi.quit();
      }
    }
    return times.map(median);
  });
}

/** The size of the first request after each line, all in one project, since its path is in the request. */
export function measureRequests(line: PiLine, typed: [Contender, prefix?: string][]): Promise<number[]> {
  return withStage({ line, extensions: [] }, async (stage) => {
    for (const [contender, prefix = ""] of typed) await stage.headless(prefix + PROMPT, loading(contender));
    if (stage.model.requests.length !== typed.length) throw new Error("Each line should have made one request.");
    return stage.model.requests.map(({ bytes }) => bytes);
  });
}

/** From the spawn to the exit, after a loop of that many iterations. The commands take turns, as in `measureStartUp`. */
export function measureCommand(iterations: number, rounds: number) {
  return withStage({ ...umpire().stage, files: sourceFiles(SMALL) }, async (stage) => {
    const { code, stderr } = await stage.headless(`/loop --max ${iterations} ${PROMPT}`);
    if (code !== 0) throw new Error(stderr);
    const cache = join(stage.root, "cache");
    const timed = (...args: string[]) => {
      const startedAt = performance.now();
      execFileSync(process.execPath, args, { cwd: stage.dir, env: { ...stage.env, XDG_CACHE_HOME: cache } });
      return performance.now() - startedAt;
    };
    const firstRuns = Array.from({ length: 5 }, () => {
      rmSync(cache, { recursive: true, force: true });
      return timed(RALPH_BIN, "status");
    });
    const round = () => ({
      node: timed("-e", "0"),
      status: timed(RALPH_BIN, "status"),
      help: timed(RALPH_BIN, "help"),
    });
    const [, ...all] = Array.from({ length: rounds + 1 }, round);
    const of = (name: "node" | "status" | "help") => median(all.map((times) => times[name]));
    return { node: of("node"), status: of("status"), help: of("help"), first: median(firstRuns) };
  });
}

/**
 * `ralph undo` from the spawn to the exit, one iteration back and `iterations` back, in turns. Every iteration changes the
 * same file, so both put back one. A restore that is not timed follows each.
 */
export function measureUndo(iterations: number, rounds: number) {
  return withStage({ extensions: [], files: sourceFiles(SMALL) }, async ({ dir, env }) => {
    const ralph = (...args: string[]) =>
      execFileSync(process.execPath, [RALPH_BIN, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
    ralph("loop", "--agent", "echo line >> work.txt", "--max", String(iterations), PROMPT);
    const timed = (number: number) => {
      const startedAt = performance.now();
      const said = ralph("undo", String(number));
      const took = performance.now() - startedAt;
      if (!said.includes("put back 1 file:")) throw new Error(said);
      ralph("restore");
      return took;
    };
    const all = Array.from({ length: rounds }, () => ({ near: timed(iterations), far: timed(1) }));
    return { near: median(all.map(({ near }) => near)), far: median(all.map(({ far }) => far)) };
  });
}

function loading({ stage }: Contender): string[] {
  return (stage.extensions ?? []).flatMap((extension) => ["-e", extension]);
}
