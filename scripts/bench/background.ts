// What a loop in a worktree costs.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type PiLine, RALPH_BIN } from "../../test/support/hosts.ts";
import { PROMPT, umpire } from "./contenders.ts";
import { SMALL, median, sourceFiles, withStage, writePackages } from "./measure.ts";

async function timed(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** `ralph loop --background` from the spawn to the exit, in turns with Pi's start and a `cp -a` of the ignored files. */
export function measureBackground(line: PiLine, ignoredFiles: number, rounds: number) {
  const files = { ...sourceFiles(SMALL), ".gitignore": "node_modules/\n" };
  return withStage({ ...umpire().stage, line, files }, async (stage) => {
    writePackages(stage, ignoredFiles);
    const ralph = async (...args: string[]) => {
      const { code, stderr } = await stage.ralph(...args);
      if (code !== 0) throw new Error(stderr);
    };
    const all: Record<"start" | "copy" | "background", number>[] = [];
    for (let round = 0; round <= rounds; round++) {
      const pi = stage.rpc();
      const start = await timed(() => pi.send({ type: "get_state" }));
      await pi.quit();
      const copy = await timed(() => execFileSync("cp", ["-a", stage.path("node_modules"), join(stage.root, "copy")]));
      const background = await timed(() => ralph("loop", "--background", "--max", "1", PROMPT));
      await ralph("log", "--follow");
      await ralph("discard");
      rmSync(join(stage.root, "copy"), { recursive: true });
      // The first round fills the caches of compiled source.
      if (round > 0) all.push({ start, copy, background });
    }
    const of = (name: "start" | "copy" | "background") => median(all.map((times) => times[name]));
    return { start: of("start"), copy: of("copy"), background: of("background") };
  });
}

/** `ralph status` after one loop, and after `loops`. The later journals are copies of the first. */
export function measurePastLoops(loops: number, rounds: number) {
  return withStage({ extensions: [], files: sourceFiles(SMALL) }, async ({ dir, env, sh }) => {
    const ralph = (...args: string[]) =>
      execFileSync(process.execPath, [RALPH_BIN, ...args], { cwd: dir, env, stdio: "pipe" });
    const status = async () => {
      const times: number[] = [];
      for (let round = 0; round <= rounds; round++) times.push(await timed(() => ralph("status")));
      return median(times.slice(1));
    };
    ralph("loop", "--worktree", "--agent", "echo line >> work.txt", PROMPT);
    ralph("merge");
    const one = await status();
    sh(`cd .git/ralph/journal/main; first=$(ls *.jsonl); for n in $(seq 2 ${loops}); do cp $first 2000-$n.jsonl; done`);
    return { one, many: await status() };
  });
}
