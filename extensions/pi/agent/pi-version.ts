import { VERSION } from "@mariozechner/pi-coding-agent";

export const isPiAtLeast = (version: string) => VERSION.localeCompare(version, "en", { numeric: true }) >= 0;
