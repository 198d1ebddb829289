/** A node of a syntax tree. It is plain data, where tree-sitter's own nodes must be freed by hand. */
export class Node {
  readonly children: Node[] = [];

  constructor(
    /** The text of the whole file. */
    readonly source: string,
    readonly type: string,
    readonly start: number,
    readonly end: number,
    /** False for keywords and punctuation. */
    readonly isNamed: boolean,
    /** What the grammar calls its place in the parent. */
    readonly role: string | null,
    readonly parent: Node | undefined,
  ) {}

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get isComment(): boolean {
    return /^(?:line_|block_|html_)?comment$/.test(this.type);
  }

  /** The children that are neither punctuation nor comments. */
  get parts(): Node[] {
    return this.children.filter((child) => child.isNamed && !child.isComment);
  }

  field(role: string): Node | undefined {
    return this.children.find((child) => child.role === role);
  }

  fields(role: string): Node[] {
    return this.children.filter((child) => child.role === role && child.isNamed);
  }

  child(type: string): Node | undefined {
    return this.children.find((child) => child.type === type);
  }

  /** In file order, itself included. It does not look inside a node for which `stopsAt` holds. */
  find(type: RegExp, stopsAt?: (node: Node) => boolean): Node[] {
    const found: Node[] = [];
    const visit = (node: Node) => {
      if (node.isNamed && type.test(node.type)) found.push(node);
      if (!stopsAt?.(node)) node.children.forEach(visit);
    };
    visit(this);
    return found;
  }

  /** The nearest node of that type around it. */
  inside(type: RegExp): Node | undefined {
    return this.parent && (type.test(this.parent.type) ? this.parent : this.parent.inside(type));
  }
}

/** Every name that the code declares or uses. */
export const identifiersIn = (node: Node) => new Set(node.find(/identifier(?:_pattern)?$/).map(({ text }) => text));

/** The blanks at the start of the line on which a node starts. */
export function indentOf({ source, start }: Node): string {
  return /^[ \t]*/.exec(source.slice(source.lastIndexOf("\n", start) + 1, start))![0];
}
