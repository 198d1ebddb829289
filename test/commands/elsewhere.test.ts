import { expect, it } from "vitest";
import { bash, gate, inProcess, perRun } from "../support/in-process.ts";
import { journal } from "../support/records.ts";

const files = { "src/a": "0\n", "app/b": "", "other/tasks.md": "- [ ] Its own\n" };
const script = perRun([bash("echo 1 > src/a"), "Done."]);

it("in a subfolder, commands that look show the loop above, and those that act point to it", async () => {
  const user = inProcess({ files, script });
  await user.loop("--max 1 go");
  const inSrc = (name: string, ...words: string[]) => user.ralphIn("src", name, ...words);
  for (const name of ["status", "log"]) {
    const { stdout } = await inSrc(name);
    expect(stdout).toContain("Finished after 1 iteration");
    expect(stdout).toContain(`This is the loop of ${user.dir};`);
  }
  expect(JSON.parse((await inSrc("status", "--json")).stdout).loop.iterations).toBe(1);
  expect((await inSrc("diff")).stdout).toBe((await user.ralph("diff")).stdout);
  await inSrc("report", "--output", "page.html");
  expect(user.exists("src/page.html")).toBe(true);

  for (const name of ["undo", "restore", "resume", "context", "history", "stop", "note", "archive", "task", "pause"])
    expect((await inSrc(name)).stderr, name).toContain(`A loop has run in ${user.dir}; ralph ${name} there`);
  expect(user.read("src/a")).toBe("1\n");
});

it("a folder with a task list of its own keeps its own status", async () => {
  const user = inProcess({ files, script });
  await user.loop("--max 1 go");
  const { stdout, stderr } = await user.ralphIn("other", "status", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ loop: null, tasks: { file: "tasks.md" } });
  expect(stderr).toContain(`A loop has run in ${user.dir};`);
});

it("above or beside the project, its folder is named, also for an id and after a clean", async () => {
  const user = inProcess({ files });
  await user.ralphIn("app", "loop", "--max", "1", "go");
  const [{ id }] = journal(user.path("app"), "start");
  user.sh("git clean -fdxq");
  const pointer = `A loop has run in ${user.path("app")};`;
  for (const folder of [".", "src"]) expect((await user.ralphIn(folder, "status")).stdout).toContain(pointer);
  await user.loop("--max 1 mine");
  expect((await user.ralph("status")).stdout).not.toContain(pointer);
  expect(await user.ralph("diff", "--loop", id)).toMatchObject({ code: 2, stderr: expect.stringContaining(pointer) });
});

it.each([true, false])("a loop that runs in another folder is named beside this one's last (git: %s)", async (git) => {
  const held = gate<string>();
  const user = inProcess({ files, git, script: perRun("Done.", held) });
  await user.ralphIn("app", "loop", "--max", "1", "earlier");
  const running = user.start("loop", "--max 1 go");
  await user.model.request(2);
  const pointer = `A loop is running in ${user.dir};`;
  expect((await user.ralphIn("app", "status")).stdout).toContain(pointer);
  expect((await user.ralphIn("app", "stop")).stderr.includes(pointer)).toBe(!git);
  held.open("Done.");
  await running.finished();
});
