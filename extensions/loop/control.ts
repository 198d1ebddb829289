import { setTimeout as sleep } from "node:timers/promises";
import { type Ending, stopped } from "../core/journal/outcome.ts";

/** How a loop is told to end. Of each kind, the first reason stands. */
export class Control {
  /** Set once the loop should end after the current iteration. */
  stopping?: Ending;
  /** Set once it should end at once. */
  interruption?: Ending;
  private running = new AbortController();
  private readonly resting = new AbortController();

  /** Aborts the agent, and any command that the loop is running. */
  get signal(): AbortSignal {
    return this.running.signal;
  }

  /** Aborts once the loop is told to end, in whichever way. */
  get restSignal(): AbortSignal {
    return this.resting.signal;
  }

  get requestedEnding(): Ending | undefined {
    return this.interruption ?? this.stopping;
  }

  stop(reason: string | Ending): void {
    this.stopping ??= typeof reason === "string" ? stopped(reason) : reason;
    this.resting.abort();
  }

  interrupt(ending: Ending): void {
    this.interruption ??= ending;
    this.resting.abort();
    this.running.abort();
  }

  /** Lets the closing hooks run after an interruption. Another one ends them too. */
  windDown(): void {
    this.running = new AbortController();
  }

  /** Returns early when the loop is told to end. */
  async rest(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.resting.signal }).catch(() => {});
  }
}
