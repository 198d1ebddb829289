import assert from "node:assert/strict";
import { test } from "node:test";
import { discounted, dollars, subtotal } from "../receipt.js";

test("the subtotal counts quantities", () => {
  assert.equal(
    subtotal([
      { cents: 250, quantity: 2 },
      { cents: 100, quantity: 1 },
    ]),
    600,
  );
});

test("a discount is a percentage, rounded to the cent", () => {
  assert.equal(discounted(999, 10), 899);
});

test("dollars have two decimals", () => {
  assert.equal(dollars(1250), "$12.50");
});
