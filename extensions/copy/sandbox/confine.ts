// Puts a copy into the sandbox, and proves that the sandbox holds.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { gitIn } from "../../git/run.ts";
import { trackedIn } from "../../git/tracked.ts";
import type { Copy } from "../../state/worktrees.ts";
import { orUndefined } from "../../system/errors.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { runProgram } from "../../system/process/process.ts";
import { findProgram } from "../../system/process/programs.ts";
import { wordsToEnter } from "../../system/sandbox/enter.ts";
import { closeNamespace } from "../../system/sandbox/namespace.ts";
import { type Policy, SANDBOX_FOLDER, type Sandbox, type Terms, policyFile } from "../../system/sandbox/policy.ts";
import { findWorkTree } from "../../system/work-tree.ts";
import { oneLine } from "../../text/text.ts";
import { folderOf } from "../redirect/surroundings.ts";
import { clashOf, needsOf } from "./agent-programs.ts";
import { furnish, privateFolders } from "./home.ts";
import { isVariable, mountsFor } from "./mounts.ts";

interface Probes {
  writable: string;
  readOnly: string;
  /** A file that exists. */
  hidden: string;
}

const PROBE = `
(: > "$1") 2>/dev/null || echo "the copy could not be written"
(: > "$2") 2>/dev/null && echo "a read-only folder could be written"
(: < "$3") 2>/dev/null && echo "a hidden file could be read"
echo proven`;
const PROBE_MS = 30_000;

/** From here on, all that is run in the copy is confined. Throws a Refusal if that does not hold. */
export async function confine({ root, prefix }: Copy, given: Omit<Terms, "store"> & Partial<Terms>): Promise<void> {
  const folder = folderOf(root);
  const terms = { store: join(folder, SANDBOX_FOLDER, "private"), ...given };
  const needs = needsOf(terms.agentCommand);
  mkdirSync(join(folder, SANDBOX_FOLDER), { recursive: true, mode: 0o700 });
  if (!existsSync(terms.store)) furnish(terms.store, privateFolders(), needs.copied);
  const submodules = pathsOf((await trackedIn(gitIn(root))).filter(({ isSubmodule }) => isSubmodule));
  const { mounts, forAgent } = mountsFor({ root, prefix, submodules }, terms);
  const variables = terms.allow.filter(isVariable);
  const agent = terms.agentCommand ? { mounts: forAgent, variables: [...variables, ...needs.variables] } : undefined;
  const policy = { program: bubblewrap(), root, project: resolve(root, prefix), mounts, variables, agent, terms };
  writeWhole(policyFile(folder), JSON.stringify(policy satisfies Policy));
  const name = `.ralph-probe-${process.pid}`;
  const readOnly = join(findWorkTree(root)!.gitDir, name);
  await prove(policy, { writable: join(root, name), readOnly, hidden: policyFile(folder) });
}

/** Throws a Refusal, with the remedy, unless a sandbox works on this machine and for this agent. It needs no copy. */
export async function demandSandbox(agentCommand?: string): Promise<void> {
  const program = bubblewrap();
  const clash = clashOf(agentCommand);
  if (clash) throw new Refusal(clash);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ralph-sandbox-")));
  const [root, hidden] = [join(folder, "open"), join(folder, "hidden")];
  try {
    for (const made of [root, hidden]) mkdirSync(made);
    writeFileSync(join(hidden, "probe"), "");
    const mounts: Policy["mounts"] = [
      { path: "/", access: "read" },
      { path: root, access: "write" },
      { path: hidden, access: "hidden" },
    ];
    const probes = { writable: join(root, "probe"), readOnly: join(folder, "probe"), hidden: join(hidden, "probe") };
    await prove({ program, root, mounts, variables: [] }, probes);
  } finally {
    closeNamespace(root);
    rmSync(folder, { recursive: true, force: true });
  }
}

function bubblewrap(): string {
  if (process.platform !== "linux")
    throw new Refusal("The sandbox needs Linux or WSL. On this system, run the loop in a container.");
  const program = findProgram("bwrap");
  if (!program) throw new Refusal("The sandbox needs bubblewrap. On Debian and Ubuntu: sudo apt install bubblewrap");
  return resolve(program);
}

async function prove(policy: Sandbox, { writable, readOnly, hidden }: Probes) {
  let said = "";
  try {
    const [program, ...words] = await wordsToEnter(policy, { cwd: policy.root });
    const args = [...words, "/bin/sh", "-c", PROBE, "sh", writable, readOnly, hidden];
    await runProgram(program!, args, {
      cwd: "/",
      timeoutMs: PROBE_MS,
      onOutput: (chunk) => (said += chunk.toString()),
    });
  } catch (error) {
    said = messageOf(error);
  }
  for (const file of [writable, readOnly]) rmSync(file, { force: true });
  if (said === "proven\n") return;
  const cause =
    oneLine(
      said
        .replace(/proven\n$/, "")
        .trim()
        .replaceAll("\n", "; "),
      300,
    ) || "it did not start";
  throw new Refusal(`The sandbox does not work here: ${cause.replace(/\.$/, "")}. ${remedy()}`);
}

function remedy(): string {
  const isRestricted = orUndefined(() => readText("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"));
  return isRestricted?.trim() === "1"
    ? "On Ubuntu 24.04 and later, bubblewrap needs an AppArmor profile: see docs/sandbox.md."
    : "It needs user namespaces. Where those are not allowed, run the loop in a container instead.";
}
