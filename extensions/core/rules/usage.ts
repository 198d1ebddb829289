import type { LoopRecord } from "../journal/record.ts";

// Pi counts everything. Another agent program tells its cost, only its tokens, or nothing.
export const knowsCost = ({ job, costUsd }: LoopRecord) => !job.agentCommand || costUsd > 0;
export const knowsTokens = ({ job, tokens }: LoopRecord) => !job.agentCommand || tokens > 0;
