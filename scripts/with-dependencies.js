// Usage: node scripts/with-dependencies.js SCRIPT.ts [arguments]
// Installs the dependencies if need be, then runs the script. It must work on a fresh clone, so it imports only Node.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

function readJson(...path) {
  const file = join(root, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Compares versions, not file times, which every checkout changes. Optional packages may be for another platform. */
function dependenciesAreCurrent() {
  return Object.entries(readJson("package-lock.json").packages).every(([path, { version, optional }]) => {
    const installed = readJson(path, "package.json")?.version;
    return path === "" || installed === version || (optional && installed === undefined);
  });
}

if (process.argv.length < 3) {
  console.error("Usage: node scripts/with-dependencies.js SCRIPT.ts [arguments]");
  process.exit(2);
}

if (!dependenciesAreCurrent()) {
  console.error("Installing dependencies with npm ci.");
  // Under `npm pack`, stdout belongs to npm, and its --dry-run would reach this command through the environment.
  const install = "npm ci --include=dev --no-dry-run --no-audit --no-fund";
  const { status } = spawnSync(install, { cwd: root, shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// The script sees its arguments where it would if Node had run it.
process.argv.splice(1, 2, resolve(process.argv[2]));
const { createJiti } = await import("jiti");
await createJiti(import.meta.url).import(process.argv[1]);
