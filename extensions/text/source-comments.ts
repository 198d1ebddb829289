// Comments, by their looks, in any language. Where the answer must be exact, checks/syntax/ parses the five that it knows.
const STRING = /"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'/.source;
const SLASHES = /(?<![\\:])\/\/.*|(?<!\\)\/\*[^]*?(?:\*\/|$)/.source;
const HASH = /#(?![{[]).*/.source;
const LONG_STRING = /"""[^]*?"""|'''[^]*?'''/.source;
/** A long string that stands alone. One that is assigned or passed (SQL, say) is code. */
const DOCSTRING = `(?=r?["']{3})(?<=(?:^|[^(,\\s]\\s{0,200}\\n)[ \\t]{0,80})r?(?:${LONG_STRING})`;

/** The first group is a string, inside which a comment sign means nothing. */
const syntax = (comments: string, strings = STRING) => new RegExp(`${comments}|(${strings})`, "g");
const C_LIKE = syntax(SLASHES, `${STRING}|\`[^\`]*\``);
const COMMENTS: [extensions: string, RegExp][] = [
  [".py", syntax(`${HASH}|${DOCSTRING}`, `${LONG_STRING}|${STRING}`)],
  [".rb .ex .exs .sh .graphql .gql", syntax(HASH)],
  [".php", syntax(`${SLASHES}|${HASH}`)],
  [".sql .lua .hs", syntax(`--\\[\\[[^]*?(?:\\]\\]|$)|--.*|/\\*[^]*?(?:\\*/|$)`)],
  [".clj", syntax(";.*")],
  [".html .vue .svelte .astro", syntax(`<!--[^]*?(?:-->|$)|${SLASHES}`)],
];

/** `extension` is the file's, such as ".py". Any that is not known is taken for a language like C. */
export function withoutSourceComments(source: string, extension: string): string {
  const comments = COMMENTS.find(([extensions]) => extensions.split(" ").includes(extension))?.[1] ?? C_LIKE;
  return source.replace(comments, " $1 ");
}
