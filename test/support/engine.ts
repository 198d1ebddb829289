// The one place where tests of loops reach the engine: a host like the `ralph` command, with an agent of the caller's.
import { budgetWarnings, externalAgent } from "../../extensions/cli/programs/external-agent.ts";
import { printEnding, printEntry } from "../../extensions/commands/headless.ts";
import { exitCodeFor, invoke } from "../../extensions/commands/invoke.ts";
import type { Host } from "../../extensions/commands/subcommand.ts";
import { subcommandNamed } from "../../extensions/commands/table.ts";
import { messageOf } from "../../extensions/core/input/refusal.ts";
import type { LoopRequest } from "../../extensions/core/journal/job.ts";
import { stopped } from "../../extensions/core/journal/outcome.ts";
import { plain } from "../../extensions/text/text.ts";
import { locate } from "../../extensions/git/place.ts";
import type { Agent } from "../../extensions/loop/agent.ts";
import type { Clock } from "../../extensions/loop/clock.ts";
import { Control } from "../../extensions/loop/control.ts";
import { runLoop } from "../../extensions/loop/driver.ts";
import { takeMoveLock } from "../../extensions/tree/lock.ts";

export type { Agent, Reply as AgentReply, Turn } from "../../extensions/loop/agent.ts";

interface Surroundings {
  project: string;
  /** Does the work of any loop that the command starts, unless `--agent` names a program. */
  agentIn(project: string): Agent;
  clock?: Clock;
  write(stream: "stdout" | "stderr", text: string): void;
}

/** Starts `ralph NAME ...`. `given` is a line as typed in Pi, or the words that a shell has split. */
export function startCommand(name: string, given: string | string[], { project, agentIn, clock, write }: Surroundings) {
  const control = new Control();
  const interrupted = new AbortController();
  const warn = (text: string) => write("stderr", `${plain(text)}\n`);

  /** The product prints a loop's progress straight to stderr, and never across an await. */
  function diverted<T>(print: () => T): T {
    const original = process.stderr.write;
    process.stderr.write = (text) => (write("stderr", String(text)), true);
    try {
      return print();
    } finally {
      process.stderr.write = original;
    }
  }

  async function runIn(project: string, request: LoopRequest) {
    const program = request.kind === "start" && request.agentCommand;
    const record = await runLoop(request, {
      project,
      control,
      clock,
      agent: program ? externalAgent(project, program) : agentIn(project),
      vet: (settings) => (program ? budgetWarnings(program, settings) : []),
      onEntry: (entry, soFar) => diverted(() => printEntry(entry, soFar)),
    });
    return diverted(() => printEnding(record));
  }

  const host: Host = {
    project,
    warn,
    prefix: "ralph",
    signal: interrupted.signal,
    print: (text) => write("stdout", `${plain(text).replace(/\n$/, "")}\n`),
    stream: (chunk, stream) => write(stream, chunk.toString()),
    startLoop: (request) => runIn(project, request),
    runApart: (apart) => runIn(apart.project, apart.request),
  };

  const run = async () => invoke(subcommandNamed(name), given, host);
  return {
    exitCode: run().catch((error) => (warn(messageOf(error)), exitCodeFor(error))),
    /** What Ctrl+C does. */
    interrupt() {
      control.interrupt(stopped("Interrupted by Ctrl+C."));
      interrupted.abort();
    },
  };
}

/** Stands for an undo that is still moving files. Returns the function that ends it. */
export const beginSlowUndo = async (project: string) => takeMoveLock(await locate(project));
