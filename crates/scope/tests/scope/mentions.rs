//! Which mentions of a name are kept, and their roles.

use warden_scope::Language::{self, C, Go, Python, Rust, TypeScript};

use crate::fixture::{Repository, ample};

/// The roles of the mentions of `it`, by file. Its declaration is the first in the first file.
#[track_caller]
fn check(language: Language, fixture: &str, expected: &str) {
    let mut repository = Repository::new(language, fixture);
    let home = repository.root.join(fixture["//- ".len()..].lines().next().expect("a name"));
    let offset = std::fs::read_to_string(&home).expect("a text").find("it").expect("the name");
    let found = repository.index.mentions("it", Some((&home, offset)), ample());
    let shown = found.files.iter().map(|file| {
        assert!(file.mentions.iter().all(|it| &file.text[it.span.clone()] == "it"));
        let roles = file.mentions.iter().map(|it| format!(" {:?}", it.role));
        repository.name(&file.path) + &String::from_iter(roles)
    });
    assert_eq!(Vec::from_iter(shown).join(", "), expected);
    assert!(found.complete);
}

#[test]
fn a_name_passes_through_a_module_that_is_exported_whole() {
    for barrel in ["require('./a')", "{ ...require('./a') }"] {
        let fixture = format!(
            "//- a.js\nfunction it() {{}}\nmodule.exports = {{ it }}
//- b.js\nmodule.exports = {barrel}\n//- c.js\nrequire('./b').it()"
        );
        check(TypeScript, &fixture, "a.js Declaration Export, c.js Member");
    }
}

#[test]
fn a_top_level_name_is_narrowed_by_imports() {
    check(
        Python,
        r#"//- a.py
def it(): ...
__all__ = ["it"]
//- b.py
from a import it
x: "it" = f"{it} it"
//- c.py
import b
b.it()
//- d.ipynb
{"cells": [{"cell_type": "markdown", "source": "it"},
 {"cell_type": "code", "source": ["%time é\n", "from a import it\nit()"]}]}
//- namesake.py
def it(): ...  # it"#,
        "a.py Declaration Export, b.py Import Name Name Prose, c.py Member, d.ipynb Import Name, \
         namesake.py Prose",
    );
    check(
        TypeScript,
        "//- a.ts\nexport function it() {}\n//- b.ts\nexport { it } from './a'
//- c.vue\n<script setup>\nimport { it } from './b'\nf({ it })\n</script>\n<p>{{ it() }}</p>
//- d.js\nconst m = await import('./a')\nm.it()
//- namesake.vue\n<script setup>\nconst it = 1\n</script>",
        "a.ts Declaration, b.ts Export, c.vue Import Shorthand Name, d.js Member",
    );
    check(
        Go,
        "//- p/a.go\npackage p\nfunc it() {}\n//- p/b.go\npackage p\nvar _ = it\n//- q/c.go\npackage q\nvar it int",
        "p/a.go Declaration, p/b.go Name",
    );
    check(
        Rust,
        "//- a.rs\npub fn it() {}\n//- b.rs\nuse crate::a::it;\nfn f() { it() }\n//- c.rs\nfn it() {}",
        "a.rs Declaration, b.rs Import Name",
    );
    check(C, "//- a.c\nint it(void) {}\n//- b.c\nint x = it();", "a.c Declaration, b.c Name");
    check(C, "//- a.c\nstatic int it;\n//- b.c\nint x = it;", "a.c Declaration");
}

#[test]
fn a_local_has_none_outside_its_scope() {
    check(
        TypeScript,
        "//- a.ts\nfunction f(it) { it }\nfunction g(it) {}\n//- b.ts\nit // it",
        "a.ts Name Name",
    );
    check(
        Python,
        "//- a.py\ndef f(it): ...\n//- b.py\nf(it=it)\n//- c.py\ng(it=1)",
        "a.py Name, b.py Member",
    );
}

#[test]
fn a_member_can_be_on_any_receiver() {
    check(
        Python,
        "//- a.py\nclass A:\n  def it(self): ...\n//- b.py\ndef f(x): x.it()\n//- c.py\nit = 1",
        "a.py Declaration, b.py Member",
    );
}

#[test]
fn an_everyday_name_is_still_found_in_a_doctest() {
    let others = String::from_iter((0..101).map(|it| format!("//- b{it}.rs\nfn f(it: u8) {{}}\n")));
    let fixture = format!(
        "//- a.rs\npub fn it() {{}}\n//- c.rs\n/// ```\n/// a::it();\n/// ```\nfn c() {{}}\n{others}"
    );
    check(Rust, &fixture, "a.rs Declaration, c.rs Prose");
}
