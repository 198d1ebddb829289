// `ralph` with the scripted agent, in a process that a test can kill. Questions go out on stdout, and replies come in.
import { createInterface } from "node:readline";
import { startCommand } from "./engine.ts";
import { scriptedAgent } from "./scripted-agent.ts";

const [name = "", line = ""] = process.argv.slice(2);
const project = process.cwd();
const replies = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const agentIn = (folder: string) =>
  scriptedAgent(folder, async (question) => {
    process.stdout.write(`${JSON.stringify(question)}\n`);
    return JSON.parse((await replies.next()).value);
  });
// Not `process.stderr.write` at the time of the call, which the engine's host diverts to here.
const print = process.stderr.write.bind(process.stderr);
process.exitCode = await startCommand(name, line, { project, agentIn, write: (_stream, text) => print(text) }).exitCode;
process.stdin.destroy();
