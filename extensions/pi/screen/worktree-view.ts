// Shows the loops that run in worktrees, and each one's ending once.
import { existsSync } from "node:fs";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { type OpenLoop, openLoops, runsIn } from "../../commands/finding/open-loops.ts";
import { nameNeeded } from "../../commands/finding/which-loop.ts";
import { type WidgetLine, worktreeLines } from "../../report/text/widget.ts";
import { lastWritten } from "../../state/journal.ts";
import { readPhases } from "../../state/now.ts";
import { besideEntry, projectIn, worktreesOf } from "../../state/worktrees.ts";
import { orUndefined } from "../../system/errors.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { showSummary } from "./show-summary.ts";
import type { WithEntryRenderer } from "./summary-view.ts";
import { Widget } from "./widget.ts";

const KEY = "ralph-worktrees";

/** A resumed loop ends again with other figures. */
const endingOf = ({ record }: OpenLoop) => `${record.ending?.outcome} ${record.iterations.length} ${record.elapsedMs}`;

export class WorktreeView {
  private loops: OpenLoop[] = [];
  /** Journals are read again only when this has changed. */
  private stamp = "";
  /** Of the loops that run. */
  private lines: WidgetLine[][] = [];
  private readonly widget: Widget;

  constructor(
    private readonly pi: WithEntryRenderer,
    private readonly ctx: ExtensionContext,
  ) {
    this.widget = new Widget(ctx, KEY, () => this.lines);
  }

  async refresh(): Promise<void> {
    const { cwd } = this.ctx;
    const stamp = worktreesOf(cwd)
      .map((worktree) =>
        orUndefined(
          () => `${worktree.id} ${+lastWritten(projectIn(worktree), worktree.id)} ${runsIn(projectIn(worktree))}`,
        ),
      )
      .join();
    if (stamp !== this.stamp) this.loops = await openLoops(cwd);
    this.stamp = stamp;
    this.lines = this.loops
      .filter((loop) => loop.running)
      .map(({ record, worktree }) =>
        worktreeLines(record, worktree.branch, readPhases(projectIn(worktree), record.id)),
      );
    if (this.lines.length > 0) this.widget.show();
    else this.widget.hide();
    // A busy Pi 0.73.1 could not keep the summary on the screen.
    if (!this.ctx.isIdle()) return;
    for (const loop of this.loops) {
      if (loop.running || readText(this.noteOn(loop)) === endingOf(loop)) continue;
      if (!existsSync(besideEntry(cwd, loop.worktree.id, "json"))) continue;
      writeWhole(this.noteOn(loop), endingOf(loop));
      showSummary(this.pi, this.ctx, loop.record, nameNeeded(cwd, this.loops, loop));
    }
  }

  private noteOn({ worktree }: OpenLoop): string {
    return besideEntry(this.ctx.cwd, worktree.id, "shown");
  }
}
