import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { PI_LINES, bash, perRun, stage } from "../support/stage.ts";

const runs = (...commands: string[]) =>
  perRun(...commands.map((command, index) => [bash(command), `Try ${index + 1}.`]));
const files = { score: "5\n", "mine.txt": "mine\n" };

describe.each(PI_LINES)("attempts on the %s Pi", (line) => {
  it("each send the same request, and the best stays", async () => {
    const user = await stage({ line, files, script: runs("echo 7 > score; touch a", "echo 9 > score", "touch c") });
    const { code, stderr } = await user.headless("/loop --attempts 3 --score 'cat score' job");
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("Attempt 2 is the best of 3");
    expect(new Set(user.model.runs().map(({ body }) => body)).size).toBe(1);
    expect(user.sh("ls; cat score")).toBe("mine.txt\nscore\n9\n");
  });

  it("with nothing to rank by are the user's to pick", async () => {
    const { rpc, sh } = await stage({ line, script: runs("touch a", "touch b", "touch c") });
    const pi = rpc();
    await pi.prompt("/loop --attempts 3 job");
    const dialog = await pi.dialog("select");
    pi.answer(dialog, dialog.options[1]);
    expect(await ending(pi)).toMatch(/Try 2\..*← kept/);
    expect(sh("ls")).toBe("b\n");
  });
});
