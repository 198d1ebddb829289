import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, stop } from "esbuild";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const ROOT = here("../..");

/** A module still finds the templates and other files from its own place. */
const keepModuleUrls = {
  name: "keep-module-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
    })),
};

/** These are imported only for other subcommands. */
const FOR_OTHER_COMMANDS = /^(?:\.\.\/commands\/table|\.\/start-loop|\.\.\/starting\/worktree-loop)\.ts$/;
const withoutOtherCommands = {
  name: "without-other-commands",
  setup: ({ onResolve }) => onResolve({ filter: FOR_OTHER_COMMANDS }, ({ path }) => ({ path, external: true })),
};

/**
 * `source` is main.ts and all that it imports for `part`, as a function of `module` and `require`. It is out of date once one of
 * `inputs` changes, where a library's package.json stands for all its files.
 */
export async function bundleCommand(part) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [here("main.ts")],
    bundle: true,
    platform: "node",
    format: "cjs",
    banner: { js: '(function (module, require) { "use strict";' },
    footer: { js: "})" },
    alias: { typebox: "typebox-outside-pi" },
    // The `main` of jsonc-parser hides its imports from a bundler.
    mainFields: ["module", "main"],
    // The first reads files that lie beside its own. The second would slow every command, and few need it.
    external: ["playwright-core", "yaml"],
    // A vm.Script has no `import()`.
    supported: { "dynamic-import": false },
    // An installed copy has no tsconfig.json, and a checkout must run the same code.
    tsconfigRaw: {},
    plugins: part === "status" ? [keepModuleUrls, withoutOtherCommands] : [keepModuleUrls],
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
    logLevel: "silent",
  }).finally(stop);
  const inputs = Object.keys(metafile.inputs).map((input) => {
    const library = /^(.*node_modules\/(@[^/]+\/)?[^/]+)\//.exec(input)?.[1];
    return resolve(ROOT, library ? join(library, "package.json") : input);
  });
  const files = [...new Set([...inputs, here("bundle.js"), here("ralph.cjs")])];
  return { source: outputFiles[0].text, inputs: files };
}
