import type { Usage } from "../../core/journal/iteration.ts";
import type { News, Tally } from "./format.ts";

const nothing = (): Usage => ({ tokens: 0, costUsd: 0 });

/** What one run of a program has spent, by its output and by its own records. Nothing is counted twice. */
export class Meter {
  readonly counted = nothing();
  /** No budget has run out. */
  mayGoOn = true;
  session?: string;
  private readonly printed = nothing();
  private tally?: Tally;
  private hasDelegated = false;
  private hasActed = false;

  constructor(private readonly spend: (usage: Usage) => boolean) {}

  /** The model has replied at least once. */
  get hasBegun(): boolean {
    return this.hasActed || this.counted.tokens > 0;
  }

  get lacksSubagents(): boolean {
    return this.hasDelegated && !this.tally;
  }

  hear({ usage, session, delegated, acts = [] }: News): void {
    this.session = session || this.session;
    this.hasDelegated ||= delegated === true;
    this.hasActed ||= acts.some(({ kind }) => kind === "call");
    if (!usage) return;
    this.printed.tokens += usage.tokens;
    this.printed.costUsd += usage.costUsd;
    this.count();
  }

  take(tally: Tally | undefined): void {
    this.tally = tally ?? this.tally;
    this.count();
  }

  private count(): void {
    const more = nothing();
    for (const unit of ["tokens", "costUsd"] as const) {
      const total = Math.max(this.printed[unit], this.tally?.own?.[unit] ?? 0) + (this.tally?.subagents[unit] ?? 0);
      more[unit] = Math.max(0, total - this.counted[unit]);
      this.counted[unit] = Math.max(total, this.counted[unit]);
    }
    if (more.tokens > 0 || more.costUsd > 0) this.mayGoOn = this.spend(more);
  }
}
