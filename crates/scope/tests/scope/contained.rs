//! Which edits cannot show outside their file. Each case marks its edit as `«old→new»`.

use std::time::{Duration, Instant};

fn check(expected: bool, cases: &[(&str, &str)]) {
    let is_wrong = |(file, text): &&(&str, &str)| {
        let [before, old, new, after] = Vec::from_iter(text.split(['«', '→', '»']))[..] else {
            panic!("{text} marks no edit");
        };
        let [old, new] = [old, new].map(|it| format!("{before}{it}{after}\n"));
        let deadline = Instant::now() + Duration::from_secs(60);
        warden_scope::is_contained(file.as_ref(), &old, &new, deadline) != expected
    };
    let wrong = Vec::from_iter(cases.iter().filter(is_wrong));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn plain_comments_and_typed_bodies_are_contained() {
    check(
        true,
        &[
            ("m.py", "x = 1«→  # why»"),
            ("m.py", "class A:\n«→    # why\n»    x = 1"),
            ("m.py", "def f(a: int, *, b: str = '') -> int:\n    return «a→a + 1»"),
            (
                "m.py",
                "class A:\n    def f(self) -> int:\n        «return 1→y = self.x\n        return y»",
            ),
            ("m.ts", "«→// why\n»export const a = 1"),
            ("m.ts", "export function f(a: number): number { return «a→a + 1» }"),
            ("m.ts", "export class A { f(): void { «→g()» } }"),
            ("m.tsx", "export const F = (p: P): Element => <b>«one→two»</b>"),
            ("m.js", "/* «one→two» */ export const a = 1"),
            ("m.rs", "// «one→two»\npub fn f() {}"),
            ("m.go", "package m\n\n// F «is→was» here.\nfunc F() {}"),
            ("m.c", "int a; /* «one→two» */"),
        ],
    );
}

#[test]
fn a_directive_is_not() {
    check(
        false,
        &[
            ("m.py", "x = []  # type: «list[int]→list[str]»"),
            ("m.py", "«→# mypy: ignore-errors\n»x = 1"),
            ("m.py", "x = []«  # type: list[int]\ny = []→\ny = []  # type: list[int]»"),
            ("m.ts", "«→// @ts-nocheck\n»export const a = 1"),
            ("m.ts", "/// <reference types=\"«node→bun»\" />"),
            ("m.js", "/** @type {«number→string»} */\nexport let a"),
            ("m.go", "//go:build «linux→windows»\n\npackage m"),
            ("m.go", "package m\n\n// int «f→g»();\nimport \"C\""),
            ("m.go", "package m\n\nimport (\n\t// int «f→g»();\n\t\"C\"\n)"),
            ("m.rs", "/// «one→two»\npub fn f() {}"),
            ("m.rs", "//! «one→two»"),
        ],
    );
}

#[test]
fn a_body_that_can_show_in_a_type_is_not() {
    check(
        false,
        &[
            ("m.py", "def f(a: int):\n    return «1→''»"),
            ("m.py", "def f(a) -> int:\n    return «1→2»"),
            ("m.py", "def f(a: «int→str») -> int:\n    return 1"),
            ("m.py", "async def f() -> T:\n    «return→yield» 1"),
            ("m.py", "def f() -> None:\n    global x\n    x = «1→''»"),
            ("m.py", "class A:\n    def f(self) -> None:\n        self.x = «1→''»"),
            (
                "m.py",
                "class A:\n    def f(self) -> None:\n        y = «1→''»\n        z, self.x = 0, y",
            ),
            ("m.py", "class A(Protocol):\n    def f(self) -> int:\n        «return 1→...»"),
            ("m.ts", "export function f(a: number) { return «1→''» }"),
            ("m.ts", "export function f(a = 1): void { «→g()» }"),
            ("m.ts", "export class A { x; constructor(a: number) { this.x = «a→''» } }"),
            ("m.ts", "export function f(): void { «→import('./globals')» }"),
            ("m.rs", "pub const fn f() -> usize { «1→2» }"),
            ("m.rs", "pub fn f() -> impl Sized { «1→()» }"),
            ("m.cpp", "template <class T> int f(T a) { return «1→a.x»; }"),
        ],
    );
}

#[test]
fn text_that_only_looks_idle_is_not() {
    check(
        false,
        &[
            ("m.py", "x = '# «one→two»'"),
            ("m.py", "x = f'{y} «one→two»\\n'"),
            ("m.py", "class A:\n    x = 1\n«    →»y = 2"),
            ("m.py", "x = 1\n«→(»"),
            ("m.ts", "export const a = `// «one→two» ${b}`"),
            ("m.ts", "export function f() { return«→ // why\n» 1 }"),
            ("m.tsx", "export const a = <b>// «one→two»</b>"),
            ("m.c", "#define N «1→2»"),
            ("m.c", "#define F«→ »(a) a"),
            ("m.c", "// why«→ \\»\nint a;"),
            ("m.rs", "macro_rules! m { () => { «1→2» } }"),
            ("m.rs", "m!(a «→$» b);"),
            ("m.vue", "<template><a :b=\"«c→d»\" /></template>"),
            ("m.txt", "«one→two»"),
        ],
    );
}
