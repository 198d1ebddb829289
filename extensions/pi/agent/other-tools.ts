// Another extension's tool may start work that outlasts its call, such as a subagent in the background. That work is the
// agent's, so it gets the run's marks and ends with the run. Pi has no hook for this, so Node's own is used.
import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { isMark } from "../../system/process/mark.ts";
import { renderTemplate } from "../../system/templates.ts";
import type { PiAgent } from "./pi-agent.ts";

/** Told of each process before it is spawned. */
const CHANNEL = "child_process";
const PIS_OWN = new Set(["bash", "powershell", "read", "write", "edit", "ls", "grep", "find"]);

/** What Node's `spawn` hands to a new ChildProcess. */
interface Spawning {
  spawn(options: { envPairs?: string[]; stdio?: unknown }): unknown;
}

/** Pi talks to such a process, as to an MCP or a language server, and needs it for the whole session. */
function readsFromPi(stdio: unknown): boolean {
  const stdin: unknown = Array.isArray(stdio) ? stdio[0] : stdio;
  return (stdin ?? "pipe") === "pipe" || stdin === "overlapped";
}

/** Marks the processes that are started until `stop`. */
function markNewProcesses(env: Record<string, string>) {
  const marks = Object.entries(env).flatMap(([name, value]) => (isMark(name) ? `${name}=${value}` : []));
  const started: ChildProcess[] = [];
  function onProcess(message: unknown): void {
    const child = (message as { process: ChildProcess & Spawning }).process;
    const spawn = child.spawn.bind(child);
    child.spawn = (options) => {
      if (!options.envPairs || readsFromPi(options.stdio)) return spawn(options);
      started.push(child);
      return spawn({ ...options, envPairs: [...options.envPairs, ...marks] });
    };
  }
  subscribe(CHANNEL, onProcess);
  return {
    stop: () => void unsubscribe(CHANNEL, onProcess),
    hasLeftAny: () => started.some(({ exitCode, signalCode }) => exitCode === null && signalCode === null),
  };
}

/** Follows other extensions' tools in the runs of the loop that is under way. */
export function followOtherTools(pi: ExtensionAPI, current: () => PiAgent | undefined): { onUserCommand(): void } {
  const calls = new Map<string, ReturnType<typeof markNewProcesses>>();
  const stopMarking = () => calls.forEach((call) => call.stop());
  let leftWork: PiAgent | undefined;

  pi.on("tool_call", ({ toolName, toolCallId }) => {
    const turn = current()?.watch?.turn;
    if (turn && !PIS_OWN.has(toolName)) calls.set(toolCallId, markNewProcesses(turn.env));
  });
  pi.on("tool_result", ({ toolCallId, content }) => {
    if (!calls.get(toolCallId)?.hasLeftAny()) return undefined;
    leftWork = current();
    // The tool's own answer may tell the model to end its turn and be woken later.
    return { content: [...content, { type: "text", text: renderTemplate("loop/left-running.md").trim() }] };
  });
  // A call that was blocked has no tool_result.
  pi.on("tool_execution_end", ({ toolCallId }) => {
    calls.get(toolCallId)?.stop();
    calls.delete(toolCallId);
  });
  // That work may wake the session to say that it has ended. Such a run would have no guard and no budget.
  pi.on("agent_start", () => {
    if (leftWork === current()) leftWork?.endUnaskedRun();
  });
  pi.on("session_shutdown", stopMarking);
  // What is spawned after a command of the user's may be theirs.
  pi.on("user_bash", stopMarking);
  return { onUserCommand: stopMarking };
}
