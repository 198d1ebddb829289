import { expect, test } from "vitest";
import { concernIn, withoutConcerns } from "../../../extensions/core/replies/concern.ts";

test.each([
  ["Done. **<concern>It is slow.</concern>**", "It is slow."],
  ["Done. <concern>**None**</concern>", undefined],
])("emphasis is no matter in %j", (text, concern) => {
  expect([concernIn(text), withoutConcerns(text)]).toEqual([concern, "Done. "]);
});
