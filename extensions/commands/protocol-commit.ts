import { Refusal } from "../core/input/refusal.ts";
import { count, someOf } from "../core/text/text.ts";
import { commit } from "../git/commit.ts";
import { uncommittedInProject } from "../git/status.ts";
import { openWorkspace } from "../git/workspace.ts";
import { FILES, isFile, isStateFile, progressFile } from "../state/protocol/layout.ts";
import { type Subcommand, settingsIn } from "./subcommand.ts";

/** A verdict on the work, like a failed check; bad input is a Refusal. */
const NOT_COMMITTED = 1;

export const COMMIT_COMMAND: Subcommand = {
  name: "commit",
  summary: "Commit, unless code changed and the state files did not",
  options: { "-m, --message <message>": "The commit message" },
  async run({ options }, host) {
    const message = typeof options.message === "string" ? options.message : `Checkpoint ${new Date().toISOString()}`;
    if (message.trim() === "") throw new Refusal("--message needs some text.");
    const { plansDir } = settingsIn(host);
    const { repo, place } = await openWorkspace(host.project);
    if (!repo) throw new Refusal("This project is not in a git repository.");

    const changed = await uncommittedInProject(repo);
    if (changed.length === 0) return host.print("Nothing to commit.");
    const code = changed.filter((path) => !isStateFile(path, plansDir) && !path.startsWith(".ralph/"));
    const stateDoc = isFile(host.project, FILES.stateDoc) ? [FILES.stateDoc] : [];
    const memory = [progressFile(host.project, plansDir) ?? [], stateDoc].flat();
    const stale = code.length > 0 ? memory.filter((file) => !changed.includes(file)) : [];

    if (code.length > 0 && stale.length === memory.length) {
      const remedy =
        memory.length === 0
          ? `the project has no ${FILES.progress} or ${FILES.stateDoc}. ${host.prefix} init creates them`
          : `git shows no change to ${memory.join(" or ")}. Record the work first, with ${host.prefix} progress TEXT`;
      host.warn(`Not committed: ${someOf(code)} changed, but ${remedy}.`);
      return NOT_COMMITTED;
    }
    const paths = changed.map((path) => place.prefix + path);
    const result = await commit(repo, paths, message, { signal: host.signal });
    if ("nothing" in result) return host.print("Nothing to commit.");
    if ("failed" in result) {
      host.warn(`Not committed: ${result.failed}`);
      return NOT_COMMITTED;
    }
    host.print(`Committed ${count(paths.length, "file")}: ${someOf(changed)}`);
    if (stale.length > 0) host.warn(`${stale.join(" and ")} did not change with the code.`);
  },
};
