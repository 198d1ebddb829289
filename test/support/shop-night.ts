// The night of the README: a scripted model that plans the shop's tasks from one sentence, and takes the morning's changes.
import type { Reply } from "./model.ts";
import { CLAIM } from "./replies.ts";
import type { Request } from "./requests.ts";
import { adds, says, shopScript } from "./shop.ts";
import { json, taskOf, writeAll } from "./task-loops.ts";

const TASKS = [
  ["List orders", "src/orders.js lists the orders, newest first.", "orders"],
  ["Round prices", "src/price.js rounds prices up to whole cents.", "price"],
  ["Export to CSV", "src/csv.js turns a row into a line of CSV.", "csv"],
  ["Email receipts", "src/mail.js writes a receipt for an order.", "mail"],
  ["Add a search box", "src/search.js finds orders by a word.", "search"],
];

const PLAN = writeAll({
  ".agent/CONTEXT.json": json({
    project_name: "Shop",
    tech_stack: "Node, with no framework",
    models: {},
    testing_strategy: "npm test",
    rules: ["No dependencies"],
  }),
  ".agent/TASKS.json": json(
    TASKS.map(([action, outcome, name], at) => ({
      id: `T${at + 1}`,
      action,
      outcome,
      verification: { command: `node --test test/${name}.test.js` },
    })),
  ),
});

function stepsFor(request: Request): Reply[] | undefined {
  const { text } = request;
  if (text.includes("Plan the work for the goal")) return [PLAN, says("Planned five tasks.")];
  if (text.includes("<verdict>")) return [says("It does what the task asks.\n<verdict>PASS</verdict>", 9000)];
  const task = taskOf(request);
  if (task.includes("Export to CSV") && text.includes("semicolons"))
    return [
      adds("csv", '(cells) => cells.join(";")', "joins with semicolons", 'csv([1, 2]), "1;2"'),
      says(`The export uses semicolons.\n${CLAIM}`),
    ];
  if (task.includes("Add a search box"))
    return [adds("search", "() => []", "searches", 'typeof search, "function"'), says(`Added the search.\n${CLAIM}`)];
  if (task.includes("total"))
    return [
      adds("total", "(all) => all.reduce((a, b) => a + b)", "adds up", "total([1, 2]), 3"),
      says(`Added the total.\n${CLAIM}`),
    ];
  return undefined;
}

export const shopNightScript = (request: Request) =>
  stepsFor(request)?.at(request.results === 0 ? 0 : -1) ?? shopScript(request);
