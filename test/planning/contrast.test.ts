import fc from "fast-check";
import { expect, it } from "vitest";
import { contrastRatio, findColours, parseColour } from "../../extensions/planning/contrast.ts";

it.each([
  ["#000", "#fff", 21],
  ["#767676", "white", 4.54],
  ["#777777", "#FFFFFF", 4.47],
  ["rgb(255, 0, 0)", "#fff", 3.99],
  ["hsl(240deg 100% 50%)", "#fff", 8.59],
  ["rgba(0, 0, 0, 0.5)", "#fff", 3.97],
  ["#000", "#0000", 21],
])("%s on %s is %s", (text, background, ratio) => {
  expect(contrastRatio(parseColour(text), parseColour(background))).toBe(ratio);
});

it.each(["", "#12", "#12345", "#ggg", "rgb(1, 2)", "rgb(var(--a), 1, 2)", "oklch(0.5 0.1 20)", "primary", "blue"])(
  "%j is no colour",
  (text) => {
    expect(parseColour(text)).toBeUndefined();
  },
);

it("finds colours in prose, and no anchors or entities", () => {
  expect(findColours("`#1A2b3c`, rgb(0 0 0 / 50%), /#add, &#123; #facet #bad-link")).toEqual([
    "#1A2b3c",
    "rgb(0 0 0 / 50%)",
  ]);
});

it("is symmetric for solid colours, and between 1 and 21", () => {
  const solid = fc.tuple(fc.nat(255), fc.nat(255), fc.nat(255)).map((channels) => `rgb(${channels.join()})`);
  const holds = (a, b) =>
    contrastRatio(a, b) === contrastRatio(b, a) && contrastRatio(a, b) >= 1 && contrastRatio(a, b) <= 21;
  fc.assert(fc.property(solid, solid, holds), { seed: 1 });
});

it("spells a colour one way, however it was written", () => {
  const written = [" White ", "#FFF", "#ffffffff", "RGB(255 255 255)", "hsl(0, 0%, 100%)"];
  expect(new Set(written.map(parseColour))).toEqual(new Set(["rgb(255, 255, 255)"]));
});
