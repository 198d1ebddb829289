// A real terminal: tmux, on a socket of its own.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { findProgram, shellQuote } from "../../extensions/system/process/programs.ts";
import { GRACE_MS, type StartOptions, startProcess } from "./running.ts";
import { matches, watcher } from "./waiting.ts";

export interface TerminalOptions extends StartOptions {
  columns?: number;
  rows?: number;
}

const EXITED = /\[exit (\d+)\]/;

const CONFIG = [
  "set -g status off",
  "set -s escape-time 0",
  // Pi warns at start-up without these. Only tmux 3.5 and later know the second.
  "set -s extended-keys on",
  "set -sq extended-keys-format csi-u",
  // The program goes with the client below, so that its time limit holds for both.
  "set -g destroy-unattached on",
];

/** Runs `command` in a new terminal. When it ends, the screen shows `[exit CODE]` and stays. */
export async function openTerminal(socket: string, command: string[], options: TerminalOptions) {
  if (!findProgram("tmux")) throw new Error("The terminal tests need tmux on PATH.");
  const { columns = 120, rows = 40, env } = options;
  const tmux = (args: string[], input?: string) =>
    execFileSync("tmux", ["-u", "-S", socket, ...args], {
      env,
      input,
      encoding: "utf8",
      timeout: 20_000,
      stdio: "pipe",
    });
  writeFileSync(`${socket}.conf`, `${CONFIG.join("\n")}\n`);
  writeFileSync(`${socket}.sh`, `trap : INT TERM\n${command.map(shellQuote).join(" ")}\necho "[exit $?]"\nexec cat\n`);

  // A control-mode client prints a line whenever the program writes to the screen: the event to wait on.
  const session = ["new-session", "-x", String(columns), "-y", String(rows), "sh", `${socket}.sh`];
  const client = startProcess("tmux", ["-u", "-S", socket, "-f", `${socket}.conf`, "-C", ...session], {
    ...options,
    keepStdin: true,
  });
  await client.printed("%session-changed");
  const group = Number(tmux(["display-message", "-p", "#{pane_pid}"]));

  let open = true;
  let lastScreen = "";
  /** What is visible; with `history` also what has scrolled away. */
  function screen({ colour = false, history = false } = {}): string {
    if (open) lastScreen = tmux(["capture-pane", "-p", ...(colour ? ["-e"] : []), ...(history ? ["-S", "-"] : [])]);
    return lastScreen;
  }
  const describe = () => `The screen:\n${lastScreen.trimEnd()}`;
  const watch = watcher(describe);
  client.child.stdout.on("data", watch.changed);
  void client.closed.then(() => {
    open = false;
    watch.end("The terminal closed");
  });

  /** Waits until the screen holds the text or passes the test, and returns it. */
  async function waitFor(wanted: string | RegExp | ((screen: string) => unknown), timeoutMs?: number): Promise<string> {
    const test = typeof wanted === "function" ? wanted : (text: string) => matches(text, wanted);
    await watch.until(() => test(screen()), timeoutMs, String(wanted));
    return lastScreen;
  }

  /** By tmux's names: "Enter", "Escape", "C-c", "Up"... */
  const keys = (...names: string[]) => void tmux(["send-keys", ...names]);

  function type(text: string): void {
    // Through a buffer, since tmux would read a last ";" of an argument as its own.
    tmux(["load-buffer", "-"], text);
    tmux(["paste-buffer", "-d", "-r"]);
  }

  return {
    screen,
    describe,
    waitFor,
    keys,
    type,
    /** Types a line, and presses Enter once the end of it shows. */
    async submit(line: string) {
      const unwrapped = (text: string) => text.replace(/\s/g, "");
      const before = screen();
      type(line);
      await waitFor((text) => text !== before && unwrapped(text).includes(unwrapped(line).slice(-30)));
      keys("Enter");
    },
    /** In one of Pi's dialogs, goes down to the option that holds the text, and takes it. */
    async choose(option: string | RegExp) {
      const fromCursor = (text: string) => /^ → [^]*?(?=^ *\n)/m.exec(text)?.[0].split("\n") ?? [];
      const rowsAway = (text: string) => fromCursor(text).findIndex((row) => matches(row, option));
      const steps = rowsAway(await waitFor((text) => rowsAway(text) >= 0));
      for (let step = 0; step < steps; step++) keys("Down");
      await waitFor((text) => rowsAway(text) === 0);
      keys("Enter");
    },
    /** As when its window is closed. */
    close() {
      open = false;
      tmux(["kill-session"]);
    },
    resize: (width: number, height = rows) => void tmux(["resize-window", "-x", String(width), "-y", String(height)]),
    /** Whether the program has rung the bell. */
    rang() {
      const written = [...client.output.stdout.matchAll(/^%output %\d+ (.*)$/gm)].map(([, text]) => text).join("");
      // A bell also ends the sequences that set titles and links.
      return written.replace(/\\033[\]_].*?(\\007|\\033\\134|$)/g, "").includes("\\007");
    },
    exitCode: async () => Number(EXITED.exec(await waitFor(EXITED))?.[1]),
    async stop() {
      if (!open) return;
      try {
        // Asked first, Pi ends the commands that it started in other groups.
        if (!EXITED.test(screen())) process.kill(-group, "SIGTERM");
        await waitFor(EXITED, GRACE_MS).catch(() => {});
        open = false;
        process.kill(-group, "SIGKILL");
      } catch {
        // The terminal closed in the meantime.
      }
      await client.stop();
    },
  };
}
