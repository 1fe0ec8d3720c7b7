//! Where declarations begin and end. In each text, `«` and `»` mark the extent of `it`.

use std::path::Path;
use std::time::{Duration, Instant};

use warden_scope::{Extent, extents};

fn find(file: &str, text: &str) -> Extent {
    let all = extents(Path::new(file), text, Instant::now() + Duration::from_secs(300))
        .expect("an outline");
    let mut named = all.into_iter().filter(|it| it.name.eq_ignore_ascii_case("it"));
    named.next().unwrap_or_else(|| panic!("no `it` in {text}"))
}

#[test]
fn a_declaration_comes_with_all_that_is_attached() {
    for (file, marked, signature) in [
        (
            "a.py",
            "class A:\n«    # é\n    @x(\n        1)\n    def it(\n        self,\n    ) -> int:  # why\n        return 1\n»\n    b = 2\n",
            "def it(self) -> int",
        ),
        ("a.py", "def f():\n    pass\n    # of f\n«def it(): ...»", "def it()"),
        ("a.py", "#!/usr/bin/python\n«it = [\n  1,\n]  # noqa\n»", "it = ["),
        (
            "a.py",
            "# Licence.\n\n«@overload\ndef it(a: int): ...\n\n@t.overload\ndef it(a: str): ...\ndef it(a): pass\n»def it(): pass\n",
            "def it(a: int)",
        ),
        ("a.py", "class A:\n«    it = 1\n»", "it = 1"),
        ("a.py", "# pyright: strict\n«# Why.\nit = 1\n»", "it = 1"),
        ("a.py", "# coding=utf-8\n«it = 1\n»", "it = 1"),
        ("a.js", "//@ts-check\n«function it() {}\n»", "function it()"),
        ("a.js", "/**\n * @jest-environment jsdom\n */\n«function it() {}\n»", "function it()"),
        (
            "a.ts",
            "/* eslint-disable */\n«// eslint-disable-next-line\nfunction it() {}\n»",
            "function it()",
        ),
        (
            "a.ts",
            "a();\n«/** é */\nexport const it = (a: 1) => {\n  b();\n};\n»",
            "export const it = (a: 1) =>",
        ),
        (
            "a.ts",
            "«export function it(a: 1): 1;\n// Two.\nexport function it(a: 2): 2;\nexport function it(a) {}\n»",
            "export function it(a: 1): 1",
        ),
        ("a.ts", "class A {\n  a = 1; // of a\n«  @x()\n  it(): void {}\n»}\n", "it(): void"),
        ("a.ts", "«const it = 1\n»;[a].map(f)\n", "const it = 1"),
        ("a.rs", "«/// Far.\n\nfn it() {}\n»", "fn it()"),
        ("a.ts", "interface A {\n«  it: 1;\n»}\n", "it: 1"),
        ("a.ts", "const a = 1, «it = 2»;\n", "it = 2"),
        (
            "a.ts",
            "«@x\nexport default class It<T> extends B {}\n»",
            "export default class It<T> extends B",
        ),
        (
            "a.vue",
            "<template/>\n<script setup>\n«// é\nfunction it() {}\n»</script>\n",
            "function it()",
        ),
        ("a.rs", "//! File.\n«/// é\n#[a]\n/// More.\n#[b(c)]\npub fn it() {}\n»", "pub fn it()"),
        ("a.rs", "impl A {\n«    // Why.\n    const IT: u8 = 1;\n»}\n", "const IT: u8 = 1"),
        ("a.rs", "struct A {\n«    #[a]\n    it: u8,\n»    b: u8,\n}\n", "it: u8"),
        ("a.go", "package a\n\n«// It.\ntype It struct {\n\ta int\n}\n»", "type It struct"),
        ("a.go", "package a\n\nvar (\n\ta = 1\n«\t// It.\n\tit = 2\n»)\n", "it = 2"),
        ("a.go", "package a\n\n«func (a *A) It() {\r\n}\r\n»", "func (a *A) It()"),
        ("a.c", "«/* é\n */\nstatic int\nit(void)\n{\n}\n»", "static int it(void)"),
        ("a.c", "«struct it {\n  int a;\n};\n»", "struct it"),
        ("a.c", "«typedef struct it {\n  int a;\n} other;\n»", "typedef struct it"),
        ("a.h", "«#define IT 1\n»\n#define B 2\n", "#define IT 1"),
        (
            "a.cpp",
            "«template <class T>\nT it(T a) { return a; }\n»",
            "template <class T> T it(T a)",
        ),
        ("A.java", "class A {\n«  /** é */\n  @B\n  void it() {}\n»}\n", "@B void it()"),
        ("a.rb", "class A\n«  # é\n  def it(a)\n    1\n  end\n»end\n", "def it(a)"),
    ] {
        let text = marked.replace(['«', '»'], "");
        let found = find(file, &text);
        let (start, end) = (found.span.start, found.span.end);
        assert_eq!(format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]), marked);
        assert_eq!((&*found.signature, found.misread), (signature, false));
    }
}

#[test]
fn bases_are_neither_arguments_nor_qualifiers() {
    for (file, text, bases) in [
        ("a.py", "class It(m.A, B[X], metaclass=m.M): ...", "AB"),
        ("a.ts", "class It<T extends X> extends m.A<Y> implements B, C {}", "ABC"),
        ("a.cpp", "class It : public n::A<X>, B {};", "AB"),
        ("a.rs", "trait It<T>: n::A<T> + B {}", "AB"),
        ("a.rb", "class It < M::A\nend", "A"),
    ] {
        assert_eq!(
            String::from_iter(find(file, text).bases.iter().map(|&at| &text[at..=at])),
            bases
        );
    }
}

#[test]
fn fuzz_any_text_gives_spans_that_can_be_cut_out() {
    let texts = [
        ("a.py", "# é\n@a\nclass B(C):\n  def é(): ...\n"),
        ("a.ts", "/** é */\nexport class A extends B { @a b = 'é'; }\n"),
        ("a.c", "/* é */\ntypedef struct a { int b; } c;\n"),
    ];
    for seed in warden_testkit::fuzz_seeds() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (file, text) = texts[rng.usize(..texts.len())];
        let mut bytes = text.as_bytes().to_vec();
        (0..rng.u8(1..4)).for_each(|_| warden_testkit::damage(&mut rng, &mut bytes));
        let text = String::from_utf8_lossy(&bytes);
        for found in extents(Path::new(file), &text, Instant::now() + Duration::from_secs(300))
            .unwrap_or_default()
        {
            assert!(
                text.get(found.span).is_some_and(|it| it.contains(&found.name)),
                "seed {seed}: {text:?}"
            );
        }
    }
}
