import { expect, it } from "vitest";
import { needsOf } from "../../extensions/copy/sandbox/agent-programs.ts";
import { withoutLogins } from "../../extensions/copy/sandbox/logins.ts";
import { isNamedLikeSecret } from "../../extensions/system/sandbox/policy.ts";

it.each([
  ...["OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "PGPASSWORD", "DB_PASS"],
  ...["MYSQL_PWD", "npm_config__authToken", "SSH_AUTH_SOCK", "GOOGLE_APPLICATION_CREDENTIALS", "SENTRY_DSN", "GH_PAT"],
])("%s is named like a secret", (name) => expect(isNamedLikeSecret(name)).toBe(true));

it.each([
  ...["PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0", "TOKENIZERS_PARALLELISM", "KEYBOARD"],
  ...["PYTHONPATH", "DATABASE_URL", "BYPASS_CACHE", "NODE_EXTRA_CA_CERTS"],
])("%s is not", (name) => expect(isNamedLikeSecret(name)).toBe(false));

it.each([
  ["registry=https://r.example/\n//r.example/:_authToken=abc\n_auth = abc", "registry=https://r.example/"],
  [
    "[global]\r\nindex-url = https://me:abc@r.example/simple\r\n",
    "[global]\r\nindex-url = https://r.example/simple\r\n",
  ],
  ['[registry]\ntoken = "abc"\ndefault = "own"', '[registry]\ndefault = "own"'],
  ["npmAuthToken: abc\nnodeLinker: pnp", "nodeLinker: pnp"],
  ['"//r.example/:_password" "abc"\nsave-prefix ""', 'save-prefix ""'],
  ['[http "https://g.example"]\n\textraheader = AUTHORIZATION: abc', '[http "https://g.example"]'],
  [
    '[branch "add-token"]\n\turl = git@g.example:me/token.git',
    '[branch "add-token"]\n\turl = git@g.example:me/token.git',
  ],
  ['registry = { url = "https://r.example", token = "abc" }', 'registry = { url = "https://r.example", token = "" }'],
  ["own = { username = 'me', password = 'a b' }", "own = { username = 'me', password = '' }"],
  ["npmScopes: { own: { npmAuthToken: abc } }", "npmScopes: { own: { npmAuthToken:  } }"],
  ['npmScopes: {"own":{"npmAuthToken":"abc"}}', 'npmScopes: {"own":{"npmAuthToken":""}}'],
  ["own:\n  npmAuthToken: >-\n    abc\n  npmAlways: true", "own:\n  npmAlways: true"],
  ["npmAuthToken:\n  abc\nnodeLinker: pnp", "nodeLinker: pnp"],
  ["# //r.example/:_authToken=abc\n# a remark", "# a remark"],
  ['helper = "!f() { echo password=abc; }; f"', 'helper = "!f() { echo password=; }; f"'],
  ["index-url = https://r.example/simple?token=abc&v=1", "index-url = https://r.example/simple?token=&v=1"],
  ["index-url = https://me@shop.example:abc@r.example/", "index-url = https://r.example/"],
  ["channels:\n  - https://c.example/t/abc/own", "channels:\n  - https://c.example/own"],
  ["url = https://git.auth:8443/me", "url = https://git.auth:8443/me"],
])("takes the logins out of %j", (settings, left) => expect(withoutLogins(settings)).toBe(left));

it.each([
  ["claude -p --verbose", [".claude"]],
  ["npx @anthropic-ai/claude-code@2 -p", [".claude"]],
  ["/opt/bin/codex exec --json", [".codex"]],
  ["opencode run --model anthropic/claude-sonnet", [".opencode"]],
  ["./pipeline.sh", []],
])("knows the program in %s", (command, folders) =>
  expect(needsOf(command).folders.map(({ name }) => name)).toEqual(folders),
);
