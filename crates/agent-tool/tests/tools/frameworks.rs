//! Names that a framework binds or supplies when the code runs.

use serde_json::json;
use warden_testkit::{require, tool};

use crate::harness::{Host, ONLY_PYRIGHT, ONLY_TY, assert_breaks, lines, sandbox, venv};

const MODELS: &str = r#"from django.db import models


class Stamped(models.Model):
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Tag(models.Model):
    name = models.SlugField(primary_key=True)


class Shelf(Stamped):
    label = models.CharField(max_length=20, choices=[("a", "A")])

    class Meta:
        ordering = ["label"]

    def size(self) -> int:
        return self.books.count() + len(self.get_label_display())


class Book(Stamped):
    pages = models.IntegerField(default=0)
    tags = models.ManyToManyField(Tag)
    shelf = models.ForeignKey(
        Shelf, models.CASCADE, related_name="books"
    )

    def grow(self) -> int:
        self.pages += 1
        return self.created.year + round(self.pages) + len(self.shelf.label if self.shelf else "")


class Detail(models.Model):
    book = models.OneToOneField(Book, models.CASCADE)


class FormField:
    def render(self):
        return Shelf.objects.annotate(total=1)
"#;

const VIEWS: &str = r#"from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from store.models import Book, Shelf, Tag


def view(request: HttpRequest, book: Book, tag: Tag, user: User):
    with transaction.atomic():
        book.shelf = Shelf.objects.get()
    print(request.user, user.id, book.id, book.detail, book.tags.all(), tag.book_set, Book._meta)
    print(book.shelf_id, book.shelf.label, Book.DoesNotExist, book.get_next_by_created())
    return HttpResponse("done")
"#;

#[tokio::test]
async fn what_django_supplies_is_no_error_and_a_mistake_beside_it_is() {
    require!("ty", "pyright", "python3");
    let Some(django) = tool("django") else { return };
    for config in [ONLY_TY, ONLY_PYRIGHT] {
        let files = sandbox(&[
            (".gitignore", ".venv\n"),
            ("pyproject.toml", ""),
            ("store/__init__.py", ""),
        ]);
        files.configure(config);
        warden_testkit::symlink(django.join("django"), venv(&files).join("django"));
        files.commit();
        let host = Host::on(files).await;
        host.check().await;
        host.files.write_all(&[("store/models.py", MODELS), ("store/views.py", VIEWS)]);
        assert_breaks(&host.check().await, &[]);
        let listed = host.lsp(json!({"action": "diagnostics", "file": "store/views.py"})).await;
        assert!(!listed.text.contains("objects"), "{}", listed.text);

        let mistakes = [
            "Book.objcts",
            "book.titel",
            "tag.id",
            "book.rack_id",
            "shelf.book_set",
            "book.grow(1)",
            "models.TxetField",
            "str.objects",
            "book.shelf.lable",
            "tag.books",
            "book.total",
            "FormField().rendr",
        ];
        let head = "from django.db import models\nfrom store.models import Book, FormField, Shelf, Tag\ndef wrong(book: Book, tag: Tag, shelf: Shelf):\n";
        let body = String::from_iter(mistakes.map(|it| format!("    print({it})\n")));
        host.files.write("store/wrong.py", head.to_owned() + &body);
        let expected =
            Vec::from_iter((4..4 + mistakes.len()).map(|line| format!("store/wrong.py:{line}")));
        assert_eq!(lines(&host.check().await, "introduced"), expected);

        // The checker says the same of `shelf_id` and `books` in both trees.
        host.files.write("store/wrong.py", "");
        assert_breaks(&host.check().await, &[]);
        host.files.write("store/migrations/0001.py", "x = dict(related_name=\"books\")\n");
        host.files.commit();
        host.files.replace("store/models.py", "\"books\"", "\"volumes\"");
        assert_eq!(lines(&host.check().await, "introduced"), ["store/models.py:22"]);
    }
}

const FIXTURES: [(&str, &str); 5] = [
    ("pyproject.toml", ""),
    (
        "tests/conftest.py",
        "import pytest\n\n\n@pytest.fixture(scope=\"module\")\ndef basket():\n    return [1]\n",
    ),
    (
        "tests/test_sum.py",
        "import pytest\n\n\ndef test_sum(tmp_path, basket: list):\n    assert dict(basket=basket)\n\n\n@pytest.mark.usefixtures(\"basket\")\nclass TestAll:\n    def test_a(self):\n        pass\n",
    ),
    (
        "tests/test_given.py",
        "import pytest\n\n\n@pytest.mark.parametrize(\"basket, size\", [([], 0)])\ndef test_given(basket, size):\n    pass\n\n\ndef helper(basket):\n    pass\n",
    ),
    (
        "tests/own/test_own.py",
        "import pytest\n\n\n@pytest.fixture\ndef basket():\n    return []\n\n\ndef test_own(basket):\n    pass\n",
    ),
];

#[tokio::test]
async fn a_fixture_is_used_by_the_tests_that_ask_for_it() {
    require!("ty", "pyright");
    for config in [ONLY_TY, ONLY_PYRIGHT] {
        let files = sandbox(&FIXTURES);
        files.configure(config);
        files.commit();
        let host = Host::on(files).await;
        host.check().await;
        let ask = |action: &str| json!({"action": action, "file": "tests/conftest.py", "symbol": "basket"});
        let uses = [
            "tests/conftest.py:5",
            "tests/test_sum.py:4",
            "tests/test_sum.py:5",
            "tests/test_sum.py:8",
        ];
        assert_eq!(lines(&host.lsp(ask("references")).await, "locations"), uses);
        let refusal = host.lsp(ask("delete")).await;
        assert!(!refusal.success && refusal.text.contains("test_sum.py"), "{}", refusal.text);

        host.files.replace("tests/conftest.py", "basket", "cart");
        assert_eq!(
            lines(&host.check_file("tests/conftest.py").await, "introduced"),
            [uses[1], uses[3]]
        );
        assert_eq!(host.check().await.details["standing"], 2);
        host.files.write("conftest.py", FIXTURES[1].1);
        let moved = host.check().await;
        assert_eq!(
            (&moved.details["resolved"], &moved.details["standing"]),
            (&json!(2), &json!(0)),
            "{}",
            moved.text
        );

        let rename = json!({"action": "rename", "file": "conftest.py", "symbol": "basket", "new_name": "bag", "apply": true});
        let renamed = host.lsp(rename).await;
        let expected = FIXTURES[2].1.replace("basket", "bag").replace("bag=", "basket=");
        assert_eq!(host.files.read("tests/test_sum.py"), expected, "{}", renamed.text);
        assert_eq!(renamed.details["changed_files"], json!(["conftest.py", "tests/test_sum.py"]));
    }
}

#[tokio::test]
async fn a_fixture_is_renamed_with_all_that_override_it_and_nothing_else() {
    require!("ty");
    let fixture = |name: &str, asks: &str| {
        format!("import pytest\n@pytest.fixture\ndef {name}({asks}): ...\n")
    };
    let given = "import pytest\npytestmark = pytest.mark.parametrize('client', [1])\ndef test_a(client): ...\n";
    let mocked = "from unittest import mock\n@mock.patch('os.getcwd')\ndef test_b(client): ...\n";
    let files = sandbox(&[
        ("pytest.ini", "[pytest]\nusefixtures =\n    client\nmarkers = client\n"),
        ("conftest.py", &(fixture("client", "") + &fixture("session", "client"))),
        ("sub/conftest.py", &fixture("client", "")),
        ("test_given.py", given),
        ("test_mocked.py", mocked),
    ]);
    files.commit();
    let host = Host::on(files).await;
    let rename = json!({"action": "rename", "file": "sub/conftest.py", "symbol": "client", "new_name": "user", "apply": true});
    let renamed = host.lsp(rename).await;
    assert_eq!(
        renamed.details["changed_files"],
        json!(["conftest.py", "pytest.ini", "sub/conftest.py"]),
        "{}",
        renamed.text
    );
    assert!(host.files.read("pytest.ini").ends_with("user\nmarkers = client\n"));
    assert_eq!(host.files.read("conftest.py"), fixture("user", "") + &fixture("session", "user"));
}

#[tokio::test]
async fn a_fixture_is_lost_unless_something_still_supplies_it() {
    require!("ty");
    let declared = "import pytest\n@pytest.fixture\ndef client(): ...\n";
    for (changes, is_lost) in [
        (&[][..], true),
        (&[("helpers.py", declared)], true),
        (&[("helpers.py", declared), ("conftest.py", "pytest_plugins = ['helpers']\n")], false),
        (&[("conftest.py", "import pytest\nclient = pytest.fixture(lambda: 1)\n")], false),
        (&[("requirements.txt", "pytest-django\n")], false),
    ] {
        let files =
            sandbox(&[("conftest.py", declared), ("test_a.py", "def test_a(client): ...\n")]);
        files.commit();
        let host = Host::on(files).await;
        host.check().await;
        host.files.write("conftest.py", "");
        host.files.write_all(changes);
        let lost = lines(&host.check().await, "introduced");
        assert_eq!(lost, &["test_a.py:1"][..usize::from(is_lost)], "{changes:?}");
    }
}

const COMPONENTS: [(&str, &str); 6] = [
    (
        "tsconfig.json",
        r#"{"compilerOptions": {"experimentalDecorators": true, "noEmit": true, "types": []}}"#,
    ),
    (
        "src/core.d.ts",
        "declare module '@angular/core' {\n  export const Component: any, Input: any;\n}\n",
    ),
    ("src/till.ts", "export class Till {\n  change() {\n    return 1;\n  }\n}\n"),
    (
        "src/cart.ts",
        "import { Component, Input } from '@angular/core';\nimport { Till } from './till';\n\n@Component({\n  selector: 'shop-cart',\n  templateUrl: './cart.html',\n  host: { '[class.full]': 'size > 9', title: 'size' },\n})\nexport class Cart {\n  @Input() size = 2;\n  constructor(public till: Till) {}\n}\n",
    ),
    (
        "src/cart.html",
        "<!-- {{ size }} -->\n<p class=\"size\" [title]=\"'size' | size\">size {{ till.change() }}</p>\n@if (size > 1) {\n  <b [style]=\"{ size: size }\"></b>\n}\n",
    ),
    (
        "src/page.ts",
        "import { Component } from '@angular/core';\n\n@Component({\n  template: `<shop-cart [size]=\"count\" />\n    <input size=\"3\"> {{ count }}`,\n})\nexport class Page {\n  count = 1;\n}\n",
    ),
];

#[tokio::test]
async fn a_member_is_used_by_the_templates_that_name_it() {
    require!("typescript-language-server");
    let files = sandbox(&COMPONENTS);
    files.commit();
    let host = Host::on(files).await;
    host.check().await;
    let found = host
        .lsp(json!({"action": "references", "file": "src/cart.ts", "symbol": "Cart.size"}))
        .await;
    let uses =
        ["src/cart.html:3", "src/cart.html:4", "src/cart.ts:7", "src/cart.ts:10", "src/page.ts:4"];
    assert_eq!(lines(&found, "locations"), uses, "{}", found.text);
    for (file, symbol) in [("src/page.ts", "Page.count"), ("src/till.ts", "Till.change")] {
        let refusal = host.lsp(json!({"action": "delete", "file": file, "symbol": symbol})).await;
        assert!(!refusal.success && refusal.text.contains("in use"), "{}", refusal.text);
    }

    host.files.replace("src/page.ts", "count = 1", "total = 1");
    assert_eq!(
        lines(&host.check_file("src/page.ts").await, "introduced"),
        ["src/page.ts:4", "src/page.ts:5"]
    );
    host.files.replace("src/cart.ts", "public till", "till");
    assert_eq!(lines(&host.check().await, "introduced"), ["src/cart.html:2"]);
    host.files.replace("src/cart.html", "till.change()", "size");
    assert_eq!(host.check_file("src/cart.html").await.details["resolved"], 1);
}

#[tokio::test]
async fn a_member_is_renamed_in_every_form_of_binding() {
    require!("typescript-language-server");
    let child = "import { Component, Input, model } from '@angular/core';\n@Component({ selector: 'x-child', templateUrl: 'child.html' })\n\
        export class Child {\n  @Input({ transform: (it: string) => it + 'px' }) width = '';\n  total = model(0);\n}\n";
    let markup =
        "<p>A total of {{ «total»() }} {{ `total ${«total»}` }} {{ 'it\\'s ' + «width» }}</p>\r\n";
    let page = "import { Component } from '@angular/core';\n\
        @Component({ template: `<x-child «width»=\"3\" [«total»]=\"1\" (totalChange)=\"1\" /><img width=\"3\">` })\nexport class Page {}\n";
    let unmarked = |text: &str, end: &str| text.replace('«', "").replace('»', end);
    let files = sandbox(&[
        COMPONENTS[0],
        ("child.ts", child),
        ("child.html", &unmarked(markup, "")),
        ("page.ts", &unmarked(page, "")),
    ]);
    files.commit();
    let host = Host::on(files).await;
    for name in ["width", "total"] {
        let rename = json!({"action": "rename", "file": "child.ts", "symbol": name, "new_name": format!("{name}2"), "apply": true});
        let renamed = host.lsp(rename).await;
        assert_eq!(renamed.text.contains("cannot resolve"), name == "total", "{}", renamed.text);
    }
    assert_eq!(
        [host.files.read("child.html"), host.files.read("page.ts")],
        [markup, page].map(|it| unmarked(it, "2"))
    );
}
