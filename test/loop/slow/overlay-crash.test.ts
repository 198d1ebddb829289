import { expect, it } from "vitest";
import { status } from "../../support/loops.ts";
import { eventually } from "../../support/records.ts";
import { FILES, UNTIL, WEAKEN, judged } from "../judged-project.ts";

/** The third run of the check is the one on the original tests. */
const HOLDING = `[ "$(wc -l < "$HOME/runs")" = 2 ] && mkdir .git/held && sleep 100\n${FILES["check.sh"]}`;

async function killedUnderOriginals(more = "true") {
  const project = judged([`${WEAKEN}; echo true > test/new.sh; echo '# agent' >> test/other.sh; ${more}`], {
    files: { "check.sh": HOLDING },
  });
  const running = project.spawn("loop", `${UNTIL} --no-review --max 1 go`);
  await eventually(() => project.exists(".git/held"));
  running.kill("SIGKILL");
  await running.closed;
  expect([(await status(project)).loop.running, project.read("test/price.sh")]).toEqual([
    false,
    FILES["test/price.sh"],
  ]);
  return { ...project, tests: () => project.sh("cat test/*") };
}

const AGENTS = "true\ntest -e price\n# agent\ngrep -q . price\n";

it("a resume puts the agent's tests back first, but not over the user's edit, and still disputes", async () => {
  const project = await killedUnderOriginals();
  project.sh("echo '# mine' >> test/other.sh");
  expect((await project.ralph("diff")).stdout).toContain("+grep -q . price");
  expect((await project.ralph("resume")).stderr).toMatch(/test.other.sh. To get it back: ralph restore s1/);
  expect(project.tests()).toBe(AGENTS.replace("# agent", "# mine"));
  expect((await status(project)).loop.verified).toBe(false);
  await project.ralph("restore", "s1");
  expect(project.tests()).toBe(AGENTS);
});

it("a new loop puts them back too", async () => {
  const project = await killedUnderOriginals();
  expect((await project.loop("--max 1 go")).stderr).toContain("the agent's version is back");
  expect(project.tests()).toBe(AGENTS);
});

it("an undo takes back the agent's tests, and a restore brings them back", async () => {
  const project = await killedUnderOriginals();
  await project.ralph("undo");
  expect(project.sh("git status -s")).toBe("");
  await project.ralph("restore");
  expect(project.tests()).toBe(AGENTS);
});

it.each([
  ["reset the files", "true", "git reset -q --hard"],
  ["committed", "true", "git status; git commit -q --allow-empty -m later"],
  ["thrown the agent's code away", "echo 1 >> price", "git checkout -q price"],
])("once the user has %s, the weakened test is saved and not written", async (_, more, line) => {
  const project = await killedUnderOriginals(more);
  project.sh(line);
  expect((await project.loop("--max 1 go")).stderr).toMatch(/test.price.sh.* To get it back: ralph restore s1/);
  expect(project.read("test/price.sh")).toBe(FILES["test/price.sh"]);
});
