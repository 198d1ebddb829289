// Shows the loops that run in worktrees, and each one's ending once.
import { existsSync } from "node:fs";
import type { ExtensionContext, Theme } from "@mariozechner/pi-coding-agent";
import type { TUI } from "@mariozechner/pi-tui";
import { type OpenLoop, nameNeeded, openLoops, runsIn } from "../commands/open-loops.ts";
import type { Phase } from "../core/journal/events.ts";
import { type WidgetLine, widgetLines, workerLines } from "../report/widget.ts";
import { lastWritten } from "../state/journal.ts";
import { besideEntry, projectIn, worktreesOf } from "../state/worktrees.ts";
import { attempt } from "../system/errors.ts";
import { readText, writeWhole } from "../system/files.ts";
import { fit } from "./display.ts";
import { showSummary } from "./show-summary.ts";
import type { WithEntryRenderer } from "./summary-view.ts";

const KEY = "ralph-worktrees";

function lineOf({ record, worktree }: OpenLoop): WidgetLine {
  const { paused, provider, talk } = record;
  const phase: Phase = { kind: paused ? "paused" : "working" };
  const [first = []] = widgetLines({ record, phase, strikes: 0, stopping: false }, Date.now());
  const state = paused
    ? "paused"
    : provider.waiting
      ? "waiting for the provider"
      : talk.questions.length > 0 && "has a question";
  return [
    first[0]!,
    { text: worktree.branch, rank: 8 },
    ...first.slice(1),
    ...(state ? [{ text: state, rank: 6, tone: "warning" as const }] : []),
  ];
}

/** A resumed loop ends again with other figures. */
const endingOf = ({ record }: OpenLoop) => `${record.ending?.outcome} ${record.iterations.length} ${record.elapsedMs}`;

export class WorktreeView {
  private loops: OpenLoop[] = [];
  /** Journals are read again only when this has changed. */
  private stamp = "";
  private isShown = false;
  private sent = "";
  /** Set in the terminal UI only. */
  private tui?: TUI;

  constructor(
    private readonly pi: WithEntryRenderer,
    private readonly ctx: ExtensionContext,
  ) {}

  async refresh(): Promise<void> {
    const { cwd } = this.ctx;
    const stamp = worktreesOf(cwd)
      .map((worktree) =>
        attempt(
          () => `${worktree.id} ${+lastWritten(projectIn(worktree), worktree.id)} ${runsIn(projectIn(worktree))}`,
        ),
      )
      .join();
    if (stamp !== this.stamp) this.loops = await openLoops(cwd);
    this.stamp = stamp;
    const due = this.loops.filter((loop) => !loop.running && readText(this.noteOn(loop)) !== endingOf(loop));
    this.showWidget(due.length > 0);
    // A busy Pi 0.73.1 could not keep the summary on the screen.
    for (const loop of this.ctx.isIdle() ? due : []) {
      if (!existsSync(besideEntry(cwd, loop.worktree.id, "json"))) continue;
      writeWhole(this.noteOn(loop), endingOf(loop));
      showSummary(this.pi, this.ctx, loop.record, {
        inTerminal: this.tui !== undefined,
        loop: nameNeeded(cwd, this.loops, loop),
      });
    }
  }

  private noteOn({ worktree }: OpenLoop): string {
    return besideEntry(this.ctx.cwd, worktree.id, "shown");
  }

  private lines(width: number, theme?: Theme): string[] {
    return this.loops
      .filter(({ running }) => running)
      .flatMap((loop) =>
        [lineOf(loop), ...workerLines(loop.record, Date.now())].map((line, row) => fit(line, row, width, theme)),
      );
  }

  /** Only a widget's factory tells the terminal UI from other modes, so a summary needs one too. */
  private showWidget(hasSummary: boolean): void {
    const { ui } = this.ctx;
    const isWanted = hasSummary || this.loops.some(({ running }) => running);
    if (isWanted && !this.isShown)
      ui.setWidget(KEY, (tui, theme) => {
        this.tui = tui;
        return { invalidate() {}, render: (width) => this.lines(width, theme) };
      });
    if (!isWanted && this.isShown) ui.setWidget(KEY, undefined);
    this.isShown = isWanted;
    const plainLines = isWanted && !this.tui ? this.lines(Infinity) : [];
    if (plainLines.length > 0 && plainLines.join() !== this.sent) ui.setWidget(KEY, plainLines);
    this.sent = plainLines.join();
    if (isWanted) this.tui?.requestRender();
  }
}
