/** One thing that an agent is told, does or says. Acts go to its transcript, and never into the journal. */
export type Act =
  | { kind: "told" | "said" | "thought" | "error"; text: string }
  /** A piece of a stream, which goes on where the last piece of its kind stopped. */
  | { kind: "saying" | "stdout" | "stderr"; text: string }
  | { kind: "call"; id: string; tool: string; input: unknown }
  | { kind: "result"; id: string; text: string; failed?: boolean }
  /** What it is at, where its other acts would mislead. The transcript leaves it out. */
  | { kind: "doing"; text: string };
