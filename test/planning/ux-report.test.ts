import { expect, it } from "vitest";
import { PLANS } from "../../extensions/planning/plans.ts";
import { computeFindings } from "../../extensions/planning/ux-report.ts";
import { scratch } from "../support/scratch.ts";

const REPORT = ".agent/UX_VALIDATION_REPORT.md";
const CONTRACT = {
  models: { Flight: { code: "string" }, Token: {} },
  apis: [{ method: "GET", path: "/api/flights/{id}" }],
};

function design(book, page = {}, defaults = {}) {
  return scratch({
    ".agent/CONTEXT.json": JSON.stringify(CONTRACT),
    ".agent/BRAND_BOOK.md": book,
    ".agent/UI_SPEC.json": JSON.stringify({
      global_defaults: defaults,
      pages: [{ path: "/", requires: [{ role: "main" }], ...page }],
    }),
  });
}
const lines = (project, start) =>
  computeFindings(project.dir)
    .split("\n")
    .filter((line) => line.startsWith(start));
const contrast = (...parts) => lines(design(...parts), "| ").slice(1);

it.each([
  [
    "tables",
    "| Token | Value |\n|---|---|\n| `text` | `#777` |\n| background | #fff |\n\n| Text | Background |\n|:--|--|\n| text | background |",
  ],
  ["a list", "- **Text:** #777 (body copy)\r\n- **Background** (#fff)\r\n"],
  ["CSS", "```css\n:root { --color-text: #777; --color-background: #fff; }\n```"],
  ["one sentence", "Text #777, background #fff."],
  ["prose", "1. Text: #777\n2. Background: #fff\n\nRely on it: put `text` on `background`."],
])("computes contrast from %s", (_, book) => {
  expect(contrast(book)).toEqual(["| text (#777) | background (#fff) | 4.47:1 | 4.5:1 | **FAIL** |"]);
});

it("lets large text pass at 3 to 1, keeps themes apart, and guesses no value", () => {
  const book = `| Token | Light | Dark |\n|-|-|-|\n| ink | #777 | #fff |\n| paper | #fff | #000 |
\n| Text | Background | Size |\n|-|-|-|\n| ink | paper | large |\n| accent | paper | normal |`;
  expect(contrast(book)).toEqual([
    "| ink (#777) | paper (#fff) | 4.47:1 | 3:1 | pass |",
    "| ink (#fff) | paper (#000) | 21.00:1 | 3:1 | pass |",
    '| accent | paper | not computed | 4.5:1 | "accent" has no hex, rgb or hsl value |',
  ]);
});

it("pairs on-colours with their own background, and takes pairs from the UI spec", () => {
  expect(contrast("primary: #00f\nonPrimary: #fff", { badge: { color: "#000", background: "primary" } })).toEqual([
    "| on-primary (#fff) | primary (#00f) | 8.59:1 | 4.5:1 | pass |",
    "| #000 | primary (#00f) | 2.44:1 | 4.5:1 | **FAIL** |",
  ]);
});

it("finds where the UI spec disagrees with the contract and the brand book, and only there", () => {
  const page = {
    data: ["Flight.code", "Flight.gate", "Plane.seats"],
    apis: ["GET /api/flights/:code", "POST /api/book"],
    states: { error: "In #f00" },
  };
  const defaults = {
    colors: { primary: "#0000aa", text: "rgb(17, 17, 17)" },
    font: "'Comic Neue', cursive",
    heading: { fontFamily: "Inter" },
  };
  expect(lines(design("Primary: #00f\nText: #111\nSet in Inter.", page, defaults), "- ")).toEqual([
    "- pages[0].data uses Flight.gate, but the contract's Flight has no such field.",
    "- pages[0].data uses the model Plane, which the contract does not have.",
    "- pages[0].apis calls POST /api/book, which is not among the contract's apis.",
    "- No page mentions the contract's model Token. That is right only if users never see it.",
    "- global_defaults.colors.primary is #0000aa, but the brand book's primary is #00f.",
    "- global_defaults.font uses the font Comic Neue, which the brand book does not name.",
    "- pages[0].states.error uses #f00, which is not in the brand book.",
  ]);
});

it("puts the computed findings into the report once, whatever the agent wrote", () => {
  const project = design("Text: #777\nBackground: #fff");
  const { faults, finish, prompt } = PLANS.ux_validation;
  const browser = { name: "visual_semantic", status: "failed", findings: ["/: the page threw"] };
  expect(prompt(project.dir, "", browser)).toMatch(/4.47:1[^]*the page threw/);
  project.write(REPORT, "# Report\n");
  expect(faults(project.dir)).toEqual([`${REPORT}: it holds no review. Write your findings.`]);

  project.write(REPORT, "## Verdict\n\nAll fine.\n");
  expect(faults(project.dir)).toEqual([]);
  finish(project.dir, browser);
  const once = project.read(REPORT);
  expect(once).toMatch(/^## Verdict\n\nAll fine.[^]*4.47:1[^]*Browser: failed\n- \/: the page threw/);
  finish(project.dir, browser);
  expect(project.read(REPORT)).toBe(once);
});
