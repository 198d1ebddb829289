// Cuts a shell text into words and operators. It takes any text, such as a Makefile or a broken script, and reads a
// here-document as commands. The guard, which must know exactly what runs, has a full parser instead.

const TOKEN = /#.*|(&&|\|\||[;&|()`\n])|(?:"(?:[^"\\]|\\[^])*"|'[^']*'|\\[^]|[^\s;&|()"'`\\])+/g;
const QUOTED = /"((?:[^"\\]|\\[^])*)"|'([^']*)'|\\([^])/g;

interface ShellToken {
  /** A word without its quotes, or an operator. A line break is one. */
  text: string;
  isOperator: boolean;
  index: number;
}

/** Comments are left out. */
export function shellTokens(text: string): ShellToken[] {
  const tokens = [...text.replaceAll("\\\n", "  ").matchAll(TOKEN)].filter(([token]) => !token.startsWith("#"));
  return tokens.map(({ 0: token, 1: operator, index }) => ({
    text: token.replace(QUOTED, "$1$2$3"),
    isOperator: operator !== undefined,
    index,
  }));
}
