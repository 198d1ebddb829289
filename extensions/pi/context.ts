import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";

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

/** Moves the session to before its first message. */
export async function navigateToBlank(pi: ExtensionAPI, ctx: ExtensionCommandContext): Promise<void> {
  const [first] = ctx.sessionManager.getEntries();
  if (first) await navigate(pi, ctx, first.id);
}
