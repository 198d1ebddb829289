#!/usr/bin/env node
// The package ships TypeScript, which Node does not run from node_modules.
import { createJiti } from "jiti";

const { main } = await createJiti(import.meta.url).import("./main.ts");
process.exitCode = await main(process.argv.slice(2));
