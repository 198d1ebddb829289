// The last line of each commit that a loop makes. It is a stored format: a rebase changes a commit's id, but not this.

export const commitMark = (loopId: string, iteration?: number) =>
  `${iteration === undefined ? "From" : `Iteration ${iteration} of`} the loop ${loopId}.`;

export const isMarkedBy = (loopId: string, message: string) => message.includes(`the loop ${loopId}.`);

export function iterationMarkedIn(message: string): number | undefined {
  const number = /^Iteration (\d+) of the loop /m.exec(message)?.[1];
  return number === undefined ? undefined : Number(number);
}
