use std::time::Instant;

use warden_scope::Language::{self, Go, Python, Rust, TypeScript};
use warden_scope::impact::{Question, Unsure};

use super::ask;
use crate::fixture::Repository;

fn changed(language: Language, fixture: &str) -> Vec<String> {
    let mut repository = Repository::new(language, fixture);
    let all = ask(language, &mut repository).changed.into_iter().map(|it| {
        let users = it
            .users
            .iter()
            .map(|it| format!(" {}:{}:{}", repository.name(&it.path), it.line, it.name));
        format!("{} {} {:?}{}", it.line, it.name, it.change, String::from_iter(users))
    });
    all.collect()
}

#[test]
fn each_declaration_is_told_once_with_its_kind_of_change_and_its_users() {
    let python = "//- a.py
«→import json\n»def head(a«→, b»): return 1
def body(a): return «1→2»  # «one→two»
«def gone(): ...→class New:\n    def method(self): ...»
class Cart:
    rate: «int→float»
    def total(self):
        return «body(1)→body(2)»
def same(a,«→\n   » b«→,»): ...  # «one→two»
//- b.py
import a
def pay(cart: a.Cart):
    a.gone()
    cart.total()
";
    let due = [
        "2 head Signature",
        "3 body Body a.py:9:Cart.total",
        "3 gone Removed b.py:3:pay",
        "4 New Added",
        "6 Cart Signature b.py:2:pay",
        "8 Cart.total Body b.py:4:pay",
    ];
    let mut found = changed(Python, python);
    found.sort();
    assert_eq!(found, due);
    let script = "//- a.ts\nexport const head = («→a») => 1;\nexport const api = { get() { return «1→2»; } };\ninterface Row { id«→?»: 1 }\nconst LIMIT = «1→2»;\n«→start();»\n";
    let due = [
        "1 head Signature",
        "1 (top level) Body",
        "2 api.get Body",
        "3 Row Signature",
        "4 LIMIT Body",
    ];
    assert_eq!(changed(TypeScript, script), due);
    let go = "//- a.go\npackage a\ntype T struct{ a «int→uint» }\n// M is «one→two».\nfunc (T) M() { «a→b»() }\n";
    assert_eq!(changed(Go, go), ["2 T Signature a.go:4:T.M", "4 T.M Body"]);
    let rust = "//- a.rs\nstruct T;\nimpl T {\n    «→#[inline] »fn m() {}\n«→    fn n() {}\n»}\n";
    assert_eq!(changed(Rust, rust), ["3 T.m Signature", "4 T.n Added"]);
}

#[test]
fn later_edits_are_seen_as_by_a_new_index() {
    let texts = [
        "def a(): return 2\ndef b(): ...",
        "def a(): return 2\ndef b(): a()",
        "def c(): ...\ndef a(): return 2\ndef b(): c()",
    ];
    let mut repository = Repository::new(
        Python,
        "//- core.py\ndef a(): return «1→2»\ndef b(): ...\n//- test_b.py\nimport core\ndef test_it(): core.b()\n",
    );
    let path = repository.root.join("core.py");
    for (text, count) in texts.into_iter().zip([0, 1, 1]).chain([(texts[0], 0)]) {
        std::fs::write(&path, text).expect("a new text");
        repository.index.update([path.clone()]);
        assert_eq!(ask(Python, &mut repository).tests.len(), count, "{text}");
    }
}

#[test]
fn it_says_what_it_could_not_read() {
    let mut repository = Repository::new(
        Python,
        "//- core.py\ndef a(): return «1→2»\n//- test_a.py\nimport core\ndef test_it(): ...\n",
    );
    let mut question = Question {
        root: repository.root.clone(),
        sources: repository.changes.clone(),
        ..Question::default()
    };
    assert_eq!(
        question.answer(Python, &mut repository.index, Instant::now()).doubts,
        [Unsure::OutOfTime]
    );
    question.sources[0].old = None;
    let impact = question.answer(Python, &mut repository.index, crate::fixture::ample());
    assert_eq!(
        (impact.doubts, impact.tests.len()),
        (vec![Unsure::Unread(repository.root.join("core.py"))], 1)
    );
}

#[test]
fn no_damaged_text_is_too_much() {
    let samples = [
        (
            Python,
            "a.py",
            "from b import *\n@é\nclass A(A, metaclass=B):\n    def f(self): return getattr(self, 'é')\nif x:\n    def g(): ...\n",
        ),
        (
            TypeScript,
            "a.ts",
            "export * from './a';\nexport default class A extends A { é = () => 1 }\nmodule.exports = { a() {} };\nA.prototype.b = function () {}\n",
        ),
        (
            Go,
            "a.go",
            "package a\nimport . \"a\"\nconst ( A = iota; É )\nfunc (a *A) M() { a.M() }\n",
        ),
        (
            Rust,
            "lib.rs",
            "use self::*;\nmod a { pub use super::a::*; m!(struct É;); }\n/// ```\n/// use a::b;\n/// ```\nimpl<T> A for T { fn f() {} }\n",
        ),
    ];
    let mut random = fastrand::Rng::with_seed(24);
    for (language, name, text) in samples.into_iter().cycle().take(400) {
        let mut letters = Vec::from_iter(text.chars());
        let start = random.usize(..letters.len());
        letters.drain(start..(start + random.usize(1..12)).min(letters.len()));
        let mut sides = [text.to_owned(), String::from_iter(letters)];
        random.shuffle(&mut sides);
        let found = changed(language, &format!("//- {name}\n«{}→{}»", sides[0], sides[1]));
        assert!(found.len() < 20, "{sides:?}");
    }
}
