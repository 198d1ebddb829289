// npx jiti scripts/pictures/widget.ts: makes docs/images/widget.png from a real Pi's screen, with a scripted model.
import { join } from "node:path";
import { AnsiUp } from "ansi_up";
import { chromium } from "playwright-core";
import { findChromium } from "../../extensions/qa/chromium.ts";
import { PACKAGE_ROOT, PI_LINES } from "../../test/support/hosts.ts";
import type { Answer } from "../../test/support/model.ts";
import { openStage } from "../../test/support/open-stage.ts";
import { CLAIM, HANG, perRun, write } from "../../test/support/replies.ts";

const PICTURE = join(PACKAGE_ROOT, "docs", "images", "widget.png");
// tmux trims the ends of rows, which would leave a background ragged.
const STYLE = `span { background: none !important }
pre { margin: 0; padding: 16px; width: fit-content; background: #16181d; color: #d8dee9; font: 14px/1.35 monospace }`;

const files = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node check.js" } }),
  "maths.js": "export const mul = (a, b) => a * b;\n",
  "check.js": `import { mul } from "./maths.js";
if (mul(2, 3) !== 6) {
  console.log(\`FAIL mul(2, 3) returned \${mul(2, 3)}\`);
  process.exitCode = 1;
}
`,
};

const says = (text: string): Answer => ({ text, usage: { input: 38_000, output: 1500 } });
const script = perRun(
  [write("parse.js", "export const parse = Number;\n"), says("Added the parser.")],
  [write("format.js", "export const format = String;\n"), says("Added the formatter.")],
  [write("maths.js", "export const mul = (a, b) => a + b;\n"), says(`Simplified the maths.\n\n${CLAIM}`)],
  HANG,
);

async function screen(): Promise<string> {
  const stage = await openStage({
    line: PI_LINES.at(-1),
    files,
    script,
    price: { input: 3, output: 15 },
    settings: { theme: "dark" },
    env: { COLORTERM: "truecolor" },
  });
  try {
    const ui = await stage.tui([], { columns: 96, rows: 30 });
    await ui.submit('/loop --check "npm test" --max-cost 5 Build the calculator');
    await stage.model.run(4);
    await ui.waitFor((text) => text.includes("● 4/10") && text.includes("From the loop"));
    const rows = ui.screen({ colour: true }).split("\n");
    const first = rows.findIndex((row) => row.includes("From the loop")) - 1;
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
