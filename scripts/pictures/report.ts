// npx jiti scripts/pictures/report.ts: makes docs/images/report.png from a real loop with a scripted model.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { findChromium } from "../../extensions/qa/browser/chromium.ts";
import { PACKAGE_ROOT } from "../../test/support/hosts.ts";
import { openStage } from "../../test/support/open-stage.ts";
import { SHOP, SHOP_PLAN, SHOP_PRICE, shopScript } from "../../test/support/shop.ts";

const PICTURE = join(PACKAGE_ROOT, "docs", "images", "report.png");
const PAGE = "report.html";
const MAX_BYTES = 200_000;
const LOOP = '/loop --background --tasks --check "npm test" --max 20 --max-cost 10';

const executablePath = findChromium();
if (!executablePath) throw new Error("This needs Chromium, Chrome or Edge.");
const stage = await openStage({ files: { ...SHOP, "tasks.md": SHOP_PLAN }, script: shopScript, price: SHOP_PRICE });
try {
  const loop = await stage.headless(LOOP);
  await stage.ralph("log", "--follow");
  const report = await stage.ralph("report", "--output", PAGE);
  if (report.code !== 0) throw new Error(`${loop.stderr}${report.stderr}`);
  // Coloured fringes on letters would suit one kind of screen only, and add a third to the size.
  const browser = await chromium.launch({ executablePath, args: ["--disable-lcd-text"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1060, height: 800 } });
    await page.goto(pathToFileURL(stage.path(PAGE)).href);
    const last = await page.locator(".tasks").boundingBox();
    if (!last) throw new Error(`The loop ended early:\n${loop.stderr}`);
    const png = await page.screenshot({
      fullPage: true,
      clip: { x: 0, y: 0, width: 1060, height: last.y + last.height + 16 },
    });
    if (png.length > MAX_BYTES) throw new Error(`The picture has ${png.length} bytes, over ${MAX_BYTES}.`);
    mkdirSync(dirname(PICTURE), { recursive: true });
    writeFileSync(PICTURE, png);
    console.log(`Wrote ${PICTURE} (${statSync(PICTURE).size} bytes)`);
  } finally {
    await browser.close();
  }
} finally {
  await stage.close();
}
