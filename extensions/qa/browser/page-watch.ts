import type { Page, Request } from "playwright-core";
import { oneLine } from "../../text/text.ts";

const MAX_FAULTS = 50;

export interface PageWatch {
  /** Errors and failed requests so far. */
  faults(): string[];
  /** For how long no request has been under way, in milliseconds. */
  quietFor(): number;
}

export function isThePage(request: Request, page: Page): boolean {
  return request.isNavigationRequest() && !request.serviceWorker() && request.frame() === page.mainFrame();
}

/** Listens to a page from before it loads. A fault whose text or address holds one of `ignore` is left out. */
export function watchPage(page: Page, origin: string, ignore: readonly string[]): PageWatch {
  const faults = new Set<string>();
  const open = new Set<Request>();
  let hasLoaded = false;
  let lastActivity = performance.now();
  const short = (text: string) => oneLine(text.replaceAll(`${origin}/`, "/"), 400);
  const report = (kind: string, detail: string) => {
    if (faults.size < MAX_FAULTS && !ignore.some((part) => detail.includes(part)))
      faults.add(`${kind}: ${short(detail)}`);
  };
  const reportRequest = (request: Request, cause: string) => {
    const isBrowsersOwn = request.resourceType() === "other" && new URL(request.url()).pathname === "/favicon.ico";
    // Whoever opens the page reports its first answer; where a script then sends the visitor is reported here.
    const isOpening = !hasLoaded && isThePage(request, page);
    if (!isBrowsersOwn && !isOpening) report("a request failed", `${request.method()} ${request.url()} (${cause})`);
  };
  const finish = (request: Request) => {
    open.delete(request);
    lastActivity = performance.now();
  };

  page.on("pageerror", (error) => {
    const place = /^\s+at (.+)$/m.exec(error.stack ?? "")?.[1];
    report("the page threw", `${error.name ? `${error.name}: ` : ""}${error.message}${place ? `, at ${place}` : ""}`);
  });
  page.on("console", (message) => {
    // Chromium logs each failed request too, without naming it.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      report("console error", message.text());
  });
  page.on("request", (request) => {
    if (!["eventsource", "media"].includes(request.resourceType())) open.add(request);
  });
  page.on("response", (response) => {
    if (response.status() >= 400) reportRequest(response.request(), `HTTP ${response.status()}`);
  });
  page.on("requestfinished", finish);
  page.on("requestfailed", (request) => {
    finish(request);
    const cause = request.failure()?.errorText ?? "no answer";
    // The page itself cancelled it, or had no use for the body.
    if (cause !== "net::ERR_ABORTED") reportRequest(request, cause);
  });
  page.on("domcontentloaded", () => (hasLoaded = true));

  return { faults: () => [...faults], quietFor: () => (open.size > 0 ? 0 : performance.now() - lastActivity) };
}
