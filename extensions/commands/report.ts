import { RECORDS } from "../core/project/own-paths.ts";
import { LOOP_OPTION, chosenLoop } from "./history.ts";
import type { Subcommand } from "./subcommand.ts";

export const report: Subcommand = {
  name: "report",
  summary: "One HTML page on a loop: timeline, charts, diffs, check output",
  options: { "--output <file>": `Where to write it, instead of ${RECORDS.report}`, ...LOOP_OPTION },
  async run(input, host) {
    const record = chosenLoop(input, host);
    const { writeReport } = await import("./report-file.ts");
    const { output } = input.options;
    const file = await writeReport(host, record, output === undefined ? undefined : String(output));
    host.print(`Wrote ${file}`);
  },
};
