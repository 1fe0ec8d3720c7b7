use warden_scope::relocate::without_unused;

use super::{assert_gives, check, planned, refused};

#[test]
fn imports_come_along_and_users_follow_in_their_own_manner() {
    check(
        "shop/prices.py",
        "total",
        "shop/money/sums.py",
        r#"
//- shop/__init__.py
//- shop/prices.py
"""Prices."""

import json
«import math
import os.path
→»
FEE = 3


«# In cents.
@staticmethod
def total(unit, json=None):
    return math.floor(unit) + FEE + len([os.path.sep for math in (json,)])


→»def dump():
    return json.dumps(FEE)
//- +shop/money/__init__.py
//- +shop/money/sums.py
import math
import os.path

from shop.prices import FEE


# In cents.
@staticmethod
def total(unit, json=None):
    return math.floor(unit) + FEE + len([os.path.sep for math in (json,)])
//- shop/cart.py
«from . import prices
→from .money.sums import total as sum_up
»from .prices import (
    dump,  # kept
«    total as sum_up,
→»)
«→from .money import sums
»
print(«prices→sums».total(1), sum_up, dump)
//- main.py
from unittest import mock


def run():
    from «shop.prices→shop.money.sums» import total
    with mock.patch("«shop.prices→shop.money.sums».total"):
        return total
//- star.py
«→from shop.money.sums import total
»from shop.prices import *

print(total, dump)
"#,
    );
}

#[test]
fn several_names_go_into_a_file_that_used_them() {
    check(
        "a.py",
        "TABLE,look",
        "b.py",
        r#"
//- a.py
«from b import base as fallback

TABLE = {}
TABLE["x"] = 1


def look(key):
    return TABLE.get(key, fallback)


→»other = 1
//- b.py
«import sys
from a import look as find
→import sys
»

def base():
    return sys.argv


«→TABLE = {}
TABLE["x"] = 1


def look(key):
    return TABLE.get(key, base)


»found = «find→look»("x")
"#,
    );
}

#[test]
fn a_cycle_is_broken_where_the_names_are_needed_late() {
    check(
        "a.py",
        "price",
        "b.py",
        r#"
//- a.py
from __future__ import annotations
«→
from b import price
»
FEE = 3


class Item: ...


«def price(item: Item):
    """Doc."""
    return FEE


→»LOWEST = price(Item())
//- +b.py
from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from a import Item


def price(item: Item):
    """Doc."""
    from a import FEE

    return FEE
"#,
    );
}

#[test]
fn a_name_that_tests_patch_is_read_when_it_is_needed() {
    check(
        "a.py",
        "ask",
        "b.py",
        r#"
//- a.py
from os import isatty
«

def ask():
    return isatty(0)
→»//- +b.py
def ask():
    from a import isatty

    return isatty(0)
//- test_a.py
import a


def test(monkeypatch):
    monkeypatch.setattr(a, "isatty", bool)
"#,
    );
}

#[test]
fn a_package_and_a_list_of_names_go_on_offering_it() {
    check(
        "p/__init__.py",
        "f",
        "p/g.py",
        "
//- p/__init__.py
«def f(): ...→from p.g import f as f»
//- +p/g.py
def f(): ...
//- main.py
from p import f
",
    );
    check(
        "a.py",
        "f",
        "b.py",
        "
//- a.py
«→from b import f

»__all__ = ['f']
«

def f(): ...
→»//- +b.py
def f(): ...
",
    );
}

#[test]
fn what_registers_itself_stays_loaded_and_comments_stay_with_their_imports() {
    check(
        "a.py",
        "f",
        "b.py",
        "
//- a.py
«from web import app  # type: ignore


@app.get('/')
def f(): ...→from b import f as f»
//- +b.py
from web import app  # type: ignore


@app.get('/')
def f(): ...
",
    );
}

#[test]
fn a_package_loads_no_dependency_that_it_did_not() {
    let fixture = "
//- p/__init__.py
from .a import g
//- p/a.py
«def f(): ...


→»def g():
«→    from p.b import f

»    return f()
//- p/b.py
import yaml
«→

def f(): ...
»";
    check("p/a.py", "f", "p/b.py", fixture);
    refused(
        "p/a.py",
        "g",
        "p/b.py",
        "b.py:1: importing the package p would now load `yaml`",
        fixture,
    );
}

#[test]
fn a_framework_still_finds_what_it_loads_by_name() {
    check(
        "commands/a.py",
        "Command",
        "b.py",
        "
//- commands/a.py
«class Command: ...→from b import Command as Command»
//- +b.py
class Command: ...
",
    );
}

#[test]
fn what_would_change_the_meaning_is_named() {
    let cases = [
        ("a.py:3: `n` is assigned here", "n = 0\ndef f():\n    global n; n += 1\n"),
        ("a.py:2: `__name__` would mean", "def f():\n    return __name__\n"),
        ("an import cycle", "class A: ...\nclass f(A): ...\nclass C(f): ...\n"),
        (
            "a.py:4: this runs",
            "from x import app\n@app.get('/')\ndef f(): ...\n@app.get('/g')\ndef g(): ...\n",
        ),
        ("a.py:2: this runs", "import os\nos.load()\nf = os.getenv('Q')\n"),
        ("a.py:3: this and the moved code use `c`", "c = iter('ab')\nf = next(c)\ng = next(c)\n"),
        ("a.py:3: this and the moved code use `L`", "L = []\nf = len(L)\nL.append(1)\n"),
        (
            "use `R` as they load",
            "from r import reg\n@reg\ndef f(): ...\n@reg\ndef g(): ...\n//- r.py\nR = []\ndef reg(it):\n    R.append(it)\n",
        ),
        (
            "a.py:1: its file is run as a script",
            "class C: ...\ndef f():\n    return C\nif __name__ == '__main__':\n    f()\n",
        ),
        (
            "c.py:3: `sqrt` would mean",
            "from cmath import sqrt\nf = sqrt\n//- b.py\n//- c.py\nfrom m import *\nfrom b import *\nsqrt\n",
        ),
        ("declared in a block", "if 1:\n    def f(): ...\n"),
        ("a.py:1: `w` is not always set", "if 1:\n    import w\ndef f():\n    return w\n"),
        (
            "b.py:1: `os` means something else",
            "import os\ndef f():\n    return os\n//- b.py\nos = 1\n",
        ),
        (
            "a.py:2: `len` would mean something else",
            "def f():\n    return len\n//- b.py\nlen = 1\n",
        ),
        ("b.py:1: `f` means something else", "def f(): ...\n//- b.py\nf = 1\n"),
        ("`abs` would mean", "def abs(): ...\ndef f(): ...\n//- b.py\nprint(abs)\n//- c.py\n"),
        (
            "a.py:1: this runs as its file is loaded",
            "print(1)\ndef f(): ...\n//- c.py\nfrom a import f\n",
        ),
        ("b.py:1: this runs as its file is loaded", "def f(): ...\ng = f\n//- b.py\nprint(1)\n"),
        (
            "c.py:2: this loads its module only",
            "import msvcrt\nf = msvcrt.x\n//- b.py\n//- c.py\ndef g():\n    import a\n",
        ),
        ("a.pyi declares `f` too", "def f(): ...\n//- a.pyi\ndef f(): ...\n"),
    ];
    for (reason, fixture) in cases {
        let names = if fixture.contains("abs") { "abs" } else { "f" };
        refused("a.py", names, "b.py", reason, &format!("//- a.py\n{fixture}"));
    }
    refused("a.py", "f", "my-b.py", "cannot import `my-b`", "//- a.py\ndef f(): ...\n");
}

#[test]
fn only_the_imports_that_an_edit_left_unused_go() {
    let fixture = "
//- a.py
import idle
«import os
→»from m import «one, →»two, shown
«
def f():
    return os, one, two, shown
→»
print(two)
//- b.py
from a import shown
";
    let new = "import idle\nimport os\nfrom m import one, two, shown\n\nprint(two)\n";
    let tidied = planned(fixture, "a.py", |site, root| {
        without_unused(site, &root.join("a.py"), new.to_owned())
    });
    assert_gives(tidied.unwrap(), fixture);
}
