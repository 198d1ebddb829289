import type { Act } from "../../core/journal/act.ts";
import { callLine } from "../../report/account/acts.ts";
import { shellQuote } from "../../system/process/programs.ts";
import {
  type Format,
  type Json,
  type RunSoFar,
  TALLY_SECONDS,
  type Tally,
  addUp,
  call,
  fields,
  objects,
  parsed,
  result,
  startOf,
  string,
  withStatus,
} from "./format.ts";

/** It reports a tool only once that has ended, so what it does next is not known. */
function actsOfTool({ callID, tool, state }: Json): Act[] {
  const { input, output, error, status } = fields(state);
  return [
    call(callID, tool, input),
    result(callID, output ?? error, status === "error"),
    { kind: "doing", text: `working, after ${callLine({ tool: string(tool), input })}` },
  ];
}

/** Each subagent has a session of its own, whose steps 1.19.5 keeps in its database and does not print. */
async function tally({ command, session, startedAt, printedBy }: RunSoFar): Promise<Tally | undefined> {
  const program = startOf(command, "opencode");
  if (!program || !/^\w+$/.test(session)) return undefined;
  const query = `WITH RECURSIVE family(id) AS (
      SELECT '${session}' UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT total(cost) AS cost,
      total(tokens_input + tokens_output + tokens_reasoning + tokens_cache_read + tokens_cache_write) AS tokens
    FROM session WHERE parent_id IN family AND time_created >= ${startedAt}`;
  const printed = await printedBy(`${program} db --pure --format json ${shellQuote(query.replace(/\s+/g, " "))}`);
  const [row] = objects(parsed(printed ?? ""));
  return row && { subagents: { tokens: addUp(row.tokens), costUsd: addUp(row.cost) } };
}

export const openCode: Format = {
  name: "OpenCode",
  recognises: (event) => "type" in event && ("sessionID" in event || "part" in event),
  tally,
  leavesOut: (command) => [
    startOf(command, "opencode")
      ? `Its subagents are counted every ${TALLY_SECONDS} seconds.`
      : "Its subagents go uncounted, since the command does not start with opencode.",
    !/--title\b/.test(command) && "The request that names each session goes uncounted; --title saves it.",
  ],
  reader() {
    let texts: string[] = [];
    return (event) => {
      const part = fields(event.part);
      switch (event.type) {
        case "step_start":
          texts = [];
          return { text: "", session: string(event.sessionID) };
        case "text":
          texts.push(string(part.text));
          return { text: texts.join("\n"), acts: [{ kind: "said", text: string(part.text) }] };
        case "reasoning":
          return { acts: [{ kind: "thought", text: string(part.text) }] };
        case "tool_use":
          return { acts: actsOfTool(part), delegated: part.tool === "task" };
        case "step_finish": {
          const { total, input, output, reasoning, cache } = fields(part.tokens);
          const tokens = addUp(total) || addUp(input, output, reasoning, fields(cache).read, fields(cache).write);
          const failure = part.reason === "stop" ? false : undefined;
          return { usage: { tokens, costUsd: addUp(part.cost) }, goesOn: part.reason === "tool-calls", failure };
        }
        case "error": {
          const { name, data } = fields(event.error);
          return { failure: withStatus(fields(data).statusCode, string(fields(data).message) || string(name)) };
        }
        default:
          return undefined;
      }
    };
  },
};
