import type { ExtensionContext } from "@mariozechner/pi-coding-agent";

/** RPC mode has a UI too, and Pi 0.73.1 does not say which mode it is in. Only the terminal UI has themes. */
export const inTerminal = ({ hasUI, ui }: ExtensionContext) => hasUI && ui.getAllThemes().length > 0;
