import type { CheckResult } from "../core/journal/check.ts";
import { CONFIG_FILE } from "../core/project/own-paths.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { isProse } from "../text/file-kinds.ts";
import { fenced, wholeCommand } from "../text/text.ts";
import { testCommands } from "./commands.ts";
import type { QaConfig } from "./project-files.ts";
import { type LayerOutcome, type QaRequest, byFindings, requirePermission, skipped } from "./request.ts";
import { type FileKinds, findTests } from "./test-index.ts";

const isNote = (path: string) => isProse(path) || /^\.(agent|ralph|plans)\/|^progress\.txt$/i.test(path);

/** Layer 2: the tests run and pass. Throws when they cannot be run. */
export async function checkTestsPass(request: QaRequest, config: QaConfig, kinds: FileKinds): Promise<LayerOutcome> {
  const { project, settings, task, changed } = request;
  const code = changed.filter((path) => kinds.isSource(path) || kinds.isTest(path));
  if (task && code.length === 0) {
    // A change of configuration can break tests, but a task that only sets the project up has none to run yet.
    const mayBreakTests = changed.some((path) => !isNote(path)) && findTests(project, kinds).length > 0;
    if (!mayBreakTests) return skipped("The task changed no code and no test.");
  }
  const commands = testCommands(project, settings, config, task, task ? code : []);
  if (commands.length === 0) {
    throw new Error(
      "No test command was found. Give the project's manifest one (such as a test script in package.json), " +
        `or set \`test\` under [qa] in ${CONFIG_FILE} or \`test_commands\` in ${AGENT_FILES.qaConfig}.`,
    );
  }
  for (const command of commands) {
    requirePermission(command, request.mayRun);
    const result = await request.runCheck(command);
    if (result.ending === "aborted") throw new Error(`\`${wholeCommand(command)}\` was interrupted.`);
    if (result.ending === "not-started" || lacksItsRunner(result))
      throw new Error(`\`${wholeCommand(command)}\` could not be started: ${result.headline}`);
    if (!result.passed) return byFindings([describeFailure(result)]);
  }
  return byFindings([]);
}

/** A program that the command itself names is not installed. One that a package's script lacks is the project's fault. */
function lacksItsRunner({ command, exitCode, headline }: CheckResult): boolean {
  const program = /([^\s:]+): (?:command )?not found$/.exec(headline)?.[1];
  return exitCode === 127 && program !== undefined && command.split(/\s+/).includes(program);
}

function describeFailure({ command, ending, exitCode, excerpt, log }: CheckResult): string {
  const causes: Partial<Record<CheckResult["ending"], string>> = {
    "no-tests": "ran no test, which is not a pass. Make the runner find the tests",
    timeout: "did not finish in time. It must run once and exit, not watch or wait for input",
    killed: "was killed",
  };
  const summary = `\`${wholeCommand(command)}\` ${causes[ending] ?? `failed with exit code ${exitCode}`}. The whole output is in ${log}.`;
  return excerpt.trim() === "" ? summary : `${summary}\n${fenced(excerpt)}`;
}
