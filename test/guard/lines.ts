import { readFileSync } from "node:fs";

/** Reads a list of shell lines under `## heading` lines. `⏎` stands for a newline within one. */
function sections(file) {
  const text = readFileSync(new URL(file, import.meta.url), "utf8").replaceAll("\r\n", "\n");
  return text
    .split(/^## /m)
    .slice(1)
    .map((section) => section.trim().split("\n"))
    .map(([heading, ...lines]) => [heading, lines.map((line) => line.replaceAll("⏎", "\n"))]);
}

export const ORDINARY = sections("ordinary.txt");
export const IN_A_COPY = sections("in-a-copy.txt");
export const DANGEROUS = sections("dangerous.txt");
