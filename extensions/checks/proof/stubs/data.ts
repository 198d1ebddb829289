/** What a new data file holds in the old product: nothing, in a form that still loads. */
export function emptiedData(path: string, text: string): string {
  if (/\.(?:json[c5]?|ya?ml)$/i.test(path)) {
    const firstValue = text.replace(/\/\*[^]*?\*\/|^\s*(?:#|\/\/|---|%).*/gm, "").trimStart();
    return /^(?:\[|-\s)/.test(firstValue) ? "[]\n" : "{}\n";
  }
  if (/\.[ct]sv$/i.test(path)) return /^.*\r?\n?/.exec(text)![0];
  const root = /\.(?:xml|svg)$/i.test(path)
    ? /<([a-z_][\w:.-]*)/i.exec(text.replace(/<!--[^]*?-->/g, ""))?.[1]
    : undefined;
  return root ? `<${root}/>\n` : "";
}
