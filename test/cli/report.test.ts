import { describe, expect, it } from "vitest";
import { stage } from "../support/stage.ts";

describe("ralph report", () => {
  it("is loaded by no other subcommand", async () => {
    const project = await stage();
    const loads = async (...args: string[]) => {
      // With no bundle, modules are loaded one by one, as they are in Pi.
      const env = { JITI_DEBUG: "1", ESBUILD_BINARY_PATH: "/bin/false", XDG_CACHE_HOME: project.path(".git/cache") };
      const { stdout, stderr } = await project.run("ralph", args, { env });
      return /report[\\/]html[\\/]/.test(stdout + stderr);
    };
    expect(await loads("loop", "--agent", "cat", "--max", "1", "Look")).toBe(false);
    expect(await loads("report")).toBe(true);
  });
});
