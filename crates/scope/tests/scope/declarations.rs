//! The search by name.

use warden_scope::{Language, Search};

use crate::fixture::{Repository, ample};

#[test]
fn each_language_gives_its_declarations() {
    for (name, text, expected) in [
        (
            "a.py",
            "import it\nclass A:\n  @d\n  def it(self): it = 1",
            "method A: @d\n  def it(self): it = 1",
        ),
        ("a.py", "class A:\n  def f(self):\n    self.it = 1\n    self.it = 2", "field A: it"),
        ("a.ts", "export const it = () => 1;", "function : export const it = () => 1;"),
        ("a.svelte", "<script>let it = 1, b</script>", "variable : it = 1"),
        ("a.astro", "---\ninterface it {}\n---\n<p/>", "interface : interface it {}"),
        ("a.go", "package p\nfunc (a *A) it() {}", "method A: func (a *A) it() {}"),
        ("a.rs", "mod m { impl A { #[inline] fn it() {} } }", "method m.A: #[inline] fn it() {}"),
        ("a.c", "enum e { it };", "enum member : enum e { it }"),
        ("a.cpp", "namespace n { class A { void it(); }; }", "method n.A: void it();"),
        ("A.java", "class A { int it; }", "field A: int it;"),
        ("a.cs", "class A { int it { get; } }", "property A: int it { get; }"),
        ("a.php", "<?php class A { function it() {} }", "method A: function it() {}"),
        ("a.dart", "class A { @override void it() {} }", "method A: @override void it() {}"),
        ("a.dart", "class A { const A.it(); }", "constructor A: const A.it();"),
        ("a.dart", "mixin A { static const it = 1; }", "field A: static const it = 1;"),
        ("a.dart", "int get it => 1;", "property : int get it => 1;"),
        ("a.rb", "class A\n  def it; end\nend", "method A: def it; end"),
    ] {
        let language = Language::of_name(name.as_ref()).expect("a language");
        let mut repository = Repository::new(language, &format!("//- {name}\n{text}"));
        let found = repository.index.declarations(Search::Exact("it"), ample()).found;
        let shown = found.iter().map(|it| {
            format!("{} {}: {}", it.kind, it.containers.join("."), &text[it.span.clone()])
        });
        assert_eq!(Vec::from_iter(shown), [expected]);
    }
}

#[test]
fn a_part_of_a_name_is_found_in_any_case() {
    let mut repository =
        Repository::new(Language::Python, "//- a.py\n\u{feff}# price\r\né = TotalPrice = 1");
    let found = repository.index.declarations(Search::Containing("price"), ample()).found;
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (&*it.name, it.line, it.column))),
        [("TotalPrice", 1, 4)]
    );
}
