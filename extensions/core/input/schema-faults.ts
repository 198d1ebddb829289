import type { TSchema } from "typebox";
import * as Value from "typebox/value";

const KINDS: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "an object",
  boolean: "true or false",
};

/**
 * What is wrong with `value`, one sentence for each field, such as "pages[0].path is missing."
 * `at` names the value itself. A schema's `description` completes "must be ...".
 */
export function schemaFaults(schema: TSchema, value: unknown, at = ""): string[] {
  const faults = [...Value.Errors(schema, value)].flatMap((error) => {
    const field = fieldName(at, error.instancePath);
    if (error.keyword === "required")
      return error.params.requiredProperties.map((key) => `${fieldName(field, `/${key}`)} is missing.`);
    // A union fails once for each of its members; its own description says more than they do.
    const [path = ""] = error.schemaPath.split("/anyOf/");
    const { description, type = "" } = schemaAt(schema, path);
    const wanted = description ?? (error.keyword === "type" ? KINDS[type] : undefined);
    return `${field || "the file"} ${wanted ? `must be ${wanted}` : error.message}.`;
  });
  return [...new Set(faults)];
}

function fieldName(start: string, pointer: string): string {
  const steps = pointer.split("/").slice(1);
  return steps.reduce(
    (name, step) => (/^\d+$/.test(step) ? `${name}[${step}]` : name ? `${name}.${step}` : step),
    start,
  );
}

function schemaAt(schema: TSchema, path: string): { description?: string; type?: string } {
  const steps = path.split("/").slice(1);
  return (
    steps.reduce<object | undefined>((node, step) => (node as Record<string, object> | undefined)?.[step], schema) ?? {}
  );
}
