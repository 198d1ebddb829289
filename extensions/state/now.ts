// What each lane of a running loop is at, for other processes. It changes too often for the journal, and is no history.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Phase } from "../core/journal/phase.ts";
import { orUndefined } from "../system/errors.ts";
import { readText, replaceFile } from "../system/files.ts";
import { journalFolders } from "./journal-folders.ts";

/** Changes within this time make one write. */
const GATHER_MS = 100;

const fileIn = (project: string) => join(journalFolders(project).records, ".now");

/** The holder of the loop's lock has one. It never throws: a loop is worth more than the view of it. */
export class NowWriter {
  private readonly phases = new Map<number, Phase>();
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  /** Clears away what a crash has left, which would pass for news now that the loop runs again. */
  constructor(
    private readonly project: string,
    private readonly id: string,
  ) {
    this.remove();
  }

  set(lane: number, phase: Phase): void {
    if (phase.kind === "idle") this.phases.delete(lane);
    else this.phases.set(lane, phase);
    if (!this.isClosed) this.timer ??= setTimeout(() => this.write(), GATHER_MS).unref();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.remove();
  }

  private write(): void {
    this.timer = undefined;
    const text = JSON.stringify({ id: this.id, phases: [...this.phases] });
    const draft = (file: string) => writeFileSync(file, text, { flag: "wx", mode: 0o600 });
    // With no room for the new one, none is better than the old.
    if (!orUndefined(() => (replaceFile(fileIn(this.project), draft), true))) this.remove();
  }

  private remove(): void {
    orUndefined(() => rmSync(fileIn(this.project), { force: true }));
  }
}

/** By lane. Ask only for a loop that is running: a crash leaves the file behind. */
export function readPhases(project: string, id: string): Map<number, Phase> | undefined {
  return orUndefined(() => {
    const now = JSON.parse(readText(fileIn(project)) ?? "{}") as { id?: string; phases?: [number, Phase][] };
    return now.id === id ? new Map(now.phases) : undefined;
  });
}
