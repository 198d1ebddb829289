import type { ExtensionAPI, Theme } from "@mariozechner/pi-coding-agent";
import { type Component, truncateToWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { type Line, inColumns } from "../../report/text/lines.ts";

export const SUMMARY_TYPE = "ralph-loop-summary";

/** What a summary stores in the session. The lines are plain text. */
export interface Summary {
  lines: string[];
  /** The lines after the first, by kind. Release 0.1.0 did not store it. */
  body?: Line[];
  success: boolean;
  /** Only then is a success green. Release 0.1.0 did not store it. */
  verified?: boolean;
}

/** Pi 0.73.1 cannot show custom entries; later versions can. */
export type WithEntryRenderer = ExtensionAPI & {
  registerEntryRenderer?(
    type: string,
    render: (entry: { data?: unknown }, options: unknown, theme: Theme) => Component,
  ): void;
};

export function paint(theme: Theme, colour: Parameters<Theme["fg"]>[0] | undefined, text: string): string {
  return colour && !process.env.NO_COLOR ? theme.fg(colour, text) : text;
}

/** Summaries stay in the session, so they must also show in a Pi that has not run a loop yet. */
export function registerSummaries(pi: WithEntryRenderer): void {
  if (pi.registerEntryRenderer)
    return pi.registerEntryRenderer(SUMMARY_TYPE, ({ data }, _options, theme) => view(data as Summary, theme));
  // On Pi 0.73.1 a summary is a message with no content, which is also kept out of every request.
  pi.registerMessageRenderer(SUMMARY_TYPE, ({ details }, _options, theme) => view(details as Summary, theme));
  pi.on("context", ({ messages }) => {
    const kept = messages.filter((message) => message.role !== "custom" || message.customType !== SUMMARY_TYPE);
    return kept.length < messages.length ? { messages: kept } : undefined;
  });
}

function fitted(line: Line, width: number): string[] {
  if (line.kind === "row") return [truncateToWidth(line.cells, Math.max(1, width - line.mark.length), "…") + line.mark];
  if (line.kind === "item") return inColumns(line, width, wrapTextWithAnsi);
  return wrapTextWithAnsi(line.text, Math.max(1, width - 2)).map((part, index) => (index ? `  ${part}` : part));
}

function view(
  { lines: [title = "", ...rest], body: stored, success, verified = true }: Summary,
  theme: Theme,
): Component {
  const colour = !success ? "warning" : verified ? "success" : undefined;
  const body = stored ?? rest.map((text): Line => ({ kind: "prose", text: text.trim() }));
  return {
    invalidate() {},
    render: (width) =>
      [
        ...wrapTextWithAnsi(paint(theme, colour, title), Math.max(1, width - 1)).map((line) => ` ${line}`),
        ...body.flatMap((line) => fitted(line, width - 3)).map((line) => `   ${line}`),
      ].map((line) => truncateToWidth(line, width)),
  };
}
