import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { clip, plain } from "../core/text/text.ts";
import { printError } from "../commands/headless.ts";

const SHOWN_BYTES = 50_000;

/** A command's answer. In a UI it is gathered into one notice, because each info notice replaces the one before. */
export class Output {
  private readonly ui?: ExtensionContext["ui"];
  private text = "";
  private streamed = Buffer.alloc(0);

  /** After `closed`, the session's UI is gone. */
  constructor(
    ctx: ExtensionContext,
    private readonly closed: AbortSignal,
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

  warn(text: string): void {
    this.notify(text, "warning");
  }

  fail(text: string): void {
    this.notify(text, "error");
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

  private notify(text: string, level: "info" | "warning" | "error"): void {
    if (!this.ui) return printError(text);
    if (level !== "info") this.flush();
    if (!this.closed.aborted) this.ui.notify(plain(text), level);
  }
}
