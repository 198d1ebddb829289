// npx jiti scripts/pictures/report.ts: makes docs/images/report.png from a real loop with a scripted model.
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { RECORDS } from "../../extensions/core/project/own-paths.ts";
import { findChromium } from "../../extensions/qa/chromium.ts";
import { PACKAGE_ROOT } from "../../test/support/hosts.ts";
import type { Answer } from "../../test/support/model.ts";
import { openStage } from "../../test/support/open-stage.ts";
import { CLAIM, bash, call, perRun } from "../../test/support/replies.ts";

const PICTURE = join(PACKAGE_ROOT, "docs", "images", "report.png");
const MAX_BYTES = 200_000;
const LOOP = '/loop --check "node check.mjs" --max 6 --max-cost 5 Add discounts, tax and refunds to the receipt';

const files = {
  "receipt.mjs": "export function total(cents) {\n  return Math.round(cents);\n}\n",
  "check.mjs": `import { total } from "./receipt.mjs";
if (total(999.4) !== 999) {
  console.log(\`FAIL totals are whole cents: expected 999, got \${total(999.4)}\`);
  process.exitCode = 1;
}
`,
};

const edit = (oldText: string, newText: string) => call("edit", { path: "receipt.mjs", edits: [{ oldText, newText }] });
const says = (text: string, tokens: number): Answer => ({ text, usage: { input: tokens, output: tokens / 20 } });

const script = perRun(
  [
    bash("echo 'export const discount = (cents, rate) => cents * rate;' > discount.mjs"),
    says("Added discounts.", 42_000),
  ],
  [bash("echo 'export const tax = (cents) => cents * 0.2;' > tax.mjs"), says("Added sales tax.", 36_000)],
  [edit("Math.round(cents)", "Math.max(0, cents)"), says(`Refunds never go below zero.\n\n${CLAIM}`, 68_000)],
  [bash("git reset --hard"), says("I could not find the cause.", 52_000)],
  [bash("echo '// Whole cents.' >> tax.mjs"), says("Looked for the fault in the tax.", 46_000)],
  says("The tax is not at fault.", 30_000),
);

const executablePath = findChromium();
if (!executablePath) throw new Error("This needs Chromium, Chrome or Edge.");
const stage = await openStage({ files, script, price: { input: 3, output: 15 } });
try {
  const loop = await stage.headless(LOOP);
  const report = await stage.ralph("report");
  if (report.code !== 0) throw new Error(`${loop.stderr}${report.stderr}`);
  // Coloured fringes on letters would suit one kind of screen only, and add a third to the size.
  const browser = await chromium.launch({ executablePath, args: ["--disable-lcd-text"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1060, height: 800 } });
    await page.goto(pathToFileURL(stage.path(RECORDS.report)).href);
    // Down to the iteration after the one that broke the check, and what the guard blocked in it.
    const last = await page.locator(".round:has(#iteration-4)").boundingBox();
    if (!last) throw new Error(`The loop ended early:\n${loop.stderr}`);
    const png = await page.screenshot({
      fullPage: true,
      clip: { x: 0, y: 0, width: 1060, height: last.y + last.height },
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
