// For tests about files, where each iteration is one edit and the agent's words do not matter.
import { rmSync } from "node:fs";
import { inProcess } from "../support/in-process.ts";
import { journal } from "../support/records.ts";

const FREE_REPLY = { text: "Edited.", usage: { input: 0, output: 0 } };
/** An error, a refusal, or a stop. */
const NO_VERDICT = [1, 2, 130];

export function steppedProject(files = {}, { git = true } = {}) {
  let nextIteration;
  const project = inProcess({ files, git, script: async () => (await nextIteration(), FREE_REPLY) });

  /** Gives what a subcommand prints. When it fails, rejects with its words and its exit code. */
  async function ralph(...words) {
    const { code, stdout, stderr } = await project.ralph(...words);
    if (code !== 0) throw Object.assign(new Error(stderr.trimEnd()), { code });
    return (stdout + stderr).replace(/\n$/, "");
  }

  /**
   * One iteration for each edit: a shell line, which no guard sees, or a function. `between(n)` is the user's turn, in
   * a pause after iteration n. With `resume`, the last loop goes on. Gives what the journal then says.
   */
  async function run(edits, { flags = "", strikes = false, between = undefined, resume = false } = {}) {
    const waiting = [...edits];
    nextIteration = async () => {
      const edit = waiting.shift();
      await (typeof edit === "string" ? project.sh(edit) : edit());
      if (between) await ralph("pause");
    };
    const cap = flags.includes("--attempts") ? "" : `--max ${edits.length}`;
    const line = `${cap} ${strikes ? "" : "--no-strikes"} ${flags} go`;
    const running = resume ? project.start("resume", flags) : project.start("loop", line);
    const pauses = (count) => running.printed(RegExp(`(^Paused[^]*?){${count}}`, "m")).catch(() => false);
    for (let number = 1; between && (await pauses(number)); number++) {
      await between(number);
      rmSync(project.path(".ralph/PAUSE"), { force: true });
    }
    const { code, stderr } = await running.finished();
    if (NO_VERDICT.includes(code)) throw new Error(stderr);
    return {
      id: journal(project.dir, "start")[0].id,
      warnings: journal(project.dir, "warning").map(({ text }) => text),
      iterations: journal(project.dir, "iteration").map(({ iteration }) => iteration),
    };
  }

  return { ...project, ralph, run };
}
