// What it costs to watch a loop, with a scripted program as the agent.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { sumOf } from "../../extensions/text/units.ts";
import { RALPH_BIN } from "../../test/support/hosts.ts";
import type { Stage } from "../../test/support/open-stage.ts";
import { LONG_ENOUGH_MS, PROMPT } from "./contenders.ts";
import { cpuMs } from "./copies.ts";
import { SMALL, median, sourceFiles, withStage } from "./measure.ts";

/** It prints Pi's events for a new tool call every two seconds, with the time in the command. */
const AGENT = `
const say = (event) => console.log(JSON.stringify({ toolCallId: "a", ...event }));
say({ type: "agent_start" });
setInterval(() => {
  say({ type: "tool_execution_end" });
  say({ type: "tool_execution_start", toolName: "bash", args: { command: "begun " + Date.now() } });
}, 2000);`;
const TELL_PEAK = 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));';
const SLOW_READER_MS = 3000;

type Project = Pick<Stage, "dir" | "env">;

const start = ({ dir, env }: Project, ...args: string[]) =>
  spawn(process.execPath, args, { cwd: dir, env, timeout: LONG_ENOUGH_MS });
const run = ({ dir, env }: Project, ...args: string[]) =>
  execFileSync(process.execPath, args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" });

/** `ralph status` in turns with `node -e 0`, and how late `log --follow` shows a call, while every worker's agent runs. */
export function measureWatching(workers: number, rounds: number, calls: number) {
  const tasks = Array.from({ length: workers }, (_, at) => `- [ ] T${at + 1} [P] Make part ${at + 1}\n`).join("");
  const files = { ...sourceFiles(SMALL), "tasks.md": tasks, "agent.cjs": AGENT };
  return withStage({ extensions: [], files }, async (stage) => {
    const flags = ["--tasks", "--parallel", String(workers), "--max", String(workers), "--agent", "node agent.cjs"];
    const loop = start(stage, RALPH_BIN, "loop", ...flags);
    const ended = once(loop, "exit");
    try {
      const atWork = () => run(stage, RALPH_BIN, "status").match(/bash begun/g)?.length;
      while (atWork() !== workers) {
        if (loop.exitCode !== null || loop.killed)
          throw new Error(`The loop ended early: ${String(loop.stderr.read())}`);
        await sleep(1000);
      }
      const timed = (...args: string[]) => {
        const [startedAt, cpuBefore] = [performance.now(), cpuMs()];
        run(stage, ...args);
        return { wall: performance.now() - startedAt, cpu: cpuMs() - cpuBefore };
      };
      const all = Array.from({ length: rounds }, () => ({
        node: timed("-e", "0"),
        status: timed(RALPH_BIN, "status"),
      }));
      // CPU time comes in ticks of 10 ms, which only a mean evens out.
      const costOf = (name: "node" | "status") => {
        const costs = all.map((round) => round[name]);
        return { wall: median(costs.map(({ wall }) => wall)), cpu: sumOf(costs, "cpu") / rounds };
      };
      const delays = await delaysOfFollow(stage, calls);
      return {
        node: costOf("node"),
        status: costOf("status"),
        delay: median(delays),
        longestDelay: Math.max(...delays),
      };
    } finally {
      loop.kill("SIGINT");
      await ended;
    }
  });
}

/** Of the calls that begin once it has printed its first line. */
async function delaysOfFollow(project: Project, calls: number): Promise<number[]> {
  const follower = start(project, RALPH_BIN, "log", "--follow");
  const delays: number[] = [];
  let firstLineAt: number | undefined;
  for await (const line of createInterface({ input: follower.stdout })) {
    firstLineAt ??= Date.now();
    const begunAt = Number(/bash begun (\d+)/.exec(line)?.[1]);
    if (begunAt > firstLineAt && delays.push(Date.now() - begunAt) === calls) break;
  }
  follower.kill();
  if (delays.length < calls) throw new Error("log --follow ended early.");
  return delays;
}

/** The peak memory of `ralph transcript` in MB, into a pipe that nobody reads at first. `filter` shapes the run's output. */
export function measureTranscript(bytes: number, filter: string) {
  return withStage({ extensions: [], files: { "peak.cjs": TELL_PEAK } }, async (stage) => {
    const agent = `yes a line of output | head -c ${bytes} ${filter}`;
    run(stage, RALPH_BIN, "loop", "--max", "1", "--agent", agent, PROMPT);
    const reader = start(stage, "-r", "./peak.cjs", RALPH_BIN, "transcript");
    const peak = once(reader.stderr, "data");
    await sleep(SLOW_READER_MS);
    let printed = 0;
    for await (const chunk of reader.stdout as AsyncIterable<Buffer>) printed += chunk.length;
    if (printed < bytes) throw new Error(`Only ${printed} bytes were printed.`);
    return (Number(String((await peak)[0])) * 1024) / 1e6;
  });
}
