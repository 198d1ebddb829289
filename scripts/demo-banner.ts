import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

/** A Pi extension that keeps the demo's notice on screen, since Pi draws over what was printed before it started. */
export default function demoBanner(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, ctx) => {
    const lines = [
      "Demo: a scripted local model, with made-up prices.",
      "Afterwards try /ralph log or /ralph diff 1. Ctrl+D leaves.",
    ];
    ctx.ui.setWidget("demo", lines, { placement: "belowEditor" });
  });
}
