import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { copyCheckout, pack, serveRegistry, serveRepository } from "../support/package-sources.ts";
import { PACKAGE_ROOT, PI_LINES, type PiLine, type Stage, stage } from "../support/stage.ts";

/** A Pi that loads no extension yet, and an npm that has only a loopback registry and a private global folder. */
async function newUser(line: PiLine) {
  // A cache of its own, since the shared one would keep a bundle for every installed copy.
  const user = await stage({ line, extensions: [], env: { XDG_CACHE_HOME: undefined } });
  const tarball = pack(join(user.root, "packed"), user.env);
  const registry = await serveRegistry(tarball);
  onTestFinished(registry.close);
  const npm = {
    registry: registry.url,
    prefix: user.home.path("npm"),
    audit: "false",
    fund: "false",
    fetch_retries: "0",
  };
  for (const [key, value] of Object.entries(npm)) Object.assign(user.env, { [`npm_config_${key}`]: value });
  return { ...user, tarball, ralphBin: user.home.path("npm/bin/ralph") };
}

/** A clone after `npm ci`. */
function checkout({ root }: Stage) {
  const copy = copyCheckout(join(root, "checkout"));
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), copy.path("node_modules"));
  return copy.dir;
}

function expectSuccess({ code, stdout, stderr }) {
  expect(code, stdout + stderr).toBe(0);
}

async function expectLoop({ headless, model }: Stage, args: string[] = [], cwd?: string) {
  expectSuccess(await headless("/loop --max 2 hi", args, cwd ? { cwd } : {}));
  // Without the extension, the whole line would reach the model, once.
  expect(model.requests.map((request) => request.text)).toEqual(["hi", "hi"]);
}

/** What Pi's start screen lists as its extensions. */
async function listedExtensions({ tui }: Stage) {
  const ui = await tui();
  const listed = /\[Extensions\]\s+(\S+)/;
  return listed.exec(await ui.waitFor(listed))![1];
}

function expectDependenciesButNoPi({ home }: Stage) {
  const paths = readdirSync(home.dir, { recursive: true, encoding: "utf8" });
  expect(paths.filter((path) => /node_modules.smol-toml$/.test(path))).toHaveLength(1);
  expect(paths.filter((path) => /node_modules.@(mariozechner|earendil-works).[^/\\]+$/.test(path))).toEqual([]);
}

describe.each(PI_LINES)("installing on the %s Pi", (line) => {
  it("works with pi -e ./extensions/index.ts", async () => {
    const user = await stage({ line, extensions: [] });
    await expectLoop(user, ["-e", "./extensions/index.ts"], checkout(user));
  });

  it("is listed by its name after pi install of a folder, and loads once beside -e, also on /reload", async () => {
    const user = await stage({ line, extensions: [] });
    const folder = checkout(user);
    expectSuccess(await user.run("pi", ["install", folder]));
    expect(await listedExtensions(user)).toBe("pi-ralph-umpire");

    const ui = await user.tui(["-e", join(folder, "extensions", "index.ts")]);
    await ui.submit("/ralph status");
    await ui.waitFor("No loop has run");
    await ui.submit("/reload");
    await ui.waitFor("Reloaded");
    await ui.submit("/ralph help");
    await ui.waitFor("/ralph help --all");
  });

  it("works through the checkout's .pi/settings.json", async () => {
    const user = await stage({ line, extensions: [] });
    // The new line reads a project's settings only once the user trusts it.
    await expectLoop(user, line === "new" ? ["--approve"] : [], checkout(user));
  });

  it("works after pi install npm:, which brings no second Pi", async () => {
    const user = await newUser(line);
    expectSuccess(await user.run("pi", ["install", "npm:pi-ralph-umpire"]));
    expectDependenciesButNoPi(user);
    await expectLoop(user);
    // For this kind of source, Pi puts the package's name before the entry's.
    expect(await listedExtensions(user)).toBe("pi-ralph-umpire:pi-ralph-umpire");
  });

  it("works after pi install of a git URL, which brings no second Pi, and npm link there gives a ralph", async () => {
    const user = await newUser(line);
    const repository = await serveRepository(join(user.root, "repository"), user.env);
    onTestFinished(repository.close);
    expectSuccess(await user.run("pi", ["install", repository.url]));
    expectDependenciesButNoPi(user);
    await expectLoop(user);
    expect(await listedExtensions(user)).toBe("pi-ralph-umpire");

    const [cwd] = /(?<=^ +)\/.*pi-ralph-umpire$/m.exec((await user.run("pi", ["list"])).stdout)!;
    expectSuccess(await user.run("npm", ["link"], { cwd }));
    expect((await user.run(user.ralphBin, ["status"])).stdout).toContain("Finished after 2 iterations");
  });

  it("gives a working ralph after npm install --global", async () => {
    const user = await newUser(line);
    expectSuccess(await user.run("npm", ["install", "--global", user.tarball]));
    expectDependenciesButNoPi(user);

    const help = await user.run(user.ralphBin, ["help"]);
    expectSuccess(help);
    expect(help.stdout).toMatch(/\bundo\b/);

    expectSuccess(await user.run(user.ralphBin, ["loop", "--max", "2", "hi"]));
    expect(user.model.requests.map((request) => request.text)).toEqual(["hi", "hi"]);

    const status = await user.run(user.ralphBin, ["status", "--json"]);
    expectSuccess(status);
    expect(JSON.parse(status.stdout).loop).toMatchObject({ running: false, outcome: "finished", iterations: 2 });
  });
});
