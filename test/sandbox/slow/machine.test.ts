// The machine changes under a night.
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, it, onTestFinished } from "vitest";
import { CAN_TEST_SANDBOX, machineFolder } from "../../support/sandbox.ts";
import { CLAIM, stage } from "../../support/stage.ts";

const LOOP = ["loop", "--sandbox", "--agent", `cat >/dev/null; echo x >> a; echo '${CLAIM}'`];

describe.runIf(CAN_TEST_SANDBOX)("the sandbox", () => {
  it("starts beside a socket in another user's private folder", async () => {
    const machine = machineFolder();
    const listener = createServer().listen(machine.path("socket"));
    onTestFinished(() => void listener.close());
    await once(listener, "listening");
    machine.sh("chown -R nobody:nogroup . && chmod 700 .");
    const { code, stderr } = await (await stage()).run("ralph", [...LOOP, "--check", "test -e a", "job"]);
    expect(code, stderr).toBe(0);
  });

  it("ends the loop with the cause once it no longer starts, and a resume goes on", async () => {
    const user = await stage();
    const broken = user.home.path("broken");
    const real = user.sh("command -v bwrap").trim();
    user.bin.write(
      "bwrap",
      `#!/bin/sh\n[ -e ${broken} ] && { echo "bwrap: No way" >&2; exit 1; }\nexec ${real} "$@"\n`,
    );
    chmodSync(user.bin.path("bwrap"), 0o755);
    user.write(".ralph/config.toml", `[hooks]\nralph_loop_end = "test $(wc -l < a) != 1 || touch ${broken}"\n`);
    const { stderr } = await user.run("ralph", [...LOOP, "--until", "test $(wc -l < a) = 2", "job"]);
    expect(stderr).toMatch(/Error after 1 iteration[^]*The sandbox has stopped working: bwrap: No way/);
    user.sh(`rm ${broken}`);
    expect((await user.run("ralph", ["resume"])).stderr).toContain("after 2 iterations");
  });
});
