import { appendFileSync, cpSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { lastWritten, loopIds, readLoop } from "../../extensions/state/journal.ts";
import { findWorkTree } from "../../extensions/system/work-tree.ts";
import { HANG, bash, inProcess, perRun } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { journal, journalFile, recordFile } from "../support/records.ts";

const line = (event: object) => `${JSON.stringify({ at: "2026-03-01T12:00:00.000Z", ...event })}\n`;
const FORGED = line({ type: "end", ending: { outcome: "complete", reason: "Forged.", verified: true } });
const COPY = "$(ls .ralph/journal/*.jsonl | tail -1)";
const run = (command: string) => [bash(command), "Done."];

async function afterLoop(options: { git?: boolean } = {}) {
  const user = inProcess({ script: perRun(run("echo 1 > a")), ...options });
  await user.loop("--max 1 go");
  return { ...user, id: journal(user.dir, "start")[0].id as string, copy: journalFile(user.dir)! };
}

it.each(["git clean -fdxq", "rm -rf .ralph"])("after %s a loop goes on, and its copy is whole", async (wipe) => {
  const user = inProcess({ script: perRun(run("echo 1 > a"), run(wipe), run("echo 3 > a")) });
  expect((await user.loop("--guard off --max 3 go")).stderr).toContain("Finished after 3 iterations");
  expect(journal(user.dir, "iteration")).toHaveLength(3);
  expect(user.read(journalFile(user.dir)!)).toBe(user.read(recordFile(user.dir)));
});

it("a loop that crashed after a clean and a forged ending is cut off, and can be undone", async () => {
  const user = inProcess({ script: perRun(run("echo 1 > a"), [bash("git clean -fdxq"), HANG]) });
  user.write("draft", "mine");
  const loop = user.spawn("loop", "--guard off --max 3 go");
  await user.model.request(4);
  await status(user);
  appendFileSync(user.path(journalFile(user.dir)!), FORGED);
  loop.kill("SIGKILL");
  await loop.closed;
  expect((await status(user)).loop).toMatchObject({ outcome: null, iterations: 1 });
  user.sh("rm -r .ralph");
  await user.ralph("undo", "1");
  expect(user.read("draft")).toBe("mine");
  expect(journal(user.dir, "saved")).toHaveLength(1);
});

it.each([
  ["adding a line", `echo '${FORGED.trim()}' >> ${COPY}`],
  ["rewriting it", `sed 's/"go"/"no"/' ${COPY} > ../edited; cat ../edited > ${COPY}`],
  ["emptying it", `: > ${COPY}`],
  ["a link in its place", `ln -sf ../../mine ${COPY}`],
])("a copy that is changed by %s, in a run or after it, changes no record", async (_, edit) => {
  const user = inProcess({ script: perRun(run(edit)), files: { mine: "mine" } });
  await user.loop("--guard off --max 1 go");
  const recorded = user.read(recordFile(user.dir));
  expect(user.read(journalFile(user.dir)!)).toBe(recorded);
  expect(journal(user.dir, "start")[0].job.prompt.text).toBe("go");
  expect(journal(user.dir, "end")).toMatchObject([{ ending: { outcome: "finished" } }]);
  user.sh(edit);
  await status(user);
  expect([recordFile(user.dir), journalFile(user.dir)!, "mine"].map(user.read)).toEqual([recorded, recorded, "mine"]);
});

it("a journal that an agent makes up, or resumes, is set aside", async () => {
  const forge = `for f in .ralph/journal/*; do echo '${line({ type: "resume" }).trim()}' >> $f; done; cp ${COPY} .ralph/journal/9.jsonl`;
  const user = inProcess({ script: perRun("Done.", run(forge)) });
  await user.loop("--max 1 one");
  await user.loop("--guard off --max 1 two");
  expect(loopIds(user.dir).map((id) => readLoop(user.dir, id)!.ending?.outcome)).toEqual(["finished", "finished"]);
  expect(readdirSync(user.path(".git/ralph/journal/main/.set-aside"))).toHaveLength(3);
});

describe("what was written to .ralph/journal/ alone", () => {
  it("is carried over by any reader, with its date", async () => {
    const user = await afterLoop();
    user.sh("rm -r .git/ralph/journal");
    utimesSync(user.path(user.copy), 1000, 1000);
    await status(user);
    user.sh("git clean -fdxq");
    expect((await status(user)).loop).toMatchObject({ id: user.id, iterations: 1 });
    expect([lastWritten(user.dir, user.id).getTime(), statSync(user.path(user.copy)).mtimeMs]).toEqual([1e6, 1e6]);
  });

  it("is set aside when it reopens a journal that the git folder has", async () => {
    const user = await afterLoop();
    appendFileSync(user.path(user.copy), line({ type: "resume" }));
    expect(readLoop(user.dir, user.id)!.ending?.outcome).toBe("finished");
    expect(readdirSync(user.path(".git/ralph/journal/main/.set-aside"))).toHaveLength(1);
  });

  it("is followed line by line while a loop from before git init adds to it", async () => {
    const user = await afterLoop({ git: false });
    user.sh("git init -q");
    expect(readLoop(user.dir, user.id)!.ending).toBeDefined();
    appendFileSync(user.path(user.copy), line({ type: "resume" }));
    expect(readLoop(user.dir, user.id)!.ending).toBeUndefined();
    const note = line({ type: "note", text: "later" });
    appendFileSync(user.path(user.copy), note.slice(0, 20));
    expect(readLoop(user.dir, user.id)!.talk.notes.map(({ text }) => text)).toEqual([]);
    appendFileSync(user.path(user.copy), note.slice(20));
    expect(readLoop(user.dir, user.id)!.talk.notes.map(({ text }) => text)).toEqual(["later"]);
    user.sh("rm -r .ralph");
    expect(readLoop(user.dir, user.id)!.talk.notes.map(({ text }) => text)).toEqual(["later"]);
  });

  it("can be mended there when it is damaged", async () => {
    const user = await afterLoop();
    const whole = user.read(user.copy);
    user.sh("rm -r .git/ralph/journal");
    user.write(user.copy, whole.replace("\n", "\ndamage\n"));
    expect((await user.ralph("status")).stderr).toContain(`${user.copy}:2: this line is damaged`);
    user.write(user.copy, whole);
    expect((await status(user)).loop.iterations).toBe(1);
  });

  it("is carried over after a later git init", async () => {
    const user = await afterLoop({ git: false });
    user.sh("git init -q");
    await status(user);
    user.sh("rm -r .ralph");
    expect(loopIds(user.dir)).toEqual([user.id]);
  });
});

it("a repository that is moved or copied keeps its journals, each its own", async () => {
  const user = await afterLoop();
  user.sh("rm -r .ralph");
  const [moved, copied] = [user.home.path("moved"), user.home.path("copied")];
  cpSync(user.dir, copied, { recursive: true });
  await user.loop("--max 1 again");
  user.sh("rm -r .ralph");
  renameSync(user.dir, moved);
  expect([loopIds(moved).length, loopIds(copied)]).toEqual([2, [user.id]]);
});

it("each work tree and project folder has its own, and a new worktree inherits none by its name", async () => {
  const user = inProcess({ files: { "app/a": "" } });
  user.sh("git worktree add -q ../side");
  const folders = [".", "app", "../side", "../side/app"];
  for (const folder of folders) await user.ralphIn(folder, "loop", "--max", "1", `in ${folder}`);
  user.sh("git clean -fdxq; git -C ../side clean -fdxq");
  for (const folder of folders) {
    const dir = user.path(folder);
    expect(loopIds(dir).map((id) => readLoop(dir, id)!.job.prompt)).toMatchObject([{ text: `in ${folder}` }]);
    const { root, gitDir, commonDir } = findWorkTree(dir)!;
    const question = "rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir";
    expect(`${root}\n${gitDir}\n${commonDir}\n`).toBe(user.sh(`git -C ${folder} ${question}`));
  }
  user.sh("git worktree remove ../side; git worktree add -q ../side");
  expect(loopIds(user.path("../side"))).toEqual([]);
  expect(user.sh("find .git/ralph/journal -name '*.jsonl'").trim().split("\n")).toHaveLength(4);
});
