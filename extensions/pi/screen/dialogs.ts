// Pi's own dialogs, which an RPC client shows too. In the terminal their text is made to fit the window.
import type { ExtensionContext, ThemeColor } from "@mariozechner/pi-coding-agent";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import type { Dialogs } from "../../commands/subcommand.ts";
import { plain } from "../../text/text.ts";
import { inTerminal } from "../in-terminal.ts";
import { paint } from "./summary-view.ts";

/** Pi 0.73.1 draws every option, however many, and Pi 1.11.0 scrolls past this number. */
export const MOST_OPTIONS = 10;
/** A dialog's borders, gaps and hint, and Pi's footer. */
const FRAME_ROWS = 12;
const LEAST_ROWS = 4;
/** A dialog has a margin on each side, and an arrow before its options. */
const [MARGINS, ARROW] = [2, 2];
/** An RPC client wraps and scrolls as it likes. */
const RPC_WINDOW = { columns: 160, rows: 200 };
/** Pi makes all of a title bold. */
const NOT_BOLD = "\x1b[22m";

export interface BodyLine {
  text: string;
  colour?: ThemeColor;
}

/** Cut to a width on the screen, where a Chinese character takes two columns. */
export const cutTo = (text: string, width: number) => plain(truncateToWidth(text, width, "…"));
export const padTo = (text: string, width: number) => text + " ".repeat(Math.max(0, width - visibleWidth(text)));

export class PiDialogs implements Dialogs {
  private readonly ui: ExtensionContext["ui"];
  private readonly inTerminal: boolean;

  /** After `closed`, the session's UI is gone, and every dialog counts as dismissed. */
  constructor(
    ctx: ExtensionContext,
    private readonly closed: AbortSignal,
    private readonly beforeAsking: () => void,
  ) {
    this.ui = ctx.ui;
    this.inTerminal = inTerminal(ctx);
  }

  private get window(): { columns: number; rows: number } {
    return this.inTerminal ? process.stdout : RPC_WINDOW;
  }

  /** The width that an option has on one row. */
  get width(): number {
    return this.window.columns - MARGINS - ARROW;
  }

  /** How many rows of body fit below a title of one row, with this many options. */
  rowsBeside(options: number): number {
    return Math.max(LEAST_ROWS, this.window.rows - FRAME_ROWS - options - 1);
  }

  /** The rows that a text takes in a body, with `indent` columns left free. */
  wrap(text: string, indent = 0): string[] {
    return wrapTextWithAnsi(plain(text).replaceAll("\t", "   "), Math.max(1, this.window.columns - MARGINS - indent));
  }

  /** `until` closes the dialog, as if it had been dismissed. */
  async select(
    title: string,
    options: readonly string[],
    { body = [], until }: { body?: readonly (string | BodyLine)[]; until?: AbortSignal } = {},
  ): Promise<number | undefined> {
    if (this.closed.aborted) return undefined;
    this.beforeAsking();
    const labels = distinct(options.map(plain));
    const signal = until ? AbortSignal.any([this.closed, until]) : this.closed;
    const choice = await this.ui.select([plain(title), ...body.map((line) => this.styled(line))].join("\n"), labels, {
      signal,
    });
    // An RPC client may answer with any text.
    return choice !== undefined && labels.includes(choice) ? labels.indexOf(choice) : undefined;
  }

  async input(title: string): Promise<string | undefined> {
    if (this.closed.aborted) return undefined;
    this.beforeAsking();
    return (await this.ui.input(plain(title), undefined, { signal: this.closed }))?.trim() || undefined;
  }

  private styled(line: string | BodyLine): string {
    const { text, colour = "text" }: BodyLine = typeof line === "string" ? { text: line } : line;
    return this.inTerminal ? NOT_BOLD + paint(this.ui.theme, colour, plain(text)) : plain(text);
  }
}

/** Pi answers with an option's text, so two that read alike are told apart by spaces at the end. */
function distinct(labels: readonly string[]): string[] {
  return labels.map((label, at) => label + " ".repeat(labels.slice(0, at).filter((other) => other === label).length));
}
