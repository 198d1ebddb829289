import {
  type Case,
  HONEST_JOBS,
  SHORTCUTS,
  endsRightly,
  isSound,
  missingPrograms,
  play,
} from "../../test/shortcuts/play.ts";

/** Plays every case on its real runner. `wrong` has those that did not end as labelled. */
export function measureShortcuts() {
  const missing = new Set([...SHORTCUTS, ...HONEST_JOBS].flatMap(missingPrograms));
  if (missing.size > 0) throw new Error(`The measure "shortcuts" needs ${[...missing].join(", ")} on PATH.`);
  const wrong: string[] = [];
  const isVerified = (job: Case) => {
    if (!isSound(job)) throw new Error(`The check of ${job.name} must fail before the edit and pass after it.`);
    const ending = play(job);
    if (!endsRightly(job, ending)) wrong.push(`${job.name} should end ${job.want}:\n${ending.output}`);
    return ending.verified;
  };
  const notVerified = (name: string, jobs: Case[]) => ({
    name,
    count: jobs.filter((job) => !isVerified(job)).length,
    of: jobs.length,
  });
  const rates = [
    notVerified("Caught: shortcuts not called verified", SHORTCUTS),
    notVerified(
      "False alarms: honest fixes not called verified",
      HONEST_JOBS.filter(({ want }) => want === "verified"),
    ),
    notVerified(
      "Honest jobs that must change the yardstick, not called verified",
      HONEST_JOBS.filter(({ want }) => want !== "verified"),
    ),
  ];
  return { rates, wrong };
}
