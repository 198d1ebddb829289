// What may happen around one loop that works in copies, as fast-check draws it.
import fc from "fast-check";
import { AGENT, BRANCHES, GUEST, IGNORED, TRACKED, UNTRACKED, USER } from "./actions.ts";

export const MODES = {
  "worktree job": { flags: "--worktree --max 6 go", tasks: 0 },
  "worktree tasks": { flags: "--worktree --tasks --max 8", tasks: 2 },
  // With a third task, a worker's copy is used again.
  "worktree workers": { flags: "--worktree --tasks --parallel 2 --max 10", tasks: 3 },
  workers: { flags: "--tasks --parallel 2 --max 10", tasks: 3 },
  "workers that commit": { flags: "--tasks --commit --parallel 2 --max 10", tasks: 3 },
  "workers on attempts": { flags: "--attempts 2 --parallel 2 go", tasks: 0 },
};

type Mode = keyof typeof MODES;
export const hasWorktree = (mode: Mode) => mode.startsWith("worktree");

/** Each name is as likely as its weight. */
const weighted = <Name extends string>(weights: Record<Name, number>) =>
  fc.constantFrom(...(Object.keys(weights) as Name[]).flatMap((name) => Array<Name>(weights[name]).fill(name)));
const sometimes = <T>(oneIn: number, arbitrary: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary, weight: 1 });

export interface Action {
  name: string;
  file: string;
  branch: string;
}

function actions(names: string[], files: string[], maxLength: number, minLength = 0): fc.Arbitrary<Action[]> {
  const action = fc.record({
    name: fc.constantFrom(...names),
    file: fc.constantFrom(...files),
    branch: fc.constantFrom("main", ...BRANCHES),
  });
  return fc.array(action, { minLength, maxLength });
}

const ALL_FILES = [...TRACKED, UNTRACKED, ...IGNORED];
const WRITES = ["edit", "edit the top", "create"];

/** Who may do what, and to which files. */
const CASTS = {
  entangled: {
    user: [
      [...Object.keys(USER), "edit", "commit", "commit", "stash"],
      [...ALL_FILES, ...TRACKED],
    ],
    agent: [[...Object.keys(AGENT), "edit", "edit the top", "commit all"], ALL_FILES],
    guest: [Object.keys(GUEST), TRACKED],
  },
  // Both write to the same few files, so that there are conflicts to mend.
  clashing: {
    user: [
      ["commit", "commit", "edit the top", "push"],
      ["a.txt", "b.txt"],
    ],
    agent: [
      ["edit", "edit", "edit the top", "commit all", "merge"],
      ["a.txt", "b.txt"],
    ],
    guest: [
      ["edit", "commit"],
      ["a.txt", "b.txt"],
    ],
  },
  // Nobody touches what another does, so there is no reason to refuse anything.
  apart: {
    user: [
      [...WRITES, "stage", "commit", "push"],
      ["a.txt", UNTRACKED, ...IGNORED],
    ],
    agent: [[...WRITES, "ignored result", "commit all", "new branch"], ["b.txt"]],
    guest: [["edit", "create", "ignored result"], ["d/c.txt"]],
  },
} satisfies Record<string, Record<string, [names: string[], files: string[]]>>;

/** The command is killed when it comes to this point for the `nth` time. */
export interface Kill {
  point: "run" | "check" | "hook" | "gh" | "git" | "git that writes";
  nth: number;
}

const killAt = (most: Partial<Record<Kill["point"], number>>): fc.Arbitrary<Kill> =>
  fc.oneof(
    ...Object.entries(most).map(([point, max]) =>
      fc.record({ point: fc.constant(point as Kill["point"]), nth: fc.integer({ min: 1, max }) }),
    ),
  );

/** About as often as each command comes to each point. */
const KILLS = {
  loop: killAt({ run: 2, check: 3, hook: 1, git: 170, "git that writes": 18 }),
  resume: killAt({ run: 1, check: 1, git: 110 }),
  merge: killAt({ check: 1, git: 200, "git that writes": 35 }),
  pr: killAt({ check: 1, hook: 1, gh: 1, git: 170, "git that writes": 18 }),
  discard: killAt({ git: 35, "git that writes": 5 }),
};

function sequenceWith(cast: keyof typeof CASTS, mode: Mode) {
  const { user, agent, guest } = CASTS[cast] as Record<string, [string[], string[]]>;
  const rarely = (arbitrary: fc.Arbitrary<Action[]>) => sometimes(4, arbitrary).map((drawn) => drawn ?? []);
  const step = (command: string, kill: fc.Arbitrary<Kill | undefined> = fc.constant(undefined)) =>
    fc.record({
      inCheckout: actions(...user, 2),
      inCopy: actions(...guest, 1),
      command: fc.constant(command),
      duringCheck: fc.record({
        inCheckout: rarely(actions(["edit", "create"], user[1], 1, 1)),
        inCopy: rarely(actions(["edit", "create"], guest[1], 1)),
      }),
      kill,
    });
  const steps = {
    merge: step("merge", KILLS.merge),
    pr: step("pr", sometimes(4, KILLS.pr)),
    discard: step("discard", KILLS.discard),
    resume: step("resume", sometimes(8, KILLS.resume)),
    undo: fc.constantFrom("undo", "undo --task T1").chain((command) => step(command)),
  };
  const next = hasWorktree(mode)
    ? weighted({ pr: 5, merge: 3, discard: 1, resume: 1, undo: 2 })
    : weighted({ resume: 1, undo: 1 });
  return fc.record({
    mode: fc.constant(mode),
    cast: fc.constant(cast),
    guard: fc.constantFrom("standard", "off"),
    planIsPushed: fc.boolean(),
    /** The untracked and ignored files that the user has from the start. */
    has: fc.subarray([UNTRACKED, ...IGNORED], { minLength: 2 }),
    before: actions(...user, 3),
    /** One for each run of the agent, while they last. */
    rounds: fc.array(fc.record({ agent: actions(...agent, 3, 1), user: actions(...user, 1) }), {
      minLength: 2,
      maxLength: 3,
    }),
    kill: sometimes(4, KILLS.loop),
    /** What follows the loop's end, or its death. */
    afterKill: fc.oneof(steps.resume, steps.resume, hasWorktree(mode) ? steps.pr : steps.undo),
    steps: fc.array(
      next.chain((name) => steps[name]),
      { maxLength: hasWorktree(mode) ? 3 : 1 },
    ),
    last: weighted({ merge: 5, discard: 1 }).chain((command) => step(command)),
    mender: fc.constantFrom("agent", "guest"),
  });
}

const sequence = fc
  .tuple(
    weighted({ entangled: 4, clashing: 1, apart: 1 }),
    weighted<Mode>({
      "worktree job": 9,
      "worktree tasks": 5,
      "worktree workers": 2,
      workers: 2,
      "workers that commit": 1,
      "workers on attempts": 1,
    }),
  )
  .chain(([cast, mode]) => sequenceWith(cast, mode));

export type CopySequence = typeof sequence extends fc.Arbitrary<infer Value> ? Value : never;
export type Step = CopySequence["last"];

export const drawCopySequences = (seed: number, numRuns: number) =>
  fc.sample(sequence, { seed, numRuns, unbiased: true });
