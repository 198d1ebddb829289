// --protect covers a file that git ignores, from when it is given.
import { describe, expect, it } from "vitest";
import { CLAIM, bash, inProcess } from "../../support/in-process.ts";
import { planOf } from "../../support/worktrees.ts";
import { steppedProject } from "../stepped-loops.ts";

const IGNORE = { ".gitignore": "*.key\nvault/\n" };
const SECRETS = "mkdir vault; echo mine | tee a.key vault/token > vault/other";
const PROTECT = ["--protect", "a.key", "--protect", "vault/token"];
const savedInRun = ({ sh }) =>
  expect.poll(() => sh("git for-each-ref refs/ralph"), { timeout: 60_000 }).toContain("/protect-");

describe.each([
  ["overwrites", "echo agent | tee a.key > vault/token"],
  ["deletes", "rm a.key vault/token"],
])("an ignored file that the agent %s is put back", (_, tamper) => {
  function project(git = true) {
    const made = steppedProject(IGNORE, { git });
    made.sh(SECRETS);
    return { ...made, secrets: () => made.sh("cat a.key vault/token") };
  }

  it("with --protect at the start, though an earlier loop left it out", async () => {
    const { run, secrets } = project();
    await run(["true"]);
    await run([tamper], { flags: PROTECT.join(" ") });
    expect(secrets()).toBe("mine\nmine\n");
  });

  it("with resume --protect, and an undo of what came before leaves it", async () => {
    const { run, ralph, secrets } = project();
    await run(["true"], { flags: "--until false" });
    await run([tamper], { resume: true, flags: `--max 2 ${PROTECT.join(" ")}` });
    expect(secrets()).toBe("mine\nmine\n");
    await ralph("undo", "1");
    expect(secrets()).toBe("mine\nmine\n");
  });

  it.each([true, false])("with --protect sent to a running loop (in git: %s)", async (git) => {
    const { run, ralph, secrets } = project(git);
    await run([() => ralph("resume", ...PROTECT), tamper]);
    expect(secrets()).toBe("mine\nmine\n");
  });

  it("with --protect sent during that very iteration", async () => {
    const user = project();
    await user.run([
      async () => {
        await user.ralph("resume", ...PROTECT);
        await savedInRun(user);
        user.sh(tamper);
      },
    ]);
    expect(user.secrets()).toBe("mine\nmine\n");
  });

  it("in a worker's worktree, before its checks run", async () => {
    const user = inProcess({
      files: { ...IGNORE, "prd.json": planOf(1) },
      async script({ results }) {
        if (results > 0) return CLAIM;
        await user.ralph("resume", ...PROTECT);
        await savedInRun(user);
        return bash(`echo good > T1.txt; ${tamper}`);
      },
    });
    user.sh(SECRETS);
    const check = "cat a.key vault/token >> ~/checked";
    const { code, stderr } = await user.loop(`--tasks --parallel 2 --guard off --max 1 --check '${check}'`);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain("a.key, vault/token");
    expect(user.home.read("checked")).toMatch(/^(mine\n){4,}$/);
    expect(user.sh("cat a.key vault/token")).toBe("mine\nmine\n");
  });
});

it("a glob for a kind of file reaches into ignored folders, but not into build output or what tests leave", async () => {
  const { run, sh, write } = steppedProject({ ".gitignore": "vault/\ndist/\ntmp/\n", "test/a": "0" });
  const files = ["vault/deep/a.pem", "vault/notes", "dist/a.pem", "test/tmp/out"];
  for (const file of files) write(file, "mine\n");
  await run([`echo agent | tee ${files.join(" ")}`], { flags: "--protect '**/*.pem' --protect 'test/**'" });
  expect(sh(`cat ${files.join(" ")}`)).toBe("mine\nagent\nagent\nagent\n");
});
