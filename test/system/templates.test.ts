import { readFileSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { renderTemplate } from "../../extensions/system/templates.ts";

const folder = new URL("../../extensions/templates/", import.meta.url);
const templates = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".md"))
  .map((file) => ({ file, names: readFileSync(new URL(file, folder), "utf8").match(/(?<=\{\{)\w+(?=\}\})/g) ?? [] }));
const { file, names } = templates.find((template) => template.names.length > 0);

test("values go in as they are, never expanded again", () => {
  const value = "$& $1 {{other}}";
  const rendered = renderTemplate(file, Object.fromEntries(names.map((name) => [name, value])));
  expect(rendered.split(value)).toHaveLength(names.length + 1);
});

test("a missing value is named", () => {
  expect(() => renderTemplate(file)).toThrow(`The template ${file} needs a value for ${names[0]}.`);
});
