import type { ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { Editor, TUI } from "@mariozechner/pi-tui";
import type { JournalEntry } from "../../core/journal/events.ts";
import type { Phase } from "../../core/journal/phase.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import type { Control } from "../../loop/control.ts";
import { noticeFor, recapNotice } from "../../report/text/notices.ts";
import { type LiveView, statusText, widgetLines } from "../../report/text/widget.ts";
import { legacyFocus } from "../agent/legacy-run.ts";
import { inTerminal } from "../in-terminal.ts";
import { showSummary } from "./show-summary.ts";
import type { WithEntryRenderer } from "./summary-view.ts";
import { Widget } from "./widget.ts";

const KEY = "ralph-loop";
const BELL = "\x07";

/** What a person sees of a loop in Pi's terminal UI, or in an RPC client. */
export class Display {
  readonly inTerminal: boolean;
  private view?: Omit<LiveView, "stopping">;
  private readonly widget: Widget;
  private readonly workers = new Map<number, Phase>();
  private clock?: NodeJS.Timeout;
  private status?: string;

  constructor(
    private readonly pi: WithEntryRenderer,
    private readonly ctx: ExtensionCommandContext,
    private readonly control: Control,
  ) {
    this.inTerminal = inTerminal(ctx);
    this.widget = new Widget(ctx, KEY, () => (this.view ? [widgetLines(this.live(this.view), Date.now())] : []));
  }

  get phase(): Phase | undefined {
    return this.view?.phase;
  }

  /** A picker, a dialog or a list of completions is open, and Esc would close it. */
  get hasMenuOpen(): boolean {
    const tui: (TUI & { getFocusedComponent?(): unknown }) | undefined = this.widget.tui;
    const focused = tui && ((tui.getFocusedComponent?.() ?? legacyFocus(tui)) as Partial<Editor> | null);
    return Boolean(focused && (!focused.getText || focused.isShowingAutocomplete?.()));
  }

  onPhase(phase: Phase, record: LoopRecord, strikes: number, worker?: number): void {
    if (worker === undefined) this.view = { phase, record, strikes, workers: this.workers };
    else if (phase.kind === "idle") this.workers.delete(worker);
    else this.workers.set(worker, phase);
    this.refresh();
    this.clock ??= setInterval(() => this.refresh(), 1000).unref();
  }

  onEntry(entry: JournalEntry, record: LoopRecord): void {
    const notice = noticeFor(entry, record, "/ralph");
    if (notice && !(notice.inWidget && this.inTerminal)) this.ctx.ui.notify(notice.text, notice.level);
    // The phase that begins with an iteration is yet to be entered.
    if (entry.type !== "iteration-start") this.refresh();
  }

  /** Navigation redraws the terminal's chat, which wipes every notice. */
  recap(): void {
    if (this.inTerminal && this.view) this.ctx.ui.notify(recapNotice(this.view.record), "info");
  }

  refresh(): void {
    if (!this.view) return;
    const status = statusText(this.live(this.view));
    if (status !== this.status) this.ctx.ui.setStatus(KEY, (this.status = status));
    this.widget.show();
  }

  clear(): void {
    clearInterval(this.clock);
    if (!this.view) return;
    this.view = undefined;
    this.ctx.ui.setStatus(KEY, undefined);
    this.widget.hide();
  }

  showEnding(record: LoopRecord): void {
    showSummary(this.pi, this.ctx, record);
    this.widget.tui?.terminal.write(BELL);
  }

  private live(view: Omit<LiveView, "stopping">): LiveView {
    return { ...view, stopping: this.control.requestedEnding !== undefined };
  }
}
