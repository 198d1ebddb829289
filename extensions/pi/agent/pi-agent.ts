import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import type { Usage } from "../../core/journal/iteration.ts";
import type { ModeName } from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { CONFIG_FILE } from "../../core/project/own-paths.ts";
import { POWERSHELL_TOOL, refusesPowerShell } from "../../guard/powershell.ts";
import type { Agent, Reply, UserChat } from "../../loop/agent.ts";
import { childAgent } from "../child/child-agent.ts";
import { entryBeforeLastIteration, navigate, navigateToBlank, planPrompts } from "../context.ts";
import { confinePi } from "../sandbox/confine-pi.ts";
import { modelJudge } from "./judge.ts";
import { isBusyOnLegacyPi } from "./legacy-run.ts";
import { type NamedModel, modelWarnings, nameWithLevel, resolveModel } from "./models.ts";
import { RunWatch, type WatchedTurn } from "./run-watch.ts";
import { withModel } from "./switch-model.ts";
import { closeUnansweredDialogs } from "./unanswered-dialogs.ts";

const CHECKPOINT_TYPE = "ralph-loop-checkpoint";

const isBusy = (ctx: ExtensionCommandContext) => !ctx.isIdle() || isBusyOnLegacyPi(ctx);

export function refuseUnlessIdle(ctx: ExtensionCommandContext): void {
  if (isBusy(ctx)) throw new Refusal("Pi is busy. Wait for it to finish, or press Esc.");
  if (ctx.hasPendingMessages()) throw new Refusal("Messages are still queued. Send or clear them first.");
}

/** The guard blocks the `powershell` tool, and an agent with no shell would waste the night. */
function refuseWithoutShell(tools: string[], settings: Settings): void {
  if (tools.includes("bash") || !tools.includes("powershell") || !refusesPowerShell(settings)) return;
  throw new Refusal(
    "Pi's only shell tool is powershell, and the guard reads only Bash. Turn on Pi's bash tool, or let PowerShell run " +
      `unguarded with allow = ["${POWERSHELL_TOOL.name}"] in ${CONFIG_FILE}.`,
  );
}

/** Nothing but its name tells a tool that starts subagents. */
function subagentWarnings(pi: ExtensionAPI): string[] {
  const startsAgents = pi.getActiveTools().some((tool) => /sub[-_]?agent|^agents?$/i.test(tool));
  const warning = "The guard does not see what a subagent does, and budgets count only the cost that its tool reports.";
  return startsAgents ? [warning] : [];
}

/** The loop's agent is the user's own Pi session. */
export class PiAgent implements Agent {
  /** Set while a run of ours is under way. */
  watch?: RunWatch;
  /** A prompt that Pi had not started when the loop gave up on it. */
  abandoned?: string;
  chatAllowed = false;
  mode?: ModeName;
  /** Set while workers do the work. */
  note?: (text: string) => void;
  private userRan = false;
  /** Set while one is being ended. The loop waits for that, and does not give way. */
  private unaskedRun?: Promise<void>;
  private checkpoint?: { id: string; blank: boolean };

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionCommandContext,
    private readonly onNavigated: () => void,
  ) {}

  vet(settings: Settings): string[] {
    refuseUnlessIdle(this.ctx);
    refuseWithoutShell(this.pi.getActiveTools(), settings);
    const models = modelWarnings(resolveModel(this.ctx), settings);
    return [...models, ...subagentWarnings(this.pi), ...confinePi(this.pi, this.ctx)];
  }

  warnings(settings: Settings, name?: string): string[] {
    const named = this.named(name);
    return named ? modelWarnings(named, settings) : [];
  }

  modelName(name?: string): string | undefined {
    const named = this.named(name);
    return named && nameWithLevel(named);
  }

  /** The session's own model is not asked for its key, whose refresh may only have lapsed. */
  private named(name?: string): NamedModel | undefined {
    const { model } = this.ctx;
    return name ? resolveModel(this.ctx, name) : model && { model };
  }

  fresh(model?: string, folder = this.ctx.cwd): Agent {
    return childAgent(this.pi, this.ctx, { folder, model });
  }

  takeNotes(note: (text: string) => void): void {
    this.note = note;
  }

  async reset(blank: boolean): Promise<void> {
    await this.unaskedRun;
    const { pi, ctx, checkpoint } = this;
    const reusable = checkpoint && (checkpoint.blank || !blank);
    // An earlier loop left the session on its last iteration, which is no part of the user's conversation.
    const target = reusable ? checkpoint.id : !blank && entryBeforeLastIteration(ctx, CHECKPOINT_TYPE);
    if (target || blank) {
      await (target ? navigate(pi, ctx, target) : navigateToBlank(pi, ctx));
      this.onNavigated();
    }
    if (reusable) return;
    pi.appendEntry(CHECKPOINT_TYPE, { blank, mode: this.mode });
    const leaf = ctx.sessionManager.getLeafEntry();
    if (leaf?.type !== "custom" || leaf.customType !== CHECKPOINT_TYPE)
      throw new Error("Pi did not store the checkpoint.");
    this.checkpoint = { id: leaf.id, blank };
  }

  async run(message: string, turn: WatchedTurn): Promise<Reply> {
    confinePi(this.pi, this.ctx);
    const work = () => this.send(message, turn);
    return turn.model ? withModel(this.pi, this.ctx, resolveModel(this.ctx, turn.model), work) : work();
  }

  private async send(message: string, turn: WatchedTurn): Promise<Reply> {
    await this.unaskedRun;
    // Navigation takes a moment, in which the user may have begun a run.
    if (this.takenOver()) return { kind: "aborted" };
    const watch = (this.watch = new RunWatch(this.pi, this.ctx, turn));
    const leaveDialogs = closeUnansweredDialogs(this.ctx.ui, turn.signal);
    try {
      return await watch.run(message);
    } finally {
      leaveDialogs();
      this.watch = undefined;
      if (!watch.started) this.abandoned = message;
    }
  }

  /** Chat after /spec or /ux keeps that run in the session, but its "write no code" must not reach a task. */
  hiddenPrompts(): unknown[] {
    return this.watch && this.mode === "tasks" ? planPrompts(this.ctx, CHECKPOINT_TYPE) : [];
  }

  /** Text typed while Pi is idle starts a run of its own, which the next reset would throw away. True if it is a note instead. */
  onUserInput(text: string): boolean {
    if (this.chatAllowed || !this.ctx.isIdle()) return false;
    if (this.note) this.note(text);
    else this.userRan = true;
    return this.note !== undefined;
  }

  /** Ends the run that has just begun, unless the loop or the user has asked for it. */
  endUnaskedRun(): void {
    if (this.watch || this.chatAllowed || this.userRan) return;
    this.ctx.abort();
    const over = () => void (this.unaskedRun = undefined);
    this.unaskedRun = this.ctx.waitForIdle().then(over, over);
  }

  takenOver(): string | undefined {
    if (this.ctx.hasPendingMessages()) return "Messages are still queued, so the loop stopped to keep them.";
    if (this.userRan) return "You started a run of your own, so the loop stopped to keep it.";
    if (this.unaskedRun) return undefined;
    return isBusy(this.ctx) ? "Pi is busy with something else, such as /compact, so the loop gave way." : undefined;
  }

  allowChat(): UserChat {
    this.chatAllowed = true;
    return {
      isBusy: () => isBusy(this.ctx),
      end: () => {
        this.chatAllowed = this.userRan = false;
      },
    };
  }

  /** On the prompt, because /tree hides labels on custom entries. */
  label(text: string): void {
    const branch = this.ctx.sessionManager.getBranch();
    const start = branch.findIndex(({ id }) => id === this.checkpoint?.id);
    const prompt = branch.slice(start + 1).find((entry) => entry.type === "message" && entry.message.role === "user");
    if (start >= 0 && prompt) this.pi.setLabel(prompt.id, text);
  }

  judge(signal: AbortSignal, spend: (usage: Usage) => void, model?: string) {
    return modelJudge(this.pi, this.ctx, signal, spend, model);
  }
}
