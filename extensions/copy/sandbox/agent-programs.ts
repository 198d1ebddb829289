// What an `--agent` program needs in the sandbox. Its sessions go to the private home.
import { orUndefined } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { isNamedLikeSecret } from "../../system/sandbox/policy.ts";
import { inHome } from "./home.ts";

interface Program {
  /** Writable, since a login is refreshed in place and the old one then stops working. */
  login: string[];
  /** Read-only. */
  settings: string[];
  /** It writes to these, and they hold settings too, so it gets copies. */
  copied?: string[];
  /** Its settings and hooks in the project: a folder, and files. */
  inProject: [folder: string, ...files: string[]];
  /** What it would write into that folder at its start, and fails without. */
  expects?: Record<string, string>;
  /** Its providers' variables. */
  variables: RegExp;
  /** Why this command line cannot work inside, with the remedy. */
  clash?(command: string): string | undefined;
}

const within = (folder: string, names: string) => names.split(" ").map((name) => `${folder}/${name}`);

const ANY_PROVIDER =
  /^(?:ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|OPENCODE|GROQ|MISTRAL|XAI|ZAI|DEEPSEEK|CEREBRAS|MINIMAX|KIMI|MOONSHOT|FIREWORKS|TOGETHER|AI_GATEWAY|AWS_BEARER)_/;

/** In 0.177.4 each of its commands then fails, its JSON shows none of them, and it exits with 0. */
function codexClash(command: string): string | undefined {
  // The word may also be a model's name, as in `opencode run -m openai/codex`.
  if (!/\bcodex\b.*\s(?:exec|e)(?:\s|$)/s.test(command)) return undefined;
  const hasMode = /\s(?:--sandbox|-s)[\s=]|\bsandbox_mode\b/.test(command);
  const config = hasMode ? undefined : orUndefined(() => readText(inHome("CODEX/config.toml")));
  const isOff =
    /danger-full-access|--dangerously-bypass-approvals-and-sandbox|--yolo\b/.test(command) ||
    /^[^#\n]*danger-full-access/m.test(config ?? "");
  return isOff
    ? undefined
    : "Codex's own sandbox does not start inside the loop's. To use the loop's, give Codex --sandbox danger-full-access.";
}

const PROGRAMS: Record<string, Program> = {
  claude: {
    login: ["CLAUDE/.credentials.json"],
    settings: within("CLAUDE", "settings.json CLAUDE.md hooks agents commands skills plugins rules"),
    copied: ["~/.claude.json", "CLAUDE/.claude.json"],
    inProject: [".claude", ".mcp.json"],
    variables: /^(?:ANTHROPIC|CLAUDE_CODE|AWS_BEARER)_/,
  },
  codex: {
    login: ["CODEX/auth.json"],
    settings: within("CODEX", "config.toml AGENTS.md hooks.json rules prompts"),
    inProject: [".codex"],
    variables: /^(?:OPENAI|CODEX|AZURE_OPENAI)_/,
    clash: codexClash,
  },
  gemini: {
    login: within("~/.gemini", "oauth_creds.json google_accounts.json"),
    settings: within("~/.gemini", "settings.json GEMINI.md .env commands extensions hooks"),
    inProject: [".gemini"],
    variables: /^(?:GEMINI_|GOOGLE_API_KEY)/,
  },
  opencode: {
    login: ["DATA/opencode/auth.json"],
    settings: within(
      "CONFIG/opencode",
      "opencode.json opencode.jsonc config.json AGENTS.md agent agents plugin plugins",
    ),
    inProject: [".opencode", "opencode.json", "opencode.jsonc"],
    // As 1.19.5 writes it. It lists itself, so git does not show it.
    expects: { ".gitignore": "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n" },
    variables: ANY_PROVIDER,
  },
  pi: {
    login: ["PI/auth.json"],
    settings: within("PI", "settings.json models.json AGENTS.md extensions prompts"),
    inProject: [".pi"],
    variables: ANY_PROVIDER,
  },
};

const namedIn = (command: string) =>
  Object.entries(PROGRAMS).flatMap(([name, program]) =>
    new RegExp(String.raw`(?:^|[\s/'"])${name}(?:-code|-cli|-ai)?(?:$|[\s@'"])`).test(command) ? program : [],
  );

export const clashOf = (command = "") => namedIn(command).flatMap((program) => program.clash?.(command) ?? [])[0];

/** For those of the known programs that the command line names. */
export function needsOf(command = "") {
  const named = namedIn(command);
  const settings = named.flatMap((program) => program.settings.map(inHome));
  // A provider of the user's own has its key in a variable that the settings name.
  const words = new Set(settings.flatMap((file) => orUndefined(() => readText(file))?.match(/\w+/g) ?? []));
  const isProviders = (name: string) => words.has(name) || named.some(({ variables }) => variables.test(name));
  return {
    settings,
    login: named.flatMap(({ login }) => login.map(inHome)),
    copied: named.flatMap(({ copied = [] }) => copied.map(inHome)),
    folders: named.map(({ inProject, expects }) => ({ name: inProject[0], madeWith: expects })),
    files: named.flatMap(({ inProject }) => inProject.slice(1)),
    variables: Object.keys(process.env).filter((name) => isNamedLikeSecret(name) && isProviders(name)),
  };
}
