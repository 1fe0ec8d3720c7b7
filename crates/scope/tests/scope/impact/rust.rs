use warden_scope::Language::Rust;

use super::reaches;

const PACKAGE: &str = "//- Cargo.toml\n[package]\nname = \"my-shop\"\n";

#[test]
fn a_function_is_reached_by_units_examples_macros_and_other_crates() {
    reaches(
        Rust,
        &format!(
            "{PACKAGE}//- src/lib.rs
#[macro_use]
mod macros;
mod prices;
mod hit_inline;
mod hit_example;
mod label;
pub use prices::{{price as cost, *}};
pub use hit_example::total;
//- src/macros.rs
macro_rules! priced {{ () => {{ $crate::prices::price() }} }}
//- src/prices.rs
pub fn price() -> u8 {{ «1→2» }}
pub fn name() {{}}
//- src/hit_inline.rs
fn helper() {{ priced!(); }}
#[cfg(test)]
mod tests {{
    use super::*;
    #[test]
    fn it() {{ helper() }}
}}
//- src/hit_example.rs
/// ```
/// assert_eq!(my_shop::total(), 1);
/// ```
pub fn total() -> u8 {{ super::cost() }}
//- src/label.rs
fn unused() {{ crate::cost(); }}
#[test]
fn it() {{ crate::name() }}
//- tests/common/mod.rs
pub fn check() {{ my_shop::price(); }}
//- tests/hit.rs
mod common;
#[tokio::test]
async fn it() {{ common::check() }}
//- tests/hit_written.rs
macro_rules! case {{ ($name:ident) => {{ #[test] fn $name() {{ my_shop::cost(); }} }} }}
case!(one);
//- tests/name.rs
use my_shop::*;
#[test]
fn it() {{ name() }}
"
        ),
    );
}

#[test]
fn a_method_needs_its_type_and_for_an_own_trait_its_name() {
    let code = |sum: &str, area: &str| {
        format!(
            "{PACKAGE}//- src/lib.rs
mod ops;
#[derive(Default)]
pub struct Square;
pub struct Circle;
pub trait Shape {{ fn area(&self); fn show(&self) {{ self.area() }} }}
impl Shape for Square {{ fn area(&self) {{ {area} }} }}
impl Shape for Circle {{ fn area(&self) {{}} }}
//- src/ops.rs
impl std::ops::Add for crate::Square {{ type Output = (); fn add(self, _: Self) {{ {sum} }} }}
//- tests/circle.rs
use my_shop::{{Circle, Shape}};
#[test]
fn it() {{ Circle.show() }}
//- tests/hit.rs
use my_shop::{{Shape, Square}};
#[test]
fn it() {{ assert!(Square.show() == Square + Square) }}
"
        )
    };
    reaches(Rust, &code("«a→b»()", ""));
    reaches(
        Rust,
        &(code("", "«a→b»()")
            + "//- tests/plain.rs\n#[test]\nfn it() { my_shop::Square::default(); }\n"),
    );
}

#[test]
fn a_program_and_a_build_script_are_reached() {
    let lib = "//- src/lib.rs\n//- tests/hit.rs\n#[test]\nfn it() { Command::new(env!(\"CARGO_BIN_EXE_shop\")); }\n";
    reaches(
        Rust,
        &format!(
            "{PACKAGE}//- src/main.rs\nfn main() {{ «a→b»() }}\n{lib}//- tests/none.rs\n#[test]\nfn it() {{}}\n"
        ),
    );
    reaches(
        Rust,
        &format!(
            "{PACKAGE}//- build.rs\nfn main() {{ «a→b»() }}\n//- src/lib.rs\n//- tests/hit.rs\n#[test]\nfn it() {{}}\n"
        ),
    );
}

#[test]
fn a_module_that_is_not_where_its_name_says_is_reached_by_names() {
    reaches(
        Rust,
        &format!(
            "{PACKAGE}//- src/lib.rs\n#[path = \"unix.rs\"]\npub mod system;\n//- src/unix.rs\npub fn open() {{ «a→b»() }}\n//- tests/hit.rs\n#[test]\nfn it() {{ my_shop::system::open() }}\n"
        ),
    );
}

#[test]
fn the_examples_of_an_included_page_reach_all_of_their_crate() {
    reaches(
        Rust,
        &format!(
            "{PACKAGE}//- src/lib.rs\nmod hit;\npub fn open() {{ «a→b»() }}\n//- src/hit.rs\n#![doc = include_str!(\"../README.md\")]\n"
        ),
    );
}

#[test]
fn a_macro_can_declare_a_module_and_an_alias_take_methods() {
    let test = |code: &str| format!("//- tests/hit.rs\n#[test]\nfn it() {{ {code} }}\n");
    let module =
        "//- src/lib.rs\ncfg_rt! { pub mod rt; }\n//- src/rt.rs\npub fn go() { vec![0«;→,» 3]; }\n";
    reaches(Rust, &format!("{PACKAGE}{module}{}", test("my_shop::rt::go()")));
    let alias = "//- src/lib.rs\npub struct S<T>(T);\ntype A = S<u8>;\nimpl A { pub fn go(&self) { «a→b»() } }\n";
    reaches(Rust, &format!("{PACKAGE}{alias}{}", test("my_shop::S(1).go()")));
}
