// What pages and flows share: a fresh tab with a time limit, and the rules for whatever it shows.
import type { Browser, Page } from "playwright-core";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { isLoopback } from "../../core/project/ui-spec.ts";
import { startTimer } from "../../system/timer.ts";
import { oneLine, someOf } from "../../text/text.ts";
import type { LIMITS } from "../request.ts";
import { accessibilityFaults, finishAnimations, giveUpOnFonts, sidewaysOverflow } from "./in-page.ts";
import { type PageWatch, isThePage, watchPage } from "./page-watch.ts";

export const PHONE = { name: "phone", width: 375, height: 812 } as const;
export const DESKTOP = { name: "desktop", width: 1280, height: 800 } as const;
export type Screen = typeof PHONE | typeof DESKTOP;

export const POLL_MS = 100;
export const QUIET_MS = 700;
/** A page that polls or holds a connection open is never quiet. */
export const MAX_BUSY_MS = 3000;
export const BLANK = "the page is blank: it shows no text, picture or control.";
const MAX_SCREENSHOT_HEIGHT = 3000;
const FONTS_MS = 1000;

export interface Inspector {
  browser: Browser;
  axeSource: string;
  ignore: readonly string[];
  limits: typeof LIMITS;
}

export interface Screenshot {
  page: string;
  screen: Screen["name"];
  png: Buffer;
}

/** Runs `use` in a tab with no cookies or storage, and closes it. */
export async function withTab<T>(
  { browser, ignore }: Inspector,
  url: URL,
  { width, height }: Screen,
  use: (page: Page, watch: PageWatch) => Promise<T>,
): Promise<T> {
  const viewport = { width, height };
  const context = await browser.newContext({ viewport, ignoreHTTPSErrors: isLoopback(url), acceptDownloads: false });
  context.setDefaultTimeout(0);
  try {
    const page = await context.newPage();
    return await use(page, watchPage(page, url.origin, ignore));
  } finally {
    await context.close().catch(() => {});
  }
}

/** Playwright has no time limit for evaluating in a page whose script never yields. */
export function inTime<T>(work: Promise<T>, limitMs: number): Promise<T> {
  let cancel: (() => void) | undefined;
  const overdue = new Promise<never>((_, reject) => {
    const cause = `it did not load and respond within ${limitMs / 1000} s. Look for an endless loop or a request that hangs.`;
    cancel = startTimer(limitMs, () => reject(new Error(cause)));
  });
  return Promise.race([work, overdue]).finally(() => cancel?.());
}

/** An error as a fault of the app. Throws it again where the app is not to blame. */
export function blame(error: unknown, { browser }: Inspector): string {
  if (error instanceof Refusal || !browser.isConnected()) throw error;
  return oneLine(messageOf(error).split("\n")[0]!, 300);
}

/** Returns the HTTP status. */
export async function open(page: Page, url: URL): Promise<number> {
  let status = 200;
  page.on("response", (response) => {
    if (isThePage(response.request(), page)) status = response.status();
  });
  // "load" never comes while an image or a frame is still streaming.
  await page.goto(url.href, { waitUntil: "domcontentloaded" }).catch((error) => {
    if (messageOf(error).includes("ERR_UNSAFE_PORT"))
      throw new Refusal(`Browsers refuse to open port ${url.port}. Serve the app on another, such as 4173.`);
    // Chromium takes an error status with an empty body for a failed navigation.
    if (status < 400) throw error;
  });
  return status;
}

/** It may cancel the page's requests, so read the watch first. */
export async function screenshot(page: Page): Promise<Buffer> {
  // A navigation meanwhile cancels the fonts too.
  await page.evaluate(giveUpOnFonts, FONTS_MS).catch(() => {});
  const clip = { x: 0, y: 0, width: page.viewportSize()!.width, height: MAX_SCREENSHOT_HEIGHT };
  return page.screenshot({ fullPage: true, clip, animations: "disabled" });
}

export async function overflowFaults(page: Page): Promise<string[]> {
  const overflow = await page.evaluate(sidewaysOverflow);
  if (!overflow) return [];
  const culprits =
    overflow.culprits.length > 0 ? ` Make these fit or wrap: ${oneLine(overflow.culprits.join(", "), 200)}.` : "";
  return [`the page scrolls sideways, being ${overflow.width} px wide.${culprits}`];
}

/** Sideways overflow and accessibility, as the page stands. */
export async function layoutFaults(page: Page, { axeSource }: Inspector): Promise<string[]> {
  // The rules must not see a fade or a slide half way.
  await page.evaluate(finishAnimations);
  const faults = await overflowFaults(page);
  // Evaluated, since a Content-Security-Policy would block a script tag. The page's own module loader must not catch it.
  if (!(await page.evaluate("window.ralphHasAxe")))
    await page.evaluate(`(function (define, module) {${axeSource}\n}).call(window); window.ralphHasAxe = true`);
  for (const { id, help, targets, advice } of await page.evaluate(accessibilityFaults)) {
    faults.push(oneLine(`accessibility (${id}): ${help}. At ${someOf(targets, 3)}. ${advice}`, 600));
  }
  return faults;
}
