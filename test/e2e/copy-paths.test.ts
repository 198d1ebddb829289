import { describe, expect, it } from "vitest";
import { CLAIM, PI_LINES, bash, perRun, stage } from "../support/stage.ts";

const EXTENSION = `export default (pi) =>
  pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + "\\nRule of the package." }));`;

describe.each(PI_LINES)("a copy, on the %s Pi,", (line) => {
  it.each(["--worktree", "--parallel=2"])("has a package from beside the project with %s", async (flag) => {
    const user = await stage({
      line,
      files: { ".pi/settings.json": '{ "packages": ["../../tools"] }', "tasks.md": "- [ ] Make a\n" },
      script: perRun([bash('touch "$SHOP/a"'), CLAIM]),
    });
    user.write("../tools/extensions/rule.js", EXTENSION);
    user.write("../AGENTS.md", "Rule from above.");
    user.agent.write("trust.json", JSON.stringify({ [user.dir]: true }));
    const args = ["loop", flag, "--tasks", "--max", "1", "--check", "test -e a"];
    const { code, stderr } = await user.run("ralph", args, { env: { SHOP: user.dir } });
    expect(code, stderr).toBe(0);
    const sent = user.model.requests[0].body;
    expect(sent).toContain("Rule of the package.");
    expect(sent.match(/Rule from above\./g)).toHaveLength(1);
  });
});
