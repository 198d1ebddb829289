import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { lstatIfThere } from "../system/file-names.ts";
import { readBytes, writeWhole } from "../system/files.ts";
import { ResidentShell } from "../system/process/resident-shell.ts";
import { RECORD_IGNORE_RULES } from "./paths.ts";
import { type GitPlace, type Place, excludeFile, withGitFolders } from "./place.ts";
import { type Git, gitIn, withoutHooksOf, withoutInheritedGit } from "./run.ts";

/**
 * One work tree of a git repository. Every function in this folder takes it, and throws when git or the disk fails.
 *
 * Snapshots are made in a git folder of their own that shares the repository's objects and work tree. Only that folder's
 * info/attributes can overrule a project's .gitattributes, and so keep filters and line-end conversion away from the bytes.
 */
export interface Repo {
  place: GitPlace;
  /** Git as the user has set it up, but with no hooks. */
  user: Git;
  /** The settings that turn off the hooks in the user's config. */
  noHooks: string[];
  /** Git in the snapshots' folder. */
  exact: Git;
  /** Runs `exact` while it is started. That git runs no hook or daemon, which could keep the shell's pipes. */
  shell: ResidentShell;
  /** The private index: what the last capture saved. */
  index: string;
  /** What the last capture gave. */
  latestSnapshot?: string;
  /** The last capture's diff against the one before it, which came with it for less. */
  latestDiff?: { from: string; to: string; output: Buffer };
  /** The last answer of `latestCommits`. */
  latestCommits?: { key: string; commits: string[] };
  /** Whether git itself would write a new ref as a plain file, with default permissions. */
  plainRefs: boolean;
  /** Creates the folder, or brings it up to date. */
  prepare(): void;
  /** A cheap proof that an object exists. False says nothing: it may be packed. */
  isLoose(id: string): boolean;
}

const BORROWED = /^core\.(excludesfile|ignorecase|precomposeunicode|sharedrepository|longpaths)=/;
const FIXED = [
  "core.autocrlf=false",
  "core.safecrlf=false",
  `core.fileMode=${process.platform !== "win32"}`,
  "core.symlinks=true",
  "core.trustCtime=true",
  "core.checkStat=default",
  "core.ignoreStat=false",
  "core.untrackedCache=false",
  "splitIndex.sharedIndexExpire=1.day.ago",
  "core.sparseCheckout=false",
  "index.version=4",
];

/** Past this size, writing only the changed part of the index is worth a second file. */
const SPLIT_INDEX_BYTES = 500_000;

export async function openRepo(found: Place): Promise<Repo> {
  const place = withGitFolders(found);
  const listed = (await gitIn(place.root).text(["config", "--list", "-z"])).split("\0");
  const config = listed.map((entry) => (entry.includes("\n") ? entry.replace("\n", "=") : `${entry}=true`));
  const isSet = (pattern: RegExp) => config.some((entry) => pattern.test(entry));
  const folder = join(place.privateDir, "store");
  const objects = join(place.commonDir, "objects");
  const format = isSet(/^extensions\.objectformat=sha256/) ? "1\n[extensions]\nobjectformat = sha256" : "0";
  const split = `core.splitIndex=${(lstatIfThere(join(place.gitDir, "index"))?.size ?? 0) > SPLIT_INDEX_BYTES}`;
  const noHooks = withoutHooksOf(config);
  const shell = new ResidentShell();

  return {
    place,
    user: gitIn(place.root, { config: noHooks }),
    noHooks,
    shell,
    exact: gitIn(place.root, {
      shell,
      config: [...config.filter((entry) => BORROWED.test(entry)), ...FIXED, ...noHooks, split],
      env: { GIT_DIR: folder, GIT_WORK_TREE: place.root, GIT_OBJECT_DIRECTORY: objects },
    }),
    index: join(place.privateDir, "index"),
    plainRefs: !isSet(/^(extensions\.refstorage=(?!files$)|core\.(sharedrepository|fsync)=)/),
    prepare() {
      if (!existsSync(objects)) throw new Error(`${objects} is gone.`);
      mkdirSync(join(folder, "refs"), { recursive: true });
      ensure(join(folder, "config"), `[core]\nrepositoryformatversion = ${format}\n`);
      ensure(join(folder, "info", "attributes"), "* -text -eol -crlf -ident -filter -working-tree-encoding\n");
      ensure(join(folder, "HEAD"), "ref: refs/heads/none\n");
      const usersRules = readBytes(excludeFile(place.commonDir)) ?? Buffer.of();
      ensure(excludeFile(folder), Buffer.concat([usersRules, Buffer.from(`\n${RECORD_IGNORE_RULES.join("\n")}\n`)]));
    },
    isLoose: (id) => existsSync(join(objects, id.slice(0, 2), id.slice(2))),
  };
}

/** Makes snapshots faster, through a shell that stays open until the returned function is called. */
export function keepWarm({ shell }: Repo): () => void {
  shell.start({ ...process.env, ...withoutInheritedGit() });
  return () => shell.stop();
}

function ensure(file: string, content: string | Buffer): void {
  if (!readBytes(file)?.equals(Buffer.from(content))) writeWhole(file, content);
}
