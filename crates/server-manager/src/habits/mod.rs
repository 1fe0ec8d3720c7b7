//! What some servers need beyond the protocol, in one module each. A catalog entry names its module.

mod clangd;
mod gopls;
mod python;
mod rust_analyzer;
mod svelte;
mod tsserver;
mod typescript;

use warden_catalog::{Behaviour, Habits as Named};

use crate::shared::habits::{Habits, Waiting};

#[derive(Debug)]
struct Standard;

impl Habits for Standard {}

pub(crate) fn of(behaviour: &Behaviour) -> &'static dyn Habits {
    match behaviour.habits() {
        Named::None => &Standard,
        Named::Clangd => &clangd::Clangd,
        Named::Gopls => &gopls::Gopls,
        Named::Python => &python::Python,
        Named::RustAnalyzer => &rust_analyzer::RustAnalyzer,
        Named::Svelte => &svelte::Svelte,
        Named::Tsserver => &tsserver::Tsserver,
        Named::Typescript => &typescript::Typescript,
    }
}
