import type { ExtensionContext, Theme } from "@mariozechner/pi-coding-agent";
import { type TUI, truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import type { WidgetLine } from "../../report/text/widget.ts";
import { paint } from "./summary-view.ts";

const SEPARATORS = ["  ", " · "];

/** Lines above Pi's editor, or in an RPC client. `content` has a group of them for each loop. */
export class Widget {
  /** Set in the terminal UI only, once it has been shown: no other mode calls a widget's factory. */
  tui?: TUI;
  private isShown = false;
  private sent = "";

  constructor(
    private readonly ctx: ExtensionContext,
    private readonly key: string,
    private readonly content: () => WidgetLine[][],
  ) {}

  /** Also when the content has changed. */
  show(): void {
    if (!this.isShown)
      this.ctx.ui.setWidget(this.key, (tui, theme) => {
        this.tui = tui;
        return { invalidate() {}, render: (width) => this.lines(width, theme) };
      });
    this.isShown = true;
    if (this.tui) return this.tui.requestRender();
    const lines = this.lines(Infinity);
    if (lines.length > 0 && lines.join("\n") !== this.sent) this.ctx.ui.setWidget(this.key, lines);
    this.sent = lines.join("\n");
  }

  hide(): void {
    if (this.isShown) this.ctx.ui.setWidget(this.key, undefined);
    this.isShown = false;
    this.sent = "";
  }

  private lines(width: number, theme?: Theme): string[] {
    return this.content().flatMap((lines) => lines.map((line, row) => fit(line, row, width, theme)));
  }
}

/** One line of the widget, less whatever does not fit. */
function fit(line: WidgetLine, row: number, width: number, theme?: Theme): string {
  const join = (parts: WidgetLine) =>
    `${row ? "   " : " "}${parts.map(({ text, tone }) => (theme ? paint(theme, tone ?? (row ? "muted" : undefined), text) : text)).join(SEPARATORS[Math.min(row, 1)])}`;
  let shown =
    visibleWidth(join(line)) > width ? line.map((part) => ({ ...part, text: part.short ?? part.text })) : line;
  for (const part of shown.toSorted((a, b) => a.rank - b.rank).slice(0, -1)) {
    if (visibleWidth(join(shown)) > width) shown = shown.filter((other) => other !== part);
  }
  return theme ? truncateToWidth(join(shown), width, "…") : join(shown);
}
