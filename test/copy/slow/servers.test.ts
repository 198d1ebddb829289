import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it, onTestFinished } from "vitest";
import { freePort } from "../../../extensions/system/process/ports.ts";
import { TOTAL, expectCopyTested } from "../../support/break-and-mend.ts";
import { type InProcess, inProcess } from "../../support/in-process.ts";
import { json } from "../../support/task-loops.ts";

const SERVER = `const [, , port] = process.argv;
require("http").createServer((_, to) => to.end(require("fs").readFileSync("total"))).listen(port, "127.0.0.1", () => console.log("up"));`;
const call = (port: number) =>
  `node -e 'fetch("http://127.0.0.1:${port}").then((got) => got.text()).then((text) => process.exit(+!text.includes("good")))'`;

/** Returns once it has printed. `stop` ends it. */
async function started(user: InProcess, ...args: string[]) {
  const child = spawn(process.execPath, args, { cwd: user.dir });
  const closed = once(child, "close");
  const stop = async () => void (child.kill(), await closed);
  onTestFinished(stop);
  await once(child.stdout, "data");
  return { stop };
}

async function withServer(files = {}) {
  const port = await freePort();
  const user = inProcess({ ...TOTAL, files: { ...TOTAL.files, "app.cjs": SERVER, ...files } });
  return { user, port, server: await started(user, "app.cjs", String(port)) };
}

describe.runIf(process.platform === "linux")("a server that runs from the checkout", () => {
  it("blocks a loop whose check it answers, until it is stopped", async () => {
    const { user, port, server } = await withServer();
    const check = `read < <(node app.cjs ${port}); ${call(port)}`;
    const { code, stderr } = await user.ralph("loop", "--worktree", "--check", check, "go");
    expect([code, user.model.requests]).toEqual([5, []]);
    expect(stderr).toMatch(new RegExp(`The server on the port ${port} \\(process \\d+, .*runs from your checkout`));
    await server.stop();
    expect((await user.ralph("resume")).code).toBe(0);
    expect(user.model.runs()).toHaveLength(2);
  });

  it("blocks a loop whose check cannot have its port", async () => {
    const { user, port } = await withServer();
    const { code, stderr } = await user.ralph("loop", "--worktree", "--check", `node app.cjs ${port}`, "go");
    expect([code, stderr]).toEqual([5, expect.stringContaining(`port ${port}`)]);
  });

  it("lets no worker's broken work land", async () => {
    const { user, port } = await withServer({ "tasks.md": "- [ ] Tidy up\n" });
    const { code } = await user.ralph("loop", "--tasks", "--parallel", "2", "--check", call(port));
    expect([code, user.read("total"), user.read("tasks.md")]).toEqual([5, "good\n", "- [ ] Tidy up\n"]);
  });

  it("holds up a merge whose check it answers", async () => {
    const port = await freePort();
    const user = inProcess({ ...TOTAL, files: { ...TOTAL.files, "app.cjs": SERVER } });
    await expectCopyTested(user, `read < <(node app.cjs ${port}); ${call(port)}`);
    await started(user, "app.cjs", String(port));
    user.sh("touch other; git add other; git commit -qm Other");
    const { code, stderr } = await user.ralph("merge");
    expect([code, stderr, user.read("total")]).toEqual([2, expect.stringContaining(`port ${port}`), "good\n"]);
  });

  it("is not what QA's browser is shown", async () => {
    const { user, port } = await withServer({ ".agent/TASKS.json": json([{ id: "T1", action: "Add", tags: ["ui"] }]) });
    user.write(".ralph/config.toml", `[qa]\nurl = "http://127.0.0.1:${port}"\n`);
    const { stderr } = await user.loop("--worktree --tasks --max 1");
    expect(stderr).toContain("runs from your checkout, so the browser would not see the copy's files");
  });

  it("is no cause while only the user's browser calls it", async () => {
    const { user, port } = await withServer();
    const browser = `console.log("up"); setInterval(() => net.connect(${port}, "127.0.0.1").on("error", () => {}), 100)`;
    await started(user, "-e", browser);
    expect(await expectCopyTested(user, "sleep 0.3; grep good total")).not.toContain("runs from your checkout");
  });

  it("is named, and blocks nothing, where it cannot be told from a service", async () => {
    const port = await freePort();
    const user = inProcess(TOTAL);
    await started(
      user,
      "-e",
      `net.createServer((to) => to.end()).listen(${port}, "127.0.0.1", () => console.log("up"))`,
    );
    const stderr = await expectCopyTested(
      user,
      `node -e 'net.connect(${port}, "127.0.0.1").resume()' && grep good total`,
    );
    expect(stderr).toContain("may have decided this check");
  });

  it("is no cause if it is a service that was only started there", async () => {
    const port = await freePort();
    const user = inProcess(TOTAL);
    user.home.write("database.cjs", SERVER);
    await started(user, user.home.path("database.cjs"), String(port));
    expect(await expectCopyTested(user, `${call(port)} && grep good total`)).not.toContain("runs from your checkout");
  });
});
