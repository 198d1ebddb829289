import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { parseUiSpec } from "../../extensions/core/project/ui-spec.ts";
import { isListening } from "../../extensions/qa/browser/app.ts";
import { loadBrowserTools } from "../../extensions/qa/browser/chromium.ts";
import { findVisible } from "../../extensions/qa/browser/elements.ts";
import { playFlow } from "../../extensions/qa/browser/flows.ts";
import { inspectPage } from "../../extensions/qa/browser/page-rules.ts";
import { DESKTOP, type Inspector, withTab } from "../../extensions/qa/browser/tab.ts";
import { LIMITS } from "../../extensions/qa/request.ts";
import { ADD_A_PERSON, describeWithBrowser, html, peoplePage, serve } from "./support.ts";

describeWithBrowser("in one browser", () => {
  let inspector: Inspector;
  beforeAll(async () => {
    const { launch, axeSource } = await loadBrowserTools({ project: ".", settings: {}, outputDir: "" });
    inspector = { browser: await launch(), axeSource, ignore: [], limits: { ...LIMITS, drawMs: 500 } };
  });
  afterAll(() => inspector.browser.close());

  const play = (url: string, flow: object = ADD_A_PERSON) =>
    playFlow({ url: new URL(url), flow: parseUiSpec({ flows: [flow] }).flows[0]! }, inspector);
  const CLICK = 'step 2 (click button "Add person"): ';
  const EXPECT = 'step 3 (expect text "Sample"): ';

  it.each([
    ["throws", "missing()", "", `${CLICK}the page threw: ReferenceError: missing is not defined`],
    ["does nothing", "", "", `${EXPECT}the page does not show it`],
    ["does nothing where an earlier run left its data", "", "<li>Sample</li>", `${CLICK}the button does nothing`],
    ["adds what no one can see", "add().style.opacity = 0", "", `${EXPECT}it is in the page, but no one can see it`],
    ["adds faint text", "add().style.color = '#bbb'", "", `${CLICK}accessibility (color-contrast)`],
    [
      "adds what overflows a phone",
      "add().style.width = '700px'",
      "",
      `${CLICK}at phone width (375 px), the page scrolls`,
    ],
    // The same server, under a name that does not count as loopback.
    ["leaves the app", "location.hostname = '[::ffff:7f00:1]'", "", `${CLICK}it leads to http://[::ffff:7f00:1]`],
  ])("a button that %s fails, with the step and a screenshot", async (_, onClick, items, finding) => {
    const failure = await play((await serve({ "/": peoplePage(onClick, items) })).url);
    expect(failure?.finding).toContain(`Flow "Add a person", ${finding}`);
    expect(failure?.shot?.png.toString("latin1", 1, 4)).toBe("PNG");
  });

  it("plays every kind of step, across pages, at a *.localhost address", async () => {
    const form = `<main><form action="/saved" onsubmit="return confirm('Sure?')">
      <label>Last name <input name="last"></label> <label>Name <input name="name"></label>
      <label>Team <select name="team"><option>Red<option value="b">Blue</select></label>
      <label><input type="checkbox" name="admin" style="position:absolute;clip:rect(0 0 0 0)">Admin</label>
      <label><input type="checkbox" name="paid">Paid</label> <button>Save</button></form></main>`;
    const server = await serve({
      "/": html(form),
      "/saved?last=&name=Sample&team=b&admin=on&paid=on": html("<h1>Saved</h1>"),
    });
    const url = server.url.replace("127.0.0.1", "people.localhost");
    const steps = [
      { select: { role: "combobox", name: "Team" }, with: "Blue" },
      { check: { role: "checkbox", name: "Admin" } },
      { check: { role: "checkbox", name: "Paid" } },
      { fill: { role: "textbox", name: "Name" }, with: "Sample" },
      { press: "Enter" },
      { expect: { role: "heading", name: "Saved" } },
    ];
    expect(await isListening(new URL(url))).toBe(true);
    expect(await play(url, { steps })).toBeUndefined();
  });

  it("sees what a person could see after scrolling, and nothing else", async () => {
    const p = (style: string) => `<p style="${style}">Sample</p>`;
    const box = (style: string, inner: string) => `<div style="${style}">${inner}</div>`;
    const below = box("height:3000px", "") + p("");
    const cases: [string, string?][] = [
      [below],
      [box("height:50px;overflow:auto", below)],
      [box("height:0;overflow:hidden", p("position:fixed;top:0;pointer-events:none"))],
      [box("width:30px;overflow:hidden", p("white-space:nowrap"))],
      [p("color:transparent;background:linear-gradient(red,blue);background-clip:text")],
      [box("background:#000", p("color:#fff;display:contents"))],
      [p("display:none") + p("")],
      [p("display:none"), "hidden"],
      [`<details><summary>More</summary>${p("")}</details>`, "hidden"],
      [box("opacity:0", p("")), "transparent"],
      ['<p style="color:transparent">Sample <button>Remove</button></p>', "transparent"],
      [p("color:#fff"), "in the colour of its background"],
      [p("font-size:0"), "too small to see"],
      [p("clip-path:inset(50%)"), "clipped away"],
      [p("position:absolute;width:1px;height:1px;overflow:hidden"), "clipped away"],
      [box("height:0;overflow:hidden", p("")), "clipped away"],
      [box("height:50px;overflow:hidden", below), "clipped away"],
      [p("position:absolute;left:-9999px"), "placed off the page"],
      [p("position:fixed;top:2000px"), "placed off the page"],
      [p("") + box("position:fixed;inset:0;background:#eee", ""), "covered"],
    ];
    await withTab(inspector, new URL("about:blank"), DESKTOP, async (page) => {
      for (const [body, reason] of cases) {
        await page.setContent(html(body));
        const { element, unseen } = await findVisible(page, { text: "Sample" });
        expect.soft(element ? "seen" : unseen, body).toContain(reason ?? "seen");
      }
    });
  });

  it("holds required elements to the same sight, and does not wait for a font that never loads", async () => {
    const font = "<style>@font-face { font-family: a; src: url(/font) } body { font-family: a }</style>";
    const body = '<h1>People</h1><ul aria-label="People"></ul><button style="opacity:0">Add</button>';
    const { url } = await serve({ "/": html(body, font), "/font": () => {} });
    const requires = [{ role: "heading" }, { role: "list" }, { role: "button" }];
    const page = await inspectPage({ url: new URL(url), label: "/", requires, mayBeUnbuilt: false }, inspector);
    expect(page?.findings).toEqual([expect.stringContaining('a visible element with role "button"')]);
    expect(page?.shots).toHaveLength(2);
  });

  it("names a port that browsers refuse, and does not blame the app", async () => {
    const server = createServer((_, response) => response.end("Hello")).listen(10080, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    await expect(play("http://127.0.0.1:10080")).rejects.toThrow("Browsers refuse to open port 10080.");
  });
});
