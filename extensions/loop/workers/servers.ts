// A check on a fixed port may reach the server of another worker's agent, and so judge that worker's files.
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckResult } from "../../core/journal/check.ts";
import { findMarked } from "../../system/process/marked.js";
import { callsDuring, listeners, saysPortTaken } from "../../system/process/ports.ts";
import type { Control } from "../control.ts";
import type { Loop } from "../loop.ts";

const LOOK_EVERY_MS = 250;

interface Among {
  loop: Loop;
  control: Control;
  journal: { warn(text: string): void };
}

/** Runs a check. If such a server was called or in the way meanwhile, it runs it again once that has gone. */
export async function apartFromAgents({ loop, control, journal }: Among, run: () => Promise<CheckResult>) {
  const agentsPorts = async () => {
    const pids = (await findMarked(loop.agentsMark)).map(({ pid }) => pid);
    const ports = pids.length > 0 ? listeners(({ pid }) => pids.includes(pid)).map(({ port }) => port) : [];
    return ports.filter((port) => ![...loop.ports.values()].includes(port));
  };
  for (;;) {
    const earlier = await agentsPorts();
    const { result, calls } = await callsDuring([], loop.agentsMark, run);
    const wasInTheWay = !result.passed && saysPortTaken(result.excerpt);
    if (calls.size === 0 && !wasInTheWay) return result;
    const port = [...earlier, ...(await agentsPorts())].find((held) => wasInTheWay || calls.has(held));
    if (port === undefined || control.interruption) return result;
    journal.warn(
      `An agent's server on the port ${port} may have decided another worker's check, which runs again once it has gone. Servers and tests that use $PORT need not wait.`,
    );
    while (!control.interruption && (await agentsPorts()).includes(port)) await sleep(LOOK_EVERY_MS);
  }
}
