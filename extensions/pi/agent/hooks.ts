import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@mariozechner/pi-coding-agent";
import type { ToolCall } from "../../loop/agent.ts";
import { withoutRuns } from "../context.ts";
import type { PiAgent } from "./pi-agent.ts";
import { retryAfterIn, retryAfterInEvent } from "./retry-after.ts";
import { textOfContent } from "./run-watch.ts";
import { addToShellEnv } from "./shell-env.ts";
import { fileOfCall } from "./tool-path.ts";

/** Pi 0.73.1 accepts these names and never fires them. */
interface WithLaterEvents {
  on(event: "provider_stream_event", handler: (event: { data: unknown }) => void): void;
  /** Since Pi 0.80.4. */
  on(event: "agent_settled", handler: (event: { aborted?: boolean }) => void): void;
}

async function guardedCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCall | undefined> {
  const { toolName } = event;
  const { command } = event.input as Record<string, unknown>;
  if (toolName === "bash" && typeof command === "string") return { shell: command };
  if (toolName === "powershell" && typeof command === "string") return { powershell: command };
  const file = toolName === "write" || toolName === "edit" ? await fileOfCall(event, ctx) : undefined;
  return file && { write: file.path };
}

/** Routes Pi's events to the latest loop's agent. While none of its runs is under way they change nothing. */
export function routeEvents(pi: ExtensionAPI, latest: () => PiAgent | undefined): void {
  const watch = () => latest()?.watch;
  let abortNextRun = false;

  pi.on("input", ({ source, text }) => {
    if (source === "extension") return watch()?.onExtensionInput(text);
    const agent = latest();
    if (agent?.abandoned === text) agent.abandoned = undefined;
    return agent?.onUserInput(text) ? { action: "handled" } : undefined;
  });
  pi.on("before_agent_start", ({ prompt }) => {
    watch()?.onAccepted();
    // A prompt that starts after the loop has given up on it would run with no guard and no budget.
    // On the new line, a run that an extension's own message starts has no prompt.
    abortNextRun = !watch() && prompt !== undefined && latest()?.abandoned === prompt;
  });
  pi.on("agent_start", (_event, ctx) => {
    if (abortNextRun) ctx.abort();
    abortNextRun = false;
    watch()?.onStep();
  });
  pi.on("turn_start", () => watch()?.onStep());
  pi.on("message_end", async ({ message }) => {
    if (message.role === "user") watch()?.onUserMessage(textOfContent(message.content), message.timestamp);
    if (message.role === "assistant") await watch()?.onAssistantMessage(message);
  });
  pi.on("tool_execution_start", ({ toolCallId: id, toolName: tool, args }) =>
    watch()?.turn.show({ kind: "call", id, tool, input: args }),
  );
  pi.on("tool_execution_end", ({ toolCallId: id, result, isError: failed }) => {
    // Another extension's tool may give anything.
    const { content } = (result ?? {}) as { content?: unknown };
    watch()?.turn.show({ kind: "result", id, failed, text: Array.isArray(content) ? textOfContent(content) : "" });
  });
  // Pi 0.73.1 does not wait for message_end before its next request, but it does wait for this.
  pi.on("context", () => watch()?.beforeRequest());
  pi.on("context", ({ messages }) => {
    const hidden = latest()?.hiddenPrompts() ?? [];
    return hidden.length > 0 ? { messages: withoutRuns(messages, hidden) } : undefined;
  });
  (pi as unknown as WithLaterEvents).on("agent_settled", ({ aborted }) => watch()?.onSettled(aborted ?? false));
  pi.on("session_before_compact", (event) =>
    watch()?.isOver && (event as { reason?: string }).reason !== "manual" ? { cancel: true } : undefined,
  );
  pi.on("after_provider_response", ({ headers }) => {
    const current = watch();
    if (current) current.retryAfter = retryAfterIn(headers);
  });
  (pi as unknown as WithLaterEvents).on("provider_stream_event", ({ data }) => {
    const current = watch();
    if (current) current.retryAfter = retryAfterInEvent(data) ?? current.retryAfter;
  });
  pi.on("tool_call", async (event, ctx) => {
    const turn = watch()?.turn;
    const call = turn && (await guardedCall(event, ctx));
    if (!call) return;
    const reason = await turn.guard(call);
    if (reason) return { block: true, reason };
    if (!("write" in call)) addToShellEnv(event, turn.env);
  });
}
