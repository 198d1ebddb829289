// Pi's start screen names an extension after the folder of its entry, so package.json points here.
export { default } from "../index.ts";
