import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, onTestFinished } from "vitest";
import type { Task } from "../../extensions/core/task.ts";
import { findChromium } from "../../extensions/qa/chromium.ts";

/** Skipped without a Chromium, except in CI, where the tests then fail for want of one. */
export const describeWithBrowser = describe.skipIf(!findChromium() && process.env.CI !== "true");

export function html(body: string, head = ""): string {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Test</title>${head}</head><body>${body}</body></html>`;
}

/** A loopback server for this test. Any other path is a 404 with no body. */
export async function serve(routes: Record<string, string | RequestListener>) {
  const server = createServer((request, response) => {
    const route = routes[request.url ?? ""];
    if (typeof route === "function") route(request, response);
    else response.writeHead(route === undefined ? 404 : 200, { "content-type": "text/html" }).end(route);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(async () => void (await close()));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** The address of a server of ours that has just closed. */
export async function freeUrl(): Promise<string> {
  const { url, close } = await serve({});
  await close();
  return url;
}

export function task(id: string, more: Partial<Task> = {}): Task {
  const rest = { dependsOn: [], priority: Infinity, details: "", verification: {}, requiredFields: {}, tags: [] };
  return { key: id, id, title: `Do ${id}`, state: "open", ...rest, ...more };
}
