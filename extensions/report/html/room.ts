import { Markup } from "./markup.ts";

const MB = 1_000_000;

/** Each kind has its own share, so that large diffs cannot crowd out the agent's words. The rows add under 4 MB. */
const SHARES = { text: 4 * MB, events: 1 * MB, diffs: 4 * MB, logs: 2 * MB, screenshots: 5 * MB };

type Share = keyof typeof SHARES;

/** Keeps the page under 20 MB. First come, first served, so ask for what matters most first. */
export class Room {
  private readonly left = { ...SHARES };

  /** Asked before reading something that there may be no room for. */
  has(share: Share): boolean {
    return this.left[share] > 0;
  }

  /** Undefined when it does not fit, and from then on. */
  fit(share: Share, markup: Markup): Markup | undefined {
    this.left[share] -= markup.uncountedBytes;
    return this.has(share) ? new Markup(markup.source, 0) : undefined;
  }
}
