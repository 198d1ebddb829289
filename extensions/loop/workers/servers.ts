// A check on a fixed port may reach the server of another worker's agent, and so judge that worker's files.
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckResult } from "../../core/journal/check.ts";
import { findMarked } from "../../system/marked.js";
import { type Socket, listenedOnBy, portOf, tcpSockets } from "../../system/ports.ts";
import type { Control } from "../control.ts";
import type { Shared } from "../shared.ts";

const LOOK_EVERY_MS = 250;
const PORT_TAKEN = /EADDRINUSE|already in use/i;

interface Among {
  shared: Shared;
  control: Control;
  journal: { warn(text: string): void };
}

/** Runs a check. If such a server was called or in the way meanwhile, it runs it again once that has gone. */
export async function apartFromAgents({ shared, control, journal }: Among, run: () => Promise<CheckResult>) {
  const agentsPorts = async (sockets = tcpSockets()) => {
    const pids = (await findMarked(shared.agentsMark)).map(({ pid }) => pid);
    return listenedOnBy(pids, sockets).filter((port) => ![...shared.ports.values()].includes(port));
  };
  for (;;) {
    const before = tcpSockets();
    const earlier = await agentsPorts(before);
    const result = await run();
    const after = tcpSockets();
    const called = portsCalled(before, after);
    const wasInTheWay = !result.passed && PORT_TAKEN.test(result.excerpt);
    if (called.size === 0 && !wasInTheWay) return result;
    const port = [...earlier, ...(await agentsPorts(after))].find((held) => wasInTheWay || called.has(held));
    if (port === undefined || control.interruption) return result;
    journal.warn(
      `An agent's server on the port ${port} may have decided another worker's check, which runs again once it has gone. Servers and tests that use $PORT need not wait.`,
    );
    while (!control.interruption && (await agentsPorts()).includes(port)) await sleep(LOOK_EVERY_MS);
  }
}

/** Both ends of every connection that is new. */
function portsCalled(before: readonly Socket[], after: readonly Socket[]): Set<number> {
  const known = new Set(before.map(({ port, peer }) => `${port} ${peer}`));
  return new Set(
    after.flatMap(({ port, peer }) => (peer && !known.has(`${port} ${peer}`) ? [port, portOf(peer)] : [])),
  );
}
