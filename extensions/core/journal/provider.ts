import type { JournalEntry } from "./events.ts";

/** How the loop stands with its models. */
export interface ProviderState {
  /** The models that have replied in this loop. */
  answered: Set<string | undefined>;
  /** Until when each model is left alone. An entry stays until that model has seen an iteration through. */
  limited: Map<string | undefined, number>;
  /** Since the last iteration. `isLimit`: for a usage limit, or any other that said when it ends. */
  waits: { ms: number; isLimit: boolean }[];
  /** Those that the cost budget has missed, since the start or the last resume. */
  uncountedRuns: number;
  waiting: false | { cause: string; shown?: string };
}

export const startProvider = (): ProviderState => ({
  answered: new Set(),
  limited: new Map(),
  waits: [],
  uncountedRuns: 0,
  waiting: false,
});

export function applyToProvider(state: ProviderState, entry: JournalEntry, { model }: { model?: string }): void {
  switch (entry.type) {
    case "usage":
      if (entry.uncounted) state.uncountedRuns++;
      if (!entry.review) state.answered.add(model);
      break;
    case "limit":
      state.limited.set(entry.model, Date.parse(entry.until));
      break;
    case "wait":
      state.waiting = { cause: entry.cause, shown: entry.shown };
      break;
    case "try-now":
      Object.assign(state, { waiting: false, limited: new Map() });
      break;
    case "wait-end":
      state.waiting = false;
      state.waits.push({ ms: entry.ms, isLimit: entry.isLimit ?? entry.stated });
      break;
    case "iteration":
      // A worker's run may be older than the limit.
      if (entry.worker === undefined) state.limited.delete(model);
      state.waits = [];
      break;
    case "resume":
    case "end":
      Object.assign(state, startProvider(), { answered: state.answered });
      break;
  }
}
