import { describe, expect, it } from "vitest";
import { stage } from "../support/stage.ts";

describe("ralph report", () => {
  it("is loaded by no other subcommand", async () => {
    const project = await stage();
    const loads = async (...args: string[]) => {
      const { stdout, stderr } = await project.run("ralph", args, { env: { JITI_DEBUG: "1" } });
      return /report[\\/]html[\\/]/.test(stdout + stderr);
    };
    expect(await loads("loop", "--agent", "cat", "--max", "1", "Look")).toBe(false);
    expect(await loads("report")).toBe(true);
  });
});
