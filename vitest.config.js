import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // A worker mostly waits for the Pi or git that it started, so no core needs to be kept free.
    maxWorkers: Math.min(availableParallelism(), 8),
  },
});
