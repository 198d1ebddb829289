import { symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../extensions/system/process/programs.ts";
import { RALPH_BIN, stage } from "../support/stage.ts";

const PROMPT = `Bob's "fix"  $HOME $(touch oops) \`touch oops\` $& {{mark}} ‘curly’ café\\ %PATH% *; --bash\r\nnext\\`;
const AGENT = `cat > "$HOME/the message"; echo 'ran' >> runs.txt`;

describe.each([
  { flag: "--bash", file: "ralph-loop.sh", shell: ["bash"] },
  { flag: "--powershell", file: "ralph-loop.ps1", shell: ["pwsh", "-NoProfile", "-File"] },
])("ralph loop $flag", ({ flag, file, shell: [shell, ...options] }) => {
  async function launcher() {
    const user = await stage({ env: { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" } });
    symlinkSync(RALPH_BIN, user.bin.path("ralph"));
    const launch = (...args) => user.run(shell, [...options, user.path(file), ...args], { cwd: user.home.dir });
    return { ...user, launch };
  }

  it.runIf(findProgram(shell))("writes a script that hands on every argument as it was given", async () => {
    const { ralph, launch, home, read, exists } = await launcher();
    expect((await ralph("loop", flag, "--agent", AGENT, "--max", "2", PROMPT)).stdout).toBe(`Wrote ${file}.\n`);
    expect(exists("runs.txt")).toBe(false);

    const { code, stderr } = await launch();
    expect(code, stderr).toBe(0);
    expect(home.read("the message")).toBe(PROMPT);
    expect([read("runs.txt"), exists("oops")]).toEqual(["ran\nran\n", false]);

    const further = await launch("--until", `test "$HOME" = 'a b'`);
    expect(further.stderr).toContain(`until: test "$HOME" = 'a b'`);
    expect(further).toMatchObject({ code: 3, stderr: expect.stringContaining("Limit reached after 2 iterations") });
  });

  it("replaces only its own script, and writes none for a bad line", async () => {
    const { ralph, write, read, exists } = await stage();
    expect((await ralph("loop", flag, "--max", "0", "job")).code).toBe(2);
    expect((await ralph("loop", flag, "--agent", "cat", "--model", "other", "job")).code).toBe(2);
    expect(exists(file)).toBe(false);
    await ralph("loop", flag, "first");
    await ralph("loop", "second", flag);
    expect(read(file)).toContain("second");
    write(file, "echo mine");
    expect(await ralph("loop", flag, "job")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Move it away"),
    });
    expect(read(file)).toBe("echo mine");
  });
});
