import { mkdirSync, symlinkSync } from "node:fs";
import { expect, it } from "vitest";
import { describeWithBrowser, html, serve } from "../../qa/support.ts";
import { agentLoop, expectReadable, readChart, report, useBrowser } from "../../report/html-support.ts";
import { CLAIM, HANG, bash, inProcess, perRun, write } from "../../support/in-process.ts";
import { journal, recordFile } from "../../support/records.ts";

const REPORT = ".ralph/report.html";
const MARKUP = `</pre></title><script>window.ran=1</script><img class=injected src=x.png onerror="window.ran=1">&amp;`;
const ESCAPES = "\x1b[31mred\x1b[0m\x1b]0;title\x07 \u202egnp.exe";
const ODD_NAME = `<b class=injected>"a\u202eb'.txt`;

describeWithBrowser("the report, in a browser", () => {
  const open = useBrowser();

  it("tells the story of a stuck loop, and keeps everyone's text as text", async () => {
    const costing = (text: string, input: number) => ({ text, usage: { input, output: 0 } });
    const project = inProcess({
      files: {
        "said.txt": `${MARKUP} ${ESCAPES}\n`,
        "sum.txt": "one\ntwo\nthree\n",
        "check.sh": `grep -q two sum.txt && exit; seq 20000; echo "Error: $(cat said.txt)"; echo the-end; exit 1\n`,
      },
      script: perRun(
        [write(ODD_NAME, `${MARKUP}\n${ESCAPES}\n${"wide".repeat(100)}\n`), costing(`${MARKUP}\n${ESCAPES}`, 200_000)],
        [write("sum.txt", "one\n2\nthree\n"), costing(`Used a digit.\n\n${CLAIM}`, 500_000)],
        [bash(`git reset --hard # ${MARKUP}`), costing("Nothing.", 100_000)],
        costing("Nothing.", 0),
      ),
    });
    const loop = await project.loop(`--check "sh check.sh" -- Count ${MARKUP}`);
    expect(loop.code, loop.stderr).toBe(4);
    const statusBefore = project.sh("git status --porcelain");
    const file = await report(project);
    expect(file).toBe(project.path(REPORT));
    expect(project.sh("git status --porcelain")).toBe(statusBefore);

    const { page, texts, complaints } = await open(file, { bypassCSP: true });
    expect(await texts("h1")).toEqual(["✗ Stuck after 8 iterations"]);
    expect(await texts(".next dt")).toEqual(["ralph undo 2", "ralph resume"]);
    expect(await texts(".round summary > .badge")).toEqual(expect.arrayContaining(["pass", "fail"]));
    expect(await texts("#iteration-2 .what")).toEqual(["Used a digit. broke here claim refused"]);
    expect(await texts("#iteration-3 .call")).toEqual(["strike 1: no file changed"]);
    expect(await texts(".round:has(#iteration-3) .event code")).toEqual([`git reset --hard # ${MARKUP}`]);
    expect(await texts(".round:has(#iteration-5) + li b")).toEqual(["Hard reset"]);
    expect(await texts("#iteration-2 .diff span")).toEqual(["@@ -1,3 +1,3 @@", "one", "-two", "+2", "three"]);
    expect(await page.locator("#iteration-2 .add").isVisible()).toBe(true);
    expect(await page.locator("#iteration-2 .add").getAttribute("data-line")).toBe("2");

    expect(await page.locator("#iteration-2 .headline").innerText()).toContain(`Error: ${MARKUP} red`);

    // The hard reset has archived this log.
    const [start, end] = await texts("#iteration-2 .log pre");
    expect(start).toMatch(/^1 2 3 /);
    expect(end).toMatch(/19999 20000 Error: .* the-end$/);
    expect((await texts("#iteration-2 .log .gap"))[0]).toMatch(/^[\d,]+ bytes are left out here.* \.ralph\/archive\//);

    expect(await texts("#iteration-1 .words")).toEqual([`${MARKUP} red gnp.exe`]);
    expect(await texts("#iteration-1 .file .name")).toEqual([`<b class=injected>"a⟨U+202E⟩b'.txt`]);
    expect((await texts("#iteration-1 .add")).slice(0, 2)).toEqual([
      `+${MARKUP}`,
      "+␛[31mred␛[0m␛]0;title␇ ⟨U+202E⟩gnp.exe",
    ]);
    expect((await texts("#iteration-2 .check > pre"))[0]).toContain(`Error: ${MARKUP} red gnp.exe`);
    expect(await texts(".job summary")).toEqual([`Count ${MARKUP}`]);
    expect(project.read(REPORT)).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u);
    expect(await page.locator("script, .injected, [onerror]").count()).toBe(0);
    expect(await page.evaluate("window.ran")).toBeUndefined();

    const costs = journal(project.dir, "iteration").map(({ iteration }) => iteration.costUsd);
    expect(costs[1]).toBeGreaterThan(0.5);
    expect(await readChart(page, "cost")).toEqual(costs.map((cost) => expect.closeTo(cost, 2)));
    expect(complaints).toEqual([]);

    const strict = await open(file);
    await expectReadable(strict.page);
    expect(strict.complaints).toEqual([]);
    await expect(strict.page.addScriptTag({ content: "window.ran = 1" })).rejects.toThrow(/Content Security Policy/);
  });

  it("charts attempts' scores, names the winner, and does without snapshots and logs", async () => {
    const project = inProcess({ files: { score: "-8\n" } });
    const script = `scores=(x -5 2.5 -5); echo \${scores[n]} > score; echo "Try $n."`;
    const loop = await agentLoop(project, script, "--attempts", "3", "--score", "cat score", "--check", "seq 5000");
    expect(loop.code).toBe(0);
    const { page, texts } = await open(await report(project));
    expect(await readChart(page, "score")).toEqual([-8, -5, 2.5, -5].map((score) => expect.closeTo(score, 1)));
    expect(await texts(".round .what")).toEqual(["Try 1. score -5", "Try 2. winner score 2.5", "Try 3. score -5"]);
    expect(await texts(".number + .badge")).toEqual(["set aside", "kept", "set aside"]);
    expect(await texts(".chart b")).toEqual(["Score", "Time per iteration"]);
    expect(await texts("#iteration-1 .add")).toEqual(["+-5"]);
    expect(await texts("#iteration-1 .footnote code")).toEqual(["ralph restore 1"]);
    await expectReadable(page);

    project.sh("git for-each-ref --format='delete %(refname)' refs/ralph | git update-ref --stdin");
    project.sh("git gc -q --prune=now && rm -r .ralph/logs");
    const later = await open(await report(project));
    expect(await later.texts("#iteration-1 .gap")).toEqual(["The log is gone.", "No diffs: the snapshots are gone."]);
    expect(await later.texts("#iteration-1 .file")).toEqual(["score +1 −1"]);
    expect(await later.texts("#iteration-1 .check pre")).toEqual([expect.stringMatching(/4999 5000$/)]);
    expect(await later.texts("body")).not.toEqual([expect.stringContaining("ralph restore")]);
  });

  it("shows QA's findings and screenshots, and embeds nothing from outside the loop's logs", async () => {
    const app = await serve({ "/": html("<main><h1>Shop</h1></main><script>throw Error('till is empty')</script>") });
    const project = inProcess({
      files: {
        ".ralph/config.toml": `[qa]\nurl = "${app.url}"\n`,
        ".agent/qa_config.json": JSON.stringify({ layers: { test_existence: false, test_execution: false } }),
      },
    });
    await agentLoop(project, `echo 1 > page.html; echo '${CLAIM}'`, "--qa", "--max", "1", "--check", "seq 5000");
    const { page, texts, complaints } = await open(await report(project));
    expect((await texts(".layer")).at(-1)).toMatch(/^failed Browser .*till is empty/);
    expect(await texts(".round .file .name")).toEqual(["page.html"]);
    expect(await texts(".round .file[open] .name")).toEqual(["page.html"]);
    const widths = await page.locator("img").evaluateAll((all) => all.map((img) => img.naturalWidth));
    expect(widths).toHaveLength(2);
    expect(widths).toContain(375);
    expect(await page.locator("img").first().isVisible()).toBe(true);
    await expectReadable(page);
    expect(complaints).toEqual([]);

    const [{ id }] = journal(project.dir, "start");
    const { checks, qa } = journal(project.dir, "iteration")[0].iteration;
    const file = recordFile(project.dir);
    const picture = project.bytes(qa.screenshots[0]);
    const secret = Buffer.concat([picture, Buffer.from("private words")]);
    project.write("private.png", secret);
    project.write(".ralph/logs/another/private.png", secret);
    project.home.write("private.png", secret);
    symlinkSync(project.path("private.png"), project.path(`.ralph/logs/${id}/link.png`));
    mkdirSync(project.path(".ralph/archive/run-9"), { recursive: true });
    symlinkSync(project.home.dir, project.path(`.ralph/archive/run-9/${id}`));
    const outside = [
      "private.png",
      project.home.path("private.png"),
      ".ralph/logs/another/private.png",
      `.ralph/logs/${id}/../../../private.png`,
      `.ralph/logs/${id}/link.png`,
      `.ralph/logs/${id}/private.png`,
    ];
    const changed = project
      .read(file)
      .replace(JSON.stringify(qa.screenshots), JSON.stringify(outside))
      .replace(JSON.stringify(checks), JSON.stringify(outside.map((log) => ({ ...checks[0], log }))));
    project.write(file, changed);
    const second = await open(await report(project));
    expect(await second.page.locator("img").count()).toBe(0);
    expect(await second.texts("#iteration-1 .check .gap")).toEqual(outside.map(() => "The log is gone."));
    expect(await second.texts(".shots .gap")).toHaveLength(outside.length);
    expect(project.read(REPORT)).not.toContain("private words");
  });

  it("reports on a running loop, a crashed one and an earlier one", async () => {
    const project = inProcess({ script: perRun([write("a.txt", "1\n"), "Made a."], [write("b.txt", "2\n"), HANG]) });
    const loop = project.spawn("loop", "Make files");
    await project.model.request(4);
    const running = await open(await report(project));
    expect(await running.texts("h1")).toEqual(["● Running after 1 iteration"]);
    expect(await running.texts(".next dt")).toEqual(["ralph status", "ralph pause", "ralph stop"]);
    expect((await running.texts(".unfinished"))[0]).toMatch(/^2 running Under way\. ralph diff 2 /);

    loop.kill("SIGKILL");
    await loop.closed;
    const crashed = await open(await report(project));
    expect(await crashed.texts("h1")).toEqual(["■ Cut off after 1 iteration"]);
    expect(await crashed.texts(".next dt")).toContain("ralph resume");
    expect((await crashed.texts(".unfinished"))[0]).toMatch(/^2 cut off It did not finish\./);

    const [{ id }] = journal(project.dir, "start");
    await agentLoop(project, "echo Looked.", "--max", "1");
    const earlier = await open(await report(project, "--loop", id));
    expect(await earlier.texts("#iteration-1 .add")).toEqual(["+1"]);
    expect(await earlier.texts(".next dt")).toEqual([expect.stringMatching(`^ralph undo --loop ${id} \\w$`)]);
  });

  it("lists the changed files of a loop outside git", async () => {
    const project = inProcess({ git: false });
    await agentLoop(project, "echo 1 > a.txt; echo Made a.", "--until", "ls | grep -q ^a.txt");
    const { texts } = await open(await report(project));
    expect(await texts("h1")).toEqual(["✓ Complete after 1 iteration"]);
    expect(await texts(".file")).toEqual(["a.txt added"]);
    expect(await texts("#iteration-1 .gap")).toContain("No diffs: the loop ran outside git.");
  });

  it("gives each kind of file its own diff, whatever the size of the one before", async () => {
    const project = inProcess({ files: { "gone.txt": "x\n", link: "x\n", "run.sh": "x\n", "sql.txt": "-- a\n" } });
    const script = String.raw`seq 200000 > a.lock; head -c 300000 /dev/zero | tr '\0' x > b.min.js
      printf '\0\1' > c.bin; rm gone.txt link; ln -s run.sh link; chmod +x run.sh; echo '++ b' > sql.txt
      printf 'a\rdiff --git a/x b/x\n' > $'new\nline "é".txt'; printf 'a\r\nb\r\n' > 'win b.txt'`;
    await agentLoop(project, script, "--max", "1");
    const { page } = await open(await report(project));
    const files = await page
      .locator(".file")
      .evaluateAll((all) =>
        all.map((file) => [
          file.querySelector(".name").textContent,
          [...file.querySelectorAll(".diff span, .gap")].map((line) => line.textContent),
        ]),
      );
    const cut = "This diff is cut short; ralph diff 1 shows more.";
    const { "a.lock": lock, ...rest } = Object.fromEntries(files);
    expect(lock.slice(-2)).toEqual(["+399", cut]);
    expect(rest).toEqual({
      "b.min.js": ["@@ -0,0 +1 @@", expect.stringMatching(/^\+x{400,500}…$/), cut],
      "c.bin": ["Binary files /dev/null and b/c.bin differ"],
      "gone.txt": ["@@ -1 +0,0 @@", "-x"],
      link: ["@@ -1 +0,0 @@", "-x", "new file mode 120000", "@@ -0,0 +1 @@", "+run.sh", "\\ No newline at end of file"],
      'new␊line "é".txt': ["@@ -0,0 +1 @@", "+a␍diff --git a/x b/x"],
      "run.sh": ["old mode 100644", "new mode 100755"],
      "sql.txt": ["@@ -1 +1 @@", "--- a", "+++ b"],
      "win b.txt": ["@@ -0,0 +1,2 @@", "+a", "+b"],
    });
  });
});
