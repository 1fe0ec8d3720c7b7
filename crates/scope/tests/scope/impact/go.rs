use warden_scope::Language::Go;

use super::reaches;

fn test(path: &str, package: &str, imports: &str, code: &str) -> String {
    let imports =
        String::from_iter(imports.split_whitespace().map(|it| format!("import \"{it}\"\n")));
    format!(
        "//- {path}_test.go\npackage {package}\nimport \"testing\"\n{imports}func TestIt(t *testing.T) {{ {code} }}\n"
    )
}

const MODULE: &str = "//- go.mod\nmodule shop.test\n";

#[test]
fn a_function_is_reached_in_its_package_and_through_others() {
    let code = "//- prices/prices.go\npackage prices\nfunc Price() int { return «1→2» }\nfunc Label() {}\n//- go-cart/cart.go\npackage cart\nimport p \"shop.test/prices\"\nvar Total = func() int { return p.Price() }\n";
    let tests = [
        test("prices/hit", "prices", "", "Price()"),
        test("prices/outer_hit", "prices_test", "shop.test/prices", "prices.Price()"),
        test("prices/label", "prices", "", "Label()"),
        test("app/hit", "app", "shop.test/go-cart", "cart.Total()"),
        test("app/label", "app", "shop.test/prices", "prices.Label()"),
    ];
    reaches(Go, &format!("{MODULE}{code}{}", tests.concat()));
}

#[test]
fn a_method_is_reached_through_an_interface_an_embedding_or_a_dependency() {
    let code = "//- a/types.go\npackage a\ntype Box struct{}\ntype Bag struct{}\ntype Crate struct{ *Box }\nfunc Sum(it interface{ Size() int }) { it.Size() }\n//- a/methods.go\npackage a\nfunc (*Box) Size() int { return «1→2» }\nfunc (Box) Name() {}\nfunc (Bag) Size() int { return 0 }\n";
    let tests = [
        test("a/hit", "a", "", "Sum(Crate{})"),
        test("a/template_hit", "a", "text/template", "template.Must(nil).Execute(nil, Box{})"),
        test("a/bag", "a", "", "Sum(Bag{})"),
        test("a/name", "a", "", "Box{}.Name()"),
    ];
    reaches(Go, &format!("{MODULE}{code}{}", tests.concat()));
    let printed = test("a/hit", "a", "fmt", "fmt.Print(Box(1))");
    reaches(
        Go,
        &format!(
            "{MODULE}//- a/a.go\npackage a\ntype Box int\nfunc (Box) String() string {{ return «a→b» }}\n{printed}"
        ),
    );
}

#[test]
fn what_a_package_runs_first_reaches_all_who_import_it() {
    let tests = [
        test("a/hit", "a", "", ""),
        test("b/hit", "b", "shop.test/a", "a.Other()"),
        test("c/none", "c", "", ""),
    ]
    .concat();
    for code in ["func init() { make() }", "var first = make()"] {
        reaches(
            Go,
            &format!(
                "{MODULE}//- a/a.go\npackage a\nfunc Other() {{}}\nfunc make() int {{ return «1→2» }}\n//- a/first.go\npackage a\n{code}\n{tests}"
            ),
        );
    }
    let far = test("b/far", "b", "shop.test/a", "a.Other()");
    reaches(
        Go,
        &format!(
            "{MODULE}//- a/a.go\npackage a\nfunc Other() {{}}\n//- a/main_test.go\npackage a\nfunc TestMain(m *testing.M) {{ «a→b»() }}\n{}{far}",
            test("a/hit", "a", "", "")
        ),
    );
}

#[test]
fn a_package_can_have_another_name_than_its_folder() {
    let test = test("b/hit", "b", "shop.test/a", "prices.Price()");
    reaches(Go, &format!("{MODULE}//- a/a.go\npackage prices\nfunc Price() {{ «a→b»() }}\n{test}"));
}
