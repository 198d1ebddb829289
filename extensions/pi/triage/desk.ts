// Triage changes nothing by itself: it types the subcommands for the user.
import { invoke } from "../../commands/invoke.ts";
import type { Host } from "../../commands/subcommand.ts";
import { subcommandNamed } from "../../commands/table.ts";
import { messageOf } from "../../core/input/refusal.ts";
import type { PiDialogs } from "../screen/dialogs.ts";
import { type Morning, readMorning } from "./morning.ts";

/** A choice in a dialog. One that gives true leaves that dialog. */
export type Action = [label: string, choose: () => Promise<boolean | void>];

interface Trouble {
  text: string;
  /** What a subcommand threw. */
  cause?: unknown;
}

/** What the dialogs of one triage share. */
export class Desk {
  private trouble?: Trouble;

  constructor(
    private readonly host: Host,
    readonly dialogs: PiDialogs,
    private readonly loopId: string,
  ) {}

  /** How the loop stands now. Throws a Refusal if it is gone. */
  async look(): Promise<Morning> {
    return (await readMorning(this.host, this.loopId))!;
  }

  warn(text: string, cause?: unknown): void {
    this.trouble = { text, cause };
    this.host.warn(text);
  }

  /** Runs a subcommand on the loop, with its answer in the chat. True if it succeeded. */
  async run(name: string, ...words: string[]): Promise<boolean> {
    const warn = (text: string) => this.warn(text);
    const print = (text: string) => {
      this.host.print(text);
      // A merge says what it runs as it goes. Lines that are printed together stay one notice.
      queueMicrotask(() => this.host.flush?.());
    };
    try {
      return (await this.invoke(name, words, { print, warn })) === 0;
    } catch (error) {
      this.warn(messageOf(error), error);
      return false;
    }
  }

  /** What a subcommand prints, or why it cannot. */
  async read(name: string, ...words: string[]): Promise<string> {
    const printed: string[] = [];
    const keep = (text: string) => void printed.push(text);
    await this.invoke(name, words, { print: keep, warn: keep }).catch((error) => keep(messageOf(error)));
    return printed.join("\n");
  }

  /** The last warning, once. The next dialog repeats it, since in a small window it hides the chat. */
  takeTrouble(): Trouble | undefined {
    const { trouble } = this;
    this.trouble = undefined;
    return trouble;
  }

  private async invoke(name: string, words: string[], output: Pick<Host, "print" | "warn">): Promise<number> {
    return invoke(subcommandNamed(name), [`--loop=${this.loopId}`, ...words], { ...this.host, ...output });
  }
}
