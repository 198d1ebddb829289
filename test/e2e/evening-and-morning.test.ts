// The night that the README begins with, typed in Pi's terminal: no flag is given, and no file is edited by hand.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { shopNightScript } from "../support/shop-night.ts";
import { SHOP, SHOP_PRICE } from "../support/shop.ts";
import { PACKAGE_ROOT, PI_LINES, stage } from "../support/stage.ts";
import { taskOf } from "../support/task-loops.ts";
import { loopsOf } from "../support/worktrees.ts";

const LONG = { timeoutMs: 280_000 };
const WINDOW = { ...LONG, rows: 60 };

/** Without times, which differ from run to run. */
const rowsOf = (text: string) =>
  text
    .replace(/ · \d+(?:ms|s|m)(?:\d+s)? · /g, " · ")
    .split("\n")
    .flatMap((row) => row.trim() || []);

/** The `text` blocks of a page, each as its rows. */
function screensOn(page: string): string[][] {
  const blocks = readFileSync(join(PACKAGE_ROOT, page), "utf8").matchAll(/^```text\n(.*?)^```$/gms);
  return [...blocks].map(([, block]) => rowsOf(block!));
}

describe.each(PI_LINES)("on the %s Pi", (line) => {
  it("a night starts from one sentence, and triage takes it to a merge", { timeout: 600_000 }, async () => {
    const user = await stage({ line, files: SHOP, script: shopNightScript, price: SHOP_PRICE });
    const seen: string[] = [];
    const [night, triage] = screensOn("README.md").map(([typed]) => typed!.replace(/^> /, ""));

    const evening = await user.tui([], WINDOW);
    await evening.submit(night!);
    seen.push(await evening.waitFor("in the background, in a copy"));
    await evening.choose("Start");
    seen.push(await evening.waitFor("npm test passes."));
    evening.keys("C-d");
    expect(await evening.exitCode()).toBe(0);
    expect((await user.run("ralph", ["log", "--follow"], LONG)).code).toBe(5);
    expect(user.exists("src/orders.js")).toBe(false);

    const morning = await user.tui([], WINDOW);
    async function type(question: string, answer: string) {
      await morning.waitFor((screen) => screen.includes(question) && screen.includes("submit"));
      await morning.submit(answer);
    }
    await morning.submit(triage!);
    seen.push(await morning.waitFor("Open a pull request"));
    await morning.choose("T4  Email receipts");
    await morning.choose("Answer");
    await type("Which address should receipts come from?", "Use shop@example.com");
    await morning.choose("T3  Export to CSV");
    seen.push(await morning.waitFor("See the diff"));
    await morning.choose("Ask for a change");
    await type("What should change", "Separate the cells with semicolons");
    await morning.choose("T5  Add a search box");
    await morning.choose("Drop it");
    await morning.choose("Add a task");
    await type("The new task", "Show the total of all orders");
    await morning.waitFor(/2 of 6 tasks done · Resume gives[^]*Open +T6 +Show the total/);
    const runsBefore = user.model.runs().length;
    await morning.choose("Resume");
    seen.push(await morning.waitFor(/Verified +T6 [^]*Open a pull request/, LONG.timeoutMs));
    await morning.choose("Merge");
    seen.push(await morning.waitFor(/Merged ralph\/tasks into main[^]*Not verified:/));

    expect(user.read("src/mail.js")).toContain("shop@example.com");
    expect(user.read("src/csv.js")).toContain('join(";")');
    expect(user.exists("src/total.js")).toBe(true);
    expect(user.exists("src/search.js")).toBe(false);
    expect(user.model.runs().slice(runsBefore).map(taskOf).join()).not.toContain("search");
    expect(user.sh("git status --short src test")).toBe("");
    await expect.poll(() => loopsOf(user), { timeout: 30_000 }).toEqual([]);

    // What the manual shows of this night was really on the screen.
    const printed = new Set([`> ${night}`, `> ${triage}`, ...seen.flatMap(rowsOf)]);
    for (const page of ["README.md", "docs/first-night.md"])
      expect(
        screensOn(page)
          .flat()
          .filter((row) => !printed.has(row)),
        page,
      ).toEqual([]);
  });
});
