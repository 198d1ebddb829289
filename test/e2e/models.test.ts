import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { CLAIM, PACKAGE_ROOT, PI_LINES, type Stage, bash, perRun, stage } from "../support/stage.ts";

const LIMIT = { status: 429, error: "Slow down", headers: { "retry-after": "10800" } };
const PASS = "<verdict>PASS</verdict>";

/** In place of the stage's own models. Each is an id, or an id and a name. */
function offer(user: Stage, providers: Record<string, string[]>): void {
  const { scripted } = JSON.parse(user.agent.read("models.json")).providers;
  const modelOf = (text: string) => {
    const [id, name = id] = text.split("=");
    return { ...scripted.models[0], id, name, reasoning: true };
  };
  const entries = Object.entries(providers).map(([name, models]) => [
    name,
    { ...scripted, models: models.map(modelOf) },
  ]);
  user.agent.write("models.json", JSON.stringify({ providers: Object.fromEntries(entries) }));
}

const CATALOG = {
  scripted: ["worker", "verse-4", "verse-5", "verse-6-20270101", "tiny:8b", "odd:high", "m7=Big Thinker", "twin"],
  relay: ["scripted/verse-4", "maker/solo", "twin"],
};

const MEANINGS = {
  "scripted/verse-4": "scripted/verse-4",
  "VERSE-4:low": "scripted/verse-4:low",
  "scripted/verse:high": "scripted/verse-5:high",
  "verse:off": "scripted/verse-5:off",
  "verse-6": "scripted/verse-6-20270101",
  "tiny:8b": "scripted/tiny:8b",
  "tiny:8b:xhigh": "scripted/tiny:8b:xhigh",
  "odd:high": "scripted/odd:high",
  "big thinker": "scripted/m7",
  "maker/solo": "relay/maker/solo",
  "relay/scripted/verse-4": "relay/scripted/verse-4",
  twin: "refused",
  "worker:hihg": "refused",
  "relay/": "refused",
};

/** Prints what each name means to us and, where Pi lends its own reader, to Pi. */
const READS_NAMES = `
import * as host from "@mariozechner/pi-coding-agent";
import { nameWithLevel, resolveModel } from ${JSON.stringify(join(PACKAGE_ROOT, "extensions/pi/agent/models.ts"))};
export default (pi) => pi.registerCommand("names", {
  async handler(line, ctx) {
    const ours = (name) => { try { return nameWithLevel(resolveModel(ctx, name)); } catch { return "refused"; } };
    const pis = (cliModel) => {
      const { model, thinkingLevel } = host.resolveCliModel({ cliModel, modelRuntime: ctx.modelRegistry.runtime });
      return model ? nameWithLevel({ model, level: thinkingLevel }) : "refused";
    };
    const table = (read) => Object.fromEntries(JSON.parse(line).map((name) => [name, read(name)]));
    console.error("MEANINGS " + JSON.stringify({ ours: table(ours), pis: host.resolveCliModel && table(pis) }));
  },
});`;

const ROUTER = `export default (pi) => pi.registerVirtualModel({
  provider: "router", id: "auto", name: "Auto",
  route: (_request, ctx) => ({ model: ctx.modelRegistry.find("scripted", "other"), thinkingLevel: "off" }),
});`;

const JUDGES = `
import { modelJudge } from ${JSON.stringify(join(PACKAGE_ROOT, "extensions/pi/agent/judge.ts"))};
export default (pi) => pi.registerCommand("judge", {
  handler: async (line, ctx) => ctx.ui.notify(await modelJudge(pi, ctx, new AbortController().signal)(line, [])),
});`;

describe.each(PI_LINES)("models on the %s Pi", (line) => {
  it("are named as Pi names them", async () => {
    const user = await stage({ line, extensions: [], agentFiles: { "extensions/names.ts": READS_NAMES } });
    offer(user, CATALOG);
    const expected = { ...MEANINGS, "worker:max": line === "old" ? "refused" : "scripted/worker:max" };
    const { stderr } = await user.headless(`/names ${JSON.stringify(Object.keys(expected))}`);
    const { ours, pis } = JSON.parse(/^MEANINGS (.*)/m.exec(stderr)?.[1] ?? expect.unreachable(stderr));
    expect(ours).toEqual(expected);
    if (line === "new") expect(pis).toEqual(expected);
  });

  it("think at the level that is named, and leave the session's and the saved one as they were", async () => {
    const settings = { retry: { enabled: false }, defaultThinkingLevel: "medium" };
    const user = await stage({ line, settings, script: perRun(LIMIT, [bash("touch a"), CLAIM], PASS, "Hello.") });
    offer(user, CATALOG);
    const saved = user.agent.read("settings.json");
    const pi = user.rpc();
    await pi.prompt("/loop --fallback verse:high --review=m7:low job");
    await pi.notice('"verse:high" fits several models. As in Pi, it means scripted/verse-5.');
    expect(await ending(pi)).toContain("scripted/verse-5:high");
    await pi.prompt("hi");
    await user.model.run(4);
    const asked = user.model.runs().map(({ model, body }) => `${model}:${JSON.parse(body).reasoning_effort}`);
    expect(asked).toEqual(["worker:medium", "verse-5:high", "m7:low", "worker:medium"]);
    expect(user.agent.read("settings.json")).toBe(saved);
  });
});

describe.runIf(PI_LINES.includes("new"))("on the new Pi", () => {
  const costing = (text: string, dollars: number) => ({ text, usage: { input: dollars * 1e6, output: 0 } });
  const sessionCost = async (pi) => (await pi.send({ type: "get_session_stats" })).data.cost;

  it("a virtual model is priced by where it routes, and can judge", async () => {
    const agentFiles = { "extensions/router.ts": ROUTER, "extensions/judges.ts": JUDGES };
    const user = await stage({ line: "new", agentFiles, script: perRun(costing(CLAIM, 1), costing("Looks fine.", 2)) });
    const pi = user.rpc(["--model", "router/auto"]);
    await pi.prompt("/loop --max-cost 5 job");
    await ending(pi);
    expect(pi.notices().join("\n")).not.toContain("no price");
    expect((await status(user)).loop.costUsd).toBeCloseTo(1);
    await pi.prompt("/judge How does it look?");
    await pi.notice("Looks fine.");
    expect(await sessionCost(pi)).toBeCloseTo(3);
  });

  it.each(["", "--parallel 2"])("the footer counts every agent once, as the loop does %s", async (flags) => {
    const user = await stage({
      line: "new",
      files: { "tasks.md": "- [ ] Make a\n" },
      script: ({ text, step }) => {
        if (text.includes("<verdict>")) return costing(PASS, 2);
        return step === 0 ? { ...bash("touch a"), usage: { input: 0, output: 0 } } : costing(CLAIM, 1);
      },
    });
    const pi = user.rpc();
    await pi.prompt(`/loop --tasks --check true --review ${flags}`);
    await ending(pi);
    expect((await status(user)).loop.costUsd).toBeCloseTo(3);
    expect(await sessionCost(pi)).toBeCloseTo(3);
  });
});
