import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/input/refusal.ts";
import { RECORDS_FOLDER } from "../core/project/own-paths.ts";
import { errorCode } from "../system/errors.ts";

/** A folder that is missing passes, since it is made when it is needed. */
export function demandWritableRecords(project: string): void {
  const folder = join(project, RECORDS_FOLDER);
  try {
    accessSync(folder, constants.W_OK);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return;
    const cause = ["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "") ? "it is read-only" : messageOf(error);
    throw new Error(`Cannot keep the loop's records in ${folder}: ${cause}.`, { cause: error });
  }
}
