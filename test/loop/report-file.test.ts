import { readdirSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { agentLoop, report } from "../report/html-support.ts";
import { inProcess } from "../support/in-process.ts";

describe("ralph report", () => {
  it("writes where it is told, and replaces nothing but a report", async () => {
    const project = inProcess({ files: { "index.html": "<p>Mine</p>", "src/a.js": "" } });
    const refusal = async (...args: string[]) => {
      const { code, stderr } = await project.ralph("report", ...args);
      expect(code).toBe(2);
      return stderr;
    };
    expect(await refusal()).toContain("No loop has run in this project yet.");
    await agentLoop(project, "echo Looked.", "--max", "1");
    expect(await refusal("--loop", "7")).toContain('There is no loop "7"');
    expect(await refusal("--output", "")).toContain("--output needs the name of a file.");
    expect(await refusal("--output", "src")).toContain("src is not a file.");
    expect(await refusal("--output", "index.html")).toContain("index.html exists and is not a report.");
    expect(project.read("index.html")).toBe("<p>Mine</p>");
    expect(await refusal("--output", "-")).toContain("- is not a file.");
    expect(await refusal("--output", "index.html/out/a.html")).toContain("index.html is not a folder.");

    expect(await report(project, "--output", "out/a b.html")).toBe(project.path("out/a b.html"));
    expect(project.read("out/a b.html")).toContain("Looked.");
    expect(readdirSync(project.path(".ralph"))).not.toContain("report.html");

    // As in a fresh clone that was given the journal.
    rmSync(project.path(".git/info/exclude"));
    await report(project);
    expect(project.sh("git status --porcelain --untracked-files=all")).not.toContain("report.html");
  });
});
