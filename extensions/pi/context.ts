import type { ExtensionAPI, ExtensionCommandContext, SessionEntry } from "@mariozechner/pi-coding-agent";

const MARK_TYPE = "ralph-loop-message";

/** Moves the session to an entry, with no summary of the branch that it leaves. Throws when that is refused. */
export async function navigate(pi: ExtensionAPI, ctx: ExtensionCommandContext, entryId: string): Promise<void> {
  if (ctx.sessionManager.getLeafId() === entryId) return;
  const tools = pi.getActiveTools();
  // Going to a message fills an empty editor with its text.
  const isMessage = /message$/.test(ctx.sessionManager.getEntry(entryId)?.type ?? "");
  const wasEmpty = isMessage && !ctx.ui.getEditorText().trim();
  const { cancelled } = await ctx.navigateTree(entryId, { summarize: false });
  if (cancelled) throw new Error("another extension cancelled the navigation.");
  if (wasEmpty && ctx.ui.getEditorText()) ctx.ui.setEditorText("");
  // Pi 1.10.0 brings back the tools that the branch had.
  if (pi.getActiveTools().join() !== tools.join()) pi.setActiveTools(tools);
}

/** Notes that a user message, known by its timestamp, is part of an iteration. Pi has not given it an id yet. */
export function markAsIteration(pi: ExtensionAPI, timestamp: number): void {
  pi.appendEntry(MARK_TYPE, timestamp);
}

/** The last custom entry of this type on the branch, if all that follows it is an iteration, whole or cut off. */
export function entryBeforeLastIteration(ctx: ExtensionCommandContext, customType: string): string | undefined {
  const branch = ctx.sessionManager.getBranch();
  const index = branch.findLastIndex((entry) => entry.type === "custom" && entry.customType === customType);
  const later = branch.slice(index + 1);
  const marks = later.flatMap((entry) =>
    entry.type === "custom" && entry.customType === MARK_TYPE ? [entry.data] : [],
  );
  const lastMessage = later.findLastIndex(({ type }) => type === "message");
  const isUsersOwn = (entry: SessionEntry, at: number) => {
    // One of Pi's own would have been followed by more of the run.
    if (entry.type === "compaction") return at > lastMessage;
    if (entry.type !== "message") return entry.type === "branch_summary";
    const { role, timestamp } = entry.message;
    return role === "bashExecution" || (role === "user" && !marks.includes(timestamp));
  };
  return marks.length > 0 && !later.some(isUsersOwn) ? branch[index]?.id : undefined;
}

/** The timestamps of the user messages on the branch that were part of a planning run, whose checkpoint says so. */
export function planPrompts(ctx: ExtensionCommandContext, checkpointType: string): unknown[] {
  let inPlan = false;
  return ctx.sessionManager.getBranch().flatMap((entry) => {
    if (entry.type !== "custom") return [];
    if (entry.customType === checkpointType) inPlan = (entry.data as { mode?: string } | undefined)?.mode === "plan";
    return inPlan && entry.customType === MARK_TYPE ? [entry.data] : [];
  });
}

/** The messages less these prompts, and all that the agent said and did in reply. */
export function withoutRuns<T extends { role: string; timestamp: number }>(messages: T[], prompts: unknown[]): T[] {
  let hidden = false;
  return messages.filter(({ role, timestamp }) => {
    if (role === "user") hidden = prompts.includes(timestamp);
    return !hidden || !["user", "assistant", "toolResult"].includes(role);
  });
}

/** Moves the session to before its first message. */
export async function navigateToBlank(pi: ExtensionAPI, ctx: ExtensionCommandContext): Promise<void> {
  const [first] = ctx.sessionManager.getEntries();
  if (first) await navigate(pi, ctx, first.id);
}
