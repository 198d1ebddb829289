import { findProgram } from "./programs.ts";
import { pipeTo } from "./watchdog.ts";

/** Each holds the machine awake while a command runs. Linux has a `caffeinate` too, which lacks these flags. */
const INHIBITORS = {
  "systemd-inhibit": ["--what=idle:sleep", "--who=ralph", "--why=A loop is running"],
  caffeinate: ["-i", "-s"],
};
/** Its input closes when this process dies, however that happens. */
const UNTIL_INPUT_CLOSES = ["/bin/sh", "-c", "read -r line"];

/** Keeps the machine from sleeping, where it has a program for that. Returns the function that lets go. */
export function stayAwake(): (() => void) | undefined {
  for (const [name, flags] of Object.entries(INHIBITORS)) {
    const program = findProgram(name);
    if (!program) continue;
    // It fails in containers and on servers, which do not sleep.
    const pipe = pipeTo(program, [...flags, ...UNTIL_INPUT_CLOSES]);
    return () => void pipe?.destroy();
  }
  return undefined;
}
