export const COMMANDS = {
  loop: "Repeat a job from a clean context until it is done; /loop again stops it",
  ralph: "Night, triage, status, merge and the rest; /ralph help lists them",
  ralph_mode: "Work through the project's task list, one verified task at a time",
  spec: "Turn a goal into a contract and a task list",
  ux: "Write the UI spec and the brand book",
  ux_validation: "Report where the UI spec, brand book, contract and app disagree",
  strike: "Give the loop a strike",
  unstrike: "Clear the strikes",
  reset: "Hard reset: a new run from a blank context",
};
export type CommandName = keyof typeof COMMANDS;
