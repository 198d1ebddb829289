import { expect, it } from "vitest";
import { describeWithBrowser } from "../qa/support.ts";
import { CLAIM, stage } from "../support/stage.ts";
import { agentLoop, expectReadable, readChart, report, useBrowser } from "./html-support.ts";

describeWithBrowser("the report", () => {
  const open = useBrowser();

  it("shows which steps of a ratchet stayed, and leads from the chart to each", async () => {
    const project = await stage({ files: { size: "812\n" } });
    const script = `sizes=(x 790 801 13 744); echo \${sizes[n]} > size; echo "Idea $n."`;
    await agentLoop(project, script, "--score", "cat size", "--minimize", "--check", "grep -v 13 size", "--max", "4");
    const { page, texts, complaints } = await open(await report(project));
    expect(await texts(".totals div")).toContain("Score 744 from 812");
    expect(await texts(".number + .badge")).toEqual(["kept", "set aside", "fail", "kept"]);
    expect(await texts("#score .kept title")).toEqual(["Iteration 1: 790, kept", "Iteration 4: 744, kept"]);
    const scores = await readChart(page, "score");
    expect([...scores.slice(0, 3), scores.at(-1)]).toEqual([812, 790, 801, 744].map((n) => expect.closeTo(n, -1)));
    expect(await texts(".round .footnote code")).toEqual([
      "ralph undo 1",
      "ralph restore 2",
      "ralph restore 3",
      "ralph undo 4",
    ]);
    expect(await texts(".during")).toEqual([]);

    const added = page.locator("#iteration-2 .add");
    expect(await added.isVisible()).toBe(false);
    await page.locator("#score .dropped", { hasText: "Iteration 2" }).click();
    await added.waitFor();
    expect(await added.innerText()).toBe("+801");
    expect(complaints).toEqual([]);
  });

  it("leads with what became of each task, its text and its diff", async () => {
    const tasks = ["<i>Login</i>", "Add the export", "Search", "Help"]
      .map((title) => `- [ ] ${title}\n`)
      .join("")
      .replace("\n", "\n  By <b>email</b>.\n");
    const project = await stage({ files: { "tasks.md": tasks } });
    const script = `case $n in
      1) echo 1 > login; echo '${CLAIM}';;
      2) echo 1 > export; sed -i.bak 's/the export/the export page/' tasks.md; rm tasks.md.bak;;
      3) echo 2 > export; echo '${CLAIM}';;
      10) echo 1 > help;;
    esac`;
    const loop = await agentLoop(project, script, "--tasks", "--check", "true", "--max", "10");
    expect(loop.code, loop.stderr).toBe(3);
    const { page, texts } = await open(await report(project));
    expect((await texts(".task > summary")).map((row) => row.replace(/ \S+$/, ""))).toEqual([
      expect.stringMatching(/^failed Search .*no file changed.* 6 iterations$/),
      "not tested <i>Login</i> login changed, and no test did 1 iteration",
      "not tested Add the export page export changed, and no test did 2 iterations",
      "open Help 1 iteration",
    ]);
    expect(await texts("main > :first-child h2")).toEqual(["Tasks"]);
    expect(await texts(".task:has-text('Login') .words")).toContain("By <b>email</b>.");
    // Its two iterations make one diff, without the list.
    expect(await texts(".task:has-text('export page') .add")).toEqual(["+2"]);
    expect(await texts(".totals div")).toContain("Tasks done 2 of 4");
    await expectReadable(page);
  });
});
