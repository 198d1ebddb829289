// What no snapshot holds: modes, ignored .env files, and whatever lies behind a link.
import { statSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { writeBack } from "../../../extensions/git/snapshot/put-back.ts";
import { repo } from "../../git/support.ts";
import { CLAIM, HANG, gate, inProcess } from "../../support/in-process.ts";
import { steppedProject } from "../stepped-loops.ts";

const modesIn = ({ path }, ...names) => names.map((name) => (statSync(path(name)).mode & 0o777).toString(8));

describe.skipIf(process.platform === "win32")("a private file", () => {
  const FILES = { key: "secret\n", "vault/token": "secret\n", open: "0\n" };
  const PRIVATE = "chmod 600 key; chmod 700 vault; chmod 644 open vault/token";

  it.each([
    ["deleted", "rm -r key vault open"],
    ["replaced", "rm -r key vault; mkdir -m 755 vault; echo 1 | tee key open > vault/token; chmod 644 key"],
    ["opened and edited", "chmod 755 key vault; echo 1 | tee key open > vault/token"],
    ["only opened", "chmod 644 key; chmod 755 vault"],
  ])("that the agent has %s is private after an undo", async (_, line) => {
    const project = steppedProject(FILES);
    // An earlier loop has saved them all, and git sees no change in a mode.
    await project.run(["true"]);
    project.sh(PRIVATE);
    await project.run([line], { flags: "--until false" });
    await project.run(["true"], { resume: true, flags: "--max 2" });
    await project.ralph("undo", "1");
    expect(project.sh("cat key vault/token")).toBe("secret\nsecret\n");
    expect(modesIn(project, "key", "vault")).toEqual(["600", "700"]);
    expect(statSync(project.path("open")).mode & 0o444).toBe(0o444 & ~process.umask());
  });

  it("that the agent made comes back private with a restore", async () => {
    const project = steppedProject();
    await project.run(["umask 077; echo secret > made"]);
    await project.ralph("undo");
    await project.ralph("restore");
    expect(modesIn(project, "made")).toEqual(["600"]);
  });

  it("that the user opened after the loop, and that no iteration changed, stays open", async () => {
    const project = steppedProject(FILES);
    project.sh(PRIVATE);
    await project.run(["echo 1 > open"], { flags: "--check 'sleep 0.02'" });
    project.sh("sleep 0.02; chmod 644 key");
    await project.ralph("undo");
    expect(modesIn(project, "key")).toEqual(["644"]);
  });

  it.each([true, false])("that is protected is put back private (in git: %s)", async (git) => {
    const project = steppedProject(FILES, { git });
    project.sh(PRIVATE);
    await project.run(["rm -r key vault"], { flags: "--protect key --protect vault" });
    expect(modesIn(project, "key", "vault")).toEqual(["600", "700"]);
  });
});

describe("an ignored .env file", () => {
  const ALL = [".env", "apps/web/.env.local", "local/deep/.env.prod"];
  function withEnv() {
    const project = steppedProject({ ".gitignore": ".env*\nlocal/\nnode_modules/\n", "apps/web/a": "0\n" });
    for (const name of [...ALL, "node_modules/pkg/.env"]) project.write(name, `KEY=users-${name}\n`);
    project.sh("chmod 600 .env");
    return project;
  }

  it("is named when the agent changes it, comes back with undo, and goes again with restore", async () => {
    const project = withEnv();
    const { run, ralph, read, sh, exists } = project;
    await run(["rm .env; echo KEY= | tee .env > apps/web/.env.local; rm -r local node_modules"]);
    expect(await ralph("log")).toContain(`s1  before iteration 1 changed what git ignores: ${ALL.join(", ")}`);

    expect(await ralph("undo")).toBe(
      `undo 1: put back 3 files: ${ALL.join(", ")}\nWhat was there is saved as s2; ralph restore s2 returns to it.`,
    );
    expect(ALL.map(read)).toEqual(ALL.map((name) => `KEY=users-${name}\n`));
    expect(modesIn(project, ".env")).toEqual(["600"]);
    expect(exists("node_modules")).toBe(false);
    await ralph("restore");
    expect(read(".env")).toBe("KEY=\n");
    expect(exists(ALL[2])).toBe(false);
    await ralph("restore", "s1");
    expect(read(".env")).toBe("KEY=users-.env\n");

    expect(sh("git cat-file --batch-all-objects --batch | grep -ac users- || true")).toBe("0\n");
    expect(sh("grep -rl users- .git .ralph | xargs ls -l | cut -c1-10 | sort -u")).toBe("-rw-------\n");
  });

  it("keeps the user's edit between iterations, or names it and saves it", async () => {
    const { run, ralph, read, write } = withEnv();
    const between = (number) => number === 1 && write(".env", "KEY=rotated\n");
    await run(["echo A=1 >> .env", "echo B=2 >> .env"], { between });
    expect(await ralph("undo", "2")).not.toContain("your own");
    expect(read(".env")).toBe("KEY=rotated\n");

    write(".env", "KEY=newest\n");
    expect(await ralph("undo", "2")).toMatch(/^The files are already/);
    expect(await ralph("undo", "1")).toContain("That takes away your own later edits to .env.");
    expect(read(".env")).toBe("KEY=users-.env\n");
    await ralph("restore");
    expect(read(".env")).toBe("KEY=newest\n");
  });

  it("that only the user changed is left by an undo", async () => {
    const { run, ralph, read, write } = withEnv();
    await run(["echo 1 > a", "echo 2 > a"], { between: () => write(".env", "KEY=rotated\n") });
    write(ALL[1], "KEY=later\n");
    await ralph("undo", "1");
    expect([read(".env"), read(ALL[1])]).toEqual(["KEY=rotated\n", "KEY=later\n"]);
  });

  it("in a nested repository comes back too", async () => {
    const { run, ralph, read, sh } = withEnv();
    sh("git init -q lib; cd lib; echo .env > .gitignore; git add .; git commit -qm lib; echo KEY=lib > .env");
    await run(["rm lib/.env"]);
    await ralph("undo");
    expect(read("lib/.env")).toBe("KEY=lib\n");
  });

  it("that the first check overwrites is named with the way back", async () => {
    const { start, ralph, read } = withEnv();
    const { stderr } = await start("loop", "--until 'echo KEY=test > .env' go").finished();
    expect(stderr).toContain("Saved before a change to what git ignores: .env. To get it back: ralph restore s1");
    await ralph("restore", "s1");
    expect(read(".env")).toBe("KEY=users-.env\n");
  });

  it("is not written through a link, whoever made that", async () => {
    const { run, ralph, read, home, sh } = withEnv();
    home.write("other", "not ours\n");
    home.write("shared", "KEY=shared\n");
    sh("ln -s ~/shared .env.shared");
    await run(["rm .env; ln -s ~/other .env; echo KEY= > .env.shared"]);
    const said = await ralph("undo");
    expect(read(".env")).toBe("KEY=users-.env\n");
    expect([home.read("other"), home.read("shared")]).toEqual(["not ours\n", "KEY=\n"]);
    expect(sh(`cat ${/What \.env\.shared held then is in (.*)/.exec(said)[1]}`)).toBe("KEY=shared\n");
  });

  it.each(["undo", "resume"])("comes back when a crash is followed by %s", async (next) => {
    const overwritten = gate();
    const user = inProcess({
      files: { ".gitignore": ".env*\n" },
      script() {
        if (user.model.requests.length > 1) return CLAIM;
        user.write(".env", "KEY=\n");
        overwritten.open();
        return HANG;
      },
    });
    user.sh("echo KEY=users | tee .env > .env.mine");
    const running = user.spawn("loop", "go");
    await overwritten;
    await user.crash(running);
    user.write(".env.mine", "KEY=rotated\n");
    if (next === "resume") await user.ralph("resume");
    await user.ralph("undo");
    expect([user.read(".env"), user.read(".env.mine")]).toEqual(["KEY=users\n", "KEY=rotated\n"]);
  });
});

describe("a task list", () => {
  const LIST = "- [ ] One\n";
  function listed(line) {
    const user = inProcess({ script: () => (user.sh(line), CLAIM) });
    return user;
  }

  it("that the user has linked has its task reopened by undo --task", async () => {
    const { loop, ralph, home, sh } = listed("touch one");
    home.write("tasks.md", LIST);
    sh("ln -s ~/tasks.md TODO.md");
    expect((await loop("--tasks")).code).toBe(0);
    await ralph("undo", "--task", "One");
    expect(home.read("tasks.md")).toBe(LIST);
    expect(sh("readlink TODO.md")).toBe(`${home.path("tasks.md")}\n`);
  });

  it("has an ignored .env file put back with the task that overwrote it", async () => {
    const { loop, ralph, write, read, sh } = listed("touch one; echo KEY= > .env");
    sh("echo .env > .gitignore; echo KEY=users > .env");
    write("TODO.md", LIST);
    await loop("--tasks");
    await ralph("undo", "--task", "One");
    expect(read(".env")).toBe("KEY=users\n");
  });

  it.each([
    ["the file", "ln -sf ~/far/TODO.md plan/TODO.md"],
    ["its folder", "rm -r plan; ln -s ~/far plan"],
  ])("is not mended through a link that the agent put in place of %s", async (_, line) => {
    const { loop, ralph, home, write, read } = listed(`touch one; ${line}`);
    home.write("far/TODO.md", "not a list\n");
    write("plan/TODO.md", LIST);
    expect((await loop("--tasks=plan/TODO.md")).code).toBe(0);
    expect(read("plan/TODO.md")).toBe("- [x] One\n");
    await ralph("undo", "--task", "One");
    expect(read("plan/TODO.md")).toBe(LIST);
    expect(home.read("far/TODO.md")).toBe("not a list\n");
  });
});

it("bytes that are put back replace a link, and are not written behind a linked folder", async () => {
  const { workspace, sh, read } = await repo({ "far/a": "far", "far/b": "far" });
  sh("ln -s far/a a; ln -s far folder");
  const files = new Map(["a", "folder/b"].map((path) => [path, { bytes: Buffer.from("back") }]));
  const result = await writeBack(workspace.place, files, workspace.privateModes);
  expect(result).toEqual({ restored: ["a"], leftAlone: ["folder/b"] });
  expect(["a", "far/a", "far/b"].map(read)).toEqual(["back", "far", "far"]);
});
