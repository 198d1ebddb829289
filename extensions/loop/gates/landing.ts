import { iterationsOnTask } from "../../core/journal/lanes.ts";
import { adviceOnStranded, cannotLand } from "../../prompt/feedback.ts";
import { strandedIn } from "../../tree/stranded.ts";
import { Lane } from "../lane.ts";
import { type Gate, verdict } from "./gate.ts";

/** In a worktree, work that `merge` could not bring to the user is not done. */
export const landingGate = ({ tree, job, record, journal }: Lane): Gate => ({
  name: "landing",
  when: "always",
  onlyIf: () => job.worktree !== undefined,
  async judge({ snapshot, work }) {
    const earlier = record.mode === "tasks" ? iterationsOnTask(journal) : record.iterations;
    const runs = [...earlier.filter(({ discarded }) => !discarded), ...(work ? [work] : [])];
    const stranded = (await strandedIn(tree, snapshot, runs)).map((path) => tree.inProject(path));
    if (stranded.length === 0) return { status: "passed" };
    return verdict(cannotLand(stranded), { evidence: { objections: [adviceOnStranded(stranded)] } });
  },
});
