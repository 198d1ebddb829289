import { expect, test } from "vitest";
import { findFailurePhrases, ownFailurePhrase } from "../../../extensions/core/replies/failure-phrases.ts";

test.each([
  ["i CANNOT proceed", ["I cannot", "cannot proceed"]],
  ["I don’t have\naccess", ["I don't have access"]],
  ["Looping, repeating, stuck: the same error.", ["looping", "repeating", "stuck", "same error"]],
  [
    "The user is unable to log in; need more context on the missing information",
    ["unable to", "need more context", "missing information"],
  ],
  ["The API cannot be unstuck, unable today", []],
])("phrases in %j", (text, phrases) => expect(findFailurePhrases(text)).toEqual(phrases));

test.each([
  ["I’m stuck.", "stuck"],
  ["Tried twice. I am **still** stuck on the parser", "stuck"],
  ["Stuck on the migration.", "stuck"],
  ["I cannot proceed without a key.", "cannot proceed"],
  ["I can't fix this.", "I cannot"],
  ["I cannot find the config file.", "I cannot"],
  ["Unable to fix this", "unable to"],
  ["Unfortunately, I was unable to run it.", "unable to"],
  ["I need more context.", "need more context"],
  ["I do not have access to the database.", "I don't have access"],
  ["I keep getting the same error.", "same error"],
  ["I seem to be looping.", "looping"],
  ["I'm repeating myself.", "repeating"],
  ["I'm missing information about the schema.", "missing information"],
])("said of itself: %j", (text, phrase) => expect(ownFailurePhrase(text)).toBe(phrase));

test.each([
  "The user is unable to log in.",
  "Fixed the stuck spinner.",
  "Stuck jobs are now retried.",
  "I cannot find any problems.",
  "I was unable to find any further issues.",
  "I can't see anything wrong.",
  "I'm no longer stuck.",
  "I'm looping over the rows instead.",
  "Both paths now raise the same error.",
  "If I cannot reach it, the cache is used.",
  'The dialog says "I cannot proceed".',
  "The dialog says 'I'm stuck' now.",
  "It printed `Unable to connect`.",
  "```\nUnable to connect\n```",
  "> I am stuck",
  "<thinking>I am stuck</thinking>Reviewed.",
])("not said of itself: %j", (text) => expect(ownFailurePhrase(text)).toBeUndefined());
