import fc from "fast-check";
import { expect, test } from "vitest";
import { linesWorthKeeping } from "../../../extensions/state/protocol/shorten.ts";
import { stateDocHealth, trimStateDoc } from "../../../extensions/state/protocol/state-doc.ts";
import { scanLines } from "../../../extensions/text/markdown.ts";
import { scratch } from "../../support/scratch.ts";
import { ENCODINGS } from "./encodings.ts";

const many = (amount: number, line: (n: number) => string) =>
  Array.from({ length: amount }, (_, n) => `${line(n + 1)}\n`).join("");

const LONG = `# State

## North Star
A café for everyone

## Current State
- Works: login
- Fails: search
- Learned:
${many(300, (n) => `  - lesson ${n}.`)}
## Constraints
${many(70, (n) => `- rule ${n}.`)}
## Our own section
Kept too

## Next Steps
${many(100, (n) => `${n}. step ${n}.`)}`;

function trimmed(text: string) {
  const { dir, read } = scratch({ "confucius.md": text });
  expect(trimStateDoc(dir)!.lines).toBeLessThan(200);
  return read("confucius.md");
}

test("no document has no health, and 200 lines are not too many", () => {
  expect(stateDocHealth(scratch().dir)).toBeNull();
  const { dir, exists } = scratch({ "confucius.md": many(200, String) });
  expect(stateDocHealth(dir)).toEqual({ lines: 200, limit: 200 });
  expect(trimStateDoc(dir)).toBeUndefined();
  expect(exists(".ralph")).toBe(false);
});

test("every section, all constraints, the newest lessons and the first steps survive", () => {
  const text = trimmed(LONG);
  expect(text.match(/^#.*/gm)).toEqual(LONG.match(/^#.*/gm));
  expect(text.match(/- rule/g)).toHaveLength(70);
  for (const kept of ["A café", "Works: login", "Fails: search", "- Learned:", "lesson 300.", "Kept too", "step 1."]) {
    expect(text).toContain(kept);
  }
  expect(text).not.toMatch(/lesson 1\.|step 100\./);
});

test.each(ENCODINGS)("a document in %s is archived whole and keeps its encoding", (_, save) => {
  const { dir, bytes } = scratch({ "confucius.md": save(LONG) });
  const result = trimStateDoc(dir)!;
  expect(bytes(result.archived).equals(save(LONG))).toBe(true);
  expect(bytes("confucius.md").equals(save(trimmed(LONG)))).toBe(true);
  expect(stateDocHealth(dir)!.lines).toBe(result.lines);
});

test("a shortened code block stays closed, and what is in it is no heading", () => {
  const text = trimmed(`## Notes\n\`\`\`sh\n${many(400, (n) => `## comment ${n}`)}\`\`\`\n## Constraints\n- one\n`);
  expect(text).toMatch(/^## Notes\n```sh\n(## comment \d+\n)+```\n## Constraints\n- one\n$/);
});

test("when the headings alone are too many, the standard and the newest sections stay", () => {
  const text = trimmed(`## North Star\nThe goal\n\n${many(300, (n) => `## Day ${n}\nnote ${n}\n`)}`);
  expect(text).toMatch(/^## North Star\nThe goal\n[^]*## Day 300\n\s*note 300\n/);
  expect(text).not.toContain("## Day 1\n");
});

test("any document fits afterwards, with no fence left open", () => {
  const line = fc.constantFrom(
    "",
    "text",
    "- item",
    "  - sub",
    "## Constraints",
    "## Other",
    "### Deep",
    "```",
    "<!--",
    "-->",
  );
  const holds = fc.property(fc.array(line, { minLength: 201, maxLength: 600 }), (texts) => {
    const kept = linesWorthKeeping(scanLines(texts.join("\n")), 150, 190);
    expect(kept.size).toBeGreaterThan(0);
    expect(kept.size).toBeLessThanOrEqual(190);
    expect([...kept].flatMap((each) => each.block ?? []).every((fence) => kept.has(fence))).toBe(true);
  });
  fc.assert(holds, { seed: 6, numRuns: 50 });
});
