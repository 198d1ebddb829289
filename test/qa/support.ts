import type { RequestListener } from "node:http";
import { describe, onTestFinished } from "vitest";
import type { Task } from "../../extensions/core/project/task.ts";
import { findChromium } from "../../extensions/qa/browser/chromium.ts";
import { serve as listen } from "../support/loopback.ts";

/** Skipped without a Chromium, except in CI, where the tests then fail for want of one. */
export const describeWithBrowser = describe.skipIf(!findChromium() && process.env.CI !== "true");

export function html(body: string, head = ""): string {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Test</title>${head}</head><body>${body}</body></html>`;
}

/** A loopback server for this test. Any other path is a 404 with no body. */
export async function serve(routes: Record<string, string | RequestListener>) {
  const server = await listen((request, response) => {
    const route = routes[request.url ?? ""];
    if (typeof route === "function") route(request, response);
    else response.writeHead(route === undefined ? 404 : 200, { "content-type": "text/html" }).end(route);
  });
  onTestFinished(server.close);
  return server;
}

/** The address of a server of ours that has just closed. */
export async function freeUrl(): Promise<string> {
  const { url, close } = await serve({});
  close();
  return url;
}

export function task(id: string, more: Partial<Task> = {}): Task {
  const rest = { dependsOn: [], priority: Infinity, details: "", verification: {}, requiredFields: {}, tags: [] };
  return { key: id, id, title: `Do ${id}`, state: "open", ...rest, ...more };
}

export const ADD_A_PERSON = {
  name: "Add a person",
  path: "/",
  steps: [
    { fill: { role: "textbox", name: "Name" }, with: "Sample" },
    { click: { role: "button", name: "Add person" } },
    { expect: { text: "Sample" } },
  ],
};

/** The page for that flow. It works when `onClick` calls add(), which returns the new item. */
export const peoplePage = (onClick: string, items = "") =>
  html(`<main><label>Name <input id="field"></label> <button onclick="${onClick}">Add person</button><ul id="people">${items}</ul></main>
    <script>const add = () => Object.assign(people.appendChild(document.createElement("li")), { textContent: field.value })</script>`);
