import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { printError } from "../../commands/headless.ts";
import { clip, plain } from "../../text/text.ts";

const SHOWN_BYTES = 50_000;

/** In Pi's terminal an info notice replaces one right above it, so each answer brings along those that it would wipe. */
export class Answers {
  private shown = "";
  private leaf?: string | null;

  withEarlier(ctx: ExtensionContext, text: string): string {
    // A new entry in the session has put something else last in the chat.
    const leaf = ctx.sessionManager.getLeafId();
    const earlier = leaf === this.leaf && this.shown ? `${clip(this.shown, SHOWN_BYTES, "end")}\n\n` : "";
    this.leaf = leaf;
    return (this.shown = earlier + text);
  }

  /** Something else has been shown below them. */
  forget(): void {
    this.shown = "";
  }
}

/** A command's answer. In a UI it is gathered into one notice. */
export class Output {
  private readonly ui?: ExtensionContext["ui"];
  private text = "";
  private streamed = Buffer.alloc(0);

  /** After `closed`, the session's UI is gone. */
  constructor(
    private readonly ctx: ExtensionContext,
    private readonly closed: AbortSignal,
    private readonly answers?: Answers,
  ) {
    if (ctx.hasUI) this.ui = ctx.ui;
  }

  print(text: string): void {
    if (!this.ui) return printError(text);
    this.text += `${this.takeStreamed()}${clip(text, SHOWN_BYTES)}\n`;
  }

  stream(chunk: Buffer): void {
    if (this.ui) this.streamed = Buffer.concat([this.streamed, chunk]).subarray(-SHOWN_BYTES);
    else process.stderr.write(chunk);
  }

  flush(): void {
    const text = `${this.text}${this.takeStreamed()}`.trimEnd();
    this.text = "";
    if (text) this.notify(text, "info");
  }

  private takeStreamed(): string {
    const text = this.streamed.toString().trimEnd();
    this.streamed = Buffer.alloc(0);
    return text && `${text}\n`;
  }

  notify(text: string, level: "info" | "warning" | "error"): void {
    if (!this.ui) return printError(text);
    if (level !== "info") this.flush();
    if (this.closed.aborted) return;
    if (level !== "info") this.answers?.forget();
    this.ui.notify(plain(level === "info" ? (this.answers?.withEarlier(this.ctx, text) ?? text) : text), level);
  }
}
