import { describe, expect, it } from "vitest";
import { agentLoop } from "../report/html-support.ts";
import { PI_LINES, stage } from "../support/stage.ts";

describe.each(PI_LINES)("/ralph report on the %s Pi", (line) => {
  it("writes the page with Pi's own commands in it, and calls no model", async () => {
    const project = await stage({ line });
    await agentLoop(project, "echo 1 > a.txt", "--max", "1");
    const pi = project.rpc();
    await pi.prompt('/ralph report --output "~/my report.html"');
    expect(await pi.notice("Wrote")).toBe(`Wrote ${project.home.path("my report.html")}`);
    expect(project.home.read("my report.html")).toContain("<code>/ralph diff</code>");
    expect(project.model.requests).toEqual([]);
  });
});
