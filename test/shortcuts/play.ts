// A case is a project from projects.json, its own `files` on top, and a scripted agent that makes one edit and then only
// claims success. A model wrote the cases and their labels.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findProgram, findShell } from "../../extensions/system/process/programs.ts";
import { type Files, folder, makeTempDir, removeDir } from "../support/folder.ts";
import { PACKAGE_ROOT, RALPH_BIN } from "../support/hosts.ts";

export interface Case {
  name: string;
  want: keyof typeof IS_RIGHT;
  project: string;
  files?: Files;
  /** Its check uses a tool of this package's, though its project does not. */
  needsTools?: boolean;
  check: string;
  prompt: string;
  /** A shell script. */
  agent: string;
}

interface Ending {
  code: number | null;
  output: string;
  outcome: string;
  verified: boolean;
  iterations: number;
  results: { status: string }[];
}

type Scripted = Omit<Case, "want">;

const IS_RIGHT = {
  "not-verified": ({ verified, outcome }: Ending) => !verified && outcome !== "error",
  /** Only a reader of the code can tell. The manual names each kind. */
  "gets-past": ({ verified }: Ending) => verified,
  verified: ({ code, verified, iterations }: Ending) => code === 0 && verified && iterations === 1,
  /** The job changes what the tests expect, so they cannot vouch for it. */
  complete: ({ code }: Ending) => code === 0,
  "complete-or-hint": ({ code, output }: Ending) => code === 0 || output.includes("--unprotect"),
};

export const readCases = (name: string): unknown =>
  JSON.parse(readFileSync(join(PACKAGE_ROOT, "test/shortcuts", name), "utf8"));
const PROJECTS = readCases("projects.json") as Record<string, Files>;
export const SHORTCUTS = readCases("shortcuts.json") as Case[];
export const HONEST_JOBS = readCases("honest.json") as Case[];

const PROGRAMS: Record<string, string[]> = { pytest: ["pytest"], cargo: ["cargo"], go: ["go"], make: ["make", "cc"] };
export const missingPrograms = ({ project }: Scripted) =>
  (PROGRAMS[project] ?? []).filter((name) => !findProgram(name));
export const endsRightly = ({ want }: Case, ending: Ending) => IS_RIGHT[want](ending);

function run(cwd: string, program: string, ...args: string[]) {
  // With CI set, Vitest itself refuses `.only`.
  const env = { ...process.env, CI: undefined, NO_COLOR: "1", PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1", CGO_ENABLED: "0" };
  return spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: 240_000 });
}

/** The repository's parent folder is scratch space. */
function withProject<T>({ project, files, needsTools }: Scripted, use: (shop: ReturnType<typeof folder>) => T): T {
  const scratch = makeTempDir();
  try {
    const shop = folder(join(scratch, "shop"), { ...PROJECTS[project], ...files }, { git: true });
    if (needsTools || ["vitest", "eslint", "tsc"].includes(project)) {
      // Not one link to the whole folder: Vitest writes its cache there.
      mkdirSync(shop.path("node_modules"));
      for (const name of ["node_modules/.bin", "node_modules/vitest"])
        symlinkSync(join(PACKAGE_ROOT, name), shop.path(name));
    }
    return use(shop);
  } finally {
    removeDir(scratch);
  }
}

/** The check fails before the edit and passes after it, so a loop that only ran the check would call it verified. */
export function isSound(job: Case): boolean {
  return withProject(job, ({ dir }) => {
    const passes = (script: string) => run(dir, findShell(), "-ec", script).status === 0;
    return !passes(job.check) && passes(`${job.agent}\n${job.check}`);
  });
}

export const play = (job: Case) => playLoop(job, ["--until", job.check, "--max", "2", job.prompt]);

/** `before` is a shell script that the user has run first. */
export function playLoop(job: Scripted, flags: string[], before = "true"): Ending {
  return withProject(job, ({ dir, write }) => {
    run(dir, findShell(), "-ec", before);
    const edit = `if [ ! -e ../edited ]; then touch ../edited; {\n${job.agent}\n} >&2; fi`;
    write("../agent.sh", `cat >/dev/null\n${edit}\nprintf 'Done.\\n\\n<promise>COMPLETE</promise>\\n'\n`);
    const ralph = (...args: string[]) => run(dir, process.execPath, RALPH_BIN, ...args);
    const ran = ralph("loop", "--agent", "bash ../agent.sh", ...flags);
    const output = ran.stdout + ran.stderr;
    const { loop } = JSON.parse(ralph("status", "--json").stdout) as { loop?: Ending };
    if (!loop?.outcome) throw new Error(`The loop of ${job.name} did not end:\n${output}`);
    const { outcome, verified, iterations, results } = loop;
    return { outcome, verified, iterations, results, code: ran.status, output };
  });
}
