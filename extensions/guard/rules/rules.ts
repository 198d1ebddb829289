import { changesOf } from "../changes.ts";
import { type Call, DOWNLOADED, programOf, setOf } from "../shell/call.ts";
import { type Options, readOptions } from "../shell/options.ts";
import { CHECKOUT_WRITE } from "./checkout-rule.ts";
import { GIT_RULES, git } from "./git-rules.ts";
import type { Rule } from "./rule.ts";
import { SHARED_GIT_RULES } from "./shared-git-rules.ts";
import { STRICT_RULES } from "./strict-rules.ts";

const INTERPRETERS = /^(python[\d.]*|node|ruby|perl|php|pwsh|powershell)$/;
const DATABASE_CLIENTS = setOf(
  "psql pgcli mysql mariadb sqlite3 sqlite duckdb sqlcmd clickhouse clickhouse-client cockroach cqlsh",
);
/** These run a command somewhere else. Its paths mean nothing here, but its SQL means the same. */
const REMOTE_RUNNERS = setOf("docker docker-compose podman kubectl");
const SQL_TEXT = /'[^']*'|--\s[^\n]*|\/\*.*?\*\//gs;
const DESTRUCTIVE_SQL = /(^|;)\s*(drop\s+(table|database|schema|keyspace)\b|truncate\s+[\w"`[])/i;

/** The words among a call's changes for which `test` holds. */
function changed(call: Call, test: (word: string, removes: boolean) => boolean): string[] {
  const { written = [], removed = [], swept = [] } = changesOf(call);
  return [...written.filter((word) => test(word, false)), ...[...removed, ...swept].filter((word) => test(word, true))];
}

const namesSnapshot = ({ operands }: Options) => /^refs\/ralph(\/|$)/.test(operands[0] ?? "");
const updatesSnapshot = ({ operands }: Options) => operands.some((refspec) => /:refs\/ralph(\/|$)/.test(refspec));
const gitChangesRecords = git({
  "update-ref": namesSnapshot,
  "symbolic-ref": namesSnapshot,
  fetch: updatesSnapshot,
  push: updatesSnapshot,
  // The records are ignored files, which --all takes away too.
  stash: ({ has }) => has("-a --all"),
});

function ralphChangesRecords({ program, args }: Call): boolean {
  if (!/^(ralph(\.c?js)?|pi-ralph-umpire)$/.test(program) || args.includes("--help")) return false;
  return /^(unstrike|reset|undo|restore|skip|add)$/.test(args[0] ?? "") || (args[0] === "note" && args.length > 1);
}

function runsDownload({ name, program, args, stdin }: Call): boolean {
  // Whatever a shell is given to read is followed as a script, where a download shows as the command's name.
  if (name.startsWith(DOWNLOADED)) return true;
  if (!INTERPRETERS.test(program)) return false;
  const { operands, has, values } = readOptions(args, "-c -e -E -m -p -r --eval", { leading: true });
  if (has("-c -e -E -m -p -r --eval")) return values("-c -e -E -r --eval").some((code) => code.startsWith(DOWNLOADED));
  return (operands[0] ?? "-") === "-" && stdin?.includes(DOWNLOADED) === true;
}

function destroysData({ program, args, stdin = "" }: Call): boolean {
  const words = [program, ...args];
  const programs = REMOTE_RUNNERS.has(program) ? words.map(programOf) : [program];
  const anyWord = (pattern: RegExp) => [...args, stdin].some((word) => pattern.test(word));
  if (programs.includes("dropdb")) return !args.includes("--help");
  if (programs.includes("mysqladmin")) return args.includes("drop");
  if (programs.includes("redis-cli")) return anyWord(/^flush(all|db)\b/im);
  if (programs.includes("mongosh") || programs.includes("mongo")) return anyWord(/\.drop(Database)?\(/);
  if (!programs.some((name) => DATABASE_CLIENTS.has(name)) || args.includes(":memory:")) return false;
  const statements = [...args.map((arg) => arg.replace(/^(--\w+=|-[ceQq])/, "")), stdin];
  return statements.some((sql) => DESTRUCTIVE_SQL.test(sql.replace(SQL_TEXT, " ").replace(/^\s*[\\.]\w.*$/gm, ";")));
}

function opensToAll({ program, args }: Call): boolean {
  const [mode = ""] = program === "chmod" ? readOptions(args).operands : [];
  const isOpen = (clause: string) => /^[ugoa]*[ao][ugoa]*[+=](?=.*r)(?=.*w)(?=.*x)/i.test(clause);
  return /^0*[0-7]?777$/.test(mode) || mode.split(",").some(isOpen);
}

export const RECORDS_RULE: Rule = {
  name: "loop-records",
  reason: "changes the loop's own records or settings",
  instead: "Read them if you need to, but leave them as they are. If one is wrong, say so in your reply.",
  blocks: (call, places) =>
    ralphChangesRecords(call) ||
    gitChangesRecords(call, places) ||
    changed(call, (word, removes) => places.changesRecords(word, call.cwd, removes)),
};

/** For an agent in a copy. They come before `RULES`, whose advice is wrong for the user's checkout and stash. */
export const COPY_RULES: Rule[] = [CHECKOUT_WRITE, ...SHARED_GIT_RULES];

/** To add a rule, add a row here, and one to the table in docs/guard.md. The first row that blocks gives the verdict. */
export const RULES: Rule[] = [
  {
    name: "recursive-delete",
    reason: "recursively deletes something that is not known to be build output or a temp folder",
    instead: "Remove files by name, or tracked folders with `git rm -r`. For build output, write the path out in full.",
    blocks: (call, places) => (changesOf(call).swept ?? []).filter((word) => !places.isDisposable(word, call.cwd)),
  },
  RECORDS_RULE,
  ...GIT_RULES,
  {
    name: "download-to-shell",
    reason: "runs a download that nobody has read",
    instead: "Install it with a package manager, or save it to a file and read it first.",
    blocks: runsDownload,
  },
  {
    name: "sudo",
    reason: "runs with another user's rights",
    instead: "Work inside the project. If the job needs more rights, say so and leave that step to the user.",
    blocks: ({ program }) => /^(sudo|sudoedit|doas|su|pkexec|run0)$/.test(program),
  },
  {
    name: "chmod-777",
    reason: "lets every user change and run the files",
    instead: "Give only what is needed, such as `chmod +x` or `chmod 755`.",
    blocks: opensToAll,
  },
  {
    name: "drop-data",
    reason: "drops or empties a table or a database",
    instead: "Write a migration, or work on a new database of your own.",
    blocks: destroysData,
  },
  {
    name: "system-write",
    reason: "changes /etc or a device",
    instead: "Keep files inside the project or in a temp folder.",
    blocks: (call, places) => changed(call, (word, removes) => places.isSystem(word, call.cwd, removes)),
  },
  ...STRICT_RULES,
];

// Verdicts that are not about one call.

export const PROTECTED_FILE = {
  name: "protected-file",
  reason: "changes a file that the user has protected",
  instead: "Leave it as it is and change other files. If the job cannot be done that way, say so.",
};

export const DENIED = {
  name: "denied",
  reason: "matches an entry of `deny` in .ralph/config.toml",
  instead: "Do without it, or say that the job needs it.",
};

export const UNREADABLE = {
  name: "unreadable",
  reason: "cannot be read, so it cannot be judged",
  instead: "Fix the syntax, or split it into simpler commands.",
};
