// Nothing runs in a process after `kill -9`, but its pipes close, and a shell that reads one can act on that.
import { spawn } from "node:child_process";

/** Runs a shell command if this process dies first. Where there is no /bin/sh, as on Windows, it does nothing. */
export function watchdog(command: string, cwd = "/") {
  const script = `read -r subject && ! read -r dismissed && ${command}`;
  const pipe = pipeTo("/bin/sh", ["-c", script], cwd);
  // `arm` gives the command its `$subject`, one line of text. Until then nothing is run.
  return { arm: (subject: string) => void pipe?.write(`${subject}\n`), dismiss: () => void pipe?.end("\n\n") };
}

/** Starts a program in a session of its own. Its input closes when this process dies. A failure to start goes unnoticed. */
export function pipeTo(program: string, args: readonly string[], cwd = "/") {
  const child = spawn(program, args, { cwd, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.on("error", () => {}).unref();
  return child.stdin?.on("error", () => {});
}
