import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { PI_LINES, gate, stage } from "../support/stage.ts";

const RED = "--until 'echo Error: still red; test -e done'";

describe.each(PI_LINES)("strikes on the %s Pi", (line) => {
  it("climb the ladder to a blank context, and then end the loop as stuck", async () => {
    const user = await stage({ line, files: { "PRD.md": "# Ship the widget\n" }, script: ({ n }) => `Thought ${n}.` });
    await user.headless("earlier chat");
    const { code, stderr } = await user.headless(`/loop ${RED} Fix it`, ["--continue"]);
    expect(code, stderr).toBe(4);
    expect(stderr).toMatch(/Stuck after 6 iterations[^]*Last failure: Error: still red[^]*1-6 +FAIL +no change/);

    const [, first, , , afterReset, later] = user.model.runs();
    expect(first.text).toContain("earlier chat");
    expect(afterReset.text).toContain("Fix it");
    for (const text of [afterReset.text, user.read(".ralph/subagent_context.md")])
      expect(text.match(/earlier chat|Thought/g)).toEqual(["Thought"]);
    expect([afterReset.messages.length, later.messages.length]).toEqual([1, 1]);
  });

  it("given by hand reach the next iteration, from this Pi or another process", async () => {
    const held = [gate<string>(), gate<string>(), gate<string>(), gate<string>()];
    const { rpc, model, ralph } = await stage({ line, script: ({ run }) => held[run - 1] ?? "Done." });
    const pi = rpc();
    await pi.prompt("/loop --max 5 job");
    const during = [
      () => pi.prompt("/strike wrong file"),
      () => ralph("strike", "too", "slow"),
      () => pi.prompt("/unstrike"),
      () => ralph("reset", "--error", "E42 in the parser"),
    ];
    for (const [index, command] of during.entries()) {
      await model.run(index + 1);
      await command();
      if (index % 2 === 0) await pi.notice(/Strike 1 of 3|strikes are cleared/, index / 2 + 1);
      held[index].open("Done.");
    }
    await ending(pi);
    const texts = model.runs().map(({ text }) => text);
    expect(texts[1]).toMatch(/Strike 1 of 3[^]*wrong file[^]*smallest change/);
    expect(texts[2]).toMatch(/Strike 2 of 3[^]*too slow[^]*Diagnose/);
    expect(texts[3]).toBe("job");
    expect(texts[4]).toMatch(/^job\n[^]*Hard reset[^]*E42 in the parser/);
  });

  it("with no loop advise /reset, which blanks the context and calls no model", async () => {
    const user = await stage({ line });
    await user.headless("earlier chat");
    const pi = user.rpc(["--continue"]);
    for (const nth of [1, 2, 3]) {
      await pi.prompt("/strike no luck");
      await pi.notice(`Strike ${nth} of 3`);
    }
    await pi.notice("/reset starts over");
    await pi.prompt("/reset --error E42 in the parser");
    await pi.notice("Hard reset: run 2");
    expect(user.model.requests).toHaveLength(1);
    await pi.prompt("go on");
    const { text } = await user.model.request(2);
    expect(text).toMatch(/E42 in the parser[^]*go on$/);
    expect(text).not.toContain("earlier chat");
    expect(JSON.parse(user.read(".ralph/strikes.json"))).toMatchObject({ runId: 2, strikes: 0 });
    expect((await user.ralph("history")).stdout.match(/no luck/g)).toHaveLength(3);
  });
});
