//! The programs that a project can make Cargo run, whatever the command.

use std::path::{Path, is_separator};

use serde_json::Value;

use crate::disk::read_text;

pub(super) fn names_program(folder: &Path) -> bool {
    let read = |name: &str| toml::from_str::<Value>(&read_text(&folder.join(name))?).ok();
    let mut configs = [".cargo/config.toml", ".cargo/config"].into_iter().filter_map(read);
    let mut toolchains = ["rust-toolchain.toml", "rust-toolchain"].into_iter().filter_map(read);
    configs.any(|config| config.get("include").is_some() || holds_program(&config))
        || toolchains.any(|file| file["toolchain"].get("path").is_some())
}

/// A linker that is given by name alone comes from `PATH`, and cross-compiling projects all have one.
fn holds_program(table: &Value) -> bool {
    table.as_object().into_iter().flatten().any(|(key, value)| match key.as_str() {
        "rustc" | "rustc-wrapper" | "rustc-workspace-wrapper" => value != "",
        "credential-provider" | "global-credential-providers" | "PATH" | "LD_PRELOAD" => true,
        "linker" => value.as_str().is_none_or(|linker| linker.contains(is_separator)),
        "rustflags" => {
            let flags = value.to_string();
            let mut words = flags.split([' ', '"']);
            words.any(|word| word.contains("linker=") && word.contains(is_separator))
        }
        _ => holds_program(value),
    })
}
