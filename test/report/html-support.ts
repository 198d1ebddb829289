import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findChromium } from "../../extensions/qa/browser/chromium.ts";
import { accessibilityFaults } from "../../extensions/qa/browser/in-page.ts";
import type { Stage } from "../support/stage.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** Runs `ralph report`, and returns the path of the page. */
export async function report(project: Stage, ...args: string[]) {
  const { code, stdout, stderr } = await project.ralph("report", ...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return /^Wrote (.*)\n$/.exec(stdout)![1]!;
}

/** The agent is a shell script, in which $n counts the iterations. */
export async function agentLoop(project: Stage, script: string, ...flags: string[]) {
  project.home.write("agent.sh", `echo >> ~/runs; n=$(($(wc -l < ~/runs))); cat > /dev/null\n${script}\n`);
  return project.ralph("loop", "--agent", "bash ~/agent.sh", ...flags, "Do the job");
}

/** One Chromium for the tests of a `describe`. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
  });
  afterAll(() => browser?.close());

  /** With `bypassCSP`, only the page's own escaping stands between a text and the browser. */
  return async function open(file: string, { bypassCSP = false } = {}) {
    const context = await browser.newContext({ offline: true, bypassCSP });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    const address = pathToFileURL(file).href;
    const complaints: string[] = [];
    page.on("request", (request) => {
      if (request.url() !== address && !request.url().startsWith("data:")) complaints.push(request.url());
    });
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    await page.goto(address);
    return {
      page,
      /** Requests, console messages and errors. A breach of the page's policy is one too. */
      complaints,
      /** The text of each match, folded or not, with its spacing evened out. */
      texts: async (selector: string) =>
        (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim()),
    };
  };
}

/** Unfolded, it has no serious accessibility fault in either scheme, and fits a phone. */
export async function expectReadable(page: Page): Promise<void> {
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  await page.evaluate(AXE);
  const backgrounds = new Set();
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 375],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    expect(await page.evaluate(accessibilityFaults)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  expect(backgrounds.size).toBe(2);
}

/** Each mark's value as a person would read it off the axis: from pixels and the labels alone. */
export function readChart(page: Page, id: string): Promise<number[]> {
  return page.locator(`#${id}`).evaluate((chart) => {
    const ticks = [...chart.querySelectorAll(".ticks span")].map((tick) => ({
      value: parseFloat(tick.textContent.replace("$", "")),
      y: tick.getBoundingClientRect().y,
    }));
    const [top, bottom] = [ticks[0]!, ticks.at(-1)!];
    return [...chart.querySelectorAll("rect, circle")].map((mark) => {
      const box = mark.getBoundingClientRect();
      const y = mark.tagName === "rect" ? box.top : box.top + box.height / 2;
      if (top === bottom) return Math.abs(y - top.y) < 1 ? top.value : NaN;
      return bottom.value + ((bottom.y - y) / (bottom.y - top.y)) * (top.value - bottom.value);
    });
  });
}
