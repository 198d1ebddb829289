// A small web app, as a scripted agent plans and builds it.
import { json } from "./task-loops.ts";

const CONTRACT = {
  project_name: "Flight board",
  tech_stack: "Node, with no framework",
  models: { Flight: { code: "string", gate: "string" } },
  testing_strategy: "node --test",
  rules: ["No dependencies"],
};

export const TASKS = [
  {
    id: "T1",
    action: "Add the flights",
    field_requirements: { Flight: ["code", "gate"] },
    verification: { command: "node flights.js" },
  },
  {
    id: "T2",
    action: "Show the departures",
    depends_on: ["T1"],
    tags: ["ui"],
    verification: { command: "grep Departures index.html" },
  },
];

export const specFiles = (tasks: object[] = TASKS) => ({
  ".agent/CONTEXT.json": json(CONTRACT),
  ".agent/TASKS.json": json(tasks),
});

export const uxFiles = (url: string) => ({
  ".agent/UI_SPEC.json": json({
    app: { start: "node server.js", url },
    pages: [
      {
        path: "/",
        task: "T2",
        data: ["Flight.code", "Flight.delay"],
        requires: [
          { role: "heading", name: "Departures" },
          { role: "list", name: "Flights" },
        ],
      },
    ],
  }),
  ".agent/BRAND_BOOK.md": [
    "| Token | Value |\n|---|---|\n| text | #000000 |\n| hint | #cccccc |\n| paper | #ffffff |\n",
    "| Text | Background |\n|---|---|\n| text | paper |\n",
  ].join("\n"),
});

export const PACKAGE = { "package.json": json({ type: "module", scripts: { test: "node --test" } }) };

export const flights = (flight: object) => ({
  "flights.js": `const load = () => [${JSON.stringify(flight)}];\nexport const flights = load();\n`,
});

export const FLIGHTS_TEST = {
  "test/flights.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { flights } from "../flights.js";
test("each flight has a gate", () => assert.deepEqual(flights.map((flight) => flight.gate), ["B7"]));
`,
};

export const serverFiles = (url: string) => ({
  "server.js": `import { createServer } from "node:http";
import { answer } from "./answer.js";
createServer((request, response) => {
  const { type, body } = answer(request.url);
  response.writeHead(200, { "content-type": type }).end(body);
}).listen(${new URL(url).port}, "127.0.0.1");
`,
  "answer.js": `import { readFileSync } from "node:fs";
import { flights } from "./flights.js";
export const answer = (path) =>
  path === "/flights"
    ? { type: "application/json", body: JSON.stringify(flights) }
    : { type: "text/html", body: readFileSync("index.html") };
`,
  "test/answer.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { answer } from "../answer.js";
test("serves the flights", () => assert.match(answer("/flights").body, /gate/));
`,
});

/** `lastLine` ends the page's script. */
export const page = (lastLine = "") => ({
  "index.html": `<!doctype html>
<html lang="en"><title>Departures</title><meta name="viewport" content="width=device-width">
<main><h1>Departures</h1><ul aria-label="Flights"></ul></main>
<script type="module">
for (const { code, gate } of await (await fetch("/flights")).json())
  document.querySelector("ul").appendChild(document.createElement("li")).textContent = code + " at " + gate;
${lastLine}
</script></html>
`,
});
