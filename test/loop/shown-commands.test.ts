import { expect, it } from "vitest";
import { CLAIM, inProcess } from "../support/in-process.ts";

const long = "x".repeat(1500);
const command = (name: string) => JSON.stringify(`true \x1b_; : ${name} \x07\u200b\n: ${long} end`);
const shown = (name: string) => `true ␛_; : ${name} ␇⟨U+200B⟩␊: ${long} end`;

it("shows each command whole: at the start, in the status, in the report and in QA", async () => {
  const config = `checks = [${command("check")}]\n[hooks]\nralph_end = ${command("hook")}\n[qa]\ntest = ${command("qa")}\n`;
  const tasks = `{"tasks": [{"id": "1", "title": "Do", "passes": false, "verification": {"command": ${command("task")}}}]}`;
  const files = { ".ralph/config.toml": config, "prd.json": tasks };
  const { loop, ralph, read } = inProcess({ files, script: () => CLAIM });
  const { stderr } = await loop("--tasks");
  await ralph("report");
  for (const name of ["check", "hook", "task"]) {
    expect(stderr).toContain(`: ${shown(name)}\n`);
    expect(read(".ralph/report.html")).toContain(shown(name));
  }
  expect((await ralph("status")).stdout).toContain(`${shown("check")} passes`);
  expect((await ralph("qa")).stdout).toContain(`Running: ${shown("qa")}\n`);
});
