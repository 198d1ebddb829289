import { rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { MAX_UNTRACKED_BYTES } from "../../extensions/git/snapshot/capture.ts";
import { diskState } from "../git/support.ts";
import { beginSlowUndo } from "../support/engine.ts";
import { bash, inProcess, perRun } from "../support/in-process.ts";
import { journal } from "../support/records.ts";
import { steppedProject } from "./stepped-loops.ts";

/** A repository, and a loop in it with one iteration for each shell line. */
async function looped(lines, { files = { a: "0\n", mine: "0\n" }, prepare = "true", git = true, ...options } = {}) {
  const project = steppedProject(files, { git });
  project.sh(prepare);
  const between = options.between && ((number) => options.between(project, number));
  return { ...project, record: await project.run(lines, { ...options, between }) };
}

const THREE = ["echo 1 > a", "echo 2 > b", "echo 3 > a; rm b; echo 3 > c"];
const refusal = (message) => expect.objectContaining({ code: 2, message });

describe("undo and restore", () => {
  it("move between iterations, name the files, and save what was there", async () => {
    const { ralph, sh, write, read } = await looped(THREE);
    const files = () => sh("grep . a b c -s || true").trim().split("\n");
    write("mine", "edited\n");
    write("c", "by hand\n");

    expect(await ralph("undo")).toBe(
      "undo 3: put back 3 files: a, b, c\nThat removes c.\nThat takes away your own later edits to c.\n" +
        "What was there is saved as s1; ralph restore s1 returns to it.",
    );
    expect(files()).toEqual(["a:1", "b:2"]);
    expect(await ralph("undo")).toMatch(/^The files are already as undo 3 would leave them/);
    await ralph("undo", "1");
    expect(files()).toEqual(["a:0"]);
    await ralph("undo", "2");
    expect(files()).toEqual(["a:1"]);
    await ralph("restore", "3");
    expect(files()).toEqual(["a:3", "c:3"]);
    expect(await ralph("restore")).toMatch(/^restore s4:/);
    expect(files()).toEqual(["a:1"]);
    await ralph("restore", "s1");
    expect(files()).toEqual(["a:3", "c:by hand"]);
    expect(read("mine")).toBe("edited\n");
    expect(await ralph("log")).toMatch(/\ns1 {2}before undo 3: a, b, c\ns2 {2}before undo 1: a, b\n/);
  });

  it("keep what the user changed in a pause, however often they run", async () => {
    const between = ({ write }, number) => number === 1 && write("mine", "in the pause\n");
    const { ralph, read } = await looped(["echo 1 > a", "echo 2 >> mine"], { between });
    for (const command of ["undo", "undo", "restore"]) {
      await ralph(command, "1");
      expect(read("mine")).toBe("in the pause\n");
    }
  });

  it("leave a later edit to a file that only an earlier undo moved", async () => {
    const { ralph, run, write, read, exists } = await looped(["echo 1 > a"]);
    await ralph("undo");
    await run(["echo 2 > b"], { resume: true, flags: "--max 2" });
    write("a", "by hand\n");
    await ralph("undo");
    expect([read("a"), exists("b")]).toEqual(["by hand\n", false]);
  });

  it("make a finished loop unfinished until it has run again", async () => {
    const { ralph, run, read } = await looped(["echo 1 > a"]);
    await expect(ralph("resume")).rejects.toThrow("The last loop is finished, so there is nothing to resume.");
    await ralph("undo");
    await run(["echo 2 >> a"], { resume: true, flags: "--max 2" });
    expect(read("a")).toBe("0\n2\n");
    await expect(ralph("resume")).rejects.toThrow("nothing to resume");
  });

  it("name a file that something of the user's is in the way of", async () => {
    const { ralph, write, read } = await looped(["rm a"]);
    write("a/inside", "mine");
    expect(await ralph("undo")).toBe(
      "Not put back, because that would lose something unsaved or of your own, or the folder is read-only: a",
    );
    expect(read("a/inside")).toBe("mine");
  });

  it("are refused while an iteration runs, and allowed in a pause", async () => {
    const { ralph, run, sh, read } = steppedProject({ a: "0\n" });
    const refused = [];
    const tryUndo = () => ralph("undo").catch((error) => refused.push(error.message));
    const second = async () => {
      await ralph("pause");
      await tryUndo();
      sh("echo 2 >> a");
    };
    await run([() => sh("echo 1 >> a"), second], { between: () => ralph("undo") });
    expect(refused).toEqual(["An iteration is running. Pause or stop the loop first, and let the iteration end."]);
    expect(read("a")).toBe("0\n2\n");
    expect(await ralph("diff")).toContain("@@ -1 +1,2 @@\n 0\n+2");
  });

  it("hold a paused loop, and each other, back until the files are in place", async () => {
    const { dir, ralph, run } = steppedProject();
    const order = [];
    const between = async () => {
      const release = await beginSlowUndo(dir);
      await expect(ralph("undo")).rejects.toThrow("An undo or restore is under way.");
      // A slow undo. Without the lock the loop would go on within a tenth of a second.
      setTimeout(() => (order.push(`moved after ${journal(dir, "unpause").length} unpauses`), release()), 600);
    };
    await run([() => {}, () => order.push("second iteration")], { between });
    expect(order).toEqual(["moved after 0 unpauses", "second iteration"]);
  });

  it("refuse bad arguments and change nothing", async () => {
    const { dir, ralph } = await looped(THREE);
    const before = [diskState(dir), journal(dir)];
    for (const command of ["undo", "diff"]) {
      for (const which of ["0", "4", "-1", "1.5", "1e0", "last", ""]) {
        await expect(ralph(command, which)).rejects.toEqual(
          refusal(`There is no iteration "${which}": the loop has 3 iterations.`),
        );
      }
    }
    await expect(ralph("restore", "4")).rejects.toThrow('There is no iteration "4"');
    await expect(ralph("restore", "s9")).rejects.toThrow('"s9" is neither an iteration nor a save');
    await expect(ralph("restore")).rejects.toThrow("Nothing has been undone, so name an iteration or a save.");
    await expect(ralph("undo", "1", "2")).rejects.toThrow(/too many arguments.*\nUsage: ralph undo/);
    await expect(ralph("undo", "--loop", "../x")).rejects.toThrow('There is no loop "../x"');
    expect(await ralph("undo", "1", "--help")).toMatch(/^Usage: ralph undo/);
    expect([diskState(dir), journal(dir)]).toEqual(before);
  });

  it("reach an earlier loop with --loop", async () => {
    const { ralph, run, record, read } = await looped(["echo 1 > a"]);
    await run(["echo 2 > b"]);
    expect((await ralph("log", "--all")).split("\n")).toHaveLength(2);
    expect(await ralph("undo", "--loop", record.id)).toContain(`ralph restore s1 --loop ${record.id} returns`);
    expect([read("a"), read("b")]).toEqual(["0\n", "2\n"]);
  });
});

describe("log and diff", () => {
  it("show each iteration and its own change", async () => {
    const { ralph } = await looped([...THREE, "true"]);
    const rows = (await ralph("log")).split("\n");
    expect(rows[0]).toMatch(/Finished after 4 iterations/);
    expect(rows.slice(2).map((row) => row.split(/ {2,}/).slice(0, 4).join("|"))).toEqual([
      "1|-|1|+1 -1",
      "2|-|1|+1 -0",
      "3|-|3|+2 -2",
      "4|-|no change|$0.00",
    ]);
    expect(await ralph("diff", "1")).toMatch(/^diff --git a\/a b\/a\n[^]*-0\n\+1$/);
    expect(await ralph("diff")).toBe("Iteration 4 changed no file.");
  });

  it("say so when no loop has run", async () => {
    const { ralph, exists } = steppedProject();
    expect(await ralph("log")).toBe("No loop has run in this project yet.");
    for (const command of ["diff", "undo", "restore"])
      await expect(ralph(command)).rejects.toEqual(refusal("No loop has run in this project yet."));
    expect(exists(".ralph")).toBe(false);
  });
});

describe("the repository", () => {
  it("keeps its branch, index, stash and reflog, runs no hook, and shows none of the records", async () => {
    const { dir, ralph, run, sh, write, bytes, exists } = steppedProject({ a: "0\n", mine: "0\n" });
    sh("echo stashed > mine && git stash -q && echo staged > mine && git add mine && echo unstaged >> mine");
    for (const hook of ["post-checkout", "pre-commit", "post-index-change", "reference-transaction"])
      write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch "${dir}/.git/hook-ran"\n`);
    sh("chmod +x .git/hooks/*");
    const state = () => [bytes(".git/index"), sh("git symbolic-ref HEAD; git log --all --oneline; git reflog --all")];
    const before = state();

    await run(["echo 1 > a", "echo 2 > b"], { flags: "--check true" });
    for (const command of [["undo", "1"], ["restore"], ["undo"], ["pause"], ["note", "hi"], ["strike"]])
      await ralph(...command);
    expect(state()).toEqual(before);
    expect(exists(".git/hook-ran")).toBe(false);
    expect(sh("git status --porcelain --untracked-files=all")).toBe(" M a\nMM mine\n");
  });

  it("keeps the agent's commits through an undo, and the snapshots through git gc", async () => {
    const { ralph, sh, read } = await looped(["echo 1 > a; git commit -qam one", "echo 2 > b"]);
    await ralph("undo", "1");
    expect([read("a"), sh("git log --format=%s")]).toEqual(["0\n", "one\nstart\n"]);
    sh("git gc -q --prune=now");
    await ralph("restore");
    expect([read("a"), read("b")]).toEqual(["1\n", "2\n"]);
  });

  it("may have no commit and no identity, and the project may be a subfolder", async () => {
    const script = perRun(bash("rm a; echo 1 > ../top; echo 1 > new"));
    const { dir, ralphIn, sh } = inProcess({ git: false, files: { "app/a": "0", top: "0" }, script });
    sh("git init -q && git config user.useConfigOnly true && git config user.name '' && git config user.email ''");
    const before = diskState(dir);
    expect((await ralphIn("app", "loop", "--max", "1", "--guard", "off", "go")).code).toBe(0);
    expect((await ralphIn("app", "undo")).stdout).toContain("3 files: app/a, app/new, top");
    expect(diskState(dir)).toEqual(before);
    expect(sh("git status --porcelain --untracked-files=all")).toBe("?? app/a\n?? top\n");
  });

  it("never has a very large untracked file saved or touched", async () => {
    const { ralph, run, path, sh, exists } = steppedProject({ a: "0" });
    const grow = () => (sh("touch big small"), truncateSync(path("big"), MAX_UNTRACKED_BYTES + 1));
    const { warnings } = await run([grow, () => sh("echo more >> big")]);
    expect(warnings).toEqual(["big is too large to save, so the loop will never put it back or remove it."]);
    await ralph("undo", "1");
    expect([exists("small"), statSync(path("big")).size]).toEqual([false, MAX_UNTRACKED_BYTES + 6]);
  });

  it("has a newly ignored file saved through a resume, and no longer in the next loop", async () => {
    const { ralph, run } = await looped(["echo 1 > out", "echo out > .gitignore"], { flags: "--until false" });
    await run(["echo 3 > out"], { resume: true, flags: "--max 3" });
    expect(await ralph("diff")).toContain("-1\n+3");
    await run(["echo 4 > out"]);
    expect(await ralph("diff")).toBe("Iteration 1 changed no file.");
  });

  it("keeps snapshots for 30 days, and always those of the last 20 loops", async () => {
    const { ralph, run, record, path, sh, exists } = await looped(["echo 0 >> a"], {
      flags: "--check true",
      prepare: "echo .env > .gitignore; echo KEY=1 > .env",
    });
    const ids = [record.id];
    for (let more = 0; more < 21; more++) ids.push((await run(["true"])).id);
    const age = (id, days) =>
      utimesSync(path(`.git/ralph/journal/main/${id}.jsonl`), 0, Date.now() / 1000 - days * 86_400);
    ids.forEach((id, index) => age(id, index === 1 ? 29 : 31));
    expect(exists(`.ralph/logs/${record.id}`)).toBe(true);

    ids.push((await run(["true"])).id);
    const kept = new Set(sh("git for-each-ref --format='%(refname)' refs/ralph").match(/(?<=ralph\/)[^/]+/g));
    expect([...kept].sort()).toEqual(ids.slice(1));
    expect(exists(`.ralph/logs/${record.id}`)).toBe(false);
    expect(sh("ls .git/ralph/secrets").trim().split("\n")).toEqual(ids.slice(1));
    await expect(ralph("undo", "--loop", record.id)).rejects.toThrow("That loop's snapshots are gone.");
    expect(await ralph("log", "--loop", record.id)).toContain("+1 -0");
  });

  it("may be gone altogether", async () => {
    const { ralph, path } = await looped(["echo 1 > a"]);
    rmSync(path(".git"), { recursive: true });
    await expect(ralph("undo")).rejects.toThrow("That loop's snapshots are gone.");
  });
});

describe("outside git", () => {
  it("a loop says once that undo is off, and undo says why", async () => {
    const { ralph, run, read } = await looped(["echo 1 > a"], { git: false, flags: "--until false" });
    const { warnings, iterations } = await run(["echo 2 > a"], { resume: true, flags: "--max 2" });
    expect(warnings).toEqual(["This is not a git repository, so undo is off."]);
    expect(iterations.map(({ changes }) => changes.map(({ path }) => path))).toEqual([["a"], ["a"]]);
    for (const command of ["undo", "restore", "diff"])
      await expect(ralph(command)).rejects.toEqual(refusal("That loop ran outside git, so it has no snapshots."));
    expect(read("a")).toBe("2\n");
  });

  it("an agent that runs git init commits no records, and its loop stays locked, reachable and resumable", async () => {
    const between = async ({ ralph }) => {
      await expect(ralph("loop", "go")).rejects.toThrow("Another loop is already running in this project");
      expect(await ralph("resume")).toBe("The loop goes on.");
    };
    const lines = ["git init -q && git add -A", "echo 2 > a"];
    const { run, sh } = await looped(lines, { git: false, between, flags: "--until false" });
    expect(sh("git ls-files")).toBe("a\nmine\n");
    const { iterations } = await run(["echo 3 > a"], { resume: true, flags: "--max 3" });
    expect(iterations[2].changes).toMatchObject([{ path: "a" }]);
  });
});
