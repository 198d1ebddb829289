// The messages of a 12-task plan, kept in messages/ to be read as the agent would. `npx vitest run test/prompt -u` renews them.
// pytest.txt and vitest.txt are what those runners printed for two small failing suites.
import { readFileSync, rmSync } from "node:fs";
import { expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";

const TITLES = [
  "Store prices in cents",
  "Take a percentage off",
  "Print a price label",
  "Add up a basket",
  "Round totals",
  "Add postage",
  "Apply coupons",
  "Export to CSV",
  "Import from CSV",
  "Show an empty basket",
  "Print a receipt",
  "Write the README",
];
const items = (from, to) =>
  TITLES.slice(from, to)
    .map((title) => `- [ ] ${title}\n`)
    .join("");
const PLAN = `# Shop\n\n## Goal\n\nA till that a market stall can use without a network.\n\n## Prices\n\n${items(0, 2)}  - Whole cents only; round down.\n${items(2, 5)}\n## Orders\n\n${items(5)}`;

const printed = (runner) => readFileSync(new URL(`${runner}.txt`, import.meta.url), "utf8");
/** It fails, as that runner did, until the file of its name is gone. */
const standIn = (runner) =>
  `test ! -e ${runner}.red || { cat .git/${runner}.txt; exit 1; }; echo "20 passed in 0.1s"\n`;
const steady = (message) =>
  message.replace(/logs\/[\d-]+\/(\d+-\w+)-\w+\.log/g, "logs/ID/$1.log").replace(/^- [\da-f]{7} /gm, "- 1234567 ");

it("a plan's messages say what is needed, and do not grow", async () => {
  const plays = [
    ["touch shop.py", `Prices are whole cents now; see shop.py.\n${CLAIM}`],
    ["touch vitest.red; echo 1 > shop.py; touch .ralph/PAUSE", `Added discount().\n${CLAIM}`],
    ["rm vitest.red pytest.red", `discount() takes a percentage, and rounds down.\n${CLAIM}`],
    ...Array(6).fill(["true", "The label needs a locale, and I cannot find which one the stall uses."]),
  ];
  const user = inProcess({
    files: { "TODO.md": PLAN, "pytest.red": "", "pytest.sh": standIn("pytest"), "vitest.sh": standIn("vitest") },
    script({ run }) {
      const [line, words] = plays[run - 1] ?? [`touch part-${run}`, `Done, in part-${run}.\n${CLAIM}`];
      user.sh(line);
      return words;
    },
  });
  for (const runner of ["pytest", "vitest"]) user.write(`.git/${runner}.txt`, printed(runner));
  const running = user.start("loop", "--tasks --max 20 --check 'sh vitest.sh' --check 'sh pytest.sh'");
  await running.printed(/^Paused/m);
  user.sh("echo mine > notes.md");
  rmSync(user.path(".ralph/PAUSE"));
  const { stderr } = await running.finished();

  const messages = user.model.requests.map(({ text }) => steady(text));
  const kept = {
    "1-first-task": 0,
    "2-next-task": 1,
    "3-refused-after-a-pause": 2,
    "4-after-a-hard-reset": 6,
    "5-last-task": 17,
  };
  for (const [name, at] of Object.entries(kept))
    await expect(`${messages[at]}\n`).toMatchFileSnapshot(`messages/${name}.md`);
  expect(Math.max(...messages.map((message) => Buffer.byteLength(message)))).toBeLessThan(6000);
  expect(stderr).toMatch(/The task "Print a price label" failed.*The agent says: "The label needs a locale/);
});

it("names as many failing tests as fit, and then counts the rest", async () => {
  const check = "seq 500 | sed 's/.*/FAILED tests\\/test_a.py::test_& - assert 0/'; exit 1";
  const user = inProcess({ files: { "check.sh": check } });
  await user.loop("--until 'sh check.sh' --max 1 go");
  const [{ text }] = user.model.requests;
  const named = text.match(/^- tests\/test_a\.py::test_\d+$/gm).length;
  expect([named > 30, Buffer.byteLength(text) < 6000]).toEqual([true, true]);
  expect(text).toMatch(new RegExp(`500 tests fail:[^]*- and ${500 - named} more\n`));
});
