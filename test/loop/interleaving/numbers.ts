// Which sequences a run plays. One number and one seed always give the same sequence.
import { type CopySequence, drawCopySequences } from "./copies/sequences.ts";
import { type Sequence, drawSequences } from "./sequences.ts";

type Numbered = { number: number } & (
  { place: "checkout"; sequence: Sequence } | { place: "copy"; sequence: CopySequence }
);

/** "348", "1-500" or "3,20-29". */
export function numbersIn(text: string): number[] {
  return text.split(",").flatMap((part) => {
    const [, from, to = from] = (/^([1-9]\d*)(?:-(\d+))?$/.exec(part) ?? []).map((digits) => digits && Number(digits));
    if (!from || !to || to < from) throw new Error(`"${part}" is neither a number from 1 up nor a range of them.`);
    return Array.from({ length: to - from + 1 }, (_, at) => from + at);
  });
}

/** Of every five sequences, the first and the third have their loop in the checkout. */
export function sequencesFor(seed: number, numbers: number[]): Numbered[] {
  const last = Math.max(...numbers);
  const inCheckout = drawSequences(seed, last);
  const inCopies = drawCopySequences(seed, last);
  return numbers.map((number) =>
    [1, 3].includes(number % 5)
      ? { number, place: "checkout", sequence: inCheckout[number - 1] }
      : { number, place: "copy", sequence: inCopies[number - 1] },
  );
}
