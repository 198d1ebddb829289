import { setTimeout as delay } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { messageOf } from "../core/input/refusal.ts";
import { oneLine, someOf } from "../core/text/text.ts";
import { type Requirement, describeRequirement, isLoopback } from "../core/project/ui-spec.ts";
import { startTimer } from "../system/timer.ts";
import { accessibilityFaults, showsSomething, sidewaysOverflow } from "./in-page.ts";
import { type PageWatch, isThePage, watchPage } from "./page-watch.ts";
import type { Visit } from "./pages.ts";
import type { LIMITS } from "./request.ts";

const SCREENS = [
  { name: "phone", width: 375, height: 812 },
  { name: "desktop", width: 1280, height: 800 },
] as const;
type Screen = (typeof SCREENS)[number];

const POLL_MS = 100;
const QUIET_MS = 700;
/** A page that polls or holds a connection open is never quiet. */
const MAX_BUSY_MS = 3000;
const MAX_SCREENSHOT_HEIGHT = 3000;

export interface Inspector {
  browser: Browser;
  axeSource: string;
  ignore: readonly string[];
  limits: typeof LIMITS;
}

/** The inspection of one page. `missing` holds the required elements that no width has shown yet. */
type Look = Inspector & { url: URL; missing: Set<Requirement> };

export interface Screenshot {
  page: string;
  screen: Screen["name"];
  png: Buffer;
}

interface View {
  faults: string[];
  /** Not found, or blank without an error. */
  absent?: boolean;
  /** Undefined when the page could not be looked at. */
  png?: Buffer;
}

/** Applies the rules to one page at each width. Undefined when it may be unbuilt, and is. Throws when the browser is gone. */
export async function inspectPage(visit: Visit, inspector: Inspector) {
  // One width is enough for an element: a phone often folds the navigation away.
  const missing = new Set(visit.requires);
  const look = { ...inspector, url: visit.url, missing };
  const views = await Promise.all(SCREENS.map(async (screen) => ({ screen, ...(await viewAt(screen, look)) })));
  if (visit.mayBeUnbuilt && views.every((view) => view.absent)) return undefined;

  const findings = [...new Set(views.flatMap((view) => view.faults))].map((fault) => {
    const where = views
      .filter((view) => view.faults.includes(fault))
      .map(({ screen }) => `${screen.name} width (${screen.width} px)`);
    return `${visit.label}${where.length < views.length ? ` at ${where.join(" and ")}` : ""}: ${fault}`;
  });
  const shots = views.flatMap(({ screen, png }) => (png ? [{ page: visit.label, screen: screen.name, png }] : []));
  for (const element of shots.length > 0 ? missing : []) {
    findings.push(
      `${visit.label}: the UI spec requires a visible element with ${describeRequirement(element)}, and there is none.`,
    );
  }
  return { findings, shots };
}

async function viewAt({ width, height }: Screen, look: Look): Promise<View> {
  const { browser, limits, ignore, url } = look;
  const viewport = { width, height };
  const context = await browser.newContext({ viewport, ignoreHTTPSErrors: isLoopback(url), acceptDownloads: false });
  context.setDefaultTimeout(0);
  let cancelTimeout: (() => void) | undefined;
  try {
    const page = await context.newPage();
    const watch = watchPage(page, url.origin, ignore);
    // Playwright has no time limit for evaluating in a page whose script never yields.
    const overdue = new Promise<never>((_, reject) => {
      const cause = `it did not load and respond within ${limits.pageMs / 1000} s. Look for an endless loop or a request that hangs.`;
      cancelTimeout = startTimer(limits.pageMs, () => reject(new Error(cause)));
    });
    return await Promise.race([applyRules(page, watch, look), overdue]).catch((error) => {
      if (!browser.isConnected()) throw error;
      const cause = oneLine(messageOf(error).split("\n")[0]!, 300);
      return { faults: [...watch.faults(), `the page could not be inspected: ${cause}`] };
    });
  } finally {
    cancelTimeout?.();
    await context.close().catch(() => {});
  }
}

async function applyRules(page: Page, watch: PageWatch, look: Look): Promise<View> {
  const status = await open(page, look.url);
  if (status >= 400) return { faults: [`the server answered with HTTP ${status}.`], absent: status === 404 };

  const isDrawn = await waitUntilDrawn(page, watch, look);
  // Taken first, so that nothing caused by the inspection itself is blamed on the page.
  const faults = watch.faults();
  const { width } = page.viewportSize()!;
  // This also plays animations to their end, so that the rules below do not see a fade or a slide half way.
  const png = await page.screenshot({
    fullPage: true,
    clip: { x: 0, y: 0, width, height: MAX_SCREENSHOT_HEIGHT },
    animations: "disabled",
  });
  const blank = "the page is blank: it shows no text, picture or control.";
  if (!isDrawn) return { faults: [...faults, blank], absent: faults.length === 0, png };

  const overflow = await page.evaluate(sidewaysOverflow);
  if (overflow) {
    const culprits =
      overflow.culprits.length > 0 ? ` Make these fit or wrap: ${oneLine(overflow.culprits.join(", "), 200)}.` : "";
    faults.push(`the page scrolls sideways, being ${overflow.width} px wide.${culprits}`);
  }
  // Evaluated, since a Content-Security-Policy would block a script tag. The page's own module loader must not catch it.
  await page.evaluate(`(function (define, module) {${look.axeSource}\n}).call(window)`);
  for (const { id, help, targets, advice } of await page.evaluate(accessibilityFaults)) {
    faults.push(oneLine(`accessibility (${id}): ${help}. At ${someOf(targets, 3)}. ${advice}`, 600));
  }
  return { faults, png };
}

/** Returns the HTTP status. */
async function open(page: Page, url: URL): Promise<number> {
  let status = 200;
  page.on("response", (response) => {
    if (isThePage(response.request(), page)) status = response.status();
  });
  // "load" never comes while an image or a frame is still streaming.
  await page.goto(url.href, { waitUntil: "domcontentloaded" }).catch((error) => {
    // Chromium takes an error status with an empty body for a failed navigation.
    if (status < 400) throw error;
  });
  return status;
}

/** Waits for content, the required elements and a quiet network, each within its limit. False for a blank page. */
async function waitUntilDrawn(page: Page, watch: PageWatch, { missing, limits }: Look): Promise<boolean> {
  const startedAt = performance.now();
  let completeAt: number | undefined;
  for (;;) {
    // A script that redirects destroys the document under these questions.
    const isDrawn = await page.evaluate(showsSomething).catch(() => false);
    for (const element of missing) if (await isShown(page, element).catch(() => false)) missing.delete(element);
    const now = performance.now();
    completeAt = isDrawn && missing.size === 0 ? (completeAt ?? now) : undefined;
    if (page.isClosed() || (completeAt === undefined && now - startedAt >= limits.drawMs)) return isDrawn;
    const completeFor = now - (completeAt ?? now);
    if (Math.min(watch.quietFor(), completeFor) >= QUIET_MS || completeFor >= MAX_BUSY_MS) return true;
    await delay(POLL_MS);
  }
}

async function isShown(page: Page, { role, name }: Requirement): Promise<boolean> {
  const ariaRole = role.toLowerCase().replace(/^image$/, "img") as Parameters<Page["getByRole"]>[0];
  return (await page.getByRole(ariaRole, name ? { name } : {}).count()) > 0;
}
