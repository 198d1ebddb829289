import { statSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithBrowser } from "../qa/support.ts";
import { journal, recordFile } from "../support/records.ts";
import { stage } from "../support/stage.ts";
import { agentLoop, report, useBrowser } from "./html-support.ts";

/** Every character grows fivefold when it is escaped. */
const costly = (length: number) => "<&".repeat(length / 2);

describeWithBrowser("the report's size", () => {
  const open = useBrowser();

  it("stays small for a 20 MB log, and under 20 MB for 1,000 iterations at their wordiest", async () => {
    const noise = "yes 'so far <so> good' | head -n 600000";
    const project = await stage({ files: { "check.sh": `${noise}; echo 'Error: the middle'; ${noise}; exit 1\n` } });
    await agentLoop(project, "seq 5000 > numbers; echo Counted.", "--max", "1", "--check", "sh check.sh");
    const entries = journal(project.dir);
    const { at, iteration } = entries.find(({ type }) => type === "iteration");
    expect(statSync(project.path(iteration.checks[0].log)).size).toBeGreaterThan(20_000_000);
    const small = await report(project);
    expect(statSync(small).size).toBeLessThan(200_000);
    expect((await (await open(small)).texts("#iteration-1 .headline"))[0]).toContain("Error: the middle");

    // The real iteration, a thousand times over.
    const rounds = Array.from({ length: 1000 }, (_, index) => [
      { type: "iteration-start", number: index + 1, before: iteration.before },
      ...Array(12).fill({ type: "blocked-call", rule: "sudo", subject: costly(200) }),
      {
        type: "iteration",
        iteration: {
          ...iteration,
          number: index + 1,
          costUsd: 0.5,
          score: index,
          closingWords: costly(4000),
          task: { key: `task ${index}`, id: String(index), title: costly(400), verdict: "refused" },
          strike: { reason: costly(400), sameFailure: true, count: 1 },
          checks: [{ ...iteration.checks[0], excerpt: costly(2500) }],
        },
      },
    ]);
    const grown = [entries[0], ...rounds.flat(), entries.at(-1)];
    project.write(recordFile(project.dir)!, grown.map((entry) => `${JSON.stringify({ at, ...entry })}\n`).join(""));
    const large = await report(project);
    expect(statSync(large).size).toBeLessThan(20_000_000);
    const { page, texts, complaints } = await open(large);
    expect(await page.locator(".round").count()).toBe(1000);
    expect(await page.locator("#cost rect").count()).toBe(1000);
    expect(await texts("#iteration-1000 .words")).toEqual([costly(4000)]);
    expect(await page.locator("#iteration-1000 .add").count()).toBeGreaterThan(300);
    expect(await texts("#iteration-1 .gap")).toEqual(["No room on this page for its details; the journal has them."]);
    expect(complaints).toEqual([]);
  });
});
