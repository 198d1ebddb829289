import { describe, expect, it } from "vitest";
import { ending, status } from "../support/loops.ts";
import { PI_LINES, bash, gate, perRun, stage, write } from "../support/stage.ts";

const withNotes = (...notes) =>
  `job\n\n---\n\n## Notes from the user\n\n${notes.map((note) => `- ${note}`).join("\n")}`;

describe.each(PI_LINES)("steering on the %s Pi", (line) => {
  it("what the user types during a run reaches that run and every later iteration, through a resume", async () => {
    const held = gate();
    const script = ({ n }) => (n === 1 ? held.then(() => bash("true")) : `Reply ${n}.`);
    const { rpc, headless, model } = await stage({ line, script });
    const pi = rpc();
    await pi.prompt("/loop --max 3 job");
    await model.request(1);
    await pi.prompt("Use tabs.", { streamingBehavior: "steer" });
    await pi.prompt("Then lint.", { streamingBehavior: "followUp" });
    await pi.prompt("/ralph note And 'quotes'  stay.");
    held.open();
    expect(await ending(pi)).toContain("Finished after 3 iterations");
    expect(model.requests.slice(0, 3).map(({ last }) => last)).toEqual(["job", "Use tabs.", "Then lint."]);
    const later = model.requests.slice(3).map(({ text }) => text);
    expect(later).toHaveLength(2);
    for (const text of later)
      expect(text.split("\n").sort()).toEqual(
        withNotes("Use tabs.", "Then lint.", "And 'quotes'  stay.").split("\n").sort(),
      );

    await pi.quit();
    await headless("/loop --max 1 job");
    expect(model.requests.at(-1).text).toBe("job");
  });

  it("in a pause the user may chat, edit and undo, and none of it is the loop's", async () => {
    const held = gate<string>();
    const script = perRun(
      [write("loop.txt", "1"), held],
      [write("chat.txt", "from the chat"), "Chatted."],
      [write("second.txt", "2"), "Two."],
    );
    const { rpc, ralph, model, exists, read, write: byHand } = await stage({ line, script, files: { "a.txt": "a" } });
    const pi = rpc();
    await pi.prompt("/loop --max 2 --protect a.txt job");
    await model.request(2);
    await pi.prompt("/loop pause");
    await pi.notice("will pause");
    held.open("One.");
    await pi.notice("Paused");

    const settled = () => pi.ofType(line === "new" ? "agent_settled" : "agent_end").length;
    await pi.prompt("a question");
    await pi.until(() => settled() === 2);
    byHand("a.txt", "mine");
    await pi.prompt("/loop undo");
    await pi.notice("undo 1: put back 1 file: loop.txt");
    await pi.prompt("/loop resume");
    expect(await ending(pi)).toContain("Finished after 2 iterations");

    expect(model.runs().at(-1).text).toBe("job");
    expect((await status({ ralph })).loop.modelCalls).toBe(4);
    expect((await ralph("diff", "2")).stdout.match(/^diff .*/gm)).toEqual(["diff --git a/second.txt b/second.txt"]);
    await ralph("undo", "1");
    expect([read("a.txt"), read("chat.txt")]).toEqual(["mine", "from the chat"]);
    expect(["loop.txt", "second.txt"].filter(exists)).toEqual([]);
  });
});
