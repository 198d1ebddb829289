import { expect, it } from "vitest";
import { checkTestsExist } from "../../extensions/qa/test-existence.ts";
import { fileKinds } from "../../extensions/qa/test-index.ts";
import { scratch } from "../support/scratch.ts";

async function check(source, others, { changed = [source], config = {} } = {}) {
  return checkTestsExist({ project: scratch({ [source]: "code", ...others }).dir, changed }, fileKinds(config));
}

it.each([
  ["src/cart.ts", { "test/cart.test.ts": "x" }],
  ["src/cart/index.ts", { "test/cart.spec.ts": "x" }],
  ["src/cart/index.ts", { "src/cart/__tests__/index.test.ts": "x" }],
  ["src/PriceTag.tsx", { "src/price-tag.test.tsx": "x" }],
  ["src/cart.ts", { "test/shop.test.ts": 'import { add } from "../src/cart.js";' }],
  ["src/lib/cart.ts", { "test/shop.test.ts": 'import { add } from "@/lib/cart";' }],
  ["index.js", { "test/shop.js": 'const shop = require("..");' }],
  ["bin/cli.js", { "test/run.test.js": 'spawn("node", ["bin/cli.js"])' }],
  ["shop/cart.py", { "tests/test_cart.py": "x" }],
  ["shop/cart.py", { "tests/test_all.py": "from shop import (\n  tax,\n  cart,\n)" }],
  ["shop/cart.py", { "tests/test_all.py": "import os\r\nfrom shop.cart import add\r\nx = 1" }],
  ["shop/cart.go", { "shop/all_test.go": "x" }],
  ["src/cart.rs", { "src/cart.rs": "mod tests {\n  #[tokio::test]\n  fn adds() {} }" }],
  ["src/cart.rs", { "tests/all.rs": "use shop::cart::add;" }],
  ["src/main/java/Cart.java", { "src/test/java/ShopTest.java": "new Cart()" }],
])("%s is tested by %j", async (source, others) => expect((await check(source, others)).status).toBe("passed"));

it.each([
  ["src/cart.ts", {}],
  ["src/cart.ts", { "test/tax.test.ts": 'import "../src/tax.ts"; it("cart", () => {})' }],
  ["src/cart.ts", { "test/cart.test.ts": " \n" }],
  ["src/cart.ts", { "test/fixtures/cart.ts": "x", "test/cart.json": "{}" }],
  ["src/cart.ts", { "node_modules/a/cart.test.ts": "x" }],
  ["src/cart/index.ts", { "src/tax/index.test.ts": 'import "./index.ts"' }],
  ["shop/cart.py", { "tests/test_tax.py": "import tax\ncart = []" }],
  ["shop/cart.go", { "tax/cart_test.go": "x" }],
])("%s is not tested by %j", async (source, others) => {
  expect(await check(source, others)).toEqual({
    status: "failed",
    findings: [expect.stringContaining(`${source} changed and has no test`)],
  });
});

it("counts a test that changed in the same task, unless it is empty or gone", async () => {
  const changed = ["src/cart.ts", "test/flow.test.ts"];
  const statuses = [{ "test/flow.test.ts": "x" }, { "test/flow.test.ts": "" }, {}].map((files) =>
    check("src/cart.ts", files, { changed }),
  );
  expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual(["passed", "failed", "failed"]);
});

it("asks for no test when no source changed", async () => {
  expect(
    (await check("README.md", { "vite.config.ts": "x" }, { changed: ["README.md", "vite.config.ts", "gone.ts"] }))
      .status,
  ).toBe("skipped");
});

it.each([
  [{}, "failed"],
  [{ test_directory: "./checks/" }, "passed"],
  [{ test_directory: ".", test_patterns: { backend: ["*.check.js"] } }, "passed"],
  [{ test_patterns: ["checks/**"] }, "passed"],
  [{ test_directory: "src" }, "failed"],
])("with qa_config %j, a test in an unusual place has %s", async (config, status) => {
  expect((await check("src/cart.js", { "checks/a.check.js": 'require("../src/cart")' }, { config })).status).toBe(
    status,
  );
});
