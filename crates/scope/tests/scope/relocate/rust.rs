use warden_scope::relocate;

use super::{assert_gives, check, planned, refused};

#[test]
fn a_type_takes_its_impls_and_gets_the_reach_that_it_needs() {
    check(
        "src/shop.rs",
        "Cart",
        "src/store/cart.rs",
        r#"
//- Cargo.toml
[package]
name = "my-shop"
//- src/lib.rs
pub mod shop;
«→pub mod store;
»
fn rate() -> u8 { 1 }
//- src/shop.rs
«use std::{cmp::{max, min}, fmt::Write as _};→use std::{cmp::min, fmt::Write as _};

use crate::store::cart::Cart;»

macro_rules! twice { ($it:expr) => { $it * 2 } }
«→pub(crate) use twice;
»
«→pub(crate) »struct Line(«→pub(crate) »u8);

«/// ```
/// use my_shop::shop::Cart;
/// ```
pub struct Cart { line: Line, note: String }

impl Cart {
    fn sum(&mut self) -> u8 {
        let min = super::rate();
        write!(self.note, "{FEE}").ok();
        twice!(max(self.line.0, min))
    }
}

→»«→pub(crate) »const FEE: u8 = 3;

pub fn pay(mut cart: Cart) -> u8 { min(cart.sum(), 9) }

#[cfg(test)]
mod tests {
«→    use crate::store::cart::Cart;
»    use super::*;

    fn check(cart: Cart) { pay(cart); }
}
//- +src/store/mod.rs
pub mod cart;
//- +src/store/cart.rs
use std::cmp::max;
use std::fmt::Write as _;

use crate::shop::{FEE, Line, twice};

/// ```
/// use my_shop::store::cart::Cart;
/// ```
pub struct Cart { line: Line, note: String }

impl Cart {
    pub(crate) fn sum(&mut self) -> u8 {
        let min = crate::rate();
        write!(self.note, "{FEE}").ok();
        twice!(max(self.line.0, min))
    }
}
//- tests/a.rs
«→use my_shop::store::cart::Cart;
»use my_shop::shop«::{Cart, pay}→::pay»;

fn a(_: Cart) { assert!(pay(«my_shop::shop→my_shop::store::cart»::Cart::new())); }
"#,
    );
}

#[test]
fn a_library_root_goes_on_offering_it_and_a_trait_follows_its_calls() {
    check(
        "src/lib.rs",
        "Sum",
        "src/sum.rs",
        "
//- Cargo.toml
[package]
name = 'shop'
[lib]
name = \"shop\"
//- src/lib.rs
//! A shop.

«pub trait Sum { fn sum(&self) {} }→mod sum;

pub use crate::sum::Sum;»

fn call() { 1.sum() }
//- +src/sum.rs
pub trait Sum { fn sum(&self) {} }
",
    );
    check(
        "src/main.rs",
        "call",
        "src/b.rs",
        "
//- Cargo.toml
//- src/main.rs
«→mod b;

»trait Sum { fn sum(&self) {} }
trait Other { fn other(&self) {} }
«fn call() { 1.sum() }
→»//- +src/b.rs
use crate::Sum;

fn call() { 1.sum() }
",
    );
}

#[test]
fn a_doctest_is_mended_behind_any_fence_and_other_text_is_not() {
    check(
        "src/a.rs",
        "f",
        "src/b.rs",
        "
//- Cargo.toml
[package]
name = \"shop\"
//- src/lib.rs
/// ~~~edition2021
/// # «shop::a::f→shop::b::f»();
/// ~~~
/// ```text
/// shop::a::f();
/// ```
pub mod a;
/**
 * ```compile_fail,E0061
 * «shop::a::f→shop::b::f»(1);
 * shop::a::hidden();
 * ```
 */
pub mod b;
//- src/a.rs
fn hidden() {}
«
pub fn f() {}
→»//- src/b.rs
«→pub fn f() {}
»",
    );
}

#[test]
fn what_would_not_compile_is_named() {
    let cases = [
        ("src/c/b.rs", "`include_str` would mean", "", "const F: &str = include_str!(\"a\");\n"),
        ("src/b.rs", "`cfg`", "#[cfg(unix)]\nmod b;\n", "const F: u8 = 1;\n//- src/b.rs\n"),
        ("src/b.rs", "where `Id` comes from", "", "define!(Id);\nconst F: Id = 1;\n"),
        ("src/my-b.rs", "no module can be named", "", "const F: u8 = 1;\n"),
        ("b.rs", "in no crate's folder", "", "const F: u8 = 1;\n"),
    ];
    for (to, reason, root, fixture) in cases {
        refused(
            "src/a.rs",
            "F",
            to,
            reason,
            &format!("//- Cargo.toml\n//- src/main.rs\nmod a;\n{root}//- src/a.rs\n{fixture}"),
        );
    }
}

#[test]
fn a_module_takes_its_line_its_submodules_and_the_paths_through_it() {
    let fixture = "
//- Cargo.toml
//- src/main.rs
mod money;
mod shop;

fn main() { «shop::prices→crate::money::costs»::total(); }
//- src/money.rs
«→/// Prices.
pub(crate) mod costs;

»fn other() {}
//- src/shop.rs
«/// Prices.
pub mod prices;

→»use «self::prices→crate::money::costs»::{tax, total};

«→pub(crate) »struct Till { «→pub(crate) »sum: u8 }

fn pay() { tax::rate(total()) }
//- -src/shop/prices.rs
pub mod tax;

use super::Till;

pub fn total(till: Till) -> u8 { till.sum }
//- -src/shop/prices/tax.rs
pub fn rate() { super::super::pay; super::total }
//- +src/money/costs.rs
pub mod tax;

use crate::shop::Till;

pub fn total(till: Till) -> u8 { till.sum }
//- +src/money/costs/tax.rs
pub fn rate() { crate::shop::pay; super::total }
";
    let fixture =
        fixture.replace("fn pay()", "«→pub(crate) »fn pay()").replace("pub(crate) mod", "pub mod");
    let moved = planned(&fixture, "a.rs", |site, root| {
        let from = root.join("src/shop/prices.rs");
        relocate::module(site, &from, &from, &root.join("src/money/costs.rs"))
    });
    assert_gives(moved.unwrap(), &fixture);
}
