use warden_scope::Language::Python;

use super::{listed, reaches};

#[test]
fn bodies_re_exports_and_fixtures_lead_to_a_function() {
    let fixture = "//- src/shop/__init__.py
from .prices import *
from .cart import total as sum_up
//- src/shop/prices.py
def price(n):
    return n * «2→3»
def label():
    return 'price'
//- src/shop/cart.py
from . import prices
def total():
    return prices.price(2)
def late():
    from shop.prices import price as p
    return p
//- tests/conftest.py
import pytest, shop
@pytest.fixture(name='bill', scope='module')
def _bill():
    return shop.sum_up()
@pytest.fixture
def paid(bill): ...
@pytest.fixture
def other(): ...
//- tests/test_hit_star.py
from shop import price
def test_it(): price(1)
//- tests/test_hit_dotted.py
import shop.cart
def test_it(): shop.cart.late()
//- tests/test_hit_fixture.py
def test_it(paid): ...
//- tests/test_hit_marked.py
import pytest
pytestmark = pytest.mark.usefixtures('bill')
def test_it(): ...
//- tests/test_hit_patch.py
from unittest import mock
@mock.patch('shop.prices.price')
def test_it(): ...
//- tests/test_label.py
from shop import label, price
def test_it(other):
    price = label()
    return price
";
    reaches(Python, fixture);
    assert_eq!(
        listed(Python, fixture).last().map(String::as_str),
        Some("tests/test_hit_fixture.py")
    );
}

const SHAPES: &str = "//- shapes.py
class Shape:
    def describe(self):
        return self.area()
    def area(self): ...
    def name(self): ...
class Square(Shape):
    def area(self):
        return AREA
    def __add__(self, other):
        return SUM
    def _scale(self):
        return SCALE
    __mul__ = _scale
class Circle(Shape):
    def area(self): ...
//- test_circle.py
from shapes import Circle
def test_it(): Circle().describe()
";

#[test]
fn a_method_needs_its_class_and_its_name() {
    let tests = "//- test_hit_base.py
from shapes import Square
def test_it(): Square().describe()
//- test_hit_computed.py
from shapes import Square
def test_it(which): getattr(Square(), 'ar' + which)()
//- test_hit_dependency.py
import jinja2
from shapes import Square
def test_it(): jinja2.Template(TEXT).render(it=Square())
//- test_hit_subclass.py
import shapes
class Mine(shapes.Square): ...
def test_it(): Mine().area()
//- test_name.py
from shapes import Square
def test_it(): Square().name()
";
    reaches(Python, &(SHAPES.replace("AREA", "«1→2»") + tests));
}

#[test]
fn operators_and_overrides_of_a_dependency_need_only_the_class() {
    let test =
        "//- test_hit.py\nfrom shapes import Square\ndef test_it(): Square() + Square() * 2\n";
    reaches(Python, &(SHAPES.replace("SUM", "«1→2»") + test));
    reaches(Python, &(SHAPES.replace("SCALE", "«1→2»") + test));
    reaches(
        Python,
        "//- coder.py
import json
class Base(json.JSONEncoder): ...
class Coder(Base):
    def default(self, it):
        return «1→2»
def other(): ...
//- test_hit.py
import json, coder
def test_it(): json.dumps(1, cls=coder.Coder)
//- test_other.py
import coder
def test_it(): coder.other()
",
    );
}

#[test]
fn what_runs_as_a_module_loads_reaches_all_who_load_it() {
    for code in [
        "def make():\n    return «1→2»\nVALUE = make()",
        "TABLE = {}\ndef keep(it):\n    TABLE[1] = it\n@keep\ndef handler():\n    return «1→2»",
        "class Base:\n    def __init_subclass__(cls): ...\nclass Plugin(Base):\n    def __init__(self):\n        «1→2»",
        "«→import missing\n»",
        "«from pathlib import Path→»\ndef open(it: Path): ...",
        "«from __future__ import annotations→»\nclass A:\n    def copy(self) -> A: ...",
        "«→class B(A): ...»\nclass A: ...\n«class B(A): ...→»",
        "def keep(it): ...\n«@keep→»\ndef handler(): ...",
        "def keep(it): ...\n@keep\ndef «a→b»(): ...\n@keep\ndef «b→a»(): ...",
        "from .far import «a→a, missing»",
        "def __getattr__(name):\n    raise «AttributeError→KeyError»",
        "«→raise ValueError\n»",
        "def broken«()→(»:\n    pass",
        "KEYS = {«'a'→'b'»: 1}\nFIRST = KEYS['a']",
    ] {
        reaches(
            Python,
            &format!(
                "//- app/__init__.py\nfrom . import core\n//- app/core.py\n{code}\n//- app/far.py\na = 1\n//- test_hit.py\nimport app.far\ndef test_it(): ...\n//- test_none.py\ndef test_it(): ...\n"
            ),
        );
    }
}

#[test]
fn what_loading_only_declares_reaches_its_users_alone() {
    for (code, name) in [
        ("LIMIT = «1→2»", "LIMIT"),
        ("def run(it):\n    return f'{it:.«2→3»f}'", "run"),
        ("def run():\n    return (1«,→»)", "run"),
        ("class A:\n    '«One→Two».'\ndef run():\n    return «1→2»", "run"),
        ("def run():\n    return «1→2»\nTABLE = {'a': run}", "TABLE"),
        ("def run():\n    return «1→2»\nif __name__ == '__main__':\n    run()", "run"),
        (
            "import sys\nif sys.platform.startswith('win'):\n    def run():\n        return «1→2»",
            "run",
        ),
        ("«→import os\ndef new(a: int = 1): ...\n»def run():\n    return «1→new()»", "run"),
        ("«'One.'→'Two.'»\ndef run():\n    if 1:\n        a()\n«    →        »b()", "run"),
    ] {
        reaches(
            Python,
            &format!(
                "//- core.py\n{code}\n//- test_hit.py\nimport core\ndef test_it(): core.{name}\n//- test_none.py\nimport core\ndef test_it(): ...\n"
            ),
        );
    }
}

#[test]
fn what_is_gone_reaches_those_who_used_or_imported_it() {
    let tests = "//- test_hit_use.py\nimport core\ndef test_it(): core.gone()\n//- test_hit_import.py\nfrom core import gone\ndef test_it(): ...\n";
    reaches(
        Python,
        &format!(
            "//- core.py\n«def gone(): ...→»\ndef kept(): ...\n{tests}//- test_kept.py\nimport core\ndef test_it(): core.kept()\n"
        ),
    );
    reaches(Python, &format!("//- -core.py\ndef gone(): ...\n{tests}"));
    reaches(
        Python,
        &format!(
            "//- core.py\nfrom inner import «gone, →»kept\n//- inner.py\ndef gone(): ...\nkept = 1\n{tests}"
        ),
    );
    reaches(
        Python,
        "//- core.py\nclass A:\n    x = 1\n«    def __len__(self): ...→»\n//- test_hit.py\nimport core\ndef test_it(): len(core.A())\n",
    );
}

#[test]
fn code_that_is_found_while_the_program_runs_is_reached() {
    let tool = "//- app/__init__.py\n//- app/tool.py\ndef run():\n    return «1→2»\n//- tests/test_none.py\ndef test_it(): ...\n//- tests/test_hit.py\n";
    for test in [
        "import importlib\ndef test_it(name): importlib.import_module('app.' + name)",
        "import pytest\ndef test_it(): pytest.importorskip('app.tool')",
        "import subprocess\ndef test_it(): subprocess.run(['app'])",
        "from app import tool\ndef test_it(name): getattr(tool, name)()",
        "from mixins import Checks\nclass TestIt(Checks): ...\n//- tests/mixins.py\nfrom app.tool import run\nclass Checks:\n    def test_run(self): run()",
        "from mixins import *\n//- tests/mixins.py\nfrom app.tool import run\ndef test_run(): run()",
    ] {
        reaches(Python, &format!("{tool}{test}\n"));
    }
}

#[test]
fn a_runner_and_a_framework_bring_code_that_no_test_imports() {
    let tool = "//- tool.py\ndef run():\n    return «1→2»\n//- a/test_hit.py\ndef test_it(): ...\n";
    let hook = "import pytest, tool\n@pytest.fixture(autouse=True)\ndef each(): tool.run()\n";
    reaches(
        Python,
        &format!("{tool}//- a/conftest.py\n{hook}//- b/test_far.py\ndef test_it(): ...\n"),
    );
    let plain = hook.replace("(autouse=True)", "");
    reaches(Python, &format!("{tool}//- conftest.py\n{}", plain.replace("each", "anyio_backend")));
    reaches(
        Python,
        &format!("{tool}//- conftest.py\n{plain}//- pytest.ini\n[pytest]\nusefixtures = each\n"),
    );
    reaches(Python, &format!("{tool}//- plugin.py\n{hook}"));
    reaches(
        Python,
        &format!("{tool}//- conftest.py\nimport tool\ndef pytest_configure(config): tool.run()\n"),
    );
    reaches(
        Python,
        &format!(
            "{tool}//- urls.py\nfrom django.urls import path\nimport tool\nurls = [path('', tool.run)]\n"
        ),
    );
}

#[test]
fn settings_say_which_files_are_tests() {
    reaches(
        Python,
        "//- pytest.ini
[pytest]
python_files =
    check_*.py
addopts = --doctest-modules --ignore=live
//- hit.py
def run():
    '''>>> run()'''
    return «1→2»
//- live/check_it.py
from hit import run
def test_it(): run()
//- check_hit.py
from hit import run
def test_it(): run()
//- testing.py
from hit import run
class Helper:
    x = run
",
    );
}

#[test]
fn a_file_of_data_reaches_the_code_that_names_it() {
    reaches(
        Python,
        "//- rates.csv\n«1→2»\n//- core.py\ndef rates(): open('rates.csv')\ndef other(): ...\n//- test_hit.py\nimport core\ndef test_it(): core.rates()\n//- test_other.py\nimport core\ndef test_it(): core.other()\n",
    );
}

#[test]
fn the_last_of_many_files_of_data_still_reaches_its_reader() {
    let data = String::from_iter((0..300).map(|it| format!("//- a{it:03}.csv\n«1→2»\n")));
    reaches(
        Python,
        &format!(
            "{data}//- test_hit.py\ndef test_it(): open('a299.csv')\n//- test_other.py\ndef test_it(): ...\n"
        ),
    );
}

#[test]
fn a_module_a_fixture_or_a_method_matters_by_being_there() {
    let test =
        |code: &str| format!("//- test_hit.py\n{code}\n//- test_none.py\ndef test_it(): ...\n");
    reaches(Python, &format!("//- -old.py\nA = 1\n{}", test("import old")));
    let fixture = "import pytest\n@pytest.fixture(name='«db→base»')\ndef make(): ...\n";
    reaches(Python, &format!("//- conftest.py\n{fixture}{}", test("def test_it(db): ...")));
    let base = "import abc\nclass A(abc.ABC):\n    x = 1\n«→    @abc.abstractmethod\n    def new(self): ...»\n";
    reaches(
        Python,
        &format!("//- core.py\n{base}{}", test("import core\ndef test_it(): core.A()")),
    );
}
