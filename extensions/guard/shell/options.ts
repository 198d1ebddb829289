export interface Options {
  operands: string[];
  /** How many operands stand before `--`. Undefined without one. */
  dashes?: number;
  /** Whether any of these space-separated flags is given, alone, in a cluster or abbreviated. */
  has(flags: string): boolean;
  values(flags: string): string[];
}

/**
 * Reads arguments the way getopt and git do. `valued` lists the flags that take a value.
 * With `leading`, options end at the first operand, as they do for a program that starts another.
 */
export function readOptions(args: readonly string[], valued = "", { leading = false } = {}): Options {
  const given: { flag: string; value?: string }[] = [];
  const takesValue = valued.split(" ");
  let operands: string[] = [];
  let dashes: number | undefined;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]!;
    const isOperand = !arg.startsWith("-") || arg === "-";
    if (arg === "--" || (isOperand && leading)) {
      if (arg === "--") dashes = operands.length;
      operands = operands.concat(args.slice(isOperand ? at : at + 1));
      break;
    }
    if (isOperand) operands.push(arg);
    else if (arg.startsWith("--")) {
      const equals = arg.indexOf("=");
      if (equals > 0) given.push({ flag: arg.slice(0, equals), value: arg.slice(equals + 1) });
      else given.push({ flag: arg, value: takesValue.includes(arg) ? args[++at] : undefined });
    } else {
      for (let letter = 1; letter < arg.length; letter++) {
        const flag = `-${arg[letter]}`;
        const isValued = takesValue.includes(flag);
        given.push({ flag, value: isValued ? arg.slice(letter + 1) || args[++at] : undefined });
        if (isValued) break;
      }
    }
  }
  const find = (flags: string) =>
    given.filter(({ flag }) =>
      flags.split(" ").some((known) => known === flag || (flag.length > 2 && known.startsWith(flag))),
    );
  return {
    operands,
    dashes,
    has: (flags) => find(flags).length > 0,
    values: (flags) => find(flags).flatMap(({ value }) => value ?? []),
  };
}

/** Picks some of a program's arguments. */
export type Picker = (args: string[]) => string[];

export function operandsOf(valued = ""): Picker {
  return (args) => readOptions(args, valued).operands;
}

export function valuesOfFlags(flags: string): Picker {
  return (args) => readOptions(args, flags).values(flags);
}
