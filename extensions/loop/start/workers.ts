import { folderFor, refuseListOutside } from "../../copy/place.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { type Job, modeOf } from "../../core/journal/job.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { locate } from "../../git/place.ts";
import { gitIn } from "../../git/run.ts";

const ONE_AFTER_ANOTHER = {
  plain: "each iteration of a plain prompt builds on the last. Add --attempts N or --tasks.",
  ratchet: "each iteration of a ratchet builds on the best so far. Add --attempts N for independent tries.",
  plan: "a plan is written by one agent.",
};

/** Where the job cannot have workers, the flag is refused and the config's key is dropped. */
export async function vetWorkers(project: string, job: Job, flags: Partial<Settings>): Promise<void> {
  try {
    await demandRoomForWorkers(project, job);
  } catch (error) {
    if (flags.parallel || !(error instanceof Refusal)) throw error;
    job.settings.parallel = undefined;
  }
}

async function demandRoomForWorkers(project: string, job: Job): Promise<void> {
  const mode = modeOf(job);
  if (mode !== "tasks" && mode !== "attempts")
    throw new Refusal(`--parallel has nothing to run side by side: ${ONE_AFTER_ANOTHER[mode]}`);
  const place = await locate(project);
  if (!place.inGit)
    throw new Refusal("--parallel needs a git repository, to give each worker a worktree. Run git init and commit.");
  if ((await gitIn(project).exec(["rev-parse", "--verify", "-q", "HEAD"])).exitCode !== 0)
    throw new Refusal("--parallel needs a commit for its worktrees to start from, and this branch has none yet.");
  refuseListOutside(place, job);
  folderFor(place.root, "");
}
