import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { type Mix, type Part, layParts } from "./parts.ts";

type Table = Record<string, unknown>;

const keys = (list: string, under = "") => list.split(" ").map((key) => `${under}${key}`.split("."));
const PYTHON_TOOLS = "pytest coverage mypy ruff pyright basedpyright pyrefly ty pylint flake8 pycodestyle black isort";

/** The keys that belong to the yardstick. `*` is any key, or any place in a list. */
const KEYS = new Map([
  [
    "package.json",
    keys("jest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier stylelint xo standard babel wireit config"),
  ],
  [
    "pyproject.toml",
    [
      ...keys(`${PYTHON_TOOLS} bandit tox poe taskipy pdm.scripts hatch.envs.*.scripts`, "tool."),
      ...keys("project.entry-points.pytest11"),
    ],
  ],
  [
    "Cargo.toml",
    [
      ...keys("test lints package.autotests profile.test profile.*.overflow-checks profile.*.debug-assertions"),
      ...keys("lints default-members", "workspace."),
      ...["lib.", "bin.*."].flatMap((target) => keys("test doctest harness", target)),
    ],
  ],
]);
const INI_SECTION = new RegExp(`^(?:tool:)?(?:${PYTHON_TOOLS.replaceAll(" ", "|")}|tox|testenv)\\b`);

export const isManifestName = (path: string) => KEYS.has(posix.basename(path)) || posix.basename(path) === "setup.cfg";

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;

/** `now` with the original's value at one key. A table that is made for it, or left empty without it, comes and goes. */
function layKey(original: unknown, now: unknown, [key, ...rest]: string[], keepsNew: boolean): unknown {
  if (key === undefined) return original === undefined && keepsNew ? now : original;
  const [old, present] = [isTable(original) ? original : {}, isTable(now) ? now : {}];
  const laid = (name: string) => layKey(old[name], present[name], rest, keepsNew);
  if (Array.isArray(now)) return now.map((item, index) => laid(String(index)) ?? item);
  if (Array.isArray(original)) return now;
  const names = key === "*" ? Object.keys({ ...old, ...present }) : [key];
  const differing = names.filter((name) => !isDeepStrictEqual(laid(name), present[name]));
  if (differing.length === 0) return now;
  const entries = Object.entries({ ...present, ...Object.fromEntries(differing.map((name) => [name, laid(name)])) });
  const kept = entries.filter(([, value]) => value !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function iniParts(text: string): Part[] {
  const headers = [...text.matchAll(/^\[([^\]\n]+)\]/gm)];
  return headers
    .map(({ 1: key, index }, at) => ({ key: key!, start: index, end: headers[at + 1]?.index ?? text.length }))
    .filter(({ key }) => INI_SECTION.test(key));
}

/** `scripts` are the package scripts that the checks run. Undefined when a version cannot be parsed. */
export function mixManifest(
  path: string,
  original: string,
  now: string,
  { scripts, keepsNew }: { scripts: readonly string[]; keepsNew: boolean },
): Mix | undefined {
  const yardstick = KEYS.get(posix.basename(path));
  if (!yardstick) {
    const { text, rewritten, losesParts, added } = layParts(`${original}\n`, `${now}\n`, iniParts, keepsNew);
    const differs = losesParts || rewritten.length > 0 || added.length > 0;
    return differs ? { text, isChanged: true } : { text: now, isChanged: false };
  }
  const isJson = path.endsWith(".json");
  const read = (text: string): unknown => (isJson ? JSON.parse(text || "{}") : parse(text, { integersAsBigInt: true }));
  try {
    const [old, present] = [read(original), read(now)];
    let laid = present;
    for (const key of yardstick) laid = layKey(old, laid, key, keepsNew);
    for (const script of scripts) laid = layKey(old, laid, ["scripts", script], false);
    if (laid === present) return { text: now, isChanged: false };
    const text = isJson ? JSON.stringify(laid ?? {}, null, 2) : stringify(laid ?? {}, { numbersAsFloat: true });
    return { text: `${text}\n`, isChanged: true };
  } catch {
    return undefined;
  }
}
