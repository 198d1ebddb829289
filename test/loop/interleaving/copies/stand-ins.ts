// The programs around a loop: its check, gh, and the points at which a command is killed.
import { rmSync, writeFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { newMark } from "../../../../extensions/system/process/mark.ts";
import { findMarked, moment } from "../../../../extensions/system/process/marked.js";
import { findProgram } from "../../../../extensions/system/process/programs.ts";
import { RALPH_BIN } from "../../../support/hosts.ts";
import type { InProcess } from "../../../support/in-process.ts";
import { eventually } from "../../../support/processes.ts";
import { startProcess } from "../../../support/running.ts";
import type { Kill } from "./sequences.ts";

/** Counts in a file that only grows, since several programs may come to the point at once. Only one can move `victim`. */
const reach = (
  point: string,
) => `if [ -e ~/victim ] && read -r pid nth point < ~/victim && [ "$point" = "${point}" ]; then
  printf . >> ~/reached; read -r dots < ~/reached
  [ \${#dots} -ge $nth ] && mv ~/victim ~/killed 2>/dev/null && kill -9 $pid
fi`;

const PROGRAMS = {
  /** Takes what an action prints to the ledger, whichever process has run it. */
  tell: "exec cat >> ~/told",
  "end-of-run": reach("run"),
  "the-check": `[ -e ~/during-check ] && mv ~/during-check ~/begun 2>/dev/null && bash ~/begun\n${reach("check")}\ntrue`,
  gh: `echo "$*" >> ~/sent-to-gh
case "$*" in *--body-file*) cat >> ~/sent-to-gh;; esac
${reach("gh")}
[ "$2" = create ] && : > ~/opened
[ -e ~/opened ] && echo https://example.invalid/pull/1
true`,
};

const WRITING =
  "add apply branch checkout checkout-index clean commit merge push read-tree reset stash symbolic-ref update-ref worktree";
const HOOKS = ["pre-commit", "pre-push"];

const install = (file: string, script: string) => writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });

export function installPrograms({ home }: InProcess): void {
  for (const [name, script] of Object.entries(PROGRAMS)) install(home.path(`../bin/${name}`), script);
}

/** Files that exist only for a kill at this point, since they slow all else. The call that kills still runs. */
function trapsFor(user: InProcess, point: Kill["point"]): Record<string, string> {
  if (point === "hook") {
    user.write(".git/hooks/.keep", "");
    return Object.fromEntries(HOOKS.map((hook) => [user.path(`.git/hooks/${hook}`), `${reach(point)}\ntrue`]));
  }
  if (!point.startsWith("git")) return {};
  const words = point === "git" ? "*" : WRITING.replace(/\S+/g, '*" $& "*').replaceAll("* *", "*|*");
  const script = `case " $* " in ${words}) ${reach(point)};; esac\nexec '${findProgram("git")}' "$@"`;
  return { [user.home.path("../bin/git")]: script };
}

/** Runs a command in a process of its own, and waits for all that it has started. The code is null if it was killed. */
export async function runToKill(user: InProcess, name: string, line: string, { point, nth }: Kill) {
  const traps = trapsFor(user, point);
  for (const [file, script] of Object.entries(traps)) install(file, script);
  const [mark, since] = [newMark(), moment()];
  vi.stubEnv(mark, "1");
  // The real command starts much faster, but has no scripted agent.
  const needsAgent = ["loop", "resume"].includes(name);
  const running = needsAgent
    ? user.spawn(name, line)
    : startProcess(process.execPath, [RALPH_BIN, name, ...line.split(" ").filter(Boolean)], { cwd: user.dir });
  vi.stubEnv(mark, undefined);
  user.home.write("victim", `${running.child.pid} ${nth} ${point}\n`);
  const result = await running.finished();
  await eventually(async () => expect(await findMarked(mark, since)).toEqual([]));
  for (const file of [...Object.keys(traps), user.home.path("victim"), user.home.path("reached")])
    rmSync(file, { force: true });
  // There stdout holds the questions to the scripted model.
  return needsAgent ? { ...result, stdout: "" } : result;
}
