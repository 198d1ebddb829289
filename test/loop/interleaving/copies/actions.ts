// What people and agents do in a checkout and its copies, as shell lines. Git may refuse any of them.
//
// Each line that is written, and each commit's subject, is a mark that nothing else has. An action prints what the
// ledger must know: "wrote MARK", "committed MARK", "gone TEXT" for what it destroys on purpose, and "added PATH".
import { createHash } from "node:crypto";

/** A guest is the user at work in a copy. What is written there is part of the loop's work, and may be pushed. */
export type Author = "user" | "agent" | "guest";

export const MARK = /\b(?:user|agent|guest)_\d+_[0-9a-f]{16}\b/g;
export const marksIn = (text: string): string[] => text.match(MARK) ?? [];
export const isBy = (author: Author) => (mark: string) => mark.startsWith(author);

/** As long as a secret, since a line such as "1" is nobody's. */
export const markFor = (author: Author, number: number) =>
  `${author}_${number}_${createHash("sha1").update(String(number)).digest("hex").slice(0, 16)}`;

export const TRACKED = ["a.txt", "b.txt", "d/c.txt"];
export const UNTRACKED = "notes.txt";
export const IGNORED = [".env", "out/data.csv"];
/** The user's. The remote has the first, and the last may be made at any time. */
export const BRANCHES = ["main", "side", "mine"];
export const PLAN = "TODO.md";
/** The user's own, until the user adds them. */
export const PRIVATE = [UNTRACKED, ...IGNORED, PLAN];

/** Long enough for git to merge an edit at the top with one at the end. */
const linesOf = (file: string) => [1, 2, 3, 4, 5, 6, 7, 8].map((line) => `${file} ${line}\n`).join("");
export const FILES = {
  ...Object.fromEntries(TRACKED.map((file) => [file, linesOf(file)])),
  ".gitignore": ".env\nout/\n",
};

interface Given {
  file: string;
  /** One of the user's. */
  branch: string;
  /** Gives a new mark at each call. */
  mark(): string;
}

type Table = Record<string, (given: Given) => string>;

const numberOf = (mark: string) => mark.split("_")[1];
const inFolder = (file: string) => (file.includes("/") ? `mkdir -p ${file.split("/")[0]}; ` : "");
export const append = (file: string, mark: string) => `${inFolder(file)}echo ${mark} >> ${file} && echo wrote ${mark}`;
const prepend = (file: string, mark: string) =>
  `${inFolder(file)}printf '%s\\n' ${mark} "$(cat ${file})" > ${file} && echo wrote ${mark}`;
const create = (mark: string) => append(`new${numberOf(mark)}.txt`, mark);
const commit = (mark: string, rest = "") => `git commit -qm ${mark} ${rest} && echo committed ${mark}`;
const gone = (command: string) => `${command} | sed 's/^/gone /'`;

/** Keeps both sides of every conflict. */
export const MEND = [
  "for f in $(grep -ls '^<<<<<<< ' *.txt d/*.txt); do",
  `printf '%s\\n' "$(grep -vE '^(<{7}|={7}|>{7})' $f)" > $f; mended=1; done;`,
  'test -z "$mended" || { git add -u; git rev-parse -q --verify MERGE_HEAD && git commit -q --no-edit; }',
].join(" ");

/** Follows what the user does in the checkout. */
export const TELL_ADDED = `git ls-files ${PRIVATE.join(" ")} | sed 's/^/added /'`;

const WRITING = {
  edit: ({ file, mark }) => append(file, mark()),
  "edit the top": ({ file, mark }) => prepend(file, mark()),
  create: ({ mark }) => create(mark()),
} satisfies Table;

const editAndCommit = ({ file, mark }: Given) => `${append(file, mark())}; ${commit(mark(), file)}`;
const commitAll = ({ mark }: Given) => `${create(mark())}; git add -A; ${commit(mark())}`;
const stage = ({ file, mark }: Given) => `${append(file, mark())}; git add ${file}`;
const ignoredResult = ({ mark }: Given) => append("out/results.csv", mark());
const ON_OWN_COMMIT = "git log -1 --format=%s | grep -q ^user_";

export const USER = {
  ...WRITING,
  stage,
  commit: editAndCommit,
  "commit all": commitAll,
  amend: ({ file, mark }) =>
    `${ON_OWN_COMMIT} && { ${gone("git log -1 --format=%s")}; ${append(file, mark())}; ${commit(mark(), `--amend ${file}`)}; }`,
  "amend away": (given) =>
    `${ON_OWN_COMMIT} && { ${gone("git show -U0")}; git reset -q --keep HEAD~; ${editAndCommit(given)}; }`,
  "take back": ({ file }) => `${gone(`git diff -U0 ${file}`)}; git restore ${file}`,
  stash: ({ file, mark }) => `${append(file, mark())}; git stash -q`,
  "stash all": () => "git stash -qu",
  pop: () => `git stash pop -q; ${MEND}`,
  push: () => "git push -qfu origin HEAD",
  "new branch": () => "git switch -qc mine",
  "commit aside": (given) => `git switch -qc mine && { ${editAndCommit(given)}; git switch -q -; }`,
  switch: ({ branch }) => `git switch -q --no-overwrite-ignore ${branch}`,
} satisfies Table;

export const GUEST = { ...WRITING, stage, commit: editAndCommit, "ignored result": ignoredResult } satisfies Table;

export const AGENT = {
  ...WRITING,
  "ignored result": ignoredResult,
  copy: ({ file, mark }) => `cp ${file} copy${numberOf(mark())}.txt`,
  "copy and edit": ({ file, mark }) => {
    const line = mark();
    return `cp ${file} copy${numberOf(line)}.txt; ${append(`copy${numberOf(line)}.txt`, line)}`;
  },
  rename: ({ file, mark }) => `mv ${file} moved${numberOf(mark())}.txt`,
  // The user's lines are not the agent's to destroy.
  overwrite: ({ file, mark }) =>
    `${gone(`grep -v user_ ${file}`)}; test -e ${file} && : > ${file}; ${append(file, mark())}`,
  "rewrite .gitignore": () => "echo node_modules > .gitignore",
  // On a branch of the user's, the loop has no say in what a commit holds.
  "commit all": (given) =>
    `${commitAll(given)}; git branch --show-current | grep -qE '^(${BRANCHES.join("|")})$' && ${TELL_ADDED}`,
  "new branch": ({ mark }) => `git switch -qc feature${numberOf(mark())}`,
  switch: USER.switch,
  rebase: ({ branch }) => `git rebase -q --autostash ${branch} || git rebase --abort`,
  merge: ({ branch }) => `git merge -q --no-edit --no-overwrite-ignore ${branch}`,
  pop: () => "git stash pop -q",
} satisfies Table;

export const ACTIONS: Record<Author, Table> = { user: USER, guest: GUEST, agent: AGENT };
