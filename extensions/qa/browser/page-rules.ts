import { setTimeout as delay } from "node:timers/promises";
import type { Page } from "playwright-core";
import { type Requirement, describeRequirement } from "../../core/project/ui-spec.ts";
import { findVisible } from "./elements.ts";
import { showsSomething } from "./in-page.ts";
import type { PageWatch } from "./page-watch.ts";
import type { Visit } from "./pages.ts";
import { BLANK, DESKTOP, type Inspector, MAX_BUSY_MS, PHONE, POLL_MS, QUIET_MS, type Screen } from "./tab.ts";
import { blame, inTime, layoutFaults, open, screenshot, withTab } from "./tab.ts";

/** The inspection of one page. `missing` holds the required elements that no width has shown yet. */
type Look = Inspector & { url: URL; missing: Set<Requirement> };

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
  const views = await Promise.all(
    [PHONE, DESKTOP].map(async (screen) => ({ screen, ...(await viewAt(screen, look)) })),
  );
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

function viewAt(screen: Screen, look: Look): Promise<View> {
  return withTab(look, look.url, screen, (page, watch) =>
    inTime(applyRules(page, watch, look), look.limits.pageMs).catch((error) => ({
      faults: [...watch.faults(), `the page could not be inspected: ${blame(error, look)}`],
    })),
  );
}

async function applyRules(page: Page, watch: PageWatch, look: Look): Promise<View> {
  const status = await open(page, look.url);
  if (status >= 400) return { faults: [`the server answered with HTTP ${status}.`], absent: status === 404 };

  const isDrawn = await waitUntilDrawn(page, watch, look);
  // Taken first, so that nothing caused by the inspection itself is blamed on the page.
  const faults = watch.faults();
  const png = await screenshot(page);
  if (!isDrawn) return { faults: [...faults, BLANK], absent: faults.length === 0, png };
  return { faults: [...faults, ...(await layoutFaults(page, look))], png };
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
  const { element } = await findVisible(page, { role, name }, { isAtRest: true });
  if (element) await page.evaluate(() => document.scrollingElement?.scrollTo({ top: 0, behavior: "instant" }));
  return element !== undefined;
}
