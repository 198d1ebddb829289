import { expect, it } from "vitest";
import { parseUiSpec } from "../../extensions/core/project/ui-spec.ts";
import { isUiWork, planFlows, planVisits } from "../../extensions/qa/browser/pages.ts";
import { task } from "./support.ts";

const APP = new URL("http://localhost:3000");
const spec = parseUiSpec({
  pages: [
    { path: "/", task: 1, requires: [{ role: "heading" }, { role: "searchbox", task: "2" }] },
    { path: "/saved", task: "3", requires: [{ role: "list" }] },
    { path: "/about", requires: [{ role: "article" }] },
    { path: "/flights/:id", task: 1 },
  ],
});
const shown = (visits) =>
  visits.map((visit) =>
    `${visit.label}${visit.mayBeUnbuilt ? "?" : ""} ${visit.requires.map(({ role }) => role)}`.trim(),
  );

it.each([
  ["1", [], ["/ heading", "/about?"]],
  ["2", ["1"], ["/ heading,searchbox", "/about?"]],
  ["3", [], ["/saved list", "/about?"]],
  ["3", ["1", "2"], ["/ heading,searchbox", "/saved list", "/about article"]],
])("task %s, after %j, answers for %j", (id, done, expected) => {
  const tasks = ["1", "2", "3"].map((key) => task(key, { tags: ["ui"], state: done.includes(key) ? "done" : "open" }));
  expect(shown(planVisits(APP, spec, { task: tasks.find((other) => other.id === id), tasks }))).toEqual(expected);
});

it("takes every page without a task, and only the one that a given address names", () => {
  expect(shown(planVisits(APP, spec, {}))).toEqual(["/ heading,searchbox", "/saved list", "/about article"]);
  expect(shown(planVisits(new URL("/saved", APP), spec, { url: "given", settings: {} }))).toEqual(["/saved list"]);
});

it.each([
  ["/café", "/café", undefined, 1],
  ["/cart/?coupon=1#total", "/cart", undefined, 1],
  ["/shop/cart", "/cart", "http://localhost:3000/shop/", 1],
  ["/shop/", "/", "http://localhost:3000/shop/", 1],
  ["/#/cart", "/#/cart", undefined, 1],
  ["/#/cart", "/", undefined, 0],
  ["/cart?step=1", "/cart?step=2", undefined, 0],
])("the address %s, against the page %s of the app at %s, has %i required elements", (address, path, url, count) => {
  const one = parseUiSpec({ pages: [{ path, requires: [{ role: "list" }] }] });
  expect(planVisits(new URL(address, APP), one, { url: "given", settings: { url } })[0].requires).toHaveLength(count);
});

it.each([
  ["http://localhost:3000/shop/", "/cart", "http://localhost:3000/shop/cart"],
  ["http://localhost:3000/shop/", "/shop/cart", "http://localhost:3000/shop/cart"],
  ["http://localhost:3000/index.html", "/cart", "http://localhost:3000/cart"],
  ["http://localhost:3000", "/#/cart", "http://localhost:3000/#/cart"],
  ["file:///site/index.html", "/cart.html", "file:///site/cart.html"],
])("%s with the path %s is %s", (app, path, url) => {
  expect(planVisits(new URL(app), parseUiSpec({ pages: { Cart: { path } } }), {})[0].url.href).toBe(url);
});

it.each(["//localhost:1/", "/\\localhost:1", "cart"])("refuses the path %s, which is not inside the app", (path) => {
  expect(() => parseUiSpec({ pages: [{ path }] })).toThrow("pages[0].path must be a path in the app");
});

it.each([
  [{ task: task("9", { tags: ["frontend"] }) }, true],
  [{ task: task("2", { tags: ["backend"] }) }, true],
  [{ task: task("9", { tags: ["backend"] }), changed: ["a.css"] }, false],
  [{ task: task("9"), changed: ["a.css"] }, true],
  [{ task: task("9"), changed: ["a.py"] }, false],
])("UI work, case %#", (request, expected) => {
  expect(isUiWork({ settings: { url: APP.href }, changed: [], ...request }, spec)).toBe(expected);
});

it("gives a flow to its task as it does a page, and to an address only those that start there", () => {
  const steps = [{ press: "Enter" }];
  const flows = { a: { task: 1, steps }, b: { task: 2, path: "/saved", steps }, c: { steps } };
  const withFlows = parseUiSpec({ flows });
  const due = (request, app = APP) =>
    planFlows(app, withFlows, { settings: {}, ...request }).map(({ flow }) => flow.field);
  const [first, second] = [task("1"), task("2")];
  expect(due({ task: first, tasks: [first, second] })).toEqual(["flows.a"]);
  expect(due({ task: second, tasks: [{ ...first, state: "done" }, second] })).toEqual([
    "flows.a",
    "flows.b",
    "flows.c",
  ]);
  expect(due({ url: "given" }, new URL("/saved", APP))).toEqual(["flows.b"]);
  expect(isUiWork({ task: second, settings: {}, changed: [] }, withFlows)).toBe(true);
});
