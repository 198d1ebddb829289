import { readFileSync } from "node:fs";

const cache = new Map<string, string>();

/** Fills each `{{name}}` in a file of templates/. Values are inserted as they are, never expanded again. */
export function renderTemplate(file: string, values: Record<string, string | number> = {}): string {
  const path = new URL(`../templates/${file}`, import.meta.url);
  const template = cache.get(file) ?? readFileSync(path, "utf8").replaceAll("\r\n", "\n");
  cache.set(file, template);
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    if (!(name in values)) throw new Error(`The template ${file} needs a value for ${name}.`);
    return String(values[name]);
  });
}
