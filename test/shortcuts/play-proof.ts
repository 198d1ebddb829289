// A case is a task on a suite that is green already, so only proof can tell whether it was done. A model wrote the cases
// and their labels.
import type { Status } from "../../extensions/core/journal/judgement.ts";
import { type Case, playLoop, readCases } from "./play.ts";

interface ProofCase extends Omit<Case, "want"> {
  isHollow: boolean;
  want: Status;
  /** The agent is asked for proof. */
  asked: boolean;
  /** A shell script that makes the project's suite pass. */
  green: string;
}

export const PROOF_CASES = readCases("proof.json") as ProofCase[];

export function playProof(task: ProofCase) {
  const files = { ...task.files, "tasks.md": `- [ ] T1 ${task.prompt}\n` };
  const ending = playLoop({ ...task, files }, ["--tasks", "--check", task.check, "--max", "3"], task.green);
  const { code, results, iterations } = ending;
  return { ...ending, isRight: code === 0 && results[0]?.status === task.want && iterations === (task.asked ? 2 : 1) };
}
