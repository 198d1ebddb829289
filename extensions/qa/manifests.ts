import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { listFolder, readText } from "../system/files.ts";
import { parentFolders } from "../system/folders.ts";
import { readJson } from "../system/json.ts";
import { findProgram, shellQuote } from "../system/process/programs.ts";
import { entriesOf } from "../system/walk.ts";
import { holdsNoSource } from "../text/file-kinds.ts";

type Folder = ReturnType<typeof openFolder>;

/** The files of a language, the manifests of which a folder needs one, and the command that it then has, if any. */
type Toolchain = [files: RegExp, manifests: string[], command: (at: Folder) => string | false];

const JVM = /\.(java|kt|scala)$/;
const PYTHON = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
const WEB = /\.([cm]?[jt]sx?|vue|svelte|astro|html|s?css)$/;
const LOCK_FILES = {
  "pnpm-lock.yaml": "pnpm test",
  "yarn.lock": "yarn test",
  "bun.lock": "bun run test",
  "bun.lockb": "bun run test",
};

const TOOLCHAINS: Toolchain[] = [
  [WEB, ["package.json"], packageCommand],
  [
    WEB,
    ["deno.json", "deno.jsonc"],
    (at) => (at.text("deno.json").includes('"test"') ? "deno task test" : "deno test"),
  ],
  [/\.py$/, ["pytest.ini", "conftest.py", "manage.py", ...PYTHON], pythonCommand],
  [/\.rs$/, ["Cargo.toml"], () => "cargo test"],
  [/\.go$/, ["go.mod"], () => "go test ./..."],
  [JVM, ["pom.xml"], (at) => (at.has("mvnw") ? "./mvnw test" : "mvn test")],
  [JVM, ["build.gradle", "build.gradle.kts"], (at) => (at.has("gradlew") ? "./gradlew test" : "gradle test")],
  [/\.(cs|fs)$/, ["."], (at) => at.names.some((name) => /\.slnx?$|Tests?\.[cf]sproj$/.test(name)) && "dotnet test"],
  [/\.rb$/, ["Gemfile"], (at) => (at.has("spec") ? "bundle exec rspec" : "bundle exec rake test")],
  [/\.php$/, ["composer.json"], (at) => (at.testScript("composer.json") ? "composer test" : "vendor/bin/phpunit")],
  [/\.exs?$/, ["mix.exs"], () => "mix test"],
  [/\.swift$/, ["Package.swift"], () => "swift test"],
];

function packageCommand(at: Folder): string | false {
  const script = at.testScript("package.json");
  // What `npm init` writes is no test command.
  if (typeof script !== "string" || script.trim() === "" || script.includes("no test specified")) return false;
  return Object.entries(LOCK_FILES).find(([file]) => at.inherits(file))?.[1] ?? "npm test";
}

function pythonCommand(at: Folder): string {
  const managed = at.inherits("uv.lock") ? "uv run python" : at.inherits("poetry.lock") && "poetry run python";
  const own = [".venv/bin/python", ".venv/Scripts/python.exe"].find((path) => at.has(path));
  const python = managed || own || (findProgram("python") ? "python" : "python3");
  const usesPytest = at.has("pytest.ini", "conftest.py") || PYTHON.some((name) => at.text(name).includes("pytest"));
  return at.has("manage.py") && !usesPytest ? `${python} manage.py test` : `${python} -m pytest`;
}

/** "a/b", "a", ".". */
const upFrom = (folder: string) => [folder, ...parentFolders(folder)];

function openFolder(project: string, folder: string) {
  const path = (name: string) => join(project, folder, name);
  return {
    has: (...names: string[]) => names.some((name) => existsSync(path(name))),
    text: (name: string) => readText(path(name)) ?? "",
    testScript(name: string): unknown {
      try {
        return (readJson(path(name)) as { scripts?: { test?: unknown } } | undefined)?.scripts?.test;
      } catch {
        // Running it makes the package manager say what is wrong with the manifest.
        return "unreadable";
      }
    },
    names: listFolder(path(".")),
    /** Whether this folder or one above it, in the project, has the file. */
    inherits: (name: string) => upFrom(folder).some((above) => existsSync(join(project, above, name))),
  };
}

function commandsIn(project: string, folder: string, toolchains = TOOLCHAINS): string[] {
  const at = openFolder(project, folder);
  const commands = toolchains.flatMap(([, manifests, command]) => (at.has(...manifests) && command(at)) || []);
  return commands.map((command) => (folder === "." ? command : `cd ${shellQuote(`./${folder}`)} && ${command}`));
}

/** The test commands of the project's own manifests: at its top, or else one folder down (frontend/, backend/). */
export function projectCommands(project: string): string[] {
  const top = commandsIn(project, ".");
  if (top.length > 0) return top;
  if (/^test\s*:(?!=)/m.test(readText(join(project, "Makefile")) ?? "")) return ["make test"];
  const folders = entriesOf(project, "").filter(({ name, isFolder }) => isFolder && !holdsNoSource(name));
  return folders.flatMap(({ name }) => commandsIn(project, name));
}

/** For each file, the command of the nearest manifest in its language. */
export function commandsForFiles(project: string, files: readonly string[]): string[] {
  const oneOfEachKind = new Map(files.map((file) => [`${posix.dirname(file)}/${posix.extname(file)}`, file]));
  return [...oneOfEachKind.values()].flatMap((file) => {
    const toolchains = TOOLCHAINS.filter(([language]) => language.test(file));
    return upFrom(posix.dirname(file)).flatMap((folder) => commandsIn(project, folder, toolchains))[0] ?? [];
  });
}
