import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import { isKeyRelease, matchesKey } from "@mariozechner/pi-tui";
import { interruptOn, printEnding, printEntry } from "../commands/headless.ts";
import { Refusal } from "../core/input/refusal.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { stopped } from "../core/journal/outcome.ts";
import { Control } from "../loop/control.ts";
import type { Frontend } from "../loop/frontend.ts";
import { load } from "../system/load.ts";
import { holdHangUp } from "../system/process/hang-up.ts";
import { PiAgent } from "./agent/pi-agent.ts";
import { shellOf } from "./project-settings.ts";
import { confirmCommands } from "./screen/confirm.ts";
import { Display } from "./screen/display.ts";
import { expandPrompt } from "./slash/expand.ts";

/** One loop in this Pi session. */
export class ActiveLoop {
  readonly control = new Control();
  readonly agent: PiAgent;
  readonly display?: Display;
  /** It has ended as blocked, in the terminal UI. */
  awaitsAnswer = false;
  /** After a session's shutdown, Pi's objects throw or act on another session. */
  private orphaned = false;

  constructor(
    private readonly pi: ExtensionAPI,
    readonly ctx: ExtensionCommandContext,
  ) {
    this.agent = new PiAgent(pi, ctx, () => this.show(() => this.display?.recap()));
    if (ctx.hasUI) this.display = new Display(pi, ctx, this.control);
  }

  /** Returns the exit code. `onStart` is called once the loop can no longer be refused. */
  async run(request: LoopRequest, onStart: () => void): Promise<number> {
    const { display, control } = this;
    const stopListening = display
      ? this.ctx.ui.onTerminalInput((data) => void this.onKey(data))
      : interruptOn(["SIGINT"], control);
    // On a closed terminal, Pi 0.73.1 exits with no word to its extensions, and Pi 1.10.0 gives them only a moment.
    const passOnHangUp = holdHangUp(() => control.interrupt(stopped("The terminal was closed.")));
    try {
      const { runLoop } = await load(() => import("../loop/driver.ts"));
      const record = await runLoop(request, this.frontend(onStart));
      this.show(() => display?.clear());
      if (!display) return printEnding(record);
      this.show(() => display.showEnding(record));
      this.awaitsAnswer = display.inTerminal && record.ending.outcome === "blocked";
      return 0;
    } finally {
      this.agent.note = undefined;
      this.show(() => display?.clear());
      stopListening();
      passOnHangUp();
    }
  }

  /** For when the session has gone and the loop has not ended in time. */
  orphan(): void {
    this.show(() => this.display?.clear());
    this.orphaned = true;
  }

  private show(update: () => void): void {
    if (!this.orphaned) update();
  }

  /** During a run Pi aborts on Esc by itself. Between runs it does nothing, and in a pause or a menu Esc is not ours. */
  private onKey(data: string): void {
    if (!matchesKey(data, "escape") || isKeyRelease(data) || this.display?.hasMenuOpen) return;
    const phase = this.display?.phase?.kind;
    if (this.agent.watch?.started) this.agent.watch.onEscape();
    else if (phase && phase !== "choosing" && !this.agent.chatAllowed)
      this.control.interrupt(stopped("Interrupted by Esc."));
  }

  private frontend(onStart: () => void): Frontend {
    const { pi, ctx, agent, control, display } = this;
    const shared: Frontend = {
      agent,
      control,
      project: ctx.cwd,
      shell: shellOf(ctx),
      vet: (settings, agentCommand) => {
        if (agentCommand)
          throw new Refusal("That loop ran another agent program. Resume it in a terminal, with ralph resume.");
        return agent.vet(settings);
      },
      expand: (text, literal) => expandPrompt(pi, text, literal),
      onEntry: (entry, record) => {
        agent.mode = record.mode;
        if (!display) return printEntry(entry, record);
        this.show(() => display.onEntry(entry, record));
        onStart();
      },
    };
    if (!display) return shared;
    return {
      ...shared,
      confirm: (fromFiles, typed) => confirmCommands(ctx, fromFiles, typed, control.signal),
      async choose(title, options, signal) {
        const choice = await ctx.ui.select(title, options, { signal });
        return choice === undefined ? undefined : options.indexOf(choice);
      },
      onPhase: (...view) => this.show(() => display.onPhase(...view)),
    };
  }
}
