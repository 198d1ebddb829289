import type { ExtensionCommandContext, Theme } from "@mariozechner/pi-coding-agent";
import { type Editor, type TUI, truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import type { JournalEntry, Phase } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Control } from "../loop/control.ts";
import { noticeFor, recapNotice } from "../report/notices.ts";
import { type LiveView, type WidgetLine, statusText, widgetLines } from "../report/widget.ts";
import { legacyFocus } from "./legacy-run.ts";
import { showSummary } from "./show-summary.ts";
import { type WithEntryRenderer, paint } from "./summary-view.ts";

const KEY = "ralph-loop";
const BELL = "\x07";
const SEPARATORS = ["  ", " · "];

/** One line of the widget, less whatever does not fit. */
export function fit(line: WidgetLine, row: number, width: number, theme?: Theme): string {
  const join = (parts: WidgetLine) =>
    `${row ? "   " : " "}${parts.map(({ text, tone }) => (theme ? paint(theme, tone ?? (row ? "muted" : undefined), text) : text)).join(SEPARATORS[Math.min(row, 1)])}`;
  let shown = line;
  for (const part of line.toSorted((a, b) => a.rank - b.rank).slice(0, -1)) {
    if (visibleWidth(join(shown)) > width) shown = shown.filter((other) => other !== part);
  }
  return theme ? truncateToWidth(join(shown), width, "…") : join(shown);
}

/** What a person sees of a loop in Pi's terminal UI, or in an RPC client. */
export class Display {
  private view?: Omit<LiveView, "stopping">;
  /** Set in the terminal UI only: no other mode calls a widget's factory. */
  private tui?: TUI;
  private readonly workers = new Map<number, Phase>();
  private clock?: NodeJS.Timeout;
  private status?: string;
  private sentLines?: string;

  constructor(
    private readonly pi: WithEntryRenderer,
    private readonly ctx: ExtensionCommandContext,
    private readonly control: Control,
  ) {}

  get phase(): Phase | undefined {
    return this.view?.phase;
  }

  get inTerminal(): boolean {
    return this.tui !== undefined;
  }

  /** A picker, a dialog or a list of completions is open, and Esc would close it. */
  get hasMenuOpen(): boolean {
    const tui: (TUI & { getFocusedComponent?(): unknown }) | undefined = this.tui;
    const focused = tui && ((tui.getFocusedComponent?.() ?? legacyFocus(tui)) as Partial<Editor> | null);
    return Boolean(focused && (!focused.getText || focused.isShowingAutocomplete?.()));
  }

  onPhase(phase: Phase, record: LoopRecord, strikes: number, worker?: number): void {
    const first = !this.view;
    if (worker === undefined) this.view = { phase, record, strikes, workers: this.workers };
    else if (phase.kind === "idle") this.workers.delete(worker);
    else this.workers.set(worker, phase);
    if (first) {
      this.ctx.ui.setWidget(KEY, (tui, theme) => {
        this.tui = tui;
        return { invalidate() {}, render: (width) => this.lines(width, theme) };
      });
      if (this.tui) this.clock = setInterval(() => this.refresh(), 1000).unref();
    }
    this.refresh();
  }

  onEntry(entry: JournalEntry, record: LoopRecord): void {
    const notice = noticeFor(entry, record, "/ralph");
    if (notice && !(notice.inWidget && this.tui)) this.ctx.ui.notify(notice.text, notice.level);
    // The phase that begins with an iteration is yet to be entered.
    if (entry.type !== "iteration-start") this.refresh();
  }

  /** Navigation redraws the terminal's chat, which wipes every notice. */
  recap(): void {
    if (this.tui && this.view) this.ctx.ui.notify(recapNotice(this.view.record), "info");
  }

  refresh(): void {
    if (!this.view) return;
    const status = statusText(this.live(this.view));
    if (status !== this.status) this.ctx.ui.setStatus(KEY, (this.status = status));
    if (this.tui) return this.tui.requestRender();
    const lines = this.lines(Infinity);
    if (lines.join("\n") !== this.sentLines) this.ctx.ui.setWidget(KEY, lines);
    this.sentLines = lines.join("\n");
  }

  clear(): void {
    clearInterval(this.clock);
    if (!this.view) return;
    this.view = undefined;
    this.ctx.ui.setStatus(KEY, undefined);
    this.ctx.ui.setWidget(KEY, undefined);
  }

  showEnding(record: LoopRecord): void {
    showSummary(this.pi, this.ctx, record, { inTerminal: this.inTerminal });
    this.tui?.terminal.write(BELL);
  }

  private live(view: Omit<LiveView, "stopping">): LiveView {
    return { ...view, stopping: this.control.requestedEnding !== undefined };
  }

  private lines(width: number, theme?: Theme): string[] {
    return this.view
      ? widgetLines(this.live(this.view), Date.now()).map((line, row) => fit(line, row, width, theme))
      : [];
  }
}
