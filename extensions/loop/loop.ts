import type { NowWriter } from "../state/now.ts";
import { marking, newMark } from "../system/process/mark.ts";
import { freePort } from "../system/process/ports.ts";
import type { Frontend } from "./frontend.ts";
import { Processes } from "./processes.ts";

/** A running loop: what its lanes have in common, take turns at, or wait for together. */
export class Loop {
  /** The wait for the provider that is under way. */
  wait?: Promise<unknown>;
  waitsEnded = 0;
  /** On every process of a worker's agent. */
  readonly agentsMark = newMark();
  readonly agentsEnv = marking(this.agentsMark);
  /** The `PORT` of each worker. */
  readonly ports = new Map<number, number>();
  private readonly lastInLine = new Map<string, Promise<unknown>>();

  constructor(
    readonly frontend: Frontend,
    readonly processes: Processes,
    readonly now: NowWriter,
  ) {}

  async portFor(worker: number): Promise<number> {
    while (!this.ports.has(worker)) {
      const port = await freePort();
      if (![...this.ports.values()].includes(port)) this.ports.set(worker, port);
    }
    return this.ports.get(worker)!;
  }

  /** Runs `work` once all that came before it in the same line has ended. */
  inLine<T>(line: "checks" | "stash", work: () => Promise<T>): Promise<T> {
    const result = (this.lastInLine.get(line) ?? Promise.resolve()).then(work);
    this.lastInLine.set(
      line,
      result.catch(() => {}),
    );
    return result;
  }

  async waiting<T>(wait: Promise<T>): Promise<T> {
    this.wait = wait.catch(() => {});
    try {
      return await wait;
    } finally {
      this.wait = undefined;
      this.waitsEnded++;
    }
  }
}
