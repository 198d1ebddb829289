import { overlayFor } from "../../../extensions/checks/yardstick/overlay.ts";
import { rulesWith } from "../guarded-project.ts";

/** Two snapshots in memory. An edit is a new text, null to delete, or a pair to replace. */
export function edited(original, edits) {
  const now = { ...original };
  for (const [path, edit] of Object.entries(edits)) {
    now[path] = Array.isArray(edit) ? original[path].replace(edit[0], () => edit[1]) : edit;
    if (now[path] === original[path]) throw new Error(`The edit leaves ${path} as it was.`);
  }
  const snapshots = { original, now };
  const files = {
    list: async (snapshot) => Object.keys(snapshots[snapshot]),
    readToParse: async (snapshot, path) => ({ bytes: Buffer.from(snapshots[snapshot][path]) }),
  };
  const status = (path) => (now[path] === null ? "deleted" : path in original ? "modified" : "added");
  const changes = Object.keys(edits).map((path) => ({ path, status: status(path) }));
  return { files, work: { original: "original", now: "now", changes } };
}

export async function overlay(original, edits, check = "npm test", rules = {}) {
  const { files, work } = edited(original, edits);
  const { changed, targets } = await overlayFor(files, rulesWith(rules), [check], work);
  return { changed, laid: Object.fromEntries([...targets].map(([path, target]) => [path, String(target)])) };
}
