import { expect, test } from "vitest";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";

const COMMIT = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m step";
const clone = (path) => `(mkdir -p ${path}; cd ${path}; git init -q; echo 0 > f; git add f; ${COMMIT})`;

/** Gives a function that runs a shell line and says whether that was work in a nested repository. */
async function watched(ignored, prepare, git = true) {
  const { dir, sh } = scratch({ ".gitignore": ignored }, { git });
  sh(prepare);
  const workspace = await openWorkspace(dir);
  const stamp = async () => (await workspace.capture(), [...(await workspace.nestedStamps()).values()].join(""));
  return async (line) => {
    const before = await stamp();
    sh(line);
    return (await stamp()) !== before;
  };
}

test.each([
  ["api/", "api", true],
  ["repos/", "repos/team/group/api", true],
  ["/*/", "build", true],
  ["", "api", true],
  ["", "team/api", false],
])("with %j ignored, work in %s counts (project in git: %s)", async (ignored, path, git) => {
  const isWork = await watched(ignored, `${clone(path)}; echo '*.log' > ${path}/.git/info/exclude`, git);
  const inside = (line) => isWork(`cd ${path}; ${line}`);
  expect(await inside("echo 1 > 'a b'")).toBe(true);
  expect(await inside("echo 22 > 'a b'")).toBe(true);
  expect(await inside(`git add .; ${COMMIT}`)).toBe(true);
  expect(await inside(`echo 1 > f; git add .; ${COMMIT}`)).toBe(true);
  expect(await inside("echo 2 > 'a b'")).toBe(true);
  expect(await inside("echo 33 > 'a b'")).toBe(true);
  expect(await inside(`${COMMIT}; echo 1 > x.log`)).toBe(false);
});

test("a clone made later is found, also one that a nested repository ignores", async () => {
  const isWork = await watched(
    "repos/",
    `mkdir -p repos/team; ${clone("repos/api")}; echo lib > repos/api/.git/info/exclude`,
  );
  expect(await isWork("echo 1 > repos/team/notes")).toBe(false);
  expect(await isWork(clone("repos/team/web"))).toBe(true);
  expect(await isWork(clone("repos/api/lib"))).toBe(true);
  expect(await isWork("echo 1 > repos/api/lib/f")).toBe(true);
});

test.each(["node_modules/a", "repos/node_modules/a", "build/_deps/a"])("%s is not looked for", async (path) => {
  const isWork = await watched("/*/", clone(path));
  expect(await isWork(`echo 1 > ${path}/f`)).toBe(false);
});

test("a damaged .git does not stand for the repository above", async () => {
  const isWork = await watched("api/", "mkdir -p api/.git");
  expect(await isWork("echo 1 > new")).toBe(false);
});
