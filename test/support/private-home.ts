import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { folder } from "./folder.ts";
import { CACHE_DIR, userPath } from "./hosts.ts";

/** A gc in the background would still be writing when the stage is removed. */
const GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n[gc]\nautoDetach = false\n";

/** A home under `root`, a folder that comes first on PATH, and the environment of a user who has them. */
export function privateHome(root: string) {
  const home = folder(join(root, "home"), { ".gitconfig": GIT_CONFIG });
  const bin = folder(join(root, "bin"));
  // No test is to hold the real machine awake.
  writeFileSync(bin.path("systemd-inhibit"), "#!/bin/sh\n", { mode: 0o755 });
  return { home, bin, env: privateEnv(home.dir, bin.dir) };
}

/** Built from nothing, so that no API key, proxy or git setting of the user's gets in. */
function privateEnv(home: string, bin: string): NodeJS.ProcessEnv {
  const { SystemRoot, ComSpec, ProgramFiles } = process.env;
  return {
    PATH: [bin, dirname(process.execPath), userPath()].join(delimiter),
    HOME: home,
    ...(process.platform === "win32" && { USERPROFILE: home, TEMP: tmpdir(), SystemRoot, ComSpec, ProgramFiles }),
    // Shared between stages to keep start-up short: jiti caches under TMPDIR, and `ralph` under XDG_CACHE_HOME.
    // Each of the three notices a change to the source.
    TMPDIR: tmpdir(),
    XDG_CACHE_HOME: CACHE_DIR,
    NODE_COMPILE_CACHE: join(CACHE_DIR, "compiled"),
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    PI_OFFLINE: "1",
    PI_SKIP_VERSION_CHECK: "1",
    PI_TELEMETRY: "0",
    npm_config_update_notifier: "false",
  };
}
