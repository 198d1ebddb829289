#!/usr/bin/env node
// The package ships TypeScript, which Node does not run from node_modules. Loading its hundreds of modules one by one
// takes far longer than `ralph status` does, so they are bundled on first use and kept in the user's cache folder.
// This file is CommonJS because Node's loader for ES modules is slow to start.
const { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { isAbsolute, join } = require("node:path");
const { Script } = require("node:vm");

/** Slow to load, and imported by modules that most subcommands need only a part of. */
const LOADED_ON_USE = ["node:child_process", "node:crypto", "node:fs/promises", "node:zlib"];
/** A later run may need functions that the first did not. Finding that out takes time, so only some runs do. */
const SHARE_RENEWED = 0.1;
const GROWTH_TO_KEEP = 1.02;
const args = process.argv.slice(2);
/** `status` is asked all the time, so it has a small bundle of its own. */
const part = args[0] === "status" ? "status" : "all";
const cache = ifPossible(cacheFolder);

async function run() {
  const bundle = ifPossible(cachedBundle) ?? (await newBundle());
  const { main } = bundle ? load(bundle) : await unbundled();
  process.exitCode = await main(args);
}

/** Pi gives an extension its own typebox, and installs none for it. So this command has one under another name. */
function unbundled() {
  const alias = Object.fromEntries(
    ["/value", "/compile", ""].map((part) => [`typebox${part}`, require.resolve(`typebox-outside-pi${part}`)]),
  );
  return require("jiti").createJiti(__filename, { alias }).import("./main.ts");
}

/** The cache only saves time, so the command works without one. */
function ifPossible(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** One for each installed copy and part. */
function cacheFolder() {
  const base = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".cache");
  return isAbsolute(base) ? join(base, "pi-ralph-umpire", __dirname.replace(":", ""), part) : undefined;
}

function store(name, content) {
  const partial = join(cache, `${process.pid}.partial`);
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(partial, content, { flush: true });
    renameSync(partial, join(cache, name));
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Not mtime, since npm can give every version of a file the same one. */
const changedAt = (file) => statSync(file).ctimeMs;
const versionOf = (inputs) => inputs.reduce((sum, file) => sum + changedAt(file), 0);

function cachedBundle() {
  const { inputs, version } = JSON.parse(readFileSync(join(cache, "inputs.json"), "utf8"));
  if (version !== versionOf(inputs)) return undefined;
  return { version, source: readFileSync(join(cache, `${version}.js`)).toString() };
}

/** Undefined where esbuild, an optional dependency, does not run. A bundle that was not stored has no `version`. */
async function newBundle() {
  const startedAt = Date.now();
  const built = await import("./bundle.js")
    .then(({ bundleCommand }) => bundleCommand(part))
    .catch((error) => {
      const foundFaultsInSource = error.errors !== undefined;
      if (foundFaultsInSource) throw error;
    });
  if (!built) return undefined;
  const { inputs, source } = built;
  const version = ifPossible(() => {
    const version = versionOf(inputs);
    if (inputs.some((file) => changedAt(file) > startedAt)) return undefined;
    rmSync(cache, { recursive: true, force: true });
    store(`${version}.js`, source);
    store("inputs.json", JSON.stringify({ inputs, version }));
    return version;
  });
  return { version, source };
}

/** V8's compiled code is kept too, for each subcommand, since it covers only the functions that have run. */
function load({ version, source }) {
  const name = `${version}-${process.version}-${(args[0] ?? "").replace(/\W/g, "")}.v8`;
  const cachedData = ifPossible(() => readFileSync(join(cache, name)));
  const script = new Script(source, { filename: "ralph", cachedData });
  const kept = script.cachedDataRejected ? undefined : cachedData;
  const keepIfGrown = () => {
    const compiled = script.createCachedData();
    if (compiled.length > (kept?.length ?? 0) * GROWTH_TO_KEEP) store(name, compiled);
  };
  if (version && (!kept || Math.random() < SHARE_RENEWED)) process.once("exit", () => ifPossible(keepIfGrown));
  const bundled = {};
  script.runInThisContext()(bundled, (id) => (LOADED_ON_USE.includes(id) ? onUse(id) : require(id)));
  return bundled.exports;
}

function onUse(id) {
  return new Proxy({}, { get: (_, key) => require(id)[key], ownKeys: () => Reflect.ownKeys(require(id)) });
}

run();
