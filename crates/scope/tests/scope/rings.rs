//! The order of dependents, and what is said of each.

use std::time::Instant;

use warden_scope::Language::{self, C, Go, Python, Rust, TypeScript};

use crate::fixture::{Repository, ample};

/// Each dependent as `ring name`, with a `?` if it is conditional.
fn rings(language: Language, fixture: &str) -> String {
    let mut repository = Repository::new(language, fixture);
    let shown = repository.reach().files.into_iter().map(|it| {
        format!(
            "{} {}{}",
            it.ring,
            repository.name(&it.path),
            if it.conditional { "?" } else { "" }
        )
    });
    Vec::from_iter(shown).join(", ")
}

const MEMBER: &str = "//- m.py\nclass Box:\n  def grow(self«→, by») -> None: ...
//- a.py\nfrom m import Box\ndef make() -> Box: ...
//- b.py\nfrom a import make\n//- c.py\nfrom a import make\n\nmake().grow()
//- namesake.py\nplant.grow()";

#[test]
fn users_of_the_changed_member_come_first() {
    assert_eq!(rings(Python, MEMBER), "1 c.py, 2 a.py, 3 b.py");
    let reach = Repository::new(Python, MEMBER).reach();
    assert_eq!((reach.names, &reach.files[0].lines), (vec!["Box.grow".to_owned()], &vec![2]));
}

#[test]
fn a_call_that_may_fail_reaches_the_overrides_of_the_method_around_it() {
    let fixture = "//- m.py\ndef text(size«→, why»): return 'a'
//- base.py\nfrom m import text\nclass Base:\n  def name(self): return '%s' % text(1)
//- child.py\nfrom base import Base\nclass Child(Base):\n  def name(self): return f'{self}'
//- user.py\nfrom base import Base\nBase().name()";
    assert_eq!(rings(Python, fixture), "1 base.py, 1 child.py");
}

#[test]
fn among_a_thousand_users_each_is_reached_and_an_imported_one_passes_the_change_on() {
    let user = "from m import size\nvalue = size()\n";
    let users: String = (0..1_100).map(|n| format!("//- hit{n}.py\n{user}")).collect();
    let fixture = format!(
        "//- m.py\ndef size() -> «int→str»: ...\n{users}//- hit_far.py\nfrom hit7 import value
//- hit_farther.py\nimport hit_far\nhit_far.value\n//- namesake.py\ndef size(): ..."
    );
    crate::fixture::check(Python, &fixture);
}

#[test]
fn only_what_the_edit_touched_is_named() {
    for (language, fixture, names) in [
        (
            Python,
            "m.py\nclass A:\n  def __init__(self):\n    self.a = «1→''»\n    self.b = 1",
            "A.__init__ A.a",
        ),
        (TypeScript, "m.ts\nexport class A { a = 1; m(«→b: 1») { this.a = 2 } }", "A.m"),
        (TypeScript, "m.ts\nexport class A { a = 1; m() { «→this.a = 2» } }", ""),
        (Go, "m.go\npackage p\nfunc F() { «→g()» }", ""),
    ] {
        let reach = Repository::new(language, &format!("//- {fixture}")).reach();
        assert_eq!(
            (reach.names.join(" "), reach.surface_changed),
            (names.into(), !names.is_empty())
        );
    }
}

#[test]
fn the_first_ring_can_be_had_alone() {
    let mut repository = Repository::new(Python, MEMBER);
    let reach = repository.index.nearest_dependents(&repository.changes, ample());
    assert_eq!(Vec::from_iter(reach.files.iter().map(|it| repository.name(&it.path))), ["c.py"]);
    assert!(!reach.complete);
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let mut repository = Repository::new(Python, MEMBER);
    let reach = repository.index.dependents(&repository.changes, Instant::now());
    assert!(!reach.complete && reach.surface_changed);
}

#[test]
fn a_re_export_keeps_the_ring_and_an_inferred_type_adds_one() {
    let fixture = "//- m.ts\nexport function f(): «number→string» { return x }
//- barrel.ts\nexport { f } from './m'
//- a.ts\nimport { f } from './barrel'\nexport const v = f()
//- b.ts\nimport { v } from './a'";
    assert_eq!(rings(TypeScript, fixture), "1 a.ts, 1 barrel.ts, 2 b.ts");
}

#[test]
fn code_that_a_build_may_leave_out_is_marked() {
    let python = "//- m.py\nf = «1→2»\n//- a.py\nimport m\nif sys.platform == 'win32':\n  m.f";
    let c = "//- m.h\nint f(«→int»);\n//- a.c\n#include \"m.h\"\n#ifdef A\nint a = f();\n#endif
//- b.h\n#ifndef B\n#define B\n#include \"m.h\"\nint b = f();\n#endif";
    let go = "//- m.go\npackage p\nfunc F(«→int») {}\n//- a_windows.go\npackage p\nvar a = F()
//- b.go\n//go:build extra\n\npackage p\nvar b = F()\n//- c.go\npackage p\nvar c = F()";
    let rust =
        "//- m.rs\npub fn f(«→a: u8») {}\n//- lib.rs\n#[cfg(feature = \"a\")]\nmod a;\nmod c;
//- a/mod.rs\nmod b;\n//- a/b.rs\nfn g() { m::f() }\n//- c.rs\nfn g() { m::f() }
//- d.rs\nfn g() {\n  #[cfg(windows)]\n  m::f();\n}";
    assert_eq!(rings(Python, python), "1 a.py?");
    assert_eq!(rings(C, c), "1 a.c?, 1 b.h");
    assert_eq!(rings(Go, go), "1 a_windows.go?, 1 b.go?, 1 c.go");
    assert_eq!(rings(Rust, rust), "1 a/b.rs?, 1 c.rs, 1 d.rs?");
}

#[test]
fn a_file_that_only_handles_a_class_is_remote_unless_another_type_has_the_changed_method() {
    let remote = |member: &str, other: &str| {
        let fixture = format!(
            "//- m.ts\nexport class Box {{ {member} }}\n//- other.ts\n{other}
//- a.ts\nimport {{ Box }} from './m'\nuse(new Box())
//- b.ts\nimport {{ Box }} from './m'\nconst box = new Box()\nbox.grow()"
        );
        let reach = Repository::new(TypeScript, &fixture).reach();
        reach.files.iter().filter(|it| it.remote).count()
    };
    let method = "grow(«→by: number»): void {}";
    assert_eq!(remote(method, ""), 1);
    assert_eq!(remote(method, "export interface Plant { grow(): void }"), 0);
    assert_eq!(remote(method, "export function use(it: { grow(): void }) {}"), 0);
    assert_eq!(remote(method, "import { Box } from './m'\nnew Box()['grow']()"), 1, "only a.ts");
    assert_eq!(remote("«→grow(): void {}»", ""), 0);
}

#[test]
fn among_many_modules_of_one_name_the_importers_of_the_changed_one_are_found() {
    let app = |at| {
        format!(
            "//- app{at}/__init__.py\n//- app{at}/models.py\n//- app{at}/views.py\nfrom .models import save\nsave()\n"
        )
    };
    let fixture = "//- shop/__init__.py\n//- shop/models.py\ndef save(«→it»): ...
//- shop/views.py\nfrom .models import save\nsave()\n//- cli.py\nfrom shop.models import save\nsave()\n";
    let fixture = String::from_iter((0..40).map(app)) + fixture;
    assert_eq!(rings(Python, &fixture), "1 cli.py, 1 shop/views.py");
}
