import { isObject } from "../core/input/objects.ts";
import { findColours, parseColour } from "./contrast.ts";
import type { UiSpec } from "../core/project/ui-spec.ts";
import { type ColourPair, type Palette, contrastNeeded, foldName } from "./brand-book.ts";

interface Entry {
  /** Such as "global_defaults.colors.primary". */
  field: string;
  key: string;
  value: unknown;
}

/** Every value in a JSON document, at any depth. The items of a list go by the list's key. */
function entriesOf(value: unknown, field = "", key = ""): Entry[] {
  const inner = Array.isArray(value)
    ? value.flatMap((item, index) => entriesOf(item, `${field}[${index}]`, key))
    : Object.entries(isObject(value) ? value : {}).flatMap(([name, item]) =>
        entriesOf(item, field ? `${field}.${name}` : name, name),
      );
  return [{ field, key, value }, ...inner];
}

function textsOf(json: unknown): (Entry & { value: string })[] {
  return entriesOf(json).filter((entry): entry is Entry & { value: string } => typeof entry.value === "string");
}

/** Objects in the UI spec that give both a text colour and a background. */
export function pairsInSpec(json: unknown): ColourPair[] {
  return entriesOf(json).flatMap(({ field, value }) => {
    if (!isObject(value)) return [];
    const text = value.foreground ?? value.text_color ?? value.color ?? value.text;
    const background = value.background ?? value.background_color ?? value.bg;
    if (typeof text !== "string" || typeof background !== "string") return [];
    // `text` is as often a label as a colour.
    if (text === value.text && !parseColour(text)) return [];
    return [{ text, background, needs: contrastNeeded(String(value.size ?? "")), use: field.replaceAll("_", " ") }];
  });
}

/** Colours and fonts of the UI spec that the brand book does not have. */
export function brandDisagreements(json: unknown, book: string, palette: Palette): string[] {
  const isAmong = (colour: string, others: string[]) =>
    others.some((other) => parseColour(other) === parseColour(colour));
  const bookColours = findColours(book);
  return textsOf(json).flatMap(({ field, key, value }) => {
    if (/^flows\b|\.requires\[|\.path$/.test(field)) return [];
    if (/^(fonts?|font-family|typeface)$/.test(foldName(key))) {
      const font = value.split(",")[0]!.replace(/["']/g, "").trim();
      return book.toLowerCase().includes(font.toLowerCase())
        ? []
        : [`${field} uses the font ${font}, which the brand book does not name.`];
    }
    // Under a page, a key such as `background` is a property, not the name of a colour.
    const named = field.startsWith("pages") ? undefined : palette.get(foldName(key));
    return findColours(value).flatMap((colour) => {
      if (named && !isAmong(colour, named))
        return `${field} is ${colour}, but the brand book's ${foldName(key)} is ${named.join(" or ")}.`;
      return isAmong(colour, bookColours) ? [] : `${field} uses ${colour}, which is not in the brand book.`;
    });
  });
}

/** Data and endpoints that pages use and the contract does not have, and models that no page shows. */
export function contractDisagreements({ pages }: UiSpec, contract: Record<string, unknown>): string[] {
  const models = new Map(Object.entries(isObject(contract.models) ? contract.models : {}));
  const endpoints = new Set(
    entriesOf(contract.apis).flatMap(({ key, value }) => routesIn(`${key} ${typeof value === "string" ? value : ""}`)),
  );
  const shown = new Set<string>();
  const findings: string[] = [];
  for (const page of pages) {
    for (const { key, value } of textsOf(page.data)) {
      const [, model, field] =
        /^(\w+)(?:\.(\w+)\S*)?$/.exec(key && /^[A-Z]/.test(key) ? `${key}.${value}` : value) ?? [];
      if (!model) continue;
      const fields = models.get(model);
      shown.add(model);
      if (!models.has(model))
        findings.push(`${page.field}.data uses the model ${model}, which the contract does not have.`);
      else if (field && isObject(fields) && !Object.hasOwn(fields, field)) {
        findings.push(`${page.field}.data uses ${model}.${field}, but the contract's ${model} has no such field.`);
      }
    }
    for (const { value } of textsOf(page.apis)) {
      const isKnown = routesIn(value).every((route) => endpoints.has(route));
      if (!isKnown) findings.push(`${page.field}.apis calls ${value}, which is not among the contract's apis.`);
    }
  }
  const everything = new Set(JSON.stringify(pages).toLowerCase().split(/\W+/));
  for (const model of models.keys()) {
    const isMentioned = shown.has(model) || [model, `${model}s`].some((word) => everything.has(word.toLowerCase()));
    if (!isMentioned)
      findings.push(`No page mentions the contract's model ${model}. That is right only if users never see it.`);
  }
  return [...new Set(findings)];
}

/** The paths in a text, with `:id`, `{id}` and `<id>` made alike. */
function routesIn(text: string): string[] {
  return (text.match(/(?<!\S)\/[^\s?,]*/g) ?? []).map((route) =>
    route.replace(/\/[:{<[][^/]*/g, "/*").replace(/(?<=.)[/:.]$/, ""),
  );
}
