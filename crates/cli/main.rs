//! The `lsp-warden` binary.

fn main() {}
