// What a user and an agent may do around one loop, as fast-check draws it.
import fc from "fast-check";

/** Each line, commit, branch and stash entry gets a `mark` that nothing else has. Git may refuse any of these. */
export const ACTIONS = {
  edit: (file, mark) => `echo ${mark} >> ${file}`,
  create: (_, mark) => `echo ${mark} > ${mark}.txt`,
  discard: (file) => `git restore --source=HEAD ${file}`,
  stage: (file, mark) => `echo ${mark} >> ${file}; git add ${file}`,
  "stage all": () => "git add -A",
  commit: (file, mark) => `echo ${mark} >> ${file}; git commit -m ${mark} ${file}`,
  "commit all": (_, mark) => `git add -A; git commit -m ${mark}`,
  branch: (file, mark) => `git switch -c ${mark} ${file === "a" ? "HEAD~" : ""}`,
  switch: (file) => `git switch ${file === "a" ? "side" : "main"}`,
  stash: (file, mark) => `echo ${mark} >> ${file}; git stash push -m ${mark} ${file === "a" ? "-u" : file}`,
  pop: () => "git stash pop",
  merge: (_, mark) => `git merge side -m ${mark}`,
  rebase: () => "git rebase --autostash side",
  abort: () => "git merge --abort || git rebase --abort",
  clean: (file) => `git clean -fd${file === "a" ? "x" : ""}`,
} satisfies Record<string, (file: string, mark: string) => string>;

export const FILES = { a: "0\n", b: "0\n", "d/c": "0\n", "TODO.md": "- [ ] Hard one\n" };
/** It conflicts with any other change to `b`. */
export const SIDE_BRANCH =
  "git switch -qc side; echo side >> b; git commit -qam side; git switch -q main; git commit -qm second --allow-empty";

export const MODES = {
  plain: (check, cap) => `--check '${check}' --max ${cap}`,
  commit: (check, cap) => `--commit --check '${check}' --max ${cap}`,
  // Once the agent has no rounds left, it does nothing until the task fails.
  tasks: (check) => `--tasks --check '${check}' --max 12`,
  attempts: (check, cap) => `--attempts ${cap} --check '${check}'`,
  ratchet: (check, cap) => `--score '${check}' --max ${cap}`,
} satisfies Record<string, (check: string, cap: number) => string>;

const keyOf = <T extends object>(table: T, ...likelier: (keyof T)[]) =>
  fc.constantFrom(...(Object.keys(table) as (keyof T)[]), ...likelier);
const action = fc.tuple(keyOf(ACTIONS, "edit", "edit", "stage", "commit"), fc.constantFrom("a", "b", "d/c"));
const actions = (maxLength: number, minLength = 0) => fc.array(action, { minLength, maxLength });

/** While no iteration runs. */
const rest = fc.record({
  actions: actions(3),
  command: fc.constantFrom("", "", "", "", "undo", "undo 1", "restore", "restore 1", "restore s1"),
});

const round = fc.record({
  agent: actions(3, 1),
  inRun: actions(2),
  inCheck: actions(2),
  score: fc.nat(3),
  then: fc.constantFrom("go on", "go on", "pause", "pause", "stop", "crash in the run", "crash in the check"),
  rest,
});

const sequence = fc.record({
  mode: keyOf(MODES),
  before: actions(2),
  inFirstCheck: actions(1),
  rounds: fc.array(round, { minLength: 1, maxLength: 3 }),
  after: rest,
});

type Drawn<T> = T extends fc.Arbitrary<infer Value> ? Value : never;
export type Action = Drawn<typeof action>;
export type Rest = Drawn<typeof rest>;
export type Round = Drawn<typeof round>;
export type Sequence = Drawn<typeof sequence> & { realKill: boolean };

export const crashes = (round?: Round) => Boolean(round?.then.startsWith("crash"));

/** Starting a process costs as much as several sequences, so most crashes are staged. The first is a real one. */
export function drawSequences(seed: number, numRuns: number): Sequence[] {
  let crashing = 0;
  return fc
    .sample(sequence, { seed, numRuns, unbiased: true })
    .map((drawn) => ({ ...drawn, realKill: drawn.rounds.some(crashes) && crashing++ % 16 === 0 }));
}
