//! What an edit to Rust reaches.

use warden_scope::Language::Rust;

use crate::fixture::{check, check_each};

#[test]
fn surfaces() {
    let reach = [
        "pub fn f(«→a: u8») {}",
        "«pub →»fn f() {}",
        "#[derive(«Clone→Debug»)]\npub struct f;",
        "pub enum f { A«→, B» }",
        "pub struct f;\n«impl Clone for f {}→»",
        "pub struct f;\nimpl Iterator for f { type Item = «u8→u16»; }",
        "pub struct f;\nimpl f { pub fn used(«→a: u8») {} }",
        "pub trait f { «→fn more();» }",
        "pub use «a→b»::f;",
        "use «a→b»::T;\npub fn f() -> T { todo!() }",
        "pub fn f() -> impl Sized { «1→Rc::new(1)» }",
        "pub async fn f() { «→let a = Rc::new(1); »g().await }",
        "cfg_net! { pub fn f(«→a: u8») {} }",
        "make! { f: «u8→u16» }",
        "«→#[cfg(unix)]\n»pub fn f() {}",
    ];
    let stay = [
        "/// «a→b»\npub fn f() -> u8 { «1→2» }",
        "pub struct f;\nimpl f { pub fn unused(«→a: u8») {} }",
        "use a::{T«→, U»};\npub fn f() -> T { todo!() }",
        "pub fn f() {}\n#[cfg(test)]\nmod tests { «→fn t() {}» }",
    ];
    check_each(Rust, "m.rs", "fn g() { other::f::used(); }", &reach, &stay);
}

#[test]
fn modules_and_crates() {
    check(
        Rust,
        "//- a/src/prices.rs\npub fn total(«→tax: u8») {}\nfn hidden(«→a: u8») {}
//- a/src/hit.rs\npub use crate::prices::total as sum;
//- a/src/prices/hit_child.rs\nuse super::*;\nfn f() { hidden() }
//- b/src/hit_renamed.rs\nfn f() { a::sum() }
//- b/src/hit_macro.rs\nfn f() { println!(\"{}\", a::prices::total()) }
//- b/src/namesake.rs\nfn total() {}\nfn f() { total(); x.total(); other::hidden() }",
    );
    check(Rust, "//- -src/gone.rs\n//- src/hit.rs\nmod gone;");
}
