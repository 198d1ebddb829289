// What a confined process may reach, as data. A copy is confined if a policy lies beside it, so every process that
// comes across the copy knows, whether or not a loop is running there.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** Inside, a `private` folder is an empty one of the sandbox's own, and a `hidden` one is empty and read-only. */
export type Access = "read" | "write" | "private" | "hidden";

export interface Mount {
  /** Where it is inside. It holds for all below, but where a deeper mount says otherwise. */
  path: string;
  access: Access;
  /** What stands there, if not the same path of the machine. It has no link in it. */
  source?: string;
  /** A folder that is made if it is missing, so that nothing else can take its name. */
  isMade?: boolean;
  /** Texts by name, for files that are made in it if they are missing. */
  madeWith?: Record<string, string>;
}

/** What the user has asked for. The copies that serve a loop take it over from the loop's own. */
export interface Terms {
  /** Tops of work trees: the user's, and the copies between that and this one. */
  checkouts: string[];
  /** `sandboxAllow`. */
  allow: string[];
  /** The job's commands, which may name programs in hidden folders. */
  commands: string[];
  agentCommand?: string;
  /** Holds the private folders, which all copies of one loop share. */
  store: string;
}

interface Reach {
  /** Each comes after those above it. */
  mounts: Mount[];
  /** Passed on, though they are named like secrets. */
  variables: string[];
}

export interface Sandbox extends Reach {
  /** The path of bubblewrap. */
  program: string;
  /** The top of the copy. */
  root: string;
  /** What an `--agent` program may reach instead. */
  agent?: Reach;
}

export interface Policy extends Sandbox {
  project: string;
  terms: Terms;
}

/** Below the folder of a copy. It is hidden inside, so a command that runs there is not confined a second time. */
export const SANDBOX_FOLDER = join("redirected", "sandbox");
export const policyFile = (folderOfCopy: string) => join(folderOfCopy, SANDBOX_FOLDER, "policy.json");

const FOLDER_OF_COPY = /\/pi-ralph-umpire\/worktrees\/[^/]+(?=\/)/g;

/** The policy of the confined copy that `path` lies in, if any. Links are not followed. */
export function policyAround(path: string): Policy | undefined {
  const whole = resolve(path);
  for (const { index, 0: match } of whole.matchAll(FOLDER_OF_COPY)) {
    const file = policyFile(whole.slice(0, index + match.length));
    const policy = existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Policy) : undefined;
    if (policy && holds(policy.root, whole)) return policy;
  }
  return undefined;
}

/** For the project's folder and those above it in a confined copy: the copy's top, whatever repository is made between. */
export function confinedTopOf(folder: string): string | undefined {
  const policy = policyAround(folder);
  return policy && holds(resolve(folder), policy.project) ? policy.root : undefined;
}

/** For whole paths. True for the folder itself too. */
export const holds = (folder: string, path: string) => folder === "/" || `${path}/`.startsWith(`${folder}/`);

/** The one that decides about `path`. */
export function mountAt(mounts: readonly Mount[], path: string): Mount {
  return mounts.findLast((mount) => holds(mount.path, path)) ?? { path: "/", access: "hidden" };
}

export const isShown = ({ access }: Mount) => access === "read" || access === "write";

const SECRET_ANYWHERE = /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY/i;
const SECRET_WORD = /(?:^|[^A-Z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|DSN|COOKIE|WEBHOOK|JWT|\w+_PWD)(?:$|[^A-Z])/i;

/** Git takes settings as numbered pairs, and fails if half of one is missing. */
export function isNamedLikeSecret(name: string): boolean {
  return !name.startsWith("GIT_CONFIG_") && (SECRET_ANYWHERE.test(name) || SECRET_WORD.test(name));
}

export const hidesVariable = ({ variables }: Reach, name: string) =>
  isNamedLikeSecret(name) && !variables.includes(name);
