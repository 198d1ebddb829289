import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { inherited } from "../../extensions/pi/child/invocation.ts";
import { QUICK_RETRIES } from "../support/loops.ts";
import { HANG, PACKAGE_ROOT, PI_LINES, type Stage, bash, call, perRun, stage } from "../support/stage.ts";

/** A command that gives one child agent some messages, and prints what came of each. A run may have two replies. */
const DRIVER = `
import { appendFileSync } from "node:fs";
import { childAgent } from ${JSON.stringify(join(PACKAGE_ROOT, "extensions/pi/child/child-agent.ts"))};
export default (pi) => pi.registerCommand("child", {
  async handler(line, ctx) {
    const { messages, ...options } = JSON.parse(line);
    const agent = childAgent(pi, ctx, { folder: ctx.cwd, ...options });
    const results = [];
    const show = (act) => appendFileSync(ctx.cwd + "/acts", JSON.stringify(act));
    for (const message of messages) {
      let replies = 0;
      const turn = { signal: new AbortController().signal, show, env: { GIVEN: "yes" } };
      const run = agent.run(message, { ...turn, spend: () => ++replies < 2, guard: async () => {} });
      results.push(await run.catch((error) => ({ thrown: error.message })));
    }
    console.error("RESULTS " + JSON.stringify(results));
  },
});`;

async function drive(user: Stage, job: object, args: string[] = []) {
  user.home.write("driver.ts", DRIVER);
  const { stderr } = await user.headless(`/child ${JSON.stringify(job)}`, ["-e", "../home/driver.ts", ...args]);
  return JSON.parse(/^RESULTS (.*)/m.exec(stderr)?.[1] ?? expect.unreachable(stderr));
}

it.each([
  ["--mode rpc -c --session-dir d --model m --thinking high -a hello @a.md", ""],
  ["-ne -e npm:x -e package.json -t read -p /loop", `-ne -e npm:x -e ${join(PACKAGE_ROOT, "package.json")} -t read`],
  ["--region eu --plan --depth=2 hello --offline hello", "--region eu --plan --depth=2 --offline"],
  ["--name -e --append-system-prompt --model --print hello -- -e x", "--append-system-prompt --model"],
  ["--api-key secret --no-approve", ""],
])("of pi %s, a child gets: %s", (given, kept) => {
  expect(inherited(given.split(" "), PACKAGE_ROOT).args.join(" ")).toBe(kept);
});

describe.each(PI_LINES)("a child of the %s Pi", (line) => {
  it("works in the folder that it is given, from a blank context each time, and tells what it does", async () => {
    const script = perRun([bash("echo $GIVEN > made"), "One."], "Two.");
    const user = await stage({ line, script, extensions: [] });
    user.home.write("else where/AGENTS.md", "Mind the gap.");
    const settings = JSON.parse(user.agent.read("settings.json"));
    const job = { folder: user.home.path("else where"), messages: ["/first @a", "second"] };
    expect(await drive(user, job, ["--model", "other", "--no-session"])).toEqual([
      { kind: "replied", text: "One." },
      { kind: "replied", text: "Two." },
    ]);
    expect(user.model.runs().map(({ text, model }) => `${model}: ${text}`)).toEqual([
      "other: /first @a",
      "other: second",
    ]);
    expect(user.model.requests[0].system).toContain("Mind the gap.");
    expect(user.home.read("else where/made")).toBe("yes\n");
    expect(user.read("acts")).toMatch(/echo \$GIVEN[^]*One\./);
    expect(user.sh("find ~ -name '*.jsonl'")).toBe("");
    expect(JSON.parse(user.agent.read("settings.json"))).toEqual(settings);
  });

  it("tells the ways in which a run can end apart", async () => {
    const replies = {
      outage: { status: 503 },
      refused: { status: 401 },
      overflow: { status: 400, error: "prompt is too long: 300000 tokens > 200000 maximum" },
      overspent: call("no_such_tool", {}),
      crash: bash("kill -9 $PPID"),
    };
    const script = ({ text }) => replies[text.split("\n")[0]] ?? HANG;
    const settings = { ...QUICK_RETRIES, compaction: { enabled: false } };
    const user = await stage({ line, script, settings, extensions: [] });
    expect(await drive(user, { messages: Object.keys(replies) })).toMatchObject([
      { kind: "outage" },
      { kind: "failed", detail: expect.stringContaining("401") },
      { kind: "overflow", atOnce: true },
      { kind: "aborted" },
      { kind: "failed", detail: expect.stringContaining("SIGKILL") },
    ]);
    const asked = (name: string) => user.model.requests.filter(({ text }) => text.startsWith(name)).length;
    expect(asked("outage")).toBeGreaterThan(1);
    expect(asked("overspent")).toBe(2);
  });

  it("says why it could not start, and ends though an extension would keep it alive", async () => {
    const flag = `export default () => { if (process.send) setInterval(() => {}, 1000); };`;
    const user = await stage({ line, extensions: [], agentFiles: { "extensions/timer.ts": flag } });
    expect(await drive(user, { messages: ["go"] })).toEqual([{ kind: "replied", text: "Done." }]);
    user.agent.write("extensions/timer.ts", `export default () => { if (process.send) throw new Error("Not here"); };`);
    expect(await drive(user, { messages: ["go"] })).toEqual([{ thrown: expect.stringContaining("Not here") }]);
  });

  it.runIf(line === "new").each([
    ["--approve", true],
    ["--no-approve", false],
  ])("has the trust of a parent that was given %s", async (flag, trusted) => {
    const user = await stage({ line, extensions: [], files: { ".pi/APPEND_SYSTEM.md": "The project's own words." } });
    await drive(user, { messages: ["go"] }, [flag]);
    expect(user.model.requests[0].system.includes("The project's own words.")).toBe(trusted);
  });
});
