import { expect, it } from "vitest";
import { readVerdict } from "../../../extensions/core/replies/marker.ts";

it.each([
  ["It is done.\n<verdict>PASS</verdict>", "PASS"],
  ["**Verdict:** <verdict> pass </verdict>", "PASS"],
  ["The test still fails, so it is not done:\n<verdict>FAIL</verdict>", "FAIL"],
  ["I cannot tell.\n\n<verdict>UNSURE</verdict>", "UNSURE"],
  ["The test still fails, so it is not done:\n<verdict>**FAIL**</verdict>", "FAIL"],
  ["<verdict>`PASS`</verdict>", "PASS"],
  ["**<verdict> __Pass.__ </verdict>**", "PASS"],
  ["<verdict><b>UNSURE</b></verdict>", "UNSURE"],
  ["<verdict>*3*</verdict>", "3"],
  ["<verdict>FAIL</verdict>\n\n<verdict>**FAIL**</verdict>", "FAIL"],
  ["Once that is mended I will say <verdict>**PASS**</verdict>", undefined],
  ["PASS", undefined],
  ["<promise>PASS</promise>", undefined],
  ["The diff says:\n```\n<verdict>PASS</verdict>\n```", undefined],
  ["> <verdict>PASS</verdict>", undefined],
  ["Once that is mended I will say <verdict>PASS</verdict>", undefined],
  ["<think>\n<verdict>PASS</verdict>\n</think>", undefined],
  ["<verdict>PASS</verdict>\nWait.\n<verdict>FAIL</verdict>", undefined],
])("%j gives %s, and words without the tag", (text, answer) => {
  expect(readVerdict(text)).toEqual({ answer, words: expect.not.stringMatching(/<.?(verdict|promise)>/) });
});
