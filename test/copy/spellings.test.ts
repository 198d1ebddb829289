import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it, vi } from "vitest";
import { Spellings } from "../../extensions/copy/redirect/spellings.ts";
import { folder, makeTempDir, removeDir } from "../support/folder.ts";

const home = makeTempDir();
folder(home).sh(
  "mkdir -p shop/src 'shop two' shop-tools 'my café'; ln -s shop link; ln -s shop/src deep; ln -s . here",
);
afterAll(() => removeDir(home));
beforeEach(() => void vi.stubEnv("HOME", home).stubEnv("WORK", home).stubEnv("PWD", home));

const redirect = (text: string, { to = "/copy", isShell = false } = {}) => {
  const moves = [
    { from: join(home, "shop"), to },
    { from: join(home, "my café"), to: "/new/my café" },
  ];
  return new Spellings(moves).text(text.replaceAll("@", home), isShell);
};

describe("a path into the checkout", () => {
  it.each([
    ["@/shop", "/copy"],
    ["Edit @/shop/a.js, then @/shop.", "Edit /copy/a.js, then /copy."],
    ["`@/shop` (@/shop) **@/shop** “@/shop”", "`/copy` (/copy) **/copy** “/copy”"],
    ["/usr/bin:@/shop/bin:@/shop", "/usr/bin:/copy/bin:/copy"],
    ["cc -I@/shop/src -isystem@/shop --root=@/shop", "cc -I/copy/src -isystem/copy --root=/copy"],
    ["${DIR:-@/shop}", "${DIR:-/copy}"],
    ["~/shop/a $HOME/shop ${HOME}/shop $(HOME)/shop $WORK/shop", "/copy/a /copy /copy /copy /copy"],
    ["@/link/a @/deep/a @/here/here/shop", "/copy/a /copy/src/a /copy"],
    ["@//shop @/./shop @/shop-tools/../shop", "/copy /copy /copy"],
    ["file://@/shop/a sqlite:///@/shop/db file:@/shop", "file:///copy/a sqlite:////copy/db file:/copy"],
    ["@/my café/a", "/new/my café/a"],
    ["@/my\\ café/a", "/new/my\\ café/a"],
    ["@/my$ café/a", "/new/my$ café/a"],
    ["file://@/my%20caf%C3%A9/a", "file:///new/my%20caf%C3%A9/a"],
    ['"@/my caf\\u00e9/a"', '"/new/my café/a"'],
    ["@/shop/.git @/shop/.gitignore", "/copy/.git /copy/.gitignore"],
  ])("is found in %s", (given, wanted) => {
    expect(redirect(given)).toBe(wanted);
  });

  it.each([
    "@/shop-tools @/shop.bak @/shops @/shopé @/shop+ @/shop_2",
    "@/shop two/a",
    "/mnt@/shop backup@/shop ${DESTDIR}@/shop https://example.com@/shop",
    "$PWD/shop $UNSET/shop a~/shop",
    "@/shop/.git/hooks/pre-commit @/shop/.ralph/logs/1.log",
  ])("is not in %s", (given) => {
    expect(redirect(given)).toBe(given.replaceAll("@", home));
  });

  it.each(["@/shop/a", "'@/shop/a'", '"@/shop/a"', '"$HOME"/shop/a', "~/'shop'/a", '~/"shop/a"', `"it's" ~/shop/a`])(
    "stays one word of a shell line in %s",
    (word) => {
      const to = `/o'clock/a "b" $c; \`d\``;
      const line = redirect(`printf '%s\\n' ${word}`, { to, isShell: true });
      expect(execFileSync("sh", ["-c", line], { encoding: "utf8" }).split("\n").at(-2)).toBe(`${to}/a`);
    },
  );
});
