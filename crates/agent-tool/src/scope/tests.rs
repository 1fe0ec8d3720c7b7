use std::fs;
use std::time::Duration;

use Dependents::{C, Mentions, Python, Typescript};
use proptest::prelude::*;

use super::*;

/// Writes the files of `fixture`, each after a line `//- name`, with `«old→new»` at each edit. A
/// name that starts with `+` is created by the edit, and one with `-` deleted.
fn scope(kind: Dependents, fixture: &str, time: Duration) -> (Vec<String>, Scope) {
    let root = tempfile::tempdir().expect("a temporary folder");
    let (mut changes, mut paths) = (Vec::new(), Vec::new());
    for file in fixture.split("//- ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        let path = root.path().join(name.trim_start_matches(['+', '-']));
        let [old, new] = [('+', 0), ('-', 1)].map(|(absent, side)| {
            let pieces = text.split(['«', '»']);
            let text: String = pieces.map(|it| it.split('→').nth(side).unwrap_or(it)).collect();
            (!name.starts_with(absent)).then(|| Arc::<str>::from(text))
        });
        if let Some(text) = &new {
            fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
            fs::write(&path, &**text).expect("a new file");
        }
        paths.extend((!name.ends_with(".json")).then(|| path.clone()));
        changes.extend((old != new).then_some(Change { path, old, new }));
    }
    let mut index = WordIndex::default();
    index.update(paths);
    let scope = dependents(kind, &changes, &mut index, Instant::now() + time);
    let relative = scope.files.iter().flat_map(|it| it.strip_prefix(root.path()));
    let names = relative.map(|it| it.to_string_lossy().replace('\\', "/"));
    (names.collect(), scope)
}

const AMPLE: Duration = Duration::from_secs(600);

/// The scope must be the files whose names hold `hit`, whatever the line ends.
#[track_caller]
fn check(kind: Dependents, fixture: &str) {
    let names = fixture.lines().filter_map(|line| line.strip_prefix("//- "));
    let mut expected: Vec<_> = names.filter(|name| name.contains("hit")).collect();
    expected.sort_unstable();
    let saved_on_windows = fixture.lines().map(|line| match line.starts_with("//- ") {
        true => format!("{line}\n\u{feff}"),
        false => format!("{line}\r\n"),
    });
    for fixture in [fixture.to_owned(), saved_on_windows.collect()] {
        let (mut files, scope) = scope(kind, &fixture, AMPLE);
        files.sort_unstable();
        assert_eq!(files, expected, "{fixture}");
        assert!(scope.complete);
    }
}

/// Checks whether each edit to `changed` reaches the file that holds `user`.
#[track_caller]
fn check_each(kind: Dependents, changed: &str, user: &str, reach: &[&str], stay: &[&str]) {
    let extension = word::extension(changed.as_ref());
    for (edits, name) in [(reach, "hit"), (stay, "spared")] {
        for edit in edits {
            let fixture = format!("//- {changed}\n{edit}\n//- {name}.{extension}\n{user}\n");
            check(kind, &fixture);
        }
    }
}

#[test]
fn python_surfaces() {
    let reach = [
        "def f(a«→, b») -> int: return 1",
        "def «f→g»() -> int: ...",
        "def f():\n  return «1→''»",
        "async def f() -> X:\n  «return→yield» 1",
        "«→@cache\n»def f() -> int: return 1",
        "class f:\n  def m(self) -> None:\n    a = «1→''»\n    self.x = a",
        "class f:\n  def m(self) -> None:\n    for self.x in «a→b»: pass",
        "class f:\n  x: Final\n  def __init__(self) -> None:\n    self.x = «1→''»",
        "class f:\n  x: int\n  def m(self) -> None:\n    self.x: «int→str» = a",
        "class f:\n  x: int\n  class B:\n    def m(self) -> None:\n      self.x = «1→''»",
        "class f:\n  def m(self) -> None:\n    x: int\n    self.x = «1→''»",
        "class f:\n  def a(self) -> int: return 1\n«  →»def b(self): pass",
        "f = None\ndef g() -> None:\n  global f\n  f = «1→''»",
        "class A: x: «int→str»\ndef f() -> 'list[A]': ...",
        "if «A→B»:\n  pass\nelse:\n  f = 1",
        "try:\n  from «a→b» import f\nexcept E: pass",
        "a, (b, f) = «x→y»",
        "type f[T] = «int→str»",
        "from «a→b» import *",
        "__all__ = [«'f'→»]\nf = 1",
        "def f() -> int:\n  return «1→(1»",
    ];
    let stay = [
        "def f() -> int:\n  return «1→2»",
        "def f():\n  '''«a→b»'''\n  return 1  # «c→d»",
        "class f:\n  def m(self) -> None:\n    self.x.y = «1→2»",
        "class f:\n  x: int = 0\n  def m(self) -> None:\n    self.x = «1→2»",
        "class f:\n  @property\n  def x(self) -> int: ...\n  def m(self) -> None:\n    self.x = «1→2»",
        "class f:\n  def a(self) -> None:\n    self.x: int = 0\n  def m(self) -> None:\n    self.x = «1→2»",
        "def g(«→a»): pass\ndef f() -> int: return g()",
        "__all__ = ['f', 'g']\nf = 1\ng = «1→2»",
    ];
    check_each(Python, "m.py", "from m import f", &reach, &stay);
}

#[test]
fn python_imports() {
    check(
        Python,
        "//- pkg/core.pyi\nclass Box:\n  «size→length»: int\nother = 1
//- pkg/hit/__init__.py\nfrom ..core import Box as Crate
//- pkg/hit/dots.py\nfrom . import Crate\ndef make() -> Crate: ...\ndef count() -> int: return Crate()
//- hit_indirect.py\nfrom pkg.hit.dots import make\nmake().size
//- sealed.py\nfrom pkg.hit.dots import count
//- hit_star.py\nfrom pkg.core import *
//- hit_through_star.py\nimport hit_star as s\ns.Box
//- hit_dotted.py\nimport pkg.core\npkg.core.Box
//- hit_nested.py\ndef f() -> None:\n  from pkg import core as c\n  c.Box
//- passes_on.py\nimport pkg.core as inner
//- hit_passed_on.py\nfrom passes_on import inner\ninner.Box
//- other_name.py\nfrom pkg import core\ncore.other
//- own_box.py\nclass Box: pass\ncore = Box()",
    );
    check(
        Python,
        "//- -pkg/old.py\n//- +pkg/new.py\n//- hit_a.py\nimport pkg.old
//- hit_b.py\nfrom pkg import new\n//- prose.py\n# old and new",
    );
}

#[test]
fn typescript_surfaces() {
    let reach = [
        "export function f(a«→, b»): void {}",
        "«export →»function f() {}\nexport {}",
        "export function f() { return «1→''» }",
        "export function f(): { a: «1→2» } { return x }",
        "export function f(): () => { a: «1→2» } { return x }",
        "export const a = 1, f = c ? g(1) : x => { return «1→''» }",
        "export const { a: [f] } = «x→y»",
        "export class f { a(): void\n a(x?) { return «1→''» } }",
        "export class f { constructor() { this.x = «1→''» } }",
        "@D({})\nexport class f { x = «1→''» }",
        "type A = «1→2»\nconst g = (a: A) => a\nexport { g as f }",
        "const a = [] as const\nexport const enum f { «A→B» }",
        "export type f =\n  | 1\n  | «2→3»",
        "export { «a→b» as f } from './x'",
        "«export * from './x'→export {}»",
        "export function f(): void { «→{» }",
    ];
    let stay = [
        "export function f<T>(a: T): Map<T, { a: 1 }> { return «1→2» }",
        "/** «a→b» */ export const f = async (): Promise<void> => { «a→b» }",
        "export const f: F = () => «1→2»",
        "export class f { get a(): 1[] { return «1→2» } }",
        "export function f(): void { /[/{']/.test(`}${`${«a→b»}`}(`) / 2 }",
        "export function f(): E { return <a b={1} />, <p>don't {«a→b»}</p> }",
        "function g(«→a») {}\nexport function f(): void { g() }",
        "export const g = «1→2»\nexport const f = 1",
    ];
    check_each(Typescript, "m.tsx", "import { f } from './m.js'", &reach, &stay);
    let reach = [
        "/** @param {«A→B»} a */\nexports.f = function (a) {}",
        "function f(«→a») {}\nmodule.exports = { f }",
    ];
    let stay = ["exports.f = 1 // «a→b»"];
    check_each(Typescript, "m.js", "const { f } = require('./m')", &reach, &stay);
}

#[test]
fn typescript_imports() {
    check(
        Typescript,
        r#"//- src/my-box.ts
export default class Box { «size→length» = 1 }
export const made = new Box(), also = 1
export const other = 1
//- tsconfig.json
{ "compilerOptions": { "paths": { "@crate": ["src/my-box.ts"] } } }
//- src/hit/index.ts
export * from '../my-box'
//- src/hit/a/dots.ts
import { made as m } from '..'
export const wrap = () => m
const hidden = m
//- hit_indirect.ts
import { wrap } from './src/hit/a/dots'
//- hit_default.ts
import type Anything from '~/my-box'
//- hit_alias.ts
import Anything from '@crate'
//- hit_package.ts
import { made } from 'some-package'
//- hit_namespace.ts
import * as all from './src/my-box'
export { all }
//- hit_through_namespace.ts
import { all } from './hit_namespace'
//- hit_dynamic.ts
export async function f(): Promise<void> { await import(/* lazy */ "./src/my-box") }
//- other_name.ts
import * as all from './src/my-box'
all.other
//- own_name.ts
import React from 'react'
export const made = 1, hidden = 2"#,
    );
    check(
        Typescript,
        "//- a.ts\nexport {}\ndeclare global { interface Window { «tool→kit»: 1 } }
//- b.d.ts\ndeclare const VERSION: «1→2»\ndeclare module 'ext' { export default «1→2» }
//- -gone.ts\n//- hit_a.ts\nwindow.tool\n//- hit_b.ts\nexport const v = VERSION
//- hit_c.ts\nimport e from 'ext'\n//- hit_d.ts\nimport './gone'\n//- spared.ts\nwindow.name",
    );
}

#[test]
fn c_surfaces() {
    let reach = [
        "API int (f) (State *L«→, int n»);",
        "API Number (f) («void→int»);",
        "typedef int (*f)(«void→int»);",
        "extern «int→long» a, f[3];",
        "extern «int→long» f UNUSED;",
        "enum { a«→, b», f };",
        "struct s { «int→long» x; };\ntypedef struct s t;\nt *f(void);",
        "#define A «1→2»\n#if A\n#else\nint f(void);\n#endif",
        "#define f«→ »(x) \\\n  x",
        "int get_«a→b»(void);\n#define f(x) get_##x()",
        "«#include <stdio.h>→»",
        "DECLARE(«a→b»);",
        "namespace n { int «a→b»; }",
        "int g(void)«;→»",
    ];
    let stay = [
        "int f(void); /* «a→b» */",
        "static inline int f(void) { return «1→2»; }",
        "#ifndef H\n#define H\nextern \"C\" {\nAPI T (g) (T *a«→, int b»);\nT f(T);\n}\n#endif",
        "int «a→b»(void);\n#define f(x) get_##x()",
    ];
    let user = "#include <lib/my-lib.h>\nint x = f(1);";
    check_each(C, "my-lib.h", user, &reach, &stay);
}

#[test]
fn c_includes() {
    check(
        C,
        "//- a.h\ntypedef «int→long» T;\n//- b.h\n#include \"a.h\"\n//- leans_on_a.h\nT get(void);
//- hit.c\n#include \"b.h\"\n#include \"leans_on_a.h\"\nint x = get();
//- spared.c\n#include \"b.h\"\n//- own.c\ntypedef int T;",
    );
    check(C, "//- a.c\nint f(«→int a») {}\n//- b.c\nint x = f();");
    check(C, "//- -a.h\n//- hit.h\n#include \"a.h\"\n//- hit.c\n#include \"hit.h\"");
}

#[test]
fn other_languages_follow_the_words_around_the_edit() {
    let fixture = "//- shapes.rb\ndef area(\n  «w→width»\n)\nend\ndef far() end
//- hit_a.rb\narea(1)\n//- hit_b.rb\nrequire 'shapes'\n//- spared.rb\nfar";
    check(Mentions, fixture);
    assert!(scope(Dependents::Workspace, fixture, AMPLE).0.is_empty());
}

#[test]
fn users_of_the_changed_member_come_first() {
    let fixture = "//- m.py\nclass Box:\n  def grow(self«→, by») -> None: ...
//- a.py\nfrom m import Box\ndef make() -> Box: ...
//- b.py\nfrom a import make\n//- c.py\nfrom a import make\nmake().grow()";
    let (files, found) = scope(Python, fixture, AMPLE);
    assert_eq!(files[2], "b.py");
    assert_eq!(found.names, ["Box"]);
    assert!(!scope(Python, fixture, Duration::ZERO).1.complete);
}

#[test]
fn the_index_forgets_old_text() {
    let root = tempfile::tempdir().expect("a temporary folder");
    let [a, b] = ["a.py", "b.py"].map(|name| root.path().join(name));
    let mut index = WordIndex::default();
    let many: String = (0..40_000).map(|n| format!("w{n} ")).collect();
    for (path, text) in [(&a, "one"), (&b, "one two"), (&a, &many), (&b, "three")] {
        fs::write(path, text).expect("a new file");
        index.update([path.clone()]);
    }
    let count = |index: &WordIndex, text| index.files_with(word::Word::of(text)).count();
    assert_eq!(["one", "two", "three", "w7"].map(|it| count(&index, it)), [0, 0, 1, 1]);
    fs::remove_file(&a).expect("a file to remove");
    index.update([a]);
    assert_eq!((count(&index, "w7"), index.len()), (0, 1));
}

const PIECES: &str = "def class import from export default as type const enum struct async for \
    declare global #define #if #endif ## ( ) [ ] { } ( ) { } < > : ; , . = => -> * @ ' \" ` ${ \
    / /** */ \\ é f m './m' \n \n \n\t";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn replacing_a_declaration_with_any_text_reaches_its_user(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split(' '))), 0..9)
    ) {
        let text = pieces.join(" ");
        for (kind, name, old, user) in [
            (Python, "m.py", "used = 1", "from m import used"),
            (Typescript, "m.js", "export let used", "import { used } from './m'"),
            (C, "m.h", "int used;", "#include \"m.h\"\nint x = used;"),
        ] {
            check_each(kind, name, user, &[&format!("«{old}→{text}»")], &[]);
        }
    }
}
