import { chmodSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { diskState } from "../../git/support.ts";
import { steppedProject } from "../stepped-loops.ts";

const RUNS = Number(process.env.UNDO_RUNS ?? 12);

/** In Latin-1, as `diskState` gives them, so the last is UTF-8 and the one before it is not. */
const NAMES = ["a.txt", "deep/er/b.txt", "-rf", ' "two\nlines"*', ":(glob)x\\y", "caf\xe9", "caf\xc3\xa9"].filter(
  (name) => process.platform === "linux" || !name.startsWith("caf"),
);
const CONTENTS = ["", "one\n", "one\r\n", "\0\xff", "two"];

const edit = fc.record({
  name: fc.constantFrom(...NAMES),
  kind: fc.constantFrom("file", "file", "program", "link", "gone"),
  content: fc.constantFrom(...CONTENTS),
});
const edits = fc.array(edit, { minLength: 1, maxLength: 4 });
const action = fc.record({
  byHand: fc.array(edit, { maxLength: 2 }),
  command: fc.constantFrom("undo", "restore", "save"),
  pick: fc.nat(11),
});

function apply(dir, list) {
  for (const { name, kind, content } of list) {
    const path = Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(name, "latin1")]);
    if (name.includes("/")) mkdirSync(`${dir}/deep/er`, { recursive: true });
    if (lstatSync(path, { throwIfNoEntry: false })) rmSync(path);
    if (kind === "link") symlinkSync(`to-${content.length}`, path);
    else if (kind !== "gone") writeFileSync(path, Buffer.from(content, "latin1"));
    if (kind === "program") chmodSync(path, 0o755);
  }
}

const differing = (one, other) => NAMES.filter((name) => one[name] !== other[name]);
/** `present`, with `names` as they are in `wanted`. */
const taking = (present, names, wanted) => ({ ...present, ...Object.fromEntries(names.map((n) => [n, wanted[n]])) });

it(
  "any run of hand edits, undo and restore can get back to every saved state, and touches only the loop's paths",
  async () => {
    const scenario = [edits, fc.array(edits, { minLength: 1, maxLength: 4 }), fc.array(action, { minLength: 3 })];
    const property = fc.asyncProperty(...scenario, async (start, iterations, actions) => {
      const { dir, ralph, run, sh } = steppedProject({ ".gitattributes": "* text=auto\n" });
      sh("git config core.autocrlf true");
      apply(dir, start);
      const states = [diskState(dir)];
      await run(iterations.map((list) => () => (apply(dir, list), states.push(diskState(dir)))));
      const changedFrom = (number, last = Infinity) =>
        states.slice(number, last + 1).flatMap((state, at) => differing(states[number - 1 + at], state));
      const loops = changedFrom(1);
      const saves = [];
      /** The last iteration whose work is in place. */
      let reached = iterations.length;

      /** Runs a command, and learns from its words what it saved. */
      async function move(...command) {
        const present = diskState(dir);
        const id = /saved as (s\d+)/.exec(await ralph(...command))?.[1];
        if (id) saves.push({ id, state: present, reached });
        const now = diskState(dir);
        expect(id !== undefined, "a save for every change").toBe(differing(present, now).length > 0);
        return { present, now };
      }
      async function expectRestore(which, wanted, itsLast) {
        const { present, now } = await move("restore", which);
        reached = itsLast;
        expect(now).toEqual(taking(present, loops, wanted));
      }

      for (const { byHand, command, pick } of actions) {
        apply(dir, byHand);
        const number = (pick % iterations.length) + 1;
        const save = saves[pick % saves.length];
        if (command === "restore") await expectRestore(String(number), states[number], number);
        if (command === "save" && save) await expectRestore(save.id, save.state, save.reached);
        if (command !== "undo") continue;
        const { present, now } = await move("undo", String(number));
        // Whatever else it moves, such as a file that an earlier undo took further back, is the loop's too.
        const moved = differing(present, now).filter((name) => loops.includes(name));
        expect(now).toEqual(taking(present, [...changedFrom(number, reached), ...moved], states[number - 1]));
        reached = Math.min(reached, number - 1);
      }

      sh("git gc -q --prune=now");
      for (const { id, state, reached } of [...saves]) await expectRestore(id, state, reached);
      for (let number = 1; number < states.length; number++)
        await expectRestore(String(number), states[number], number);
      const { present, now } = await move("undo", "1");
      expect(now).toEqual(taking(present, loops, states[0]));
    });
    await fc.assert(property, { seed: 3, numRuns: RUNS, endOnFailure: true });
  },
  RUNS * 20_000,
);
