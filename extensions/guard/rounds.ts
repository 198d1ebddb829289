import { UNKNOWN } from "./call.ts";
import { GLOB, expandGlob } from "./paths.ts";

/** Past this many steps, or this many rounds, a loop is followed once for all of its values. */
const MAX_STEPS_FOR_ROUNDS = 20_000;
const MAX_ROUNDS = 100;

/** The values with which a `for` over `words` is followed, when the line has taken `steps` so far. */
export function roundsOf(words: string[], cwd: string, steps: number): string[] {
  const expand = (word: string) => (GLOB.test(word) && !word.includes("**") ? expandGlob(word, cwd) : [word]);
  // A match keeps a star, so that `for f in src/*; do rm -rf $f` is judged as the sweep that it is.
  const matches = words.flatMap((word) => (word.endsWith("*") ? [word] : expand(word)));
  const values = matches.length > MAX_ROUNDS ? words : matches;
  const isAffordable = values.length > 0 && values.length <= MAX_ROUNDS && steps < MAX_STEPS_FOR_ROUNDS;
  return isAffordable ? values : [UNKNOWN];
}
