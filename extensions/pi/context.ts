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

/** The last custom entry of this type on the branch, if all that follows it is one iteration of a loop. */
export function entryBeforeLastIteration(ctx: ExtensionCommandContext, customType: string): string | undefined {
  const branch = ctx.sessionManager.getBranch();
  const index = branch.findLastIndex((entry) => entry.type === "custom" && entry.customType === customType);
  const said = branch
    .slice(index + 1)
    .filter((entry) =>
      entry.type === "message" ? /^(user|bashExecution)$/.test(entry.message.role) : entry.type === "branch_summary",
    );
  const isIteration = said.length === 1 && /^loop \d/.test(ctx.sessionManager.getLabel(said[0]!.id) ?? "");
  return isIteration ? branch[index]?.id : undefined;
}

/** Moves the session to before its first message. */
export async function navigateToBlank(pi: ExtensionAPI, ctx: ExtensionCommandContext): Promise<void> {
  const [first] = ctx.sessionManager.getEntries();
  if (first) await navigate(pi, ctx, first.id);
}
