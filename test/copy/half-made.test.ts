import { statSync, utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { unsavedInCopy } from "../../extensions/copy/unsaved.ts";
import { scratch } from "../support/scratch.ts";

it("a half-made copy's edit is work, though the checkout's file was written in the same moment", async () => {
  const checkout = scratch({ "edited.txt": "the user's", "redirected.txt": "names the checkout" });
  const copy = scratch({ "edited.txt": "a guest's", "redirected.txt": "names the copy" });
  const { mtime } = statSync(copy.path("edited.txt"));
  utimesSync(checkout.path("edited.txt"), mtime, mtime);
  for (const folder of [checkout, copy]) utimesSync(folder.path("redirected.txt"), 1000, 1000);

  const { files } = await unsavedInCopy(checkout.dir, { id: "1", prefix: "", root: copy.dir });
  expect(files.map(({ path }) => path)).toEqual(["edited.txt"]);
});
