//! What an edit to Python reaches.

use warden_scope::Language::Python;

use crate::fixture::{check, check_each};

#[test]
fn surfaces() {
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
        "if A:\n  «f = 1\nelse:→pass\nelse:\n  f = 1»\n  pass",
        "class A: x: «int→str»\nf = Annotated['A', 1]",
        "class A: x: «int→str»\nf = TypedDict('f', {'a': 'A'})",
        "class f:\n  def m(self):\n    «raise NotImplementedError→pass»",
    ];
    let stay = [
        "def f() -> int:\n  return «1→2»",
        "def f():\n  '''«a→b»'''\n  return 1  # «c→d»",
        "class f:\n  def m(self) -> None:\n    self.x.y = «1→2»",
        "class f:\n  x: int = 0\n  def m(self) -> None:\n    self.x = «1→2»",
        "class f:\n  @property\n  def x(self) -> int: ...\n  def m(self) -> None:\n    self.x = «1→2»",
        "class f:\n  def a(self) -> None:\n    self.x: int = 0\n  def m(self) -> None:\n    self.x = «1→2»",
        "def g(«→a»): pass\ndef f() -> int: return g()",
        "A = «1→2»\nf = Literal['A'], TABLE['A']",
        "__all__ = ['f', 'g']\nf = 1\ng = «1→2»",
    ];
    check_each(Python, "m.py", "from m import f", &reach, &stay);
}

#[test]
fn imports() {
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
fn layouts() {
    check(
        Python,
        r#"//- packages/core/src/core/__init__.py
def total(«→tax»): ...
//- packages/app/src/app/hit.py
from core import (  # the price (net)
    total as price,
)
//- .ci/hit.py
if True: import core; core.total()
//- hit.ipynb
{"cells": [{"cell_type": "code", "source": "x = 1\nfrom core import total"}]}
//- packages/app/src/app/namesake.py
from other.core import total"#,
    );
}

#[test]
fn a_new_parameter_stops_at_the_callers() {
    let fixture = |edit, far| {
        format!(
            "//- m.py\n{edit}\n//- hit.py\nfrom m import f\ndef g(): return f(1)
//- {far}.py\nfrom hit import g"
        )
    };
    for edit in [
        "def f(a«→, b»): return a",
        "def f(a, «→b, »c=''): return ''.join(c)",
        "class f:\n  def __init__(self, a«→, b»): self.a = a",
    ] {
        check(Python, &fixture(edit, "spared"));
    }
    for edit in [
        "def f(«→b=0, »a=''): return a",
        "def f(a: «T→list[T]») -> T: ...",
        "@task\ndef f(a«→, b») -> int: ...",
        "class f(Generic[T]):\n  def __init__(self, a: «T→list[T]») -> None: ...",
    ] {
        check(Python, &fixture(edit, "hit_far"));
    }
}

#[test]
fn subclasses_and_structural_matches() {
    check(
        Python,
        "//- m.py\nclass Box:\n  def read(self«→, n») -> str: return ''
//- hit_sub.py\nfrom m import Box\nclass Crate(Box): pass
//- hit_match.py\nimport json, hit_sub\njson.load(hit_sub.Crate())
//- namesake.py\nopen('a').read()",
    );
    check(
        Python,
        "//- m.py\nclass Box:\n  a = 1«→\n  def grow(self): return 1»
//- make.py\nfrom m import Box\ndef make(): return Box()
//- hit.py\nfrom make import make\nmake().grow()\n//- namesake.py\nplant.grow()",
    );
    let reach = [
        "class f(Protocol):\n  a: int«→\n  def b(self): ...»",
        "class f:\n  «a: int\n  b: str→b: str\n  a: int»",
    ];
    check_each(Python, "m.py", "from m import f", &reach, &["def f():\n  print(«1→2»)\n  «a→b»()"]);
}

#[test]
fn linked_folders() {
    warden_testkit::require!("symlinks");
    let fixture = "//- common/prices.py\nf = «1→2»\n//- a.py\nfrom lib.prices import f
//- b.py\nfrom lib import prices\nprices.f\n//- c.py\nimport lib.prices\nlib.prices.f";
    let mut repository = crate::fixture::Repository::new(Python, fixture);
    warden_testkit::symlink("common", repository.root.join("lib"));
    assert_eq!(repository.reach().files.len(), 3);
}

#[test]
fn added_builtins_need_no_import() {
    check(
        Python,
        "//- __builtins__.pyi\ndef «tr→say»() -> str: ...\n//- hit.py\ntr()\n//- a.py\npass",
    );
}

#[test]
fn a_package_loses_the_submodule_that_it_no_longer_imports() {
    for import in ["from .b import f", "from p.b import f"] {
        let fixture = format!("//- p/__init__.py\n«{import}→»\n//- p/b.py\nf = 1");
        check(Python, &format!("{fixture}\n//- hit.py\nimport p\np.b.f\n//- c.py\nimport p\np.c"));
    }
}

#[test]
fn a_new_method_can_clash_with_that_of_another_base() {
    check(
        Python,
        "//- a.py\nclass A:\n  x = 1«→\n  def g(self): ...»\n//- m.py\nclass M:\n  def g(self, n): ...
//- hit.py\nfrom a import A\nfrom m import M\nclass B(A, M): pass
//- spared.py\nfrom a import A\nclass C(A): pass",
    );
}
