import { expect, it } from "vitest";
import { inspectApp } from "../../extensions/qa/browser/browser.ts";
import { scratch } from "../support/scratch.ts";
import { describeWithBrowser, html, serve } from "./support.ts";

const HELLO = "<h1>Flights</h1>";

async function inspect(routes, { spec = undefined, limits = {} } = {}) {
  const project = scratch(spec ? { ".agent/UI_SPEC.json": JSON.stringify(spec) } : {});
  const { url } = await serve(routes);
  return { project, ...(await inspectApp({ project: project.dir, settings: { url }, outputDir: "out", limits })) };
}

const withPolicy = (body) => (_, response) =>
  response
    .writeHead(200, { "content-type": "text/html", "content-security-policy": "default-src 'none'" })
    .end(html(body));
const neverEnds = (type) => (_, response) => response.writeHead(200, { "content-type": type }).write(": open\n\n");

describeWithBrowser("a page that breaks a rule", () => {
  it.each([
    [
      "throws",
      `${HELLO}<script>missing()</script>`,
      /^\/: the page threw: ReferenceError: missing is not defined, at \/:1:\d+$/,
    ],
    [
      "rejects later",
      `${HELLO}<script>setTimeout(async () => { throw new Error("late") }, 200)</script>`,
      /the page threw: Error: late/,
    ],
    ["logs an error", `${HELLO}<script>console.error("no\\u001b[31m data")</script>`, /^\/: console error: no data$/],
    ["lacks a file", `${HELLO}<img alt="Map" src="/map.png">`, /^\/: a request failed: GET \/map.png \(HTTP 404\)$/],
    [
      "loses a request",
      `${HELLO}<script>fetch("/reset").catch(() => {})</script>`,
      /a request failed: GET \/reset \(net::ERR_/,
    ],
    [
      "overflows a phone",
      `<main><table id="fares" style="width:700px"><tr><td>Fares</td></tr></table></main>`,
      /^\/ at phone width \(375 px\): the page scrolls sideways, being 708 px wide. Make these fit or wrap: table#fares.$/,
    ],
    ["has a nameless button", `${HELLO}<button id="go"></button>`, /^\/: accessibility \(button-name\): .* At #go\./],
    ["has faint text", `<p style="color:#bbb">Delayed</p>`, /accessibility \(color-contrast\).*#bbbbbb/],
  ])("%s", async (_, body, finding) => {
    const { layer } = await inspect({ "/": html(body), "/reset": (request) => request.socket.destroy() });
    expect(layer).toMatchObject({ status: "failed", findings: [expect.stringMatching(finding)] });
  });

  it("is blank", async () => {
    const body = `<div id="root" style="height:200px"> </div><p hidden>a</p><p style="opacity:0">b</p><script>1</script>`;
    const { layer, screenshots } = await inspect({ "/": html(body) }, { limits: { drawMs: 300 } });
    expect(layer.findings).toEqual(["/: the page is blank: it shows no text, picture or control."]);
    expect(screenshots).toHaveLength(2);
  });

  it("is not there", async () => {
    const { layer } = await inspect(
      { "/": html(HELLO) },
      { spec: { pages: [{ path: "/" }, { path: "/saved", requires: [{ role: "list" }] }] } },
    );
    expect(layer.findings).toEqual(["/saved: the server answered with HTTP 404."]);
  });

  it("never yields", async () => {
    const { layer } = await inspect({ "/": html(`${HELLO}<script>for (;;);</script>`) }, { limits: { pageMs: 1000 } });
    expect(layer).toMatchObject({ status: "failed", findings: [expect.stringContaining("endless loop")] });
  });

  it("hides or lacks a required element", async () => {
    const requires = [{ role: "button", name: "Search" }, { role: "table" }];
    const { layer } = await inspect(
      { "/": html(`${HELLO}<button hidden>Search</button><a href="/">Search</a>`) },
      { spec: { pages: [{ path: "/", requires }] }, limits: { drawMs: 300 } },
    );
    expect(layer.findings).toEqual([
      '/: the UI spec requires a visible element with role "button" and name "Search", and there is none.',
      '/: the UI spec requires a visible element with role "table", and there is none.',
    ]);
  });

  it("is still audited under a Content-Security-Policy", async () => {
    const { layer } = await inspect({ "/": withPolicy(`${HELLO}<button></button>`) });
    expect(layer.findings).toEqual([expect.stringContaining("button-name")]);
  });
});

describeWithBrowser("a good page", () => {
  it("passes with no favicon, and leaves a screenshot for each width", async () => {
    const { layer, screenshots, modelCalls, project } = await inspect({ "/": html(HELLO) });
    expect(layer).toEqual({
      name: "visual_semantic",
      status: "passed",
      findings: [],
      note: expect.stringMatching(/^Pages were only loaded/),
    });
    expect(screenshots).toEqual(["out/1-home-phone.png", "out/2-home-desktop.png"]);
    expect(screenshots.map((path) => project.bytes(path).readUInt32BE(16))).toEqual([375, 1280]);
    expect(modelCalls).toBe(0);
  });

  it.each([
    [
      "is drawn late by script",
      html(`<script>setTimeout(() => (document.body.innerHTML = "${HELLO}"), 2000)</script>`),
    ],
    ["polls", html(`${HELLO}<script>setInterval(() => fetch("/next"), 100)</script>`)],
    ["holds connections open", html(`${HELLO}<script>new EventSource("/events"); fetch("/hang")</script>`)],
    [
      "cancels a request",
      html(`${HELLO}<script>fetch("/hang", { signal: AbortSignal.timeout(50) }).catch(() => {})</script>`),
    ],
    ["redirects by script", html(`<script>setTimeout(() => location.replace("/next"), 100)</script>`)],
    ["has a Content-Security-Policy", withPolicy(HELLO)],
    [
      "draws in a shadow root",
      html(`<div id="a"></div><script>a.attachShadow({ mode: "open" }).innerHTML = "${HELLO}"</script>`),
    ],
    [
      "scrolls a wide table in a box",
      html(`<div tabindex="0" style="overflow:auto"><p style="width:2000px">Fares</p></div>`),
    ],
    [
      "fades in slowly",
      html(HELLO, "<style>h1 { animation: in 60s } @keyframes in { from { opacity: 0.05 } }</style>"),
    ],
  ])("passes when it %s", async (_, page) => {
    const { layer } = await inspect({
      "/": page,
      "/next": html(HELLO),
      "/events": neverEnds("text/event-stream"),
      "/hang": () => {},
    });
    expect(layer).toMatchObject({ status: "passed", findings: [] });
  });

  it("may show a required element late or at one width only, and get an error that the spec expects", async () => {
    const body = `${HELLO}<nav><a href="/">Saved flights</a></nav>
      <script>fetch("/api/me"); setTimeout(() => document.body.insertAdjacentHTML("beforeend", "<button>Search</button>"), 1500)</script>`;
    const requires = [
      { role: "link", name: "saved" },
      { role: "button", name: "Search" },
    ];
    const { layer } = await inspect(
      { "/": html(body, "<style>@media (max-width: 600px) { nav { display: none } }</style>") },
      { spec: { app: { ignore: ["/api/me"] }, pages: [{ path: "/", requires }] } },
    );
    expect(layer).toMatchObject({ status: "passed", findings: [] });
  });
});
