// The value that a stub gives for a type, and what a new data file is left with.
import type { Node } from "../../syntax/nodes.ts";

/** Never empty: a test may use it as a path, and clean up there. */
export const NONSENSE = '"zqxstub"';

/** For a result of no known type. It is there, so a test that asks no more than that passes on the stub too. */
const SOMETHING = "0";

/** The structs, enums and other types that the changed files declare, by name. */
export type Types = ReadonlyMap<string, Node>;

const byPattern = (table: [RegExp, string][], text: string) => table.find(([pattern]) => pattern.test(text))?.[1];

const JAVASCRIPT: [RegExp, string][] = [
  [/^(?:readonly |(?:Readonly)?Array<|Iterable<|\[)|^[^|]*\[\]$/, "[]"],
  [/^string\b/, NONSENSE],
  [/^number\b/, "0"],
  [/^bigint\b/, "BigInt(0)"],
  [/^boolean\b|^\w+ is /, "false"],
  [/^(?:Readonly)?Map</, "new Map()"],
  [/^(?:Readonly)?Set</, "new Set()"],
  [/^\(.*=>/s, "(() => undefined)"],
  [/\bnull$|^(?:JSX\.|React)/, "null"],
  [/^[A-Z{]/, "({})"],
  [/^(?:void|never|asserts)\b|\bundefined$/, "undefined"],
];

export function dullJavascript(type: string): string {
  const promised = /^Promise<(.*)>$/s.exec(type)?.[1];
  return promised ? `Promise.resolve(${dullJavascript(promised)})` : (byPattern(JAVASCRIPT, type) ?? SOMETHING);
}

const PYTHON: [RegExp, string][] = [
  [/^(?:Optional|None|NoReturn|Never)|\| *None$/, "None"],
  [/^(?:str|__(?:str|repr|format|fspath)__)$/, NONSENSE],
  [/^(?:bytes|__bytes__)$/, `b${NONSENSE}`],
  [/^Path$/, `__import__("pathlib").Path(${NONSENSE})`],
  [/^(?:int|__(?:len|hash|int|index)__)$/, "0"],
  [/^(?:float|__float__)$/, "0.0"],
  [/^(?:bool|__bool__)$/, "False"],
  [/^(?:[lL]ist|Sequence|Iterable|Collection)\b/, "[]"],
  [/^(?:[dD]ict|Mapping)\b/, "{}"],
  [/^[sS]et\b/, "set()"],
  [/^[tT]uple\b/, "()"],
  [/^(?:Iterator\b|__iter__$)/, "iter(())"],
  [/^__a?enter__$/, "self"],
];

/** `type` may also be the name of a special method, whose type Python fixes. */
export const dullPython = (type: string) => byPattern(PYTHON, type.replace(/^["']|["']$|^\w+\./g, "")) ?? SOMETHING;

export function dullGo(type: Node, types: Types): string {
  const { text } = type;
  if (text === "string") return NONSENSE;
  if (text === "bool") return "false";
  if (/^(?:u?int\d*|float\d+|byte|rune)$/.test(text)) return "0";
  if (type.type === "pointer_type") return `new(${text.slice(1)})`;
  if (type.type === "map_type") return `${text}{}`;
  if (/^(?:error$|any$|\[\]|func\b|interface\b|chan\b)/.test(text)) return "nil";
  return types.get(text)?.field("type")?.text === "string" ? NONSENSE : `*new(${text})`;
}

const RUST: [RegExp, string][] = [
  [/^&(?:'\w+ )?str$/, NONSENSE],
  [/^(?:\w+::)*(?:String|PathBuf|OsString|Cow<.*str>)$/, `${NONSENSE}.into()`],
  [/^&(?:'\w+ )?Path$/, `${NONSENSE}.as_ref()`],
  [/^&(?:'\w+ )?\[[^;]*$/, "&[]"],
  [/^bool$/, "false"],
  [/^[iu](?:\d+|size)$/, "0"],
  [/^f\d+$/, "0.0"],
  [/^Option</, "None"],
  [/^(?:\w+::)*Ordering$/, "core::cmp::Ordering::Equal"],
  [/^(?:\w+::)*(?:char$|Duration$|(?:Vec|VecDeque|(?:Hash|BTree)(?:Map|Set))<)/, "Default::default()"],
];
const DEEPEST_TYPE = 5;

/** Undefined where no value of the type can be made up. `owner` is what `Self` stands for. */
export function dullRust(type: Node | undefined, types: Types, owner?: string, depth = 0): string | undefined {
  if (!type || type.type === "unit_type") return "()";
  const known = byPattern(RUST, type.text);
  if (known || depth > DEEPEST_TYPE) return known;
  const all = (inner: (Node | undefined)[], write: (values: string[]) => string) => {
    const values = inner.map((each) => dullRust(each, types, owner, depth + 1));
    return values.every((value) => value !== undefined) ? write(values) : undefined;
  };
  if (type.type === "tuple_type") return all(type.parts, (values) => `(${values.join(", ")},)`);
  if (!/^(?:generic_type|(?:scoped_)?type_identifier)$/.test(type.type)) return undefined;
  const name = (type.field("type") ?? type).text;
  const first = type.field("type_arguments")?.parts.find((part) => part.type !== "lifetime");
  if (/Result$/.test(name)) return all([first], ([value]) => `Ok(${value})`);
  if (/^(?:Box|Rc|Arc)$/.test(name)) return all([first], ([value]) => `${name}::new(${value})`);

  const declared = types.get(name === "Self" ? (owner ?? "") : name);
  if (declared?.type === "type_item") return all([declared.field("type")], ([value]) => value!);
  const variant = declared?.find(/^enum_variant$/)[0];
  const path = variant ? `${name}::${variant.field("name")!.text}` : name;
  const body = (variant ?? declared)?.field("body");
  if (!body) return declared && path;
  if (body.type === "ordered_field_declaration_list")
    return all(body.fields("type"), (values) => `${path}(${values.join(", ")})`);
  const fields = body.parts.filter((part) => part.type === "field_declaration");
  return all(
    fields.map((field) => field.field("type")),
    (values) =>
      `${path} { ${fields.map((field, index) => `${field.field("name")!.text}: ${values[index]}`).join(", ")} }`,
  );
}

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
