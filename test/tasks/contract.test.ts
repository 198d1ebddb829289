import { expect, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { missingFields, readContract } from "../../extensions/tasks/contract.ts";
import { scratch } from "../support/scratch.ts";
import { json } from "./lists.ts";

const FILE = ".agent/CONTEXT.json";
const task = {
  title: "Show a board",
  details: "Context scope: airports",
  tags: ["api"],
  requiredFields: { Flight: ["gate", "departure_time: date"] },
};

test("a small contract is given whole, and a missing one is none", () => {
  const { dir } = scratch({
    [FILE]: json({ project_name: "Fly", models: { User: { id: "int" } }, rules: ["No secrets"] }),
  });
  expect(readContract(dir, task)).toBe(
    "- project_name: Fly\n- models:\n  - User:\n    - id: int\n- rules:\n  - No secrets",
  );
  expect(readContract(scratch().dir)).toBeUndefined();
});

test("a big contract is narrowed to the task", () => {
  const filler = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`Filler${n}`, { padding: "é".repeat(20) }]));
  const models = { ...filler, Airport: { code: "str" }, Flight: { gate: "str" } };
  const { dir } = scratch({ [FILE]: json({ models, apis: ["GET /flights"], rules: ["No secrets"] }) });
  expect(readContract(dir, task)).toMatch(
    /^- models:\n {2}- Airport:\n.*\n {2}- Flight:\n.*\n- apis:\n {2}- GET \/flights\n- rules:\n {2}- No secrets\nShortened; .* models.Filler0, .* and 388 more\.$/,
  );
  expect(readContract(dir)).toContain("No secrets");
  expect(Buffer.byteLength(readContract(dir))).toBeLessThanOrEqual(8000);
});

test.each([
  ['{\n"a" 1}', `${FILE}:2: not valid JSON (colon expected).`],
  ["[1]", `${FILE}:1: the contract must be a JSON object.`],
])("a broken contract is refused: %j", (text, message) => {
  expect(() => readContract(scratch({ [FILE]: text }).dir)).toThrow(new Refusal(message));
});

test.each([
  ["src/a.ts", "const url = 'http://x/*'; flight.gate", true],
  ["src/a.go", "type Flight struct { Gate string }", true],
  ["db/schema.sql", "create table flight (gate text)", true],
  ["a.py", 'run("""\nselect gate\n""")', true],
  ["src/a.ts", "navigate(); gateway; gate_id", false],
  ["src/a.ts", "// gate\n/* a\n gate */", false],
  ["a.py", '# gate\nclass Flight:\n    """Has a\n    gate."""', false],
  ["db/schema.sql", "-- gate", false],
  ["index.html", "<!-- gate -->", false],
  ["src/a.test.ts", "gate", false],
  ["README.md", "gate", false],
  [".agent/a.js", "gate", false],
  ["node_modules/a/a.js", "gate", false],
])("a field in %s, as %j: %s", (path, text, found) => {
  const { dir } = scratch({ [path]: text, "src/time.js": "departureTime" });
  expect(missingFields(dir, task, [])).toEqual(found ? [] : ["Flight.gate"]);
  expect(missingFields(dir, task, [path, "gone.js"])).toEqual([
    ...(found ? [] : ["Flight.gate"]),
    "Flight.departure_time: date",
  ]);
});
