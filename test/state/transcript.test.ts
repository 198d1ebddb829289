import fc from "fast-check";
import { expect, it } from "vitest";
import { TranscriptWriter, readTranscript } from "../../extensions/state/transcript.ts";
import { scratch } from "../support/scratch.ts";

const AT = new Date(2027, 0, 1, 12);

async function shown(file: string, width?: number): Promise<string[]> {
  const lines: string[] = [];
  for await (const batch of readTranscript(file, width)) lines.push(...batch.split("\n"));
  return lines;
}

it("puts nothing but headings at the margin, however text is cut into pieces", async () => {
  const project = scratch();
  const unit = fc.constantFrom("a", "完", " ", "\t", "\n", "\r", "\u2028", "\x1b", "[2J", "\x9b", "\b", "x".repeat(30));
  const passage = fc.record({
    heading: fc.constantFrom("One", "Two"),
    text: fc.string({ unit }),
    isPiece: fc.boolean(),
  });
  let runs = 0;
  const property = fc.asyncProperty(fc.array(passage), async (passages) => {
    const writer = new TranscriptWriter(project.path(`${++runs}.log`));
    for (const each of [{ heading: "One", text: "" }, ...passages]) writer.write(each, AT);
    writer.close();
    for (const line of await shown(project.path(`${runs}.log`), 20)) {
      expect(line).toMatch(/^(?:12:00:00 (?:One|Two)| {2}│ (?:\t|[^\p{Cc}\u2028])*)$/u);
      expect(line.replaceAll("完", "..").length).toBeLessThanOrEqual(20);
    }
  });
  await fc.assert(property, { seed: 1 });
});

it("joins the pieces of a stream, and loses nothing of a very long line", async () => {
  const project = scratch();
  const writer = new TranscriptWriter(project.path("log"));
  for (const text of ["Bui", "lt\n", "\n", "x".repeat(250_000)])
    writer.write({ heading: "Out", text, isPiece: true }, AT);
  writer.close();
  const [heading, first, blank, ...rest] = await shown(project.path("log"));
  expect([heading, first, blank]).toEqual(["12:00:00 Out", "  │ Built", "  │ "]);
  expect(rest.map((line) => line.slice(4)).join("")).toBe("x".repeat(250_000));
});
