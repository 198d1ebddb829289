// `node standby-entry.js PI_SCRIPT` loads Pi's code, which is most of its start, and waits. Pi itself starts only when
// the parent sends its command line, so it reads the project and the settings as they are then.
import { once } from "node:events";
import { realpathSync } from "node:fs";
import nodeModule from "node:module";
import { pathToFileURL } from "node:url";

const [node, , script] = process.argv;
const told = once(process, "message");
const scriptUrl = pathToFileURL(realpathSync(script));
nodeModule.enableCompileCache?.();
// On both lines the library's entry lies beside the command's, and shares its modules. A Pi without one only starts later.
await import(new URL("index.js", scriptUrl).href).catch(() => {});

const [{ args, env, folder }] = await told;
process.argv = [node, script, ...args];
Object.assign(process.env, env);
// The folder may have been made anew.
process.chdir(folder);
await import(scriptUrl.href);
