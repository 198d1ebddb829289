export function isBlank(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);
}

/** A JSON value as a nested Markdown list, which costs a model fewer tokens than JSON does. */
export function outline(value: unknown, indent = ""): string {
  const text = (scalar: unknown) => String(scalar).trim().replaceAll("\n", `\n${indent}  `);
  if (typeof value !== "object" || value === null) return text(value);
  const lines = Object.entries(value).map(([name, item], index) => {
    const isItem = Array.isArray(value);
    if (typeof item !== "object" || item === null) return `${indent}- ${isItem ? "" : `${name}: `}${text(item)}`;
    return `${indent}- ${isItem ? `(${index + 1})` : `${name}:`}\n${outline(item, `${indent}  `)}`.trimEnd();
  });
  return lines.join("\n");
}
