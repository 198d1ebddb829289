// Types the manual's `console` examples, and holds what they show to what is really printed.
import { readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { BROKEN_SHOP, SHOP, SHOP_PLAN, SHOP_PRICE, shopScript } from "../support/shop.ts";
import { PACKAGE_ROOT, PI_LINES, RALPH_BIN, stage } from "../support/stage.ts";

const WITH_PLAN = { ...SHOP, "tasks.md": SHOP_PLAN };
/** The project in which a page's examples are typed, one after another. */
const PROJECTS = {
  "README.md": BROKEN_SHOP,
  "docs/attempts.md": SHOP,
  "docs/background.md": WITH_PLAN,
  "docs/changing.md": WITH_PLAN,
  "docs/guard.md": SHOP,
  "docs/limits.md": WITH_PLAN,
  "docs/loop.md": BROKEN_SHOP,
  "docs/qa.md": SHOP,
  "docs/snapshots.md": BROKEN_SHOP,
  "docs/state-files.md": SHOP,
  "docs/task-lists.md": WITH_PLAN,
  "docs/verified.md": WITH_PLAN,
};

/** Without times, which differ from run to run. */
const linesOf = (text) =>
  text
    .replace(/ · \d+(?:ms|s|m|h)(?: \d+[sm])? · /g, " · ")
    .split("\n")
    .flatMap((line) => line.trim() || []);

function examplesOn(page) {
  const blocks = readFileSync(join(PACKAGE_ROOT, page), "utf8").matchAll(/^```console\n(.*?)^```$/gms);
  const steps = [...blocks].flatMap(([, block]) => block.split(/^(?=[>$] )/m)).map(linesOf);
  return steps.map(([typed, ...shown]) => ({ inPi: typed.startsWith(">"), typed: typed.slice(2), shown }));
}

/** Examples leave lines out, but keep their order. */
function missingFrom(printed, shown) {
  const lines = linesOf(printed);
  let from = 0;
  return shown.filter((line) => (from = lines.indexOf(line, from) + 1) === 0);
}

describe.each(PI_LINES)("on the %s Pi", (line) => {
  it.each(Object.entries(PROJECTS))("%s shows what is printed", async (page, files) => {
    const user = await stage({ line, files, script: shopScript, price: SHOP_PRICE });
    symlinkSync(RALPH_BIN, user.bin.path("ralph"));
    let pi;
    for (const { inPi, typed, shown } of examplesOn(page)) {
      if (!inPi) {
        const { stdout } = await user.run("bash", ["-c", `${typed} 2>&1`]);
        expect(missingFrom(stdout, shown), stdout).toEqual([]);
        continue;
      }
      pi ??= user.rpc();
      const earlier = pi.notices().length;
      await pi.prompt(typed);
      await pi.until(() => missingFrom(pi.notices().slice(earlier).join("\n"), shown).length === 0);
      if (typed.includes("--background")) await user.ralph("log", "--follow");
    }
  });
});

it("leaves no page with an example out", () => {
  const pages = readdirSync(join(PACKAGE_ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
  expect(["README.md", ...pages].filter((page) => examplesOn(page).length > 0)).toEqual(Object.keys(PROJECTS));
});
