// npx jiti scripts/pictures/widget.ts: makes docs/images/widget.png from a real Pi's screen, with a scripted model.
import { join } from "node:path";
import { AnsiUp } from "ansi_up";
import { chromium } from "playwright-core";
import { findChromium } from "../../extensions/qa/browser/chromium.ts";
import { PACKAGE_ROOT, PI_LINES } from "../../test/support/hosts.ts";
import type { Script } from "../../test/support/model.ts";
import { openStage } from "../../test/support/open-stage.ts";
import { HANG } from "../../test/support/replies.ts";
import { BROKEN_SHOP, SHOP_PRICE, shopScript } from "../../test/support/shop.ts";

const PICTURE = join(PACKAGE_ROOT, "docs", "images", "widget.png");
// tmux trims the ends of rows, which would leave a background ragged.
const STYLE = `span { background: none !important }
pre { margin: 0; padding: 16px; width: fit-content; background: #16181d; color: #d8dee9; font: 14px/1.35 monospace }`;

/** The second iteration never ends, so that there is a screen to take. */
const script: Script = (request) => (request.text.includes("A reviewer refused") ? HANG : shopScript(request));

async function screen(): Promise<string> {
  const stage = await openStage({
    line: PI_LINES.at(-1),
    files: BROKEN_SHOP,
    script,
    price: SHOP_PRICE,
    settings: { theme: "dark" },
    env: { COLORTERM: "truecolor" },
  });
  try {
    const ui = await stage.tui([], { columns: 96, rows: 60 });
    await ui.submit('/loop --until "npm test" --max-cost 5 Fix the failing tests');
    await ui.waitFor((text) => text.includes("● 2/10") && text.includes("From the loop"));
    const rows = ui.screen({ colour: true }).split("\n");
    const first = rows.findLastIndex((row) => row.includes("From the loop")) - 1;
    return rows.slice(first, rows.findLastIndex((row) => row.includes("────")) + 1).join("\n");
  } finally {
    await stage.close();
  }
}

const executablePath = findChromium();
if (!executablePath) throw new Error("This needs Chromium, Chrome or Edge.");
const html = new AnsiUp().ansi_to_html(await screen());
const browser = await chromium.launch({ executablePath, args: ["--disable-lcd-text"] });
try {
  const page = await browser.newPage();
  await page.setContent(`<style>${STYLE}</style><pre>${html}</pre>`);
  await page.locator("pre").screenshot({ path: PICTURE });
  console.log(`Wrote ${PICTURE}`);
} finally {
  await browser.close();
}
