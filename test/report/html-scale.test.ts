import fc from "fast-check";
import { expect, it } from "vitest";
import { scaleFor } from "../../extensions/report/html/scale.ts";

it.each([
  { values: [0, 0.27], ticks: [0, 0.1, 0.2, 0.3] },
  { values: [699, 812], ticks: [650, 700, 750, 800, 850] },
  { values: [-8, 2.5], ticks: [-10, -5, 0, 5] },
  { values: [7, 7], ticks: [7] },
])("labels $values with round numbers", ({ values, ticks }) => {
  expect(scaleFor(values).ticks).toEqual(ticks);
});

it("draws any finite scores inside the chart, the greater never lower", () => {
  const scores = fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(scores, (values) => {
      const heights = values.toSorted((a, b) => b - a).map(scaleFor(values).y);
      expect(heights.every((y) => y >= 0 && y <= 100)).toBe(true);
      expect(heights).toEqual(heights.toSorted((a, b) => a - b));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
