// The small project of the manual's examples and pictures, and a scripted model that works on it.
import type { Answer, Reply } from "./model.ts";
import { CLAIM, bash, write } from "./replies.ts";
import type { Request } from "./requests.ts";
import { taskOf, writeAll } from "./task-loops.ts";

const price = (sum: string) => `export const discounted = (price, rate) => ${sum};\n`;
const priceTest = (expected: number) => `import assert from "node:assert";
import { test } from "node:test";
import { discounted } from "../src/price.js";
test("takes a tenth off", () => assert.equal(discounted(12.35, 0.1), ${expected}));
`;
const [RIGHT, WRONG] = ["price * (1 - rate)", "price * rate"];

export const SHOP = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "src/price.js": price(RIGHT),
  "test/price.test.js": priceTest(12.35 * (1 - 0.1)),
};
export const BROKEN_SHOP = { ...SHOP, "src/price.js": price(WRONG) };
export const SHOP_PRICE = { input: 3, output: 15 };

export const says = (text: string, tokens = 40_000): Answer => ({
  text,
  usage: { input: tokens, output: tokens / 20 },
});
/** A module with one function, and a test of it. */
export const adds = (name: string, code: string, title: string, check: string) =>
  writeAll({
    [`src/${name}.js`]: `export const ${name} = ${code};\n`,
    [`test/${name}.test.js`]: `import assert from "node:assert";
import { test } from "node:test";
import { ${name} } from "../src/${name}.js";
test("${title}", () => assert.deepEqual(${check}));
`,
  });

const SHORTER = [
  ["export const discounted = (p, r) => p * (1 - r);\n", "Shortened the names."],
  ["export const discounted = (p) => p;\n", "Dropped the rate."],
  ["export const discounted=(p,r)=>p*(1-r)\n", "Took out the spaces."],
] as const;

function stepsFor(request: Request): Reply[] {
  const { text } = request;
  if (text.includes("<verdict>"))
    return [
      says(
        text.includes("Round prices")
          ? "The task asks for this.\n<verdict>PASS</verdict>"
          : "The test now expects the wrong price.\n<verdict>FAIL</verdict>",
        9000,
      ),
    ];
  if (text.includes("Tidy the docs"))
    return request.run === 1
      ? [write("README.md", "# Shop\n"), says("Gave the README a title.")]
      : [bash("cat README.md"), says(`The docs are tidy.\n${CLAIM}`, 20_000)];
  if (text.includes("Fix the failing tests"))
    return text.includes("A reviewer refused")
      ? [writeAll(SHOP), says("The discount was the amount off, not the price.")]
      : [write("test/price.test.js", priceTest(12.35 * 0.1)), says("Updated the expected price.", 39_000)];
  if (text.includes("Make the search fast")) return [says("I could not find what is slow.", 10_000)];
  if (text.includes("Shorten src/price.js")) {
    const [source, words] = SHORTER[(request.run - 1) % SHORTER.length]!;
    return [write("src/price.js", source), says(words)];
  }
  switch (/T\d/.exec(taskOf(request))?.[0]) {
    case "T1":
      return [
        adds("orders", "(all) => all.toReversed()", "lists the newest first", "orders([1, 2]), [2, 1]"),
        says(`Orders are listed, newest first.\n${CLAIM}`),
      ];
    case "T2":
      return [
        writeAll({ "src/price.js": price(`Math.ceil(${RIGHT} * 100) / 100`), "test/price.test.js": priceTest(11.12) }),
        says(`Prices are rounded up to whole cents.\n${CLAIM}`, 55_000),
      ];
    case "T3":
      return [
        adds("csv", '(cells) => cells.join(",")', "joins with commas", 'csv([1, 2]), "1,2"'),
        says(`Added the export.\n<concern>Dates before 1970 are not handled.</concern>\n${CLAIM}`, 70_000),
      ];
    case "T4":
      return text.includes("Answer: ")
        ? [
            adds(
              "mail",
              '(to) => ({ from: "shop@example.com", to })',
              "comes from the shop",
              'mail("a").from, "shop@example.com"',
            ),
            says(`Receipts are sent.\n${CLAIM}`),
          ]
        : [says("Which address should receipts come from?\n<promise>BLOCKED</promise>", 15_000)];
    default:
      return text.includes("Proof is missing")
        ? [adds("search", "() => []", "searches", 'typeof search, "function"'), says(`It is tested.\n${CLAIM}`, 20_000)]
        : [write("src/search.js", "// TODO\n"), says(`Added the search.\n${CLAIM}`, 45_000)];
  }
}

export const shopScript = (request: Request) => stepsFor(request).at(request.results === 0 ? 0 : -1)!;

export const SHOP_PLAN = `- [ ] T1 List orders
- [ ] T2 Round prices
- [ ] T3 Export to CSV
- [ ] T4 Email receipts
- [ ] T5 Add a search box
`;
