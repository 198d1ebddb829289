import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

const FEATURES = ["config", "state", "tasks", "git", "checks", "qa", "guard", "planning", "report"];
const FOLDERS = ["pi", "cli", "commands", "loop", ...FEATURES, "core", "system"];
const BELOW_LOOP = [...FEATURES, "core", "system"];

/** Which folders of extensions/ each folder may import. docs/architecture.md gives the reasons. */
const MAY_IMPORT = {
  pi: ["commands", "loop", ...BELOW_LOOP],
  cli: ["commands", "loop", ...BELOW_LOOP],
  commands: ["loop", ...BELOW_LOOP],
  loop: BELOW_LOOP,
  ...Object.fromEntries(FEATURES.map((feature) => [feature, ["core", "system"]])),
  core: [],
  system: [],
};

function layer([folder, allowed]) {
  const forbidden = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join("|")})/`, message: `${folder}/ may not import that folder.` },
  ];
  if (folder !== "pi")
    patterns.push({ regex: "^@(mariozechner|earendil-works)/", message: "Only pi/ names Pi's packages." });
  if (folder === "core") patterns.push({ regex: "^node:", message: "core/ is pure." });
  return { files: [`extensions/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default tseslint.config(
  { ignores: ["coverage", ".ralph"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  {
    files: ["extensions/**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/no-floating-promises": "error" },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  Object.entries(MAY_IMPORT).map(layer),
);
