// The rules on imports. Unlike ESLint's, they see dynamic imports and imports of types too.
const FEATURES = ["config", "state", "tasks", "git", "checks", "qa", "guard", "planning", "report"];

/** A folder of extensions/ may import those in later rows. docs/architecture.md gives the reasons. */
const LAYERS = [
  ["pi", "cli"],
  ["commands"],
  ["loop", "worktree"],
  ["prompt", "history"],
  ["tree"],
  ["copy"],
  FEATURES,
  ["core", "system"],
  ["text"],
];

/** It only gives extensions/index.ts a name in Pi. */
const ENTRY = "pi-ralph-umpire";

const anyOf = (folders) => `^extensions/(${folders.join("|")})/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

const layerRules = LAYERS.flatMap((layer, row) =>
  layer.map((folder) =>
    rule(
      `${folder}-imports-only-downwards`,
      { path: anyOf([folder]) },
      { path: "^extensions/", pathNot: anyOf([folder, ...LAYERS.slice(row + 1).flat()]) },
    ),
  ),
);

export default {
  forbidden: [
    rule("no-cycles", {}, { circular: true }),
    ...layerRules,
    rule("every-folder-has-a-layer", { path: "^extensions/[^/]+/", pathNot: anyOf([ENTRY, ...LAYERS.flat()]) }, {}),
    rule(
      "only-pi-names-its-packages",
      { pathNot: "^extensions/(pi/|index)" },
      { path: "@(mariozechner|earendil-works)/" },
    ),
    rule(
      "snapshots-are-merged-in-tree",
      { path: anyOf(["loop", "history", "tree"]), pathNot: "^extensions/tree/(tree|without).ts" },
      { path: "^extensions/git/snapshot/merge.ts" },
    ),
    rule("core-and-text-are-pure", { path: anyOf(["core", "text"]) }, { dependencyTypes: ["core"] }),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
