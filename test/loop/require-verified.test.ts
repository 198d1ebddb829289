import { expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";

it.each([
  ["--until true", CLAIM, 0, "✓ Complete"],
  ["--check true", CLAIM, 6, "No code  Go  nothing changed"],
  ["", CLAIM, 6, "Exit code 6: a verified completion is required, and this loop is unverified."],
  ["", "Looked.", 6, "this loop only ran its course."],
  ["--check false", CLAIM, 3, "Limit reached"],
])("--require-verified %s, and the reply %s, exits %i", async (flags, reply, code, text) => {
  const { loop } = inProcess({ script: () => reply });
  expect(await loop(`--require-verified --max 1 ${flags} Go`)).toMatchObject({
    code,
    stderr: expect.stringContaining(text),
  });
});

it("is taken by a resume", async () => {
  const replies = ["<promise>BLOCKED</promise>", CLAIM];
  const { loop, ralph } = inProcess({ script: () => replies.shift() });
  expect((await loop("Go")).code).toBe(5);
  expect((await ralph("resume", "--require-verified")).code).toBe(6);
});
