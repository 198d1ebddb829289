import fc from "fast-check";
import { expect, test } from "vitest";
import { dependencyFaults } from "../../../extensions/core/project/task-graph.ts";

const faults = (graph) => dependencyFaults(Object.entries(graph).map(([id, dependsOn]) => ({ id, dependsOn })));
const cycle = (ids) => `These tasks depend on each other in a cycle: ${ids}.`;

test.each([
  ["a diamond that points forward", { a: ["b", "c"], b: ["d"], c: ["d"], d: [] }, []],
  ["a missing id, named twice", { a: ["x", "x"] }, ["Task a depends on x, which does not exist."]],
  ["a task that needs itself", { a: ["a"] }, ["Task a depends on itself."]],
  ["a cycle, without the task that leads to it", { a: ["b"], b: ["c"], c: ["b"] }, [cycle("b -> c -> b")]],
  ["two cycles", { a: ["b"], b: ["a"], c: ["d"], d: ["c"] }, [cycle("a -> b -> a"), cycle("c -> d -> c")]],
])("%s", (_, graph, expected) => {
  expect(faults(graph)).toEqual(expected);
});

test("a very long cycle gets one short sentence", () => {
  const nodes = Array.from({ length: 50_000 }, (_, n) => ({ id: `${n}`, dependsOn: [`${(n + 1) % 50_000}`] }));
  expect(dependencyFaults(nodes)).toEqual([
    cycle("0 -> 1 -> 2 -> 3 -> 4 -> 5 -> 6 -> 7 -> 8 -> 9 -> 10 -> 11 -> 49988 more -> 0"),
  ]);
});

test("there is no fault exactly when every task can be reached in some order", () => {
  const graphs = fc.array(fc.array(fc.nat(5).map(String), { maxLength: 2 }), { maxLength: 7 });
  const property = fc.property(graphs, (needs) => {
    const nodes = needs.map((dependsOn, n) => ({ id: `${n}`, dependsOn }));
    const done = new Set();
    for (let round = 0; round < nodes.length; round++) {
      for (const node of nodes) if (node.dependsOn.every((id) => done.has(id))) done.add(node.id);
    }
    expect(dependencyFaults(nodes).length === 0).toBe(done.size === nodes.length);
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
