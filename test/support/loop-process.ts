// `ralph` with the scripted agent, in a process that a test can kill. Questions go out on stdout, and replies come in.
import { createInterface } from "node:readline";
import { startCommand } from "./engine.ts";
import type { Reply } from "./model.ts";
import { type Ask, scriptedAgent } from "./scripted-agent.ts";

const [name = "", line = ""] = process.argv.slice(2);
const project = process.cwd();
const waiting: ((reply: Reply) => void)[] = [];
createInterface({ input: process.stdin }).on("line", (answer) => {
  const [id, reply] = JSON.parse(answer);
  waiting[id]!(reply);
});
const ask: Ask = (question) =>
  new Promise((resolve) => process.stdout.write(`${JSON.stringify([waiting.push(resolve) - 1, question])}\n`));
const agentIn = (folder: string) => scriptedAgent(folder, ask);
// Not `process.stderr.write` at the time of the call, which the engine's host diverts to here.
const print = process.stderr.write.bind(process.stderr);
process.exitCode = await startCommand(name, line, { project, agentIn, write: (_stream, text) => print(text) }).exitCode;
process.stdin.destroy();
