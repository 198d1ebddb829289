export { allFrom } from "./tree.ts";
