import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

const LATE_IMPORT = {
  selector: "ImportExpression:not(CallExpression[callee.name='load'] > ArrowFunctionExpression > ImportExpression)",
  message: "Pi's loader mixes up two imports that run at once, so write load(() => import(...)).",
};

const WRITE_ROUND_TREE = {
  selector: "CallExpression:matches([callee.property.name='putBack'], [callee.name=/^(putBack|writeBack|moveTo)$/])",
  message: "A loop's files move only through its Tree: use move, or write where the journal names them already.",
};

const READS_CLOCK = {
  selector:
    "MemberExpression[object.name='Date'][property.name='now'], NewExpression[callee.name='Date'][arguments.length=0]",
  message: "A decision is handed the time, so that it can be tested.",
};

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
  { files: ["extensions/**/*.ts"], rules: { "no-restricted-syntax": ["error", LATE_IMPORT] } },
  {
    files: ["extensions/**/*.ts"],
    // What lies below a Tree, its own parts, and the scratch copy, which holds nobody's work.
    ignores: ["extensions/{git,copy}/**", "extensions/tree/{tree,env-files}.ts", "extensions/loop/proof/scratch.ts"],
    rules: { "no-restricted-syntax": ["error", LATE_IMPORT, WRITE_ROUND_TREE] },
  },
  {
    files: ["extensions/{core,text}/**/*.ts"],
    rules: {
      "no-restricted-globals": ["error", "process", "performance", "setTimeout", "setInterval"],
      "no-restricted-syntax": ["error", LATE_IMPORT, READS_CLOCK],
    },
  },
  {
    files: ["test/**/*.ts"],
    ignores: ["test/support/engine.ts"],
    rules: { "no-restricted-imports": ["error", { patterns: ["**/loop/driver.ts"] }] },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
);
