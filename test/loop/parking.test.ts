// A question parks one task, and the rest go on.
import { describe, expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";
import { status } from "../support/loops.ts";

const asks = (question) => `${question}\n<promise>BLOCKED</promise>`;

/** `plays` gives each task's iterations as [shell line, words]. After those, a task makes a file of its name and is claimed. */
function plan(plays, { needs = {}, ids = ["A", "B", "C"], git = true } = {}) {
  const userStories = ids.map((id) => ({ id, title: `Build part ${id}`, passes: false, depends_on: needs[id] ?? [] }));
  const handed = [];
  const project = inProcess({
    git,
    files: { "prd.json": JSON.stringify({ userStories }), shared: "1\n2\n3\n4\n5\n" },
    async script({ text }) {
      const id = /## Your task\n\n(\w+):/.exec(text)?.[1];
      handed.push({ id, text });
      const [line, words = CLAIM] = plays[id]?.shift() ?? [`touch ${id}`];
      await (typeof line === "string" ? project.sh(line) : line());
      return words;
    },
  });
  return {
    ...project,
    order: () => handed.map(({ id }) => id).join(""),
    briefs: (id) => handed.filter((it) => it.id === id).map(({ text }) => text),
  };
}

it("parks a task with its changes, goes on without its dependants, and takes it up again with the answer", async () => {
  const project = plan(
    { A: [["sed -i s/1/one/ shared", asks("Which token?")]], C: [["sed -i s/5/five/ shared"]] },
    { needs: { B: ["A"] } },
  );
  const { code, stderr } = await project.loop("--tasks");
  expect([code, project.order(), project.read("shared")]).toEqual([5, "AC", "1\n2\n3\n4\nfive\n"]);
  expect(stderr).toMatch(
    /Waiting: B for A \(parked\)[^]*Needs you +A +Build part A +"Which token\?"[^]*ralph note --task A ANSWER/,
  );
  expect(project.briefs("C")[0]).not.toContain("Which token");
  expect((await status(project)).tasks.questions).toEqual([
    { id: "A", title: "Build part A", question: "Which token?" },
  ]);

  await project.ralph("note", "--task", "part a", "The blue one.");
  expect((await status(project)).tasks.questions).toEqual([]);
  expect([(await project.ralph("resume")).code, project.order(), project.read("shared")]).toEqual([
    0,
    "ACAB",
    "one\n2\n3\n4\nfive\n",
  ]);
  expect(project.briefs("A")[1]).toMatch(/back in place: shared[^]*Asked: Which token\?\n {2}Answer: The blue one\./);
  expect(project.briefs("B")[0]).not.toContain("blue");
  await project.ralph("undo", "3");
  expect(project.read("shared")).toBe("1\n2\n3\n4\nfive\n");
});

it("gives the agent the patch when its changes conflict with later work", async () => {
  const project = plan({ A: [["sed -i s/1/one/ shared; touch new", asks("Which?")]], B: [["sed -i s/1/uno/ shared"]] });
  await project.loop("--tasks");
  await project.ralph("resume");
  const [, file] = /conflict with later work in shared.* is in (\S+)\.\n[^]*\+one/.exec(project.briefs("A")[1]);
  expect([project.read(file).includes("+one"), project.read("shared").slice(0, 4), project.exists("new")]).toEqual([
    true,
    "uno\n",
    false,
  ]);
});

it("takes an answer while it runs", async () => {
  const project = plan({
    A: [["true", asks("Which?")]],
    B: [[() => project.ralph("note", "--task", "A", "That.").then(() => project.sh("touch B"))]],
  });
  expect([(await project.loop("--tasks")).code, project.order()]).toEqual([0, "ABAC"]);
});

it("ends after three parked in a row, and lists every question", async () => {
  const ids = ["A", "B", "C", "D"];
  const project = plan(Object.fromEntries(ids.map((id) => [id, [["true", asks(`What of ${id}?`)]]])), { ids });
  const { code, stderr } = await project.loop("--tasks");
  expect([code, project.order(), stderr.match(/ {2}"What of/g).length]).toEqual([5, "ABC", 3]);
});

it.each([
  ["outside git", { git: false }],
  ["with no other task to start", { needs: { B: ["A"], C: ["B"] } }],
])("%s the loop ends on the question, the changes stay, and a plain note answers it", async (_, options) => {
  const project = plan({ A: [["touch half", asks("Which?")]] }, options);
  expect([(await project.loop("--tasks")).code, project.order(), project.exists("half")]).toEqual([5, "A", true]);
  expect((await status(project)).tasks.questions).toHaveLength(1);
  await project.ralph("note", "That.");
  await project.ralph("resume");
  expect(project.briefs("A")[1]).toContain("Asked: Which?\n  Answer: That.");
});

it("parks a task that the reviewer refuses three times", async () => {
  const project = inProcess({
    files: { "TODO.md": "- [ ] Hard\n- [ ] Easy\n" },
    script({ text }) {
      const task = /(?:Your task|task alone)\n\n(\w+)/.exec(text)[1];
      if (text.startsWith("You are the reviewer"))
        return `No.\n<verdict>${task === "Hard" ? "FAIL" : "PASS"}</verdict>`;
      project.sh(`touch ${task}`);
      return CLAIM;
    },
  });
  expect((await project.loop("--tasks --review")).stderr).toContain(
    'Question on "Hard": The reviewer has refused the work 3 times',
  );
  expect([project.read("TODO.md"), project.exists("Hard")]).toEqual(["- [ ] Hard\n- [x] Easy\n", false]);
});

describe("the checks", () => {
  const COUNTED = `--tasks --check 'echo >> "$HOME/runs"'`;

  it("run neither on a parked task's work nor on the files that it goes back to", async () => {
    const project = plan({ A: [["touch half", asks("Which?")]] }, { ids: ["A", "B"] });
    const { stderr } = await project.loop(COUNTED);
    expect(project.home.read("runs")).toHaveLength(2);
    expect(stderr).not.toMatch(/Iteration 1\S* pass/);
  });

  it("run on the work of a task that cannot be parked, since that stays", async () => {
    const project = plan({ A: [["touch half", asks("Which?")]] }, { ids: ["A"] });
    await project.loop(COUNTED);
    expect(project.home.read("runs")).toHaveLength(2);
  });

  it("still gate the task after a parked one", async () => {
    const project = plan({ A: [["true", asks("Which?")]], B: [["rm shared"]] }, { ids: ["A", "B"] });
    expect((await project.loop("--tasks --check 'test -e shared' --max 2")).stderr).toContain("claim refused");
  });
});

describe("tampering", () => {
  const tampers = (words) => ["echo 0 >> shared; echo >> own", words];

  it("parks its task the third time, and the rest go on", async () => {
    const project = plan({ A: Array(3).fill(tampers("Half way.")) });
    const { code, stderr } = await project.loop("--tasks --protect shared");
    expect([code, project.order(), project.exists("own")]).toEqual([5, "AAABC", false]);
    expect(stderr).toMatch(/Question on A.*shared was put back 3 times.*--unprotect "shared"/);
  });

  it("is counted for each task", async () => {
    const project = plan({ A: [tampers()], B: [tampers()], C: [tampers("Half way.")] });
    expect([(await project.loop("--tasks --protect shared")).code, project.order()]).toEqual([0, "ABCC"]);
  });
});

describe("skip", () => {
  it("leaves a task out without calling it done", async () => {
    const project = plan({});
    await project.ralph("skip", "part", "b");
    const { code, stderr } = await project.loop("--tasks");
    expect([code, project.order(), (await status(project)).tasks.done]).toEqual([0, "AC", 2]);
    expect(stderr).toContain("Neither done nor picked: Build part B");
  });

  it("sets aside the changes of the task in hand, and names what depends on it", async () => {
    let said;
    const skip = async () => (project.sh("touch half"), (said = await project.ralph("skip", "A")));
    const project = plan({ A: [[skip, "Half way."]] }, { needs: { B: ["A"] } });
    expect([(await project.loop("--tasks")).code, project.order(), project.exists("half")]).toEqual([5, "AC", false]);
    expect(said.stderr).toContain("will not start: B.");
  });

  it("finishes a loop whose last open task is parked", async () => {
    const project = plan({ A: [["true", asks("Which?")]] });
    await project.loop("--tasks");
    await project.ralph("skip", "A");
    expect([(await project.ralph("resume")).code, project.order()]).toEqual([0, "ABC"]);
  });

  it.each([
    [["skip", "Build"], /fits several tasks: "Build part A", "Build part B"/],
    [["skip", "Z9"], /prd.json has no task "Z9"/],
    [["note", "--task", "A"], /needs the text/],
    [["note", "--drop", "1"], /no note 1 among the 0 notes/],
  ])("%j is refused", async (words, message) => {
    expect(await plan({}).ralph(...words)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});

it("note --drop removes one note", async () => {
  const project = plan({});
  for (const text of ["How is it going?", "Use tabs."]) await project.ralph("note", text);
  await project.ralph("note", "--drop", "1");
  expect((await project.ralph("note")).stdout).toBe("1. Use tabs.\n");
  await project.loop("--tasks --max 1");
  expect(project.briefs("A")[0].match(/^- (How is|Use tabs)/gm)).toEqual(["- Use tabs"]);
});
