import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Starts a real Pi. */
const PI = ["test/e2e/**/*.test.ts"];

/** Needs no Pi, but a browser, many processes or many rounds. */
const SLOW = [
  "test/cli/**/*.test.ts",
  "test/**/slow/*.test.ts",
  "test/released/*.test.ts",
  "test/checks/{package-scripts,protection,run-check,skipped-tests}.test.ts",
  "test/commands/qa.test.ts",
  "test/git/*.test.ts",
  "test/guard/{guard,in-a-copy,properties}.test.ts",
  "test/copy/copy.test.ts",
  "test/qa/{browser,flows,page-rules,run-qa}.test.ts",
  "test/report/html-{size,stories}.test.ts",
  "test/system/marked.test.ts",
];

/** Whole loops and subcommands in this process, with a scripted agent and real git. */
const ENGINE = [
  "test/{loop,commands}/*.test.ts",
  "test/programs/{loop,spending}.test.ts",
  "test/state/journal-copy.test.ts",
];

const project = (name, include, exclude = []) => ({ extends: true, test: { name, include, exclude } });

export default defineConfig({
  test: {
    projects: [
      project("quick", ["test/**/*.test.ts"], [...ENGINE, ...SLOW, ...PI]),
      project("engine", ENGINE, SLOW),
      project("slow", SLOW),
      project("pi", PI),
    ],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // A worker mostly waits for the Pi or git that it started, so no core needs to be kept free.
    maxWorkers: Math.min(availableParallelism(), 8),
    // No test replaces a module, so a worker can load the source once for all its files.
    isolate: false,
    unstubEnvs: true,
  },
});
