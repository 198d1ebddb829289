import { expect, it } from "vitest";
import { isBorrowed, marksOfFile, privateMarkOf, tellingLines, wordsIn } from "../../extensions/tree/private/marks.ts";

function holds(file: string, usersFile: string, known = "") {
  const source = marksOfFile("mine", usersFile.split("\n"));
  const gained = tellingLines(file.split("\n"));
  const overlap = {
    source,
    lines: gained.filter((line) => source.lines.includes(privateMarkOf(line))),
    secrets: gained.flatMap(wordsIn).filter((word) => source.secrets.includes(privateMarkOf(word))),
    gained: gained.length,
  };
  return isBorrowed(overlap, (text) => known.includes(text));
}

const CODE =
  "function total(prices) {\n  let sum = 0;\n  for (const price of prices) sum += price;\n  return sum;\n}\n";
const ENV = "PORT=3000\nDB_PASSWORD=postgres\nAPI_KEY=sk-test-12345\nDB=mysql://app:hunter2222@db/app\n";

it.each([
  ["a whole copy", CODE, CODE],
  ["a copy with other line ends and indentation", CODE.replaceAll("\n  ", "\r\n\t"), CODE],
  ["a copy among other lines", `// a line of its own\n${CODE}`, CODE],
  ["a short note, if that is all it has gained", "call the bank today", "call the bank today"],
  ["a key in code", `const client = connect("sk-test-12345");\n${CODE}`, ENV],
  ["a key that a comment follows", "const key = 'sk_live_0123456789';", `${ENV}STRIPE_KEY=sk_live_0123456789 # live`],
  [
    "a password with spaces",
    'password = env("SMTP", "qzkd wmrp xhtb lnvc")',
    `${ENV}SMTP_PASSWORD="qzkd wmrp xhtb lnvc"`,
  ],
  ["a password with signs", "DB_PASSWORD=p@s$/w0rd@x", `${ENV}ADMIN_PASSWORD=p@s$/w0rd@x`],
  ["a password out of an address", "password: hunter2222", ENV],
  ["a key that is all its file holds", "Authorization: Bearer ghp_0123456789", "ghp_0123456789\n"],
  [
    "a key out of JSON",
    "x = 'abcd1234efgh'",
    '{\n"name": "shop",\n"private_key": "abcd1234efgh",\n"id": "12345678"\n}',
  ],
])("a file holds the user's content with %s", (_name, file, usersFile) => {
  expect(holds(file, usersFile)).toBe(true);
});

it.each([
  ["one common line of several", "let sum = 0;", CODE, ""],
  ["a one-line file's line among others", `"use strict";\n${CODE}`, '"use strict";', ""],
  ["the same first line of a script", "#!/usr/bin/env sh\nnpm run lint", "#!/usr/bin/env sh\nnpm run test", ""],
  ["a setting that is no secret", "PORT=3000\nimage: postgres", ENV, ""],
  ["the path of a key", "read('./certs/server.pem')", `${ENV}TLS_KEY=./certs/server.pem`, ""],
  ["the name of a variable", "const key = process.env.API_KEY;", `${CODE}const API_KEY = process.env.API_KEY;`, ""],
  ["a key that the repository has too", "use('sk-test-12345')", ENV, "API_KEY=sk-test-12345"],
  ["lines that the repository has too", CODE, CODE, CODE],
])("a file does not with %s", (_name, file, usersFile, known) => {
  expect(holds(file, usersFile, known)).toBe(false);
});
