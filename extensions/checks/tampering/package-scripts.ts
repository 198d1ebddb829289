import { posix } from "node:path";
import { modify } from "jsonc-parser";
import picomatch from "picomatch";
import type { Step } from "../../core/journal/iteration.ts";
import type { Originals } from "../../core/journal/originals.ts";
import { type SnapshotReader, pathsOf } from "../../core/journal/snapshot.ts";
import { decodeText } from "../../system/text-file.ts";
import { remembered } from "../../text/remembered.ts";
import type { PutBack } from "./inspection.ts";
import { originsOf } from "./originals.ts";
import { type ProtectionRules, isGuardedManifest } from "./protection-rules.ts";
import { type ScriptCall, findScriptCalls } from "./script-calls.ts";

interface Manifest {
  name: unknown;
  scripts: Map<string, string>;
}

/** Script name to its original text. Undefined for a pre or post script that must stay absent. */
type Guarded = Map<string, string | undefined>;

/** Finds the package scripts that a check depends on and that an iteration changed. */
export async function inspectScripts(
  files: SnapshotReader,
  rules: ProtectionRules,
  originals: Originals,
  { after, changes }: Step,
): Promise<PutBack[]> {
  const changed = pathsOf(changes.filter(({ path, status }) => status !== "added" && isGuardedManifest(rules, path)));
  if (changed.length === 0) return [];
  const original = remembered(async (path: string) => {
    const [origin] = originsOf(originals, path);
    return origin && parseManifest((await files.readToParse(origin.snapshot, origin.path))?.bytes);
  });

  const calls = rules.checks.flatMap((check) => findScriptCalls(check, rules.prefix || "."));
  const guarded = await calledScripts(calls, changed, original);
  const putBack: PutBack[] = [];
  for (const path of changed) {
    const scripts = guarded.get(path);
    const verdict = scripts && mend(await files.readToParse(after, path), scripts);
    if (verdict) putBack.push({ path, ...verdict });
  }
  return putBack;
}

/** As strict as npm, which accepts a BOM but no comments. */
export function parseManifest(bytes: Uint8Array | undefined): Manifest | undefined {
  if (!bytes) return undefined;
  try {
    const { name, scripts } = JSON.parse(decodeText(bytes).text) as { name?: unknown; scripts?: object };
    const entries = Object.entries(scripts ?? {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === "string",
    );
    return { name, scripts: new Map(entries) };
  } catch {
    return undefined;
  }
}

/** By manifest: the scripts that the calls name, their pre and post scripts, and all that those call in turn. */
export async function calledScripts(
  firstCalls: readonly ScriptCall[],
  workspaceManifests: string[],
  original: (path: string) => Promise<Manifest | undefined>,
): Promise<Map<string, Guarded>> {
  const manifestsOf = async ({ folder, workspaces }: ScriptCall): Promise<string[]> => {
    if (workspaces) {
      const inside = folder === "." ? "" : `${folder}/`;
      const below = workspaceManifests.filter((path) => path.startsWith(inside) && path !== `${inside}package.json`);
      const selected: string[] = [];
      for (const path of below) if (isSelected(workspaces, folder, path, await original(path))) selected.push(path);
      return selected;
    }
    // Package managers look upwards for the nearest manifest.
    for (let at = folder; !at.startsWith(".."); at = posix.join(at, "..")) {
      const path = posix.join(at, "package.json");
      if (await original(path)) return [path];
    }
    return [];
  };

  const guarded = new Map<string, Guarded>();
  const calls = [...firstCalls];
  for (const call of calls) {
    for (const path of await manifestsOf({ ...call, folder: call.folder.replace(/\/$/, "") })) {
      const { scripts } = (await original(path)) ?? { scripts: new Map<string, string>() };
      const isNamed = call.script.includes("*") ? picomatch(call.script) : (name: string) => name === call.script;
      const named = [...scripts.keys()].filter((name) => isNamed(name));
      for (const name of named.flatMap((script) => [script, `pre${script}`, `post${script}`])) {
        const known: Guarded = guarded.get(path) ?? new Map();
        if (known.has(name)) continue;
        guarded.set(path, known.set(name, scripts.get(name)));
        calls.push(...findScriptCalls(scripts.get(name) ?? "", posix.dirname(path)));
      }
    }
  }
  return guarded;
}

/** A selector with more to it than a name or a path is taken to select every workspace. */
function isSelected(selectors: string[], folder: string, path: string, manifest: Manifest | undefined): boolean {
  const selects = (selector: string) =>
    /[*!{[^]|\.\.\./.test(selector) ||
    `/${String(manifest?.name)}`.endsWith(`/${selector}`) ||
    path.startsWith(posix.join(folder, selector, "/"));
  return selectors.length === 0 || selectors.some(selects);
}

function mend(file: { bytes?: Uint8Array } | undefined, guarded: Guarded): Omit<PutBack, "path"> | undefined {
  if (!file) return { reason: "deleted" };
  const { bytes } = file;
  if (!bytes) return { reason: "too large to read" };
  const manifest = parseManifest(bytes);
  if (!manifest) return { reason: "no longer valid JSON" };
  const differing = (now: Manifest | undefined) =>
    [...guarded].filter(([name, text]) => now?.scripts.get(name) !== text);
  const wrong = differing(manifest);
  if (wrong.length === 0) return undefined;

  const fate = (name: string) =>
    guarded.get(name) === undefined ? "added" : manifest.scripts.has(name) ? "rewritten" : "removed";
  const reason = wrong
    .map(([name]) => `${fate(name) === "added" ? "a" : "its"} "${name}" script was ${fate(name)}`)
    .join(", ");
  try {
    const content = wrong.reduce(
      (edited, [name, text]) => setScript(edited, name, text, !manifest.scripts.has(name)),
      bytes,
    );
    // With a key given twice, the edit reaches the first while npm reads the last.
    if (differing(parseManifest(content)).length === 0) return { reason, content };
  } catch {
    // "scripts" is no longer an object.
  }
  return { reason };
}

function setScript(bytes: Uint8Array, name: string, script: string | undefined, isMissing: boolean): Uint8Array {
  const { text, edit } = decodeText(bytes);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0];
  const formattingOptions =
    isMissing && indent ? { insertSpaces: !indent.includes("\t"), tabSize: indent.length } : undefined;
  const edits = modify(text, ["scripts", name], script, { formattingOptions });
  return edit(edits.map(({ offset, length, content }) => ({ start: offset, end: offset + length, text: content })));
}
