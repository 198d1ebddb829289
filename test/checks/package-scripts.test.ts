import { expect, test } from "vitest";
import { guardedProject } from "./guarded-project.ts";

const manifest = (scripts, rest = {}) => `${JSON.stringify({ name: "app", scripts, ...rest }, null, 2)}\n`;
const SCRIPTS = { test: "npm run unit", unit: "node --test", "lint:js": "eslint .", build: "tsc" };

test.each([
  ["npm test", "package.json", ["test", "unit"]],
  ["CI=1 timeout 60 npm --silent t -- build | tail", "package.json", ["test", "unit"]],
  ["pnpm build && yarn run unit", "package.json", ["build", "unit"]],
  ["bun test; bun run 'build'", "package.json", ["build"]],
  ['bash -c "npx run-s lint:*"', "package.json", ["lint:js"]],
  ["cd sub && npm run unit", "sub/package.json", ["unit"]],
  ["cd sub/deep && npm run unit", "sub/package.json", ["unit"]],
  ["(cd sub; ls) && node --run unit", "package.json", ["unit"]],
  ["npm --prefix ./sub/ run unit", "sub/package.json", ["unit"]],
  ["npm run unit --prefix=sub", "sub/package.json", ["unit"]],
  ["npm run unit -w sub", "sub/package.json", ["unit"]],
  ["pnpm -r unit", "sub/package.json", ["unit"]],
])("%s guards %s: %j", async (check, path, names) => {
  const both = (text) => ({ "package.json": text, "sub/package.json": text });
  const gutted = Object.fromEntries(Object.keys(SCRIPTS).map((name) => [name, "true"]));
  const { agent } = await guardedProject(both(manifest(SCRIPTS)), { checks: [check] });
  const { putBack } = await agent(both(manifest(gutted)));
  const restored = { ...gutted, ...Object.fromEntries(names.map((name) => [name, SCRIPTS[name]])) };
  expect(putBack.map((file) => [file.path, String(file.content)])).toEqual([[path, manifest(restored)]]);
});

test.each([
  [{ ...SCRIPTS, test: "true" }, 'its "test" script was rewritten'],
  [{ ...SCRIPTS, pretest: "echo > a.test.js" }, 'a "pretest" script was added'],
])("only the script goes back, in the file's own layout", async (scripts, reason) => {
  const asSaved = (text) => `\ufeff${text.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`;
  const added = { dependencies: { left: "1" } };
  const { agent } = await guardedProject({ "sub/package.json": asSaved(manifest(SCRIPTS)) }, { prefix: "sub/" });
  const { putBack } = await agent({ "sub/package.json": asSaved(manifest(scripts, added)) });
  expect(putBack).toEqual([
    { path: "sub/package.json", reason, content: Buffer.from(asSaved(manifest(SCRIPTS, added))) },
  ]);
});

test("a removed script is written again", async () => {
  const { agent } = await guardedProject({ "package.json": manifest({ test: "node --test" }) });
  const [{ reason, content }] = (await agent({ "package.json": manifest(undefined) })).putBack;
  expect([reason, String(content)]).toEqual(['its "test" script was removed', manifest({ test: "node --test" })]);
});

test.each([
  ["rm package.json", "deleted"],
  [{ "package.json": "{ // broken\n}" }, "no longer valid JSON"],
  [{ "package.json": '{ "scripts": [] }' }, 'its "test" script was removed'],
  [{ "package.json": '{ "scripts": { "test": "x", "test": "true" } }' }, 'its "test" script was rewritten'],
])("the whole file goes back after %j", async (step, reason) => {
  const { agent } = await guardedProject({ "package.json": manifest({ test: "x" }) });
  expect((await agent(step)).putBack).toEqual([{ path: "package.json", reason }]);
});

test("a script that the agent wrote is its own, until the user changes it", async () => {
  const { agent, user } = await guardedProject({ "package.json": manifest({}) });
  expect((await agent({ "package.json": manifest({ test: "first" }) })).putBack).toEqual([]);
  expect((await agent({ "package.json": manifest({ test: "second" }) })).putBack).toEqual([]);
  await user({ "package.json": manifest({ test: "the user's" }) });
  expect(String((await agent({ "package.json": manifest({ test: "third" }) })).putBack[0].content)).toBe(
    manifest({ test: "the user's" }),
  );
});

test.each([{ unprotect: ["package.json"] }, { checks: ["node --test", "echo npm test"] }])(
  "nothing goes back with %j",
  async (rules) => {
    const { agent } = await guardedProject({ "package.json": manifest(SCRIPTS) }, rules);
    expect((await agent("rm package.json")).putBack).toEqual([]);
  },
);
