import fc from "fast-check";
import { expect, test } from "vitest";
import { mentionsMarker, readMarker } from "../../../extensions/core/replies/marker.ts";

const M = "<promise>COMPLETE</promise>";
const B = "<promise>BLOCKED</promise>";

test.each([
  M,
  `The parser is ported.\n\n${M}`,
  `The build is green. ${M}`,
  `All tests pass ${M}`,
  `All tests pass ✅ ${M}`,
  `**${M}**`,
  `\`${M}\``,
  `\`\`\`${M}\`\`\``,
  `Done. **\`${M}\`**.`,
  `## ${M}`,
  `✅ ${M}`,
  "<promise>  Complete </promise>",
  "<promise>**COMPLETE**</promise>",
  "<promise>_COMPLETE_</promise>",
  "<promise>`COMPLETE`</promise>",
  "<promise>\nCOMPLETE\n</promise>",
  `${M}\n\nIn short: one new module.`,
  `${M} All tests pass.`,
  `${M} — all tests pass`,
  `${M}\n\nIf you want, I can add more tests.`,
  `Ported.\r\n\r\n${M}\r\n`,
  `Summary:\n- a\n- b\n\n${M}`,
  `Summary:\n- fixed the crash when there is no tag\n${M}`,
  `All done:\n${M}`,
  `Status: ${M}`,
  `The cache did not expire; fixed:\n${M}`,
  `**Status:** ${M}`,
  `As instructed, here is the marker:\n${M}`,
  `Everything is green, so I will now print:\n${M}`,
  `I did not touch the tests. They won't fail again.\n${M}`,
  `The output was:\n\`\`\`\nok\n\`\`\`\n${M}`,
  `I was told to print ${M} when done. It is done.\n\n${M}`,
  `<thinking>Is it done?</thinking>${M}`,
  `The parser now drops a <thinking> tag.\n${M}`,
  `I never needed ${B} here.\n${M}`,
  `I fixed the "login" page. ${M}`,
])("a claim: %j", (reply) => expect(readMarker(reply, "COMPLETE")).toEqual({ kind: "claim" }));

const NOT_STATEMENTS = [
  "The build is red, so I cannot write @",
  "I will write @ once the build is green.",
  "I won’t output:\n@",
  "I will print\n@\nonce the tests pass.",
  "@ once the tests pass",
  "@ is the marker.",
  "@ (not yet)",
  "@?",
  "@\n\nNot yet, though.",
  "If the tests pass: @",
  "Once the tests pass,\n@",
  "When it builds I will write:\n@\nThe lexer is still missing.",
  "When it builds I will write:\n\n**@**",
  "When it builds I will write:\n- @",
  "I must not print the following.\n@",
  "When all pass, I will print this.\n@",
  "Next steps:\n1. Fix mul\n2. @",
  "The prompt says:\n@",
  "The marker is:\n@",
  "From the job:\n```\n@\n```\nThe lexer is still missing.",
  "~~~text\n@\n~~~",
  "````\n```\n@\n```\n````",
  "1. Run:\n   ```\n   @\n   ```",
  "```\n@",
  "> @\n\nSo reads the job.",
  '"@"',
  "'@'",
  "“@”",
  'You wrote "Fix it. @. Thanks" above.',
  "Run `echo done. @` later",
  "~~@~~",
  "- [ ] @",
  "| marker | @ |",
  "<!-- @ -->",
  "<!--\n@\n-->",
  "Text.\n\n    @",
  "\t@",
  "<thinking>\n@\n</thinking>\nStill working.",
  "<think>Done. @</think>",
  "<thinking>\nDone.\n@",
  "Done?\n@\n</think>\nStill working.",
];

test.each(NOT_STATEMENTS)("neither a claim nor a block: %j", (reply) => {
  expect(readMarker(reply.replace("@", M), "COMPLETE")).toEqual({ kind: "none" });
  expect(readMarker(reply.replace("@", B), "COMPLETE")).toEqual({ kind: "none" });
});

test.each([
  "",
  "COMPLETE",
  "<promise>NOT COMPLETE</promise>",
  "<promise>UNCOMPLETE</promise>",
  "<promise></promise>",
  "<promise>COMPLETE",
  `Two tests still fail: ${M}`,
  `Not done yet. ${M}`,
])("no claim: %j", (reply) => expect(readMarker(reply, "COMPLETE")).toEqual({ kind: "none" }));

test.each([
  [B, ""],
  [`${B}: no API key`, "no API key"],
  [`**${B}** no API key`, "no API key"],
  [`${B}\nReason: no API key`, "no API key"],
  [`${B}\n\nWhich database should I use?`, "Which database should I use?"],
  ["<promise>BLOCKED: no API key</promise>", "no API key"],
  [`I need the API key. ${B}`, "I need the API key."],
  [`I cannot go on without the key:\n${B}`, "I cannot go on without the key"],
  [`I need:\n- a key\n- a host\n\n**${B}**`, "I need: - a key - a host"],
  [`${M}\n${B} No key.`, "No key."],
  [`${B} No key.\n${M}`, "No key."],
  [`${B} \x1b[31mNo\x1b[0m key.`, "No key."],
])("blocked: %j", (reply, reason) => expect(readMarker(reply, "COMPLETE")).toEqual({ kind: "blocked", reason }));

test("a promise is text, not a pattern, and an empty one never matches", () => {
  expect(readMarker("<promise>a+b (c) <d></promise>", "a+b (c) <d>").kind).toBe("claim");
  expect(readMarker("<promise>DONE</promise>", "D.*").kind).toBe("none");
  expect(readMarker("<promise>BLOCKED TESTS FIXED</promise>", "blocked tests fixed").kind).toBe("claim");
  expect(readMarker("<promise></promise>", " ").kind).toBe("none");
  expect(mentionsMarker("<promise></promise>", "")).toBe(false);
});

test("a prompt mentions the marker in any position, but only as the whole tag", () => {
  expect(mentionsMarker(`Print "${M}" when done`, "COMPLETE")).toBe(true);
  expect(mentionsMarker("Print COMPLETE when done", "COMPLETE")).toBe(false);
  expect(mentionsMarker(M, "DONE")).toBe(false);
});

test("nothing inside a fence counts", () => {
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom(M, B, "\n", "Done. "))).map((parts) => parts.join(""));
  const fence = "`".repeat(30);
  fc.assert(
    fc.property(text, (inside) => readMarker(`${fence}\n${inside}\n${fence}`, "COMPLETE").kind === "none"),
    { seed: 1 },
  );
});

test.each(["<promise>", "<thinking>x</thinking>", " ", "*", "`x", "\n", `say ${M} `])(
  "a claim is found after a megabyte of %j",
  (filler) => {
    expect(readMarker(`${filler.repeat(1e6 / filler.length)}x.\n\n${M}`, "COMPLETE").kind).toBe("claim");
  },
);

test.each([
  "<promise>**BLOCKED**: no `API_KEY` in *.env</promise>",
  "<promise>**BLOCKED:** no `API_KEY` in *.env</promise>",
  "<promise>**BLOCKED: no `API_KEY` in *.env**</promise>",
  "<promise>`BLOCKED`</promise> no `API_KEY` in *.env",
])("emphasis hides no block, and its reason stays whole: %j", (reply) =>
  expect(readMarker(reply, "COMPLETE")).toEqual({ kind: "blocked", reason: "no `API_KEY` in *.env" }),
);

test("an underscore inside the word is no emphasis", () => {
  expect(readMarker("<promise>__ALL_DONE__</promise>", "ALL_DONE").kind).toBe("claim");
  expect(readMarker("<promise>ALLDONE</promise>", "ALL_DONE").kind).toBe("none");
});
