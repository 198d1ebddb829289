import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const cache = new Map<string, string>();

/** Fills each `{{name}}` in a file of templates/. Values are inserted as they are, never expanded again. */
export function renderTemplate(file: string, values: Record<string, string | number> = {}): string {
  let template = cache.get(file);
  if (template === undefined) {
    template = readFileSync(fileURLToPath(new URL(`../templates/${file}`, import.meta.url)), "utf8").replaceAll(
      "\r\n",
      "\n",
    );
    cache.set(file, template);
  }
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    if (!(name in values)) throw new Error(`The template ${file} needs a value for ${name}.`);
    return String(values[name]);
  });
}
