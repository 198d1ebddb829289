import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { folder } from "../support/folder.ts";
import { RALPH_BIN } from "../support/hosts.ts";
import { privateHome } from "../support/private-home.ts";
import { scratch } from "../support/scratch.ts";

/** The stored loops run `sh ../agent.sh`. This one keeps each message, and runs the next step. */
const SCRIPTED_AGENT = `echo >>../turns
turn=$(($(wc -l <../turns)))
cat >../message-$turn
. ../step-$turn`;

/** Unpacks a project of release 0.1.0. `steps` are shell lines, one for each iteration to come. */
export function storedProject(name: "tasks" | "ratchet" | "attempts", steps: string[] = []) {
  const outside = scratch({
    "agent.sh": SCRIPTED_AGENT,
    ...Object.fromEntries(steps.map((step, index) => [`step-${index + 1}`, step])),
  });
  const { env } = privateHome(outside.dir);
  const project = folder(outside.path("project"), {}, { env });
  const archive = readFileSync(fileURLToPath(new URL(`0.1.0/${name}.tar.gz`, import.meta.url)));
  execFileSync("tar", ["-xzof", "-"], { cwd: project.dir, input: archive });
  return {
    ...userOf(project, env),
    diedAt: dateLastSignOfLife(project.dir),
    message: (turn: number) => outside.read(`message-${turn}`),
  };
}

/** What a user types and sees in a project. */
export function userOf(project: ReturnType<typeof folder>, env: NodeJS.ProcessEnv) {
  /** Gives all that the command prints, and demands the exit code. */
  function ralph(line: string, code = 0): string {
    const { status, stdout, stderr } = spawnSync(process.execPath, [RALPH_BIN, ...line.split(" ")], {
      cwd: project.dir,
      env,
      encoding: "utf8",
      timeout: 60_000,
    });
    expect(status, stdout + stderr).toBe(code);
    return stdout + stderr;
  }

  return {
    ...project,
    ralph,
    status: (): unknown => JSON.parse(ralph("status --json")),
    commits: () => project.sh("git log --format=%s").trim().split("\n"),
    /** The project's `.txt` files, other than the progress log. */
    texts: () =>
      Object.fromEntries(
        readdirSync(project.dir)
          .filter((file) => file.endsWith(".txt") && file !== "progress.txt")
          .map((file) => [file, project.read(file).trim()]),
      ),
    report() {
      ralph("report");
      return project.read(".ralph/report.html");
    },
  };
}

/** A file whose ctime is later than the loop's death is the user's. Unpacking renews every ctime, so the death moves too. */
function dateLastSignOfLife(dir: string): number {
  const paths = [".", ...readdirSync(dir)].map((name) => join(dir, name));
  const diedAt = Math.ceil(Math.max(...paths.map((path) => statSync(path).ctimeMs))) + 1;
  utimesSync(join(dir, ".git/ralph/alive"), new Date(diedAt), new Date(diedAt));
  return diedAt;
}
