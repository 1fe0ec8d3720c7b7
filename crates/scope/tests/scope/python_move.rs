//! The imports of a Python module that moves.

use std::time::{Duration, Instant};

use warden_scope::{Language, rules};
use warden_testkit::Sandbox;

#[test]
fn each_form_of_import_follows_the_move() {
    let files = Sandbox::new();
    let all = [
        "shop/__init__.py",
        "shop/prices.py",
        "shop/money/__init__.py",
        "shop/money/tax.py",
        "top.py",
    ];
    files.write_all(&all.map(|name| (name, "")));
    let renamed = ("shop/prices.py", "shop/rates.py");
    let deeper = ("shop/prices.py", "shop/money/prices.py");
    let package = ("shop/money", "cash");
    for ((from, to), importer, old, new) in [
        (renamed, "a.py", "from shop.prices import a\n", "from shop.rates import a\n"),
        (renamed, "a.py", "from shop import b, prices\n", "from shop import b, rates as prices\n"),
        (
            renamed,
            "a.py",
            "import shop.prices, os\nshop.prices.a()\n",
            "import shop.rates, os\nshop.rates.a()\n",
        ),
        (renamed, "a.py", "import shop.prices as p\n", "import shop.rates as p\n"),
        (
            renamed,
            "a.py",
            "import prices\nfrom other.prices import a\n",
            "import prices\nfrom other.prices import a\n",
        ),
        (
            renamed,
            "shop/money/tax.py",
            "from ..prices import *\nfrom .. import prices as p\n",
            "from ..rates import *\nfrom .. import rates as p\n",
        ),
        (
            deeper,
            "shop/b.py",
            "if 1:\n    from . import (prices, c)\n",
            "if 1:\n    from .money import prices\n    from . import (c)\n",
        ),
        (
            deeper,
            "shop/prices.py",
            "from . import b\nfrom .money.tax import c\nimport os\n",
            "from .. import b\nfrom .tax import c\nimport os\n",
        ),
        (
            package,
            "a.py",
            "from shop.money.tax import a\nfrom shop import money\n",
            "from cash.tax import a\nimport cash as money\n",
        ),
        (
            package,
            "shop/money/tax.py",
            "from . import a\nfrom ..prices import b\n",
            "from . import a\nfrom shop.prices import b\n",
        ),
        (
            ("shop", "store"),
            "a.py",
            "import shop.prices\nshop.prices.a(shop.b)\n",
            "import store.prices\nstore.prices.a(store.b)\n",
        ),
        (
            deeper,
            "a.py",
            "from shop import (\n  b,  # why\n  prices,\n)\n",
            "from shop.money import prices\nfrom shop import (\n  b,  # why\n  \n)\n",
        ),
        (("top.py", "shop/top.py"), "a.py", "import top\n", "import shop.top as top\n"),
    ] {
        let (from, to, deadline) =
            (files.path(from), files.path(to), Instant::now() + Duration::from_secs(300));
        let edits = rules(Some(Language::Python))
            .import_edits(&files.path(importer), old, (&from, &to), deadline)
            .unwrap()
            .imports;
        let mut changes: Vec<_> = edits.into_iter().flat_map(|edit| edit.changes).collect();
        changes.sort_by_key(|(span, _)| (span.start, span.end));
        let mut text = old.to_owned();
        changes.into_iter().rev().for_each(|(span, new)| text.replace_range(span, &new));
        assert_eq!(text, new);
    }
}
