// A file whose date tells later processes when this one was last alive.
import { statSync, utimesSync } from "node:fs";
import { basename, dirname } from "node:path";
import { orUndefined } from "../errors.ts";
import { readText, writeWhole } from "../files.ts";
import { watchdog } from "./watchdog.ts";

const BEAT_MS = 1000;

/** The watchdog notes the very moment of a `kill -9`; the beat is for a crash that takes it along. Returns the function that ends both. */
export function keepLifeSign(file: string, owner: string): () => void {
  writeWhole(file, owner);
  // On a failure the earlier date stands.
  const touch = () => orUndefined(() => utimesSync(file, new Date(), new Date()));
  const beat = setInterval(touch, BEAT_MS).unref();
  const onDeath = watchdog('touch -c "./$subject"', dirname(file));
  onDeath.arm(basename(file));
  return () => {
    clearInterval(beat);
    onDeath.dismiss();
    touch();
  };
}

/** In milliseconds since 1970. Undefined once another owner has taken the file over. */
export function lastAlive(file: string, owner: string): number | undefined {
  return readText(file) === owner ? statSync(file).mtimeMs : undefined;
}
