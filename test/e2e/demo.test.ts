import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CACHE_HOME } from "../support/hosts.ts";
import { CLAIM, PACKAGE_ROOT, PI_LINES, type PiLine, bash, perRun, stage } from "../support/stage.ts";

const DEMO = ["run", "--silent", "demo", "--"];
const inCheckout = (line: PiLine) => ({ cwd: PACKAGE_ROOT, env: { PI_LINES: line, XDG_CACHE_HOME: CACHE_HOME } });
const scratchCopy = (output: string) => /examples\/receipt \((.+)\):/.exec(output)![1];

describe.each(PI_LINES)("npm run demo on the %s Pi", (line) => {
  it("runs headless with a scripted model, whose weakened test is refused and whose hollow task is caught", async () => {
    const user = await stage({ line });
    const { code, stdout, stderr } = await user.run("npm", DEMO, inCheckout(line));
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("scripted local model");
    expect(stderr).toMatch(
      /claim.*refused[^]*test\/receipt\.test\.js[^]*after 5 iterations.*2 verified, 1 not tested/i,
    );
    expect(stderr).toMatch(/Look at +T3 +Mask card numbers +not tested: test\/mask.test.js passes without the change/);
    expect(stderr).toMatch(/Verified +T1 .*"the subtotal counts quantities" and 2 more failed before/);
    expect(stderr).toMatch(/T2 +Add a tip +"a tip is rounded up" fails without it/);
    expect(stdout).toContain("Card numbers are masked");
    expect(user.model.requests).toEqual([]);
    expect(existsSync(scratchCopy(stderr))).toBe(false);
  });

  it("opens Pi's own UI in a terminal, and asks nothing on the way", async () => {
    const user = await stage({ line });
    const terminal = await user.terminal("npm", DEMO, inCheckout(line));
    // The banner is drawn after the summary.
    await terminal.waitFor(/after 5 iterations[^]*Demo: a scripted local model/);
    terminal.keys("C-d");
    expect(await terminal.exitCode()).toBe(0);
  });

  it("uses the user's own model with --model, and exits with the loop's code", async () => {
    const user = await stage({
      line,
      script: perRun([bash("ls"), CLAIM], "I need a person.\n\n<promise>BLOCKED</promise>"),
    });
    const { code, stderr } = await user.run("npm", [...DEMO, "--model", "scripted/other"], inCheckout(line));
    expect(code, stderr).toBe(5);
    expect(stderr).not.toContain("scripted local model");
    expect(user.model.runs().map((request) => request.model)).toEqual(Array(4).fill("other"));
    expect(user.model.requests[1].last).toContain("receipt.js");
    expect(user.model.runs()[1].text).toContain("the subtotal counts quantities");
    expect(existsSync(scratchCopy(stderr))).toBe(false);
  });
});

it.each([
  [["--modle", "x"], "unknown option '--modle'"],
  [["--model"], "argument missing"],
  [["--model", ""], "It is empty."],
])("npm run demo refuses %j", async (args, message) => {
  const user = await stage();
  const { code, stderr } = await user.run("npm", [...DEMO, ...args], inCheckout(user.line));
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
