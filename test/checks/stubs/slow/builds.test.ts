import { spawnSync } from "node:child_process";
import { ESLint } from "eslint";
import js from "@eslint/js";
import ts from "typescript";
import { expect, it } from "vitest";
import { oldProduct } from "../../../../extensions/checks/proof/stubs/old-product.ts";
import { scratch } from "../../../support/scratch.ts";

const has = (command) => spawnSync(command, { shell: true }).status === 0;
const stubbed = async (path, before, after) => (await oldProduct([{ path, before, after }])).strict.get(path);

it.each([
  ["leaves a helper unused", "export const f = () => 1;\n", "const g = (n) => n;\nexport const f = () => g(2);\n"],
  ["has nothing to silence", undefined, "export function f(n) {\n  return n;\n}\n"],
])("ESLint passes a stub that %s", async (_, before, after) => {
  const linterOptions = { reportUnusedDisableDirectives: "error" };
  const overrideConfig = [js.configs.recommended, { linterOptions, rules: { "no-empty-function": "error" } }];
  const eslint = new ESLint({ overrideConfigFile: true, overrideConfig });
  const [{ messages }] = await eslint.lintText(await stubbed("a.js", before, after));
  expect(messages).toEqual([]);
});

it("strict TypeScript passes a test of new names and parameters", async () => {
  const project = scratch({
    "a.ts": await stubbed(
      "a.ts",
      "export interface Order { id: number }\nexport function label(order: Order) { return `${order.id}`; }\n",
      `export interface Order { id: number; name?: string }
       export function label(order: Order, loud = false) { return loud ? "!" : order.name ?? ""; }
       export function names(orders: Order[]) { return orders.map((order) => label(order)); }`,
    ),
    "a.test.ts": `import { label, names } from "./a";
      label({ id: 1, name: "a" }, true);
      names([]).map((name) => name.length);`,
  });
  const options = { strict: true, noUnusedLocals: true, noUnusedParameters: true, types: [], lib: ["lib.es5.d.ts"] };
  const program = ts.createProgram([project.path("a.test.ts")], options);
  expect(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText)).toEqual([]);
});

it.skipIf(!has("go version"))("go vet passes a new field, parameter, method and import", async () => {
  const before = `package a

type Cart struct {
	n int
}

func price(n int) int { return n }

func Total(c Cart) int { return price(c.n) }
`;
  const after = `package a

import (
	"math"
	"strconv"
)

type Cart struct {
	n   int
	off float64
}

func price(n int, off float64) int { return n - int(math.Round(off)) }

func Total(c Cart) int { return price(c.n, c.off) }

func (c *Cart) Label() (string, error) {
	return strconv.Itoa(c.n), nil
}
`;
  const project = scratch({
    "go.mod": "module a\n",
    "a.go": await stubbed("a.go", before, after),
    "use.go": "package a\n\nvar _ = price(1, Cart{off: 1}.off)\nvar _, _ = new(Cart).Label()\n",
  });
  const { stderr, status } = spawnSync("go", ["vet"], { cwd: project.path("."), encoding: "utf8" });
  expect({ stderr, status }).toEqual({ stderr: "", status: 0 });
});

it.skipIf(!has("rustc --version"))("rustc passes a new field, variant, parameter and trait method", async () => {
  const before = `//! Shapes.
#![deny(warnings)]
pub enum Kind { Dot, Line(u8) }
pub struct Shape { pub kind: Kind }
pub trait Sized2 { fn size(&self) -> u8; }
impl Sized2 for Shape {
    fn size(&self) -> u8 { match self.kind { Kind::Dot => 0, Kind::Line(n) => scale(n) } }
}
fn scale(n: u8) -> u8 { n }
pub fn dot() -> Shape { Shape { kind: Kind::Dot } }
`;
  const after = `//! Shapes.
#![deny(warnings)]
use std::cmp::max;
#[derive(Debug, PartialEq)]
pub enum Kind { Dot, Line(u8), Square }
pub struct Shape { pub kind: Kind, pub name: String }
pub trait Sized2 { fn size(&self) -> u8; fn label(&self) -> Result<String, u8>; }
impl Sized2 for Shape {
    fn size(&self) -> u8 { match self.kind { Kind::Dot => 0, Kind::Line(n) => scale(n, 2), Kind::Square => 4 } }
    fn label(&self) -> Result<String, u8> { Ok(self.name.clone()) }
}
fn scale(n: u8, by: u8) -> u8 { max(n, by) }
pub fn dot() -> Shape { Shape { kind: Kind::Dot, name: "dot".into() } }
pub fn square() -> Shape { Shape { kind: Kind::Square, name: "square".into() } }
#[test]
fn is_old() {
    assert_eq!(square().kind, Kind::Dot);
    assert_eq!(square().label(), Ok("zqxstub".into()));
    assert_eq!(Shape { kind: Kind::Square, name: "".into() }.size(), 0);
    assert_eq!(scale(1, 2), 1);
}
`;
  const project = scratch({ "lib.rs": await stubbed("src/lib.rs", before, after) });
  const options = { cwd: project.path("."), encoding: "utf8", shell: true };
  const { stderr, stdout } = spawnSync("rustc --edition 2021 --test lib.rs && ./lib", options);
  expect(stderr).toBe("");
  expect(stdout).toContain("1 passed");
});

it("strict TypeScript passes new methods of an old subclass, and they keep their types", async () => {
  const bag = (members) => `export class Bag extends Map<string, number> {\n${members}\n}\n`;
  const calls = 'export const one = parseFloat("1") + 1;\n';
  const added = "override get(key: string) { return super.get(key); }\nnames() { return Array.from(this.keys()); }";
  const project = scratch({
    "a.ts": await stubbed("a.ts", bag(""), bag(added)),
    "b.ts": await stubbed("b.ts", calls, `${calls}function parseFloat(text: string) { return +text; }`),
    "a.test.ts": 'import { Bag } from "./a";\nnew Bag().names().map((name) => name.length);',
  });
  const options = { strict: true, types: [], lib: ["lib.es2015.d.ts"] };
  const program = ts.createProgram([project.path("a.test.ts"), project.path("b.ts")], options);
  expect(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText)).toEqual([]);
});

it("Python's stubs hide neither what an old class inherited nor a builtin that the old code called", async () => {
  const before = "def least(items):\n    return sorted(items)[0]\n\nclass Bag(dict, metaclass=type):\n    pass\n";
  const after = `${before}
    def get(self, key):
        return "new"

    @property
    def first(self):
        return "new"

    @first.setter
    def first(self, value):
        print(value)

def sorted(items):
    return ["new"]
`;
  const project = scratch({ "a.py": await stubbed("a.py", before, after) });
  const said = project.sh(`python3 -c 'import a; print(a.Bag(x=1).get("x"), a.Bag().first, a.least([3, 2]))'`);
  expect(said).toBe("1 zqxstub 2\n");
});

it.skipIf(!has("go version"))("Go's stubs hide neither a method of an embedded field nor a builtin", async () => {
  const before = `package main

import (
	"fmt"
	"strings"
)

type Note struct {
	strings.Builder
}

func main() {
	note := Note{}
	note.WriteString("old")
	note.Grow(1)
	fmt.Println(note.String(), note.Len(), max(1, 2))
}
`;
  const after = `${before}
func (n *Note) WriteString(text string) (int, error) {
	return 0, nil
}

func (*Note) Grow(by int) {
	panic(by)
}

func (n *Note) Len() int {
	return 9
}

func (n *Note) Join(parts ...string) string {
	return "new"
}

func (n *Note) Same(strings *strings.Builder) bool {
	return true
}

func max(a, b int) int {
	return 9
}
`;
  const project = scratch({
    "go.mod": "module a\ngo 1.21\n",
    "a.go": await stubbed("a.go", before, after),
    "use.go": 'package main\n\nimport "fmt"\n\nfunc init() { fmt.Println(new(Note).Join("a")) }\n',
  });
  const options = { cwd: project.path("."), encoding: "utf8", shell: true };
  const { stderr, stdout } = spawnSync("gofmt -d . && go vet && go run .", options);
  expect({ stderr, stdout }).toEqual({ stderr: "", stdout: "zqxstub\nold 3 2\n" });
});

it.skipIf(!has("rustc --version")).each(["strict", "mild"])("Rust's %s stubs keep a trait's default", async (kind) => {
  const source = (method, last) => `struct Two(u8);
impl Iterator for Two {
    type Item = u8;
    fn next(&mut self) -> Option<u8> { self.0 += 1; (self.0 <= ${last}).then_some(1) }
    ${method}
}
fn main() { println!("{}", Two(0).count()); }
`;
  const change = { path: "main.rs", before: source("", "2"), after: source("fn count(self) -> usize { 9 }", "1 + 1") };
  const project = scratch({ "main.rs": (await oldProduct([change]))[kind].get("main.rs") });
  const options = { cwd: project.path("."), encoding: "utf8", shell: true };
  const { stderr, stdout } = spawnSync("rustc --edition 2021 main.rs && ./main", options);
  expect({ stderr, stdout }).toEqual({ stderr: "", stdout: "2\n" });
});
