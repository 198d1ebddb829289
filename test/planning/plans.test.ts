import { describe, expect, it } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { PLANS } from "../../extensions/planning/plans.ts";
import { uiBrief } from "../../extensions/planning/ui-brief.ts";
import { scratch } from "../support/scratch.ts";

const CONTRACT = {
  project_name: "Flights",
  tech_stack: {},
  models: { Flight: { code: "string" } },
  testing_strategy: "node",
  rules: [],
};
const TASK = { id: "T1", action: "Build it", verification: { command: "npm test" } };
const PAGE = { path: "/", requires: [{ role: "heading" }] };
const NOW = new Date("2026-03-04T05:06:07Z");

function planned(files = {}) {
  const all = {
    "CONTEXT.json": CONTRACT,
    "TASKS.json": [TASK],
    "UI_SPEC.json": { pages: [PAGE] },
    "BRAND_BOOK.md": "Ink: #111",
    ...files,
  };
  const present = Object.entries(all).filter(([, content]) => content !== undefined);
  return scratch(
    Object.fromEntries(
      present.map(([name, data]) => [`.agent/${name}`, typeof data === "string" ? data : JSON.stringify(data)]),
    ),
  );
}

describe("/spec", () => {
  it("accepts every documented shape, with extra keys", () => {
    const tasks = [
      { ...TASK, id: 1, status: "complete", priority: "high", depends_on: ["2"], completed_at: "today" },
      {
        ...TASK,
        id: 2,
        priority: 1,
        context_scope: "src",
        field_requirements: { Flight: ["code"] },
        verification: { type: "test", command: "echo a | grep a" },
      },
    ];
    const contract = `\ufeff// a comment\r\n${JSON.stringify({ ...CONTRACT, apis: {}, standards: 1 })}`;
    expect(PLANS.spec.faults(planned({ "TASKS.json": { tasks, version: 1 }, "CONTEXT.json": contract }).dir)).toEqual(
      [],
    );
  });

  it.each([
    [undefined, " is missing. Write it."],
    ["[\n{", ":2: not valid JSON (close brace expected)."],
    [{}, ': the file must be a list of tasks, or an object with that list under "tasks".'],
    [[], ": the list has no task."],
    [[TASK, null], ": task number 2 must be an object."],
    [[{ ...TASK, id: undefined }], ": task number 1: id is missing."],
    [[{ ...TASK, action: " " }], ": task T1: action must be text that is not empty."],
    [[{ ...TASK, status: "done" }], ": task T1: status must be pending, in_progress, complete or failed."],
    [[{ ...TASK, status: "complete" }], ": every task is complete, so nothing is planned."],
    [[{ ...TASK, verification: { type: "manual" } }], ": task T1: verification.command is missing."],
    [
      [{ ...TASK, verification: "npm test" }],
      ': task T1: verification must be an object such as { "command": "npm test" }.',
    ],
    [[{ ...TASK, verification: { command: "npm test || true" } }], ": task T1: verification.command cannot fail."],
    [[{ ...TASK, verification: { command: "echo done" } }], ": task T1: verification.command cannot fail."],
    [
      [
        { ...TASK, id: 1 },
        { ...TASK, id: "1" },
      ],
      ": more than one task has the id 1.",
    ],
    [[{ ...TASK, depends_on: ["T9"] }], ": Task T1 depends on T9, which does not exist."],
    [
      [
        { ...TASK, depends_on: ["T2"] },
        { ...TASK, id: "T2", depends_on: ["T1"] },
      ],
      ": These tasks depend on each other in a cycle",
    ],
    [
      [{ ...TASK, field_requirements: { Plane: [] } }],
      ": task T1: field_requirements names the model Plane, which the contract lacks",
    ],
    [
      [{ ...TASK, field_requirements: { Flight: ["code", "toString"] } }],
      ": task T1: field_requirements.Flight names toString, which",
    ],
  ])("names the fault in the list %j", (tasks, fault) => {
    expect(PLANS.spec.faults(planned({ "TASKS.json": tasks }).dir)).toEqual([
      expect.stringContaining(`.agent/TASKS.json${fault}`),
    ]);
  });

  it("names the faults of both files, and of every task, at once", () => {
    const tasks = Array.from({ length: 12 }, (_, id) => ({ id, action: "Do" }));
    const faults = PLANS.spec.faults(
      planned({ "CONTEXT.json": { ...CONTRACT, rules: undefined, models: { A: ["b"] } }, "TASKS.json": tasks }).dir,
    );
    expect(faults).toEqual([
      ".agent/CONTEXT.json: rules is missing.",
      ".agent/CONTEXT.json: models.A must be an object from field name to type.",
      ...tasks.map(({ id }) => `.agent/TASKS.json: task ${id}: verification is missing.`),
    ]);
  });
});

describe("/ux", () => {
  it("accepts pages as a list or by name, with any description", () => {
    const page = {
      ...PAGE,
      task: "T1",
      complexity: 2,
      features: "all",
      states: ["empty"],
      accessibility: { preset: "form" },
    };
    for (const pages of [[page], { Home: page }]) {
      expect(PLANS.ux.faults(planned({ "UI_SPEC.json": { mode: "full", global_defaults: {}, pages } }).dir)).toEqual(
        [],
      );
    }
  });

  it.each([
    [{}, "pages is missing."],
    [{ pages: [] }, "pages is empty."],
    [{ mode: "big", pages: [PAGE] }, 'mode must be "full" or "lite".'],
    [{ app: { url: "localhost" }, pages: [PAGE] }, "app.url must be an address on this machine"],
    [{ pages: [{ ...PAGE, path: undefined }] }, "pages[0].path is missing."],
    [{ pages: [{ ...PAGE, path: "/flights/:id" }] }, "pages[0].path is the pattern /flights/:id."],
    [{ app: { url: "http://localhost:6000" }, pages: [PAGE] }, "app.url has port 6000, which browsers refuse"],
    [{ pages: [PAGE, PAGE] }, "pages[1].path repeats / from pages[0]."],
    [{ pages: [{ path: "/" }] }, "pages[0].requires must list at least one element"],
    [{ pages: [{ ...PAGE, requires: ["Search"] }] }, "pages[0].requires[0] must be an object such as"],
    [
      { pages: [{ ...PAGE, requires: [{ role: "input" }] }] },
      'pages[0].requires[0].role is "input", which is no ARIA role',
    ],
    [{ pages: [{ ...PAGE, task: "T9" }] }, "pages[0].task is T9, which is not in .agent/TASKS.json."],
  ])("names the fault in %j", (spec, fault) => {
    expect(PLANS.ux.faults(planned({ "UI_SPEC.json": spec }).dir)).toEqual([
      expect.stringContaining(`.agent/UI_SPEC.json: ${fault}`),
    ]);
  });

  const SEEN = { expect: { text: "Saved" } };
  const flowFaults = (flows) => PLANS.ux.faults(planned({ "UI_SPEC.json": { pages: [PAGE], flows } }).dir);

  it.each([
    [{ steps: [{ fill: { role: "textbox" } }, SEEN] }, "steps[0].with is missing."],
    [{ steps: [SEEN, { hover: { role: "link" } }] }, "steps[1] must be an object with exactly one of fill,"],
    [{ steps: [{ click: { role: "link" }, ...SEEN }] }, "steps[0] must be an object with exactly one of"],
    [{ steps: [{ click: "Save" }] }, "steps[0].click must be an object such as"],
    [{ steps: [{ expect: {} }] }, "steps[0].expect must be an object such as"],
    [{ steps: [{ click: { role: "buton" } }] }, 'steps[0].click.role is "buton", which is no ARIA role'],
    [{ steps: [{ click: { role: "button", nmae: "Save" } }] }, "steps[0].click.nmae is not known."],
    [{ steps: [{ press: "Return" }] }, "steps[0].press must be a key"],
    [{ steps: [{ press: "Enter" }] }, "steps must end with an expect"],
    [{ path: "saved", steps: [SEEN] }, "path must be a path in the app"],
    [{ path: "/flights/:id", steps: [SEEN] }, "path is the pattern"],
    [{ task: "T9", steps: [SEEN] }, "task is T9, which is not in"],
  ])("names the place of the fault in the flow %j", (flow, fault) => {
    expect(flowFaults(["A note", flow])).toEqual([expect.stringContaining(`.agent/UI_SPEC.json: flows[1].${fault}`)]);
  });

  it.each([
    ["Sign in, then search"],
    [null],
    [{ search: ["type", "click"] }],
    [[{ name: 1, path: "Home > Search", steps: ["click Search", { action: "Search", expect: "A list" }] }]],
  ])("leaves the flows %j as a note", (flows) => expect(flowFaults(flows)).toEqual([]));

  it.each([
    ["normal", ["BRAND_BOOK.md: #888 on #fff has a contrast of 3.54:1, and needs 4.5:1."]],
    ["large", []],
    ["normal, disabled", []],
  ])("holds grey text that is %s to QA's contrast rule", (size, faults) => {
    const book = `| Text | Background | Size |\n|-|-|-|\n| #888 | #fff | ${size} |\n| #ddd | #fff | border |`;
    expect(PLANS.ux.faults(planned({ "BRAND_BOOK.md": book }).dir)).toEqual(
      faults.map((fault) => expect.stringContaining(fault)),
    );
  });

  it("has its failures summed up by /ux_validation, those of the running app first", () => {
    const { dir } = planned({
      "BRAND_BOOK.md": "Text #888, background #fff",
      "UI_SPEC.json": { pages: [{ ...PAGE, data: ["Flight.gate"] }] },
    });
    const browser = { name: "visual_semantic", status: "failed", findings: ["/: the page threw"] } as const;
    expect(PLANS.ux_validation.summary(dir, browser).lines).toEqual([
      "The computed checks found 3 failures. The review is in .agent/UX_VALIDATION_REPORT.md.",
      "- /: the page threw",
      "- text (#888) on background (#fff) has a contrast of 3.54:1, and needs 4.5:1.",
      expect.stringContaining("Flight.gate"),
    ]);
  });

  it("wants colours in the brand book", () => {
    expect(PLANS.ux.faults(planned({ "BRAND_BOOK.md": "Calm." }).dir)).toEqual([
      expect.stringContaining("BRAND_BOOK.md: it names no colour"),
    ]);
  });
});

describe("every plan", () => {
  it.each(Object.keys(PLANS))("%s archives old outputs, so that they neither pass as new nor are lost", (kind) => {
    const plan = PLANS[kind];
    const project = planned({ "task.md": "- [x] Build it", "UX_VALIDATION_REPORT.md": "Ready." });
    const before = plan.outputs.map(project.read);
    expect(plan.faults(project.dir)).toEqual([]);
    const first = plan.archive(project.dir, NOW);
    expect(first).toBe(`.ralph/archive/${kind}-2026-03-04T05-06-07`);
    expect(plan.faults(project.dir)[0]).toContain("is missing");
    expect(plan.archive(project.dir, NOW)).toBeUndefined();

    project.write(plan.outputs[0], "second");
    expect(plan.archive(project.dir, NOW)).toBe(`${first}-2`);
    expect(plan.outputs.map((file) => project.read(file.replace(".agent", first)))).toEqual(before);
    if (kind !== "ux_validation") expect(plan.prompt(project.dir, "goal")).toContain(`${first}-2/`);
  });

  it.each(Object.keys(PLANS))("%s passes the user's words on as typed, and says how to ask", (kind) => {
    const prompt = PLANS[kind].prompt(planned().dir, 'Track "$&" {{blocked}}\nflights');
    expect(prompt).toContain('Track "$&" {{blocked}}\nflights');
    expect(prompt).toMatch(/^<promise>BLOCKED<\/promise>$/m);
  });

  it("shows examples that pass its own check", () => {
    const examples = (kind) =>
      [...PLANS[kind].prompt(scratch().dir, "goal").matchAll(/^```\w+\n([^]*?)^```/gm)].map(([, text]) => text);
    const [[contract, tasks], [spec, book]] = [examples("spec"), examples("ux")];
    const others = ["TASK-001", "TASK-003", "TASK-004"].map((id) => ({ ...TASK, id }));
    const { dir } = planned({
      "CONTEXT.json": contract,
      "TASKS.json": [...JSON.parse(tasks), ...others],
      "UI_SPEC.json": spec,
      "BRAND_BOOK.md": book,
    });
    expect([...PLANS.spec.faults(dir), ...PLANS.ux.faults(dir)]).toEqual([]);
    expect(PLANS.ux_validation.prompt(dir, "")).toMatch(
      /against the contract\n\nNothing found[^]*\| text \(#1f2933\) .* pass \|/,
    );
  });

  it.each([
    ["spec", {}, "Say what to build"],
    ["ux", { "CONTEXT.json": undefined }, "Run /spec <goal> first"],
    ["ux_validation", { "BRAND_BOOK.md": undefined }, "There is no .agent/BRAND_BOOK.md to validate"],
    ["ux_validation", { "CONTEXT.json": "{" }, ".agent/CONTEXT.json:1: not valid JSON"],
  ])("%s is refused with %j", (kind, files, message) => {
    const start = () => PLANS[kind].require(planned(files).dir, " ");
    expect(start).toThrow(Refusal);
    expect(start).toThrow(message);
  });
});

describe("the UI brief", () => {
  it("holds both files, and is empty without them", () => {
    expect(uiBrief(planned().dir)).toMatch(/^## UI spec[^]*"role":"heading"[^]*\n\n## Brand book[^]*Ink: #111/);
    expect(uiBrief(scratch().dir)).toBe("");
  });

  it("keeps to its budget and says what it left out", () => {
    const brief = uiBrief(
      planned({ "UI_SPEC.json": { pages: Array(2000).fill(PAGE) }, "BRAND_BOOK.md": "é".repeat(50_000) }).dir,
    );
    expect(Buffer.byteLength(brief)).toBeLessThan(14_000);
    expect(brief).toMatch(/read .agent\/UI_SPEC.json for the rest[^]*read .agent\/BRAND_BOOK.md for the rest/);
  });

  it("names a file that cannot be read", () => {
    expect(uiBrief(planned({ "UI_SPEC.json": "{" }).dir)).toContain("It cannot be read: .agent/UI_SPEC.json:1");
  });
});
