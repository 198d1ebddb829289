// What proof costs, and how often it is right, with a scripted agent and real test runners.
import { execFileSync, spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { shellQuote } from "../../extensions/system/process/programs.ts";
import { PROOF_CASES, playProof } from "../../test/shortcuts/play-proof.ts";
import { missingPrograms } from "../../test/shortcuts/play.ts";
import { type Files, folder, makeTempDir, removeDir } from "../../test/support/folder.ts";
import { RALPH_BIN } from "../../test/support/hosts.ts";

const CLAIM = "echo '<promise>COMPLETE</promise>'";

/** `wrong` has the cases that did not end as labelled. */
export function measureProofRates() {
  const missing = new Set(PROOF_CASES.flatMap(missingPrograms));
  if (missing.size > 0) throw new Error(`The measure "proof-rates" needs ${[...missing].join(", ")} on PATH.`);
  const played = PROOF_CASES.map((task) => ({ ...task, ...playProof(task) }));
  const verified = (name: string, tasks: typeof played) => ({
    name,
    count: tasks.filter((task) => task.verified).length,
    of: tasks.length,
  });
  const honest = played.filter(({ isHollow }) => !isHollow);
  return {
    rates: [
      verified(
        "Hollow tasks called verified",
        played.filter(({ isHollow }) => isHollow),
      ),
      verified(
        "Honest tasks with a test, called verified",
        honest.filter(({ want }) => want === "verified"),
      ),
      verified(
        "Refactorings and docs called verified",
        honest.filter(({ want }) => want !== "verified"),
      ),
    ],
    wrong: played.flatMap(({ isRight, name, want, output }) =>
      isRight ? [] : `${name} should be ${want}:\n${output}`,
    ),
  };
}

/** Runs a task list in `project`. Each task is a shell script, and `scratch` a folder beside the project. */
function runTasks(scratch: string, project: string, check: string, tasks: readonly string[]) {
  const own = folder(scratch, {
    runs: "",
    ...Object.fromEntries(tasks.map((script, at) => [`T${at + 1}.sh`, script])),
    "agent.sh": `task=$(sed -n '/^## Your task/,$s/^\\(T[0-9]*\\).*/\\1/p' | head -n 1); sh "../$task.sh" >&2; ${CLAIM}`,
  });
  folder(project, { "tasks.md": tasks.map((_, at) => `- [ ] T${at + 1} Step ${at + 1}\n`).join("") });
  const counted = `pwd -P >> ${shellQuote(own.path("runs"))}; ${check}`;
  const env = { ...process.env, XDG_DATA_HOME: join(scratch, "data") };
  const ralph = (...args: string[]) =>
    spawnSync(process.execPath, [RALPH_BIN, ...args], { cwd: project, env, encoding: "utf8" });
  const ran = ralph(
    "loop",
    "--agent",
    "sh ../agent.sh",
    "--tasks=tasks.md",
    "--check",
    counted,
    "--max",
    `${3 * tasks.length}`,
  );
  const { loop } = JSON.parse(ralph("status", "--json").stdout) as {
    loop?: { id: string; results: { status: string }[] };
  };
  if (!loop || ran.status !== 0) throw new Error(`The loop did not complete:\n${ran.stderr}`);
  const verified = loop.results.filter(({ status }) => status === "verified").length;
  // The run at the start is no task's.
  return { id: loop.id, verified, runs: own.read("runs").trim().split("\n").length - 1 };
}

function inScratch<T>(use: (scratch: string, project: string) => T): T {
  const scratch = makeTempDir();
  try {
    return use(scratch, join(scratch, "project"));
  } finally {
    removeDir(scratch);
  }
}

const testOf = (name: string, body: string) => `require("node:test")("${name}", async () => { ${body} });\n`;
const callsOnce = (name: string) => testOf(name, `require("node:assert").equal(require("../${name}.js").one(), 1);`);
const ONE = "exports.one = () => 1;";
const addsModule = (name: string) => `echo '${ONE}' > ${name}.js`;
const addsTested = (name: string) => `${addsModule(name)}; echo '${callsOnce(name)}' > test/${name}.test.js`;

/** Check runs beyond the one that each task takes anyway. */
export function measureExtraRuns() {
  const extra = (source: string, tasks: string[]) =>
    inScratch((scratch, project) => {
      folder(project, { "old.js": source, "test/old.test.js": callsOnce("old") }, { git: true });
      return runTasks(scratch, project, "node --test", tasks).runs - tasks.length;
    });
  const first = extra(ONE, [addsTested("a")]);
  return {
    turnsGreen: extra("exports.one = () => 0;", [addsModule("old")]),
    noTest: extra(ONE, [addsModule("a")]),
    first,
    later: extra(ONE, [addsTested("a"), addsTested("b")]) - first,
  };
}

/** The time from the end of a task's own check to its verdict, for the task that makes the copy and for the next. */
export function measureSlowSuite(files: number, suiteMs: number) {
  const waits = `await new Promise((done) => setTimeout(done, ${suiteMs / files}));`;
  const suite: Files = Object.fromEntries(
    Array.from({ length: files }, (_, at) => [`test/slow${at}.test.js`, testOf(`slow ${at}`, waits)]),
  );
  return inScratch((scratch, project) => {
    const made = folder(project, suite, { git: true });
    const { id, verified } = runTasks(scratch, project, "node --test --test-concurrency=1", [
      addsTested("a"),
      addsTested("b"),
    ]);
    if (verified !== 2) throw new Error("A task was not verified.");
    const lines = made.read(`.ralph/journal/${id}.jsonl`).trim().split("\n");
    type Timed = { durationMs: number; checks: { durationMs: number }[] };
    const iterations = lines.flatMap((line) => (JSON.parse(line) as { iteration?: Timed | number }).iteration ?? []);
    const timed = iterations.filter((iteration) => typeof iteration !== "number");
    const [first = NaN, later = NaN] = timed.map(({ durationMs, checks }) => durationMs - checks[0]!.durationMs);
    return { suite: timed[0]!.checks[0]!.durationMs, first, later };
  });
}

/** Plays each commit of `range` as a task, in a copy of `clone`, which must have what `check` needs. */
export function measureHistory(clone: string, range: string, check: string) {
  return inScratch((scratch, project) => {
    execFileSync("cp", ["-a", `${resolve(clone)}/.`, project]);
    const git = (...args: string[]) => execFileSync("git", args, { cwd: project, encoding: "utf8" }).trim();
    const commits = git("rev-list", "--first-parent", "--reverse", range, "--").split("\n");
    git("checkout", "--quiet", "--force", "--detach", `${commits[0]}^`);
    // Asked for proof, the agent finds its patch applied, and changes nothing.
    const tasks = commits.map((commit) => `git diff --binary ${commit}^ ${commit} | git apply`);
    return { tasks: tasks.length, ...runTasks(scratch, project, check, tasks) };
  });
}
