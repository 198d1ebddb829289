/** What a `find` command acts on. In these paths, a `**` segment stands for any depth below the folder searched. */
interface Search {
  printed: string[];
  deleted: string[];
  /** The commands of `-exec` and its kin, with `{}` filled in. */
  commands: string[][];
}

const EXEC = /^-(exec|ok)(dir)?$/;
const TAKES_VALUE =
  /^-(i?(path|wholename|regex|lname)|x?type|[acm](time|min)|newer\w*|size|perm|user|group|(max|min)depth|printf)$/;

export function readFind(args: readonly string[]): Search {
  const afterOptions = args.findIndex((arg) => !/^-([HLPEXdsx]|O\d)$/.test(arg));
  const words = args.slice(Math.max(0, afterOptions));
  const first = words.findIndex((word) => /^(-.|[(!]$)/.test(word));
  const given = first < 0 ? words : words.slice(0, first);
  const starts = given.length > 0 ? given : ["."];
  const isShallow = words[words.indexOf("-maxdepth") + 1] === "1" && words.includes("-maxdepth");
  const paths = (names?: string[]) =>
    starts.flatMap((start) => {
      const folder = start.replace(/\/$/, "");
      return names
        ? names.map((name) => `${folder}/${isShallow && !name.includes("*") ? "" : "**/"}${name}`)
        : [`${folder}/**`];
    });

  const search: Search = { printed: [], deleted: [], commands: [] };
  let at = given.length;
  let acted = false;

  /** Reads up to the closing bracket. Returns the names to which that much narrows the search, if it does. */
  function readGroup(inherited?: string[]): string[] | undefined {
    const alternatives: (string[] | undefined)[] = [];
    let names = inherited;
    let negated = false;
    while (at < words.length && words[at] !== ")") {
      const word = words[at++]!;
      let narrowed: string[] | undefined;
      if (word === "-o" || word === "-or" || word === ",") {
        alternatives.push(names);
        names = inherited;
      } else if (word === "(") narrowed = readGroup(names);
      else if (word === "-name" || word === "-iname") narrowed = [words[at++] ?? "*"];
      else if (word === "-path" && /^\*\/[^/]+(\/?\*)?$/.test(words[at] ?? ""))
        narrowed = [words[at++]!.split("/")[1]!];
      // Removing what is empty loses nothing.
      else if (word === "-empty") narrowed = [];
      else if (TAKES_VALUE.test(word)) at++;
      else if (word === "-delete") search.deleted.push(...paths(names));
      else if (word === "-print" || word === "-print0") search.printed.push(...paths(names));
      else if (EXEC.test(word)) {
        const command: string[] = [];
        const isEnd = () => at >= words.length || words[at] === ";" || (words[at] === "+" && words[at - 1] === "{}");
        while (!isEnd()) command.push(words[at++]!);
        const filled = paths(names).map((path) => command.map((part) => part.replaceAll("{}", () => path)));
        search.commands.push(...(filled.length > 0 ? filled : [command.filter((part) => part !== "{}")]));
      }
      acted ||= /^-(delete|print0?)$/.test(word) || EXEC.test(word);
      if (narrowed && !negated && names?.length !== 0) names = narrowed;
      negated = word === "!" || word === "-not" ? !negated : false;
    }
    at++;
    alternatives.push(names);
    return alternatives.every((alternative) => alternative !== undefined) ? alternatives.flat() : undefined;
  }

  const names = readGroup();
  if (!acted) search.printed = paths(names);
  return search;
}
