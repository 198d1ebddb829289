// The home folder is hidden. This is what tools need of it all the same.
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { pathsInside, readText } from "../../system/files.ts";
import { fileBehind, spellingsOf } from "../../system/given-path.ts";
import { pathsIn } from "../redirect/builds.ts";
import { withoutLogins } from "./logins.ts";

/** Each names a folder that tools write to, or that holds logins. It need not lie in the home folder. */
const PRIVATE_VARIABLES =
  /^(?:XDG_\w+_HOME|XDG_RUNTIME_DIR|CARGO_HOME|GOPATH|GOMODCACHE|GOCACHE|GRADLE_USER_HOME|GNUPGHOME|PNPM_HOME|npm_config_cache|\w+_CACHE(?:_DIR|_FOLDER)?|PI_CODING_AGENT_DIR|CLAUDE_CONFIG_DIR|CODEX_HOME)$/i;
/** Each names a toolchain, or certificates that it needs. */
const TOOLCHAIN_VARIABLES =
  /^(?:JAVA_HOME|GOROOT|RUSTUP_HOME|ANDROID_HOME|DOTNET_ROOT|VIRTUAL_ENV|CONDA_PREFIX|PYENV_ROOT|NODE_PATH|PYTHONPATH|PIP_FIND_LINKS|PLAYWRIGHT_BROWSERS_PATH|SSL_CERT_DIR|\w*(?:CA_BUNDLE|CA_CERTS|CAINFO|CERT_FILE)|PIP_CERT)$/;

/** Version managers' stores, to which shims and virtual environments lead, browsers for tests, and Pi's skills. */
const TOOLCHAINS = [
  ...["~/.rustup", "~/.pyenv", "~/.rbenv", "~/.asdf", "~/.nvm/versions", "~/.volta", "~/.sdkman/candidates"],
  ...["~/.local/lib", "~/.local/pipx", "~/.bun/install/global"],
  ...[
    "DATA/mise",
    "DATA/uv/python",
    "DATA/uv/tools",
    "DATA/pipx",
    "DATA/fnm",
    "CACHE/ms-playwright",
    "~/.cache/puppeteer",
  ],
  ...["PI/bin", "PI/skills", "PI/git", "PI/npm", "~/.agents/skills"],
];
/** The sandbox gets a copy of each, without its secrets. */
const SETTINGS = [
  ...["~/.npmrc", "~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "CONFIG/pnpm/rc"],
  ...["~/.gitconfig", "~/.gitignore", "~/.gitignore_global", "CONFIG/git/config", "CONFIG/git/ignore"],
  ...["~/.pip/pip.conf", "CONFIG/pip/pip.conf", "CONFIG/uv/uv.toml", "~/.condarc"],
  ...["CARGO/config.toml", "CARGO/config", "CARGO/env", "CONFIG/go/env", "~/.tool-versions", "CONFIG/mise/config.toml"],
];
const SETTINGS_VARIABLES = ["GIT_CONFIG_GLOBAL", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE"];

/** What the first word of a path in these tables stands for: a variable, or else a folder in the home. */
const BASES: Record<string, [variable: string, inHome: string]> = {
  "~": ["HOME", ""],
  CONFIG: ["XDG_CONFIG_HOME", ".config"],
  DATA: ["XDG_DATA_HOME", ".local/share"],
  CACHE: ["XDG_CACHE_HOME", ".cache"],
  CARGO: ["CARGO_HOME", ".cargo"],
  PI: ["PI_CODING_AGENT_DIR", ".pi/agent"],
  CLAUDE: ["CLAUDE_CONFIG_DIR", ".claude"],
  CODEX: ["CODEX_HOME", ".codex"],
};

/** By these a folder above `bin` is known for an installation, and not, say, a tool's folder of logins. */
const INSTALLED = ["lib", "lib64", "libexec", "pkg/tool", "pyvenv.cfg"];
const SECRET_FILE = /^(?:\.env.*|credentials.*|auth\.json|\.npmrc|\.netrc)$/;
const SYSTEM_PROGRAMS = /^\/(?:usr\/)?s?bin\/?$|^\/mnt\/\w\//;
const SCRIPT = /\.(?:sh|py|[cm]?[jt]s)$/;

export function inHome(path: string): string {
  const [base = "", ...rest] = path.split("/");
  const [variable, fallback] = BASES[base]!;
  return join(process.env[variable] || join(homedir(), fallback), ...rest);
}

/** Also that of the account, where HOME names another. */
const homes = () => [homedir(), orUndefined(() => userInfo().homedir) ?? homedir()];

function pathsOfVariables(names: RegExp): string[] {
  const values = Object.entries(process.env).flatMap(([name, value]) => (names.test(name) && value) || []);
  return values.flatMap((value) => value.split(delimiter)).filter(isAbsolute);
}

/** The folders that the sandbox has empty ones of its own for. Package caches lie in these. */
export function privateFolders(): string[] {
  const all = [...homes(), "/tmp", "/var/tmp", "/run", tmpdir(), ...pathsOfVariables(PRIVATE_VARIABLES)];
  const real = new Set(all.map((folder) => fileBehind("/", folder)));
  return [...real].filter((folder) => folder !== "/" && statSync(folder, { throwIfNoEntry: false })?.isDirectory());
}

/** What is to be readable. `isTrusted` is false for a folder in which the agent could have made a link. */
export function toolchains(commands: readonly string[], isTrusted: (path: string) => boolean): string[] {
  const searched = pathsOfVariables(/^PATH$/).filter(isTrusted);
  const onPath = searched.filter((folder) => !SYSTEM_PROGRAMS.test(folder)).flatMap(pathsInside);
  const named = commands
    .flatMap((command) => pathsIn(command, "/"))
    .filter((path) => isTrusted(path) && isProgram(path));
  const behindLinks = onPath.flatMap((file) => spellingsOf("/", file).slice(1)).filter(isProgram);
  const programs = [...new Set([...named, ...behindLinks])];
  const folders = new Set([...searched, ...programs.map(dirname).filter((folder) => basename(folder) === "bin")]);
  return [
    "/etc/resolv.conf",
    ...TOOLCHAINS.map(inHome),
    ...pathsOfVariables(TOOLCHAIN_VARIABLES).filter(isTrusted),
    ...[...folders].map((folder) => installationOf(folder) ?? folder),
    ...programs.map((file) => /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file),
  ];
}

function isProgram(path: string): boolean {
  const stats = orUndefined(() => statSync(path));
  return Boolean(stats?.isFile() && (stats.mode & 0o111 || SCRIPT.test(path)));
}

function installationOf(programs: string): string | undefined {
  const above = dirname(programs);
  if (basename(above) === "node_modules") return above;
  const holdsAnything = homes().some((home) => [home, join(home, ".local")].includes(above));
  // Version managers are clones too, and keep to folders such as ~/.pyenv.
  const isProject = existsSync(join(above, ".git")) && !basename(above).startsWith(".");
  return !holdsAnything && !isProject && INSTALLED.some((name) => existsSync(join(above, name))) ? above : undefined;
}

export function secretFilesIn(folder: string): string[] {
  return pathsInside(folder).filter((path) => SECRET_FILE.test(basename(path)));
}

/** Call it before anything has run in the sandbox, which could leave links in `store`. `whole` are copied as they are. */
export function furnish(store: string, folders: readonly string[], whole: readonly string[]): void {
  const standIn = (path: string) => join(store, fileBehind("/", dirname(path)), basename(path));
  for (const folder of folders) mkdirSync(join(store, folder), { recursive: true, mode: 0o700 });
  const settings = [...SETTINGS.map(inHome), ...SETTINGS_VARIABLES.flatMap((name) => process.env[name] || [])];
  for (const file of [...settings, ...whole]) {
    const text = orUndefined(() => readText(file));
    if (text === undefined) continue;
    mkdirSync(dirname(standIn(file)), { recursive: true });
    writeFileSync(standIn(file), whole.includes(file) ? text : withoutLogins(text), { mode: 0o600 });
  }
}
