import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, it, vi } from "vitest";
import { findProgram } from "../../../extensions/system/process/programs.ts";
import { stayAwake } from "../../../extensions/system/process/stay-awake.ts";
import { CLAIM, gate, inProcess } from "../../support/in-process.ts";
import { eventually, isRunning, pidIn } from "../../support/processes.ts";

/** Like the real programs, it lasts as long as the command after its flags. */
const STAND_IN =
  '#!/bin/sh\necho "$*" > ~/flags; echo $$ > ~/pid\nwhile [ "${1#-}" != "$1" ]; do shift; done\nexec "$@"\n';

it.each(["its ending", "kill -9"])("holds the machine awake until %s", async (how) => {
  const reply = gate<string>();
  const { home, model, start, spawn } = inProcess({ script: () => reply });
  writeFileSync(home.path("../bin/systemd-inhibit"), STAND_IN);
  const running = how === "kill -9" ? spawn("loop", "go") : start("loop", "go");
  await model.run(1);
  const holder = await pidIn(home.path("pid"));
  expect([isRunning(holder), home.read("flags")]).toEqual([true, expect.stringContaining("--what=idle:sleep")]);
  if ("child" in running) running.child.kill("SIGKILL");
  else reply.open(CLAIM);
  await eventually(() => expect(isRunning(holder)).toBe(false));
});

it("uses caffeinate where there is no systemd-inhibit, and does without either", async () => {
  const { home } = inProcess();
  const inhibit = home.path("../bin/systemd-inhibit");
  const bin = dirname(inhibit);
  rmSync(inhibit);
  symlinkSync(findProgram("ps")!, `${bin}/ps`);
  vi.stubEnv("PATH", bin);
  expect(stayAwake()).toBeUndefined();
  writeFileSync(`${bin}/caffeinate`, STAND_IN, { mode: 0o755 });
  const letGo = stayAwake();
  const holder = await pidIn(home.path("pid"));
  expect([isRunning(holder), home.read("flags")]).toEqual([true, expect.stringMatching(/^-i -s /)]);
  letGo?.();
  await eventually(() => expect(isRunning(holder)).toBe(false));
});
